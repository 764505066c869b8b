//! Büchi automata, their translation from LTL, their products with a model, and emptiness checks.

pub mod automaton;
mod checks;
mod lasso;
mod probe;
mod product;
pub mod random;
mod search;
pub mod translation;

pub use checks::*;
pub use lasso::Lasso;
pub use search::*;

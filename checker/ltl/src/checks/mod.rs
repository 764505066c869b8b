//! The emptiness checks and their registry.

mod cndfs;
pub(crate) mod dijkstra;
mod mixed;
mod ndfs;
mod owcty;
mod parallel_dijkstra;
mod parallel_tarjan;
pub(crate) mod parts;
mod tarjan;
pub(crate) mod terminal;
#[cfg(test)]
mod tests;
mod ufscc;
pub(crate) mod weak;

use statebench_sets::registry::{Arguments, Registry};

use crate::Fairness;
use crate::automaton::Automaton;
use crate::product::{Node, Product, Result};

/// Every emptiness check. A new one needs its own file and a line here.
pub static EMPTINESS_CHECKS: Registry<Check> = Registry {
    kind: "emptiness check",
    variants: &[
        ndfs::NDFS,
        dijkstra::DIJKSTRA,
        tarjan::TARJAN,
        parallel_tarjan::PARALLEL_TARJAN,
        parallel_dijkstra::PARALLEL_DIJKSTRA,
        mixed::MIXED,
        cndfs::CNDFS,
        owcty::OWCTY,
        ufscc::UFSCC,
    ],
};

/// The name of a good check for these automata. Nested searches need the least memory, but take only one acceptance set.
pub fn default_check(automata: &[Automaton], fairness: Fairness, threads: usize) -> &'static str {
    let has_one_set = fairness == Fairness::None && automata.iter().all(|automaton| automaton.sets <= 1);
    match (has_one_set, threads) {
        (true, ..=1) => ndfs::NDFS.name,
        (true, _) => cndfs::CNDFS.name,
        (false, ..=1) => dijkstra::DIJKSTRA.name,
        // Each of its threads has a table of its own.
        (false, ..=4) => parallel_dijkstra::PARALLEL_DIJKSTRA.name,
        (false, _) => ufscc::UFSCC.name,
    }
}

/// How to run an emptiness check.
#[derive(Debug)]
pub struct Check {
    /// Whether it uses more than one thread.
    pub parallel: bool,
    /// Whether it takes more than one acceptance set.
    pub(crate) generalised: bool,
    pub(crate) run: fn(&Product, &Arguments) -> Result<Finding>,
}

/// What a check has to say about a product.
pub(crate) enum Finding {
    Empty,
    /// Parts of it may not have been searched.
    NoneFound,
    /// It has an accepting cycle. The function is true of the nodes of one, and of a path to it from an initial node.
    /// The fewer others it is true of, the sooner the lasso is found.
    Cycle(Box<dyn Fn(Node) -> bool + Send>),
}

impl Finding {
    fn new(found: bool, suspects: impl Fn(Node) -> bool + Send + 'static) -> Self {
        if found { Self::Cycle(Box::new(suspects)) } else { Self::Empty }
    }
}

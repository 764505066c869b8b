//! Graph analysis: whatever depends on which transitions exist, and not on their probabilities.

mod adjacency;
mod closure;
mod components;
mod end_components;
mod order;
mod peel;
mod qualitative;
mod tarjan;

use adjacency::Adjacency;
pub(crate) use closure::{Slots, close};
pub(crate) use components::{Components, Part};
pub(crate) use end_components::EndComponents;
pub(crate) use order::{distinct, sample};
pub(crate) use qualitative::Analysis;
pub(crate) use tarjan::Tarjan;

//! A benchmark harness and reproducibility suite for model checking.
//!
//! A suite is expanded into a plan of cases, each case runs as isolated jobs, and their records go into a run folder.
//! Judging and reporting are pure functions of that folder.

mod artifact;
mod bundled;
pub mod cli;
mod corpus;
mod digest;
mod execute;
mod failure;
mod files;
mod git;
mod isolation;
pub mod judge;
mod machine;
mod plan;
mod published;
pub mod report;
pub mod run_folder;
mod suite;
mod toml_input;
mod tool;
pub mod tracking;
mod transcript;
mod units;
mod versioned;

//! The command line: one file for each command.

mod bisect;
mod check;
mod compare;
mod contest;
mod corpus;
mod init;
mod list;
mod ltl;
mod nightly;
mod pack;
mod progress;
mod report;
mod reproduce;
mod run;
mod scope;
mod terminal;
mod track;
mod venue;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::execute::slurm::worker;
use crate::isolation::{Interrupted, supervisor};

#[derive(Parser)]
#[command(name = "statebench", version, about)]
#[command(after_help = "Examples:
  statebench reproduce
  statebench check model.prism --prop 'P=? [ F done ]'
  statebench init models/*.dve && statebench run suite.toml && statebench report results/suite

Exit status: 0 done, 1 a wrong answer or a regression, 2 bad or unsupported input, 3 no answer.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check one model
    Check(check::Options),
    /// Write a starter suite for your own models
    Init(init::Options),
    /// Run suites, judge the answers and write results.csv
    Run(run::Options),
    /// Make tables, figures and verdicts on claims from runs
    Report(report::Options),
    /// Run and report the bundled studies
    Reproduce(reproduce::Options),
    /// Pack runs with their sources and models into an artifact that reproduces offline
    Pack(pack::Options),
    /// Judge a new run against an old one
    Compare(compare::Options),
    /// Build two commits, measure them in turns, and add the night to the history
    Nightly(nightly::Options),
    /// Draw the history's trends, and find steps and slow drifts
    Track(track::Options),
    /// Find the commit that brought a regression
    Bisect(bisect::Options),
    /// List the settings and their variants, the bundled suites and tools, and the metrics
    List,
    /// Translate LTL formulas to automata, or make random ones
    #[command(subcommand)]
    Ltl(ltl::Command),
    /// Get the published models that the full studies use
    #[command(subcommand)]
    Corpus(corpus::Command),
    /// Print a script that completes commands and options in a shell
    #[command(after_help = "Example:\n  source <(statebench completions bash)")]
    Completions { shell: clap_complete::Shell },
    #[command(name = supervisor::COMMAND, hide = true)]
    Supervise,
    #[command(name = worker::COMMAND, hide = true)]
    Work { spool: PathBuf, array: String, index: usize },
}

/// The exit statuses that scripts rely on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Wrong = 1,
    BadInput = 2,
    NoAnswer = 3,
    Interrupted = 130,
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let resumes = matches!(command, Command::Run(_) | Command::Reproduce(_));
    let exit = match command {
        Command::Check(options) => check::run(options),
        Command::Init(options) => init::run(options),
        Command::Run(options) => run::run(options),
        Command::Report(options) => report::run(options),
        Command::Reproduce(options) => reproduce::run(options),
        Command::Pack(options) => pack::run(options),
        Command::Compare(options) => compare::run(options),
        Command::Nightly(options) => nightly::run(options),
        Command::Track(options) => track::run(options),
        Command::Bisect(options) => bisect::run(options),
        Command::List => list::run(),
        Command::Ltl(command) => ltl::run(command),
        Command::Corpus(command) => corpus::run(command),
        Command::Completions { shell } => completions(shell),
        Command::Supervise => supervisor::serve().map(|()| Exit::Done),
        Command::Work { spool, array, index } => worker::work(spool, &array, index).map(|()| Exit::Done),
    };
    let exit = exit.unwrap_or_else(|error| {
        if error.is::<Interrupted>() {
            let advice = if resumes { " The finished jobs are kept, and the same command resumes." } else { "" };
            terminal::remark(&format!("Interrupted.{advice}"));
            return Exit::Interrupted;
        }
        terminal::print_error(&error);
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
    terminal::print(&String::from_utf8(script)?).map(|()| Exit::Done)
}

/// Reads `NAME=VALUE`.
fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
    parts.filter(|(name, value)| !name.is_empty() && !value.is_empty()).ok_or("expected NAME=VALUE")
}

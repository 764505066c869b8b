//! `statebench reproduce`: runs and reports the bundled studies.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde::Deserialize;

use super::run::Runner;
use super::{Exit, report, terminal};
use crate::bundled::Location;
use crate::report::{COLUMN_WIDTH, Verdict, verdicts};
use crate::units::count;

#[derive(Args)]
#[command(after_help = "Writes results/quick and reports/quick, or with --full results/full and reports/full.
The same command again resumes.")]
pub struct Options {
    /// Run the papers' own instances, from the corpus
    #[arg(long)]
    full: bool,
    /// The folder that gets `results` and `reports` [default: the current one]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    runner: Runner,
}

pub fn run(Options { full, out, runner }: Options) -> Result<Exit> {
    let (group, out) = (if full { "full" } else { "quick" }, out.unwrap_or_default());
    let suites = Location::all_in(group);
    ensure!(!suites.is_empty(), "this binary was built with no suite in suites/{group}");
    let (run, exit) = runner.run(&suites, &out.join("results").join(group))?;
    let runs = [run];
    report::write(&runs, &out.join("reports").join(group), COLUMN_WIDTH)?;
    if let Some(reference) = statebench_suites::text(&format!("expected/reference-{group}.csv")) {
        let mut ours = verdicts(&runs)?;
        // A filter may have left whole suites out.
        ours.retain(|verdict| runs[0].manifest.cases.iter().any(|case| case.labels.suite == verdict.suite));
        terminal::print(&beside_reference(&ours, reference)?)?;
    }
    Ok(exit)
}

/// Says how many verdicts are those in the reference run's `claims.csv`, and lists the others.
fn beside_reference(ours: &[Verdict], reference: &str) -> Result<String> {
    #[derive(Deserialize)]
    struct Row {
        suite: String,
        claim: String,
        verdict: String,
    }
    let rows: Vec<Row> = csv::Reader::from_reader(reference.as_bytes()).into_deserialize().collect::<Result<_, _>>()?;
    let differences = ours.iter().filter_map(|Verdict { suite, says, verdict, figure }| {
        let row = rows.iter().find(|row| (&row.suite, &row.claim) == (suite, says));
        let theirs = row.map_or("absent", |row| &row.verdict);
        (theirs != *verdict).then(|| format!("  {suite}: {says}\n    {verdict} here ({figure}), and {theirs} there\n"))
    });
    let differences: Vec<String> = differences.collect();
    let (same, all) = (ours.len() - differences.len(), count(ours.len(), "verdict"));
    Ok(format!("\n{same} of {all} are the same as in the reference run.\n{}", differences.concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_verdicts_that_differ_are_listed() {
        let verdict =
            |says: &str, verdict| Verdict { suite: "s".into(), says: says.into(), verdict, figure: "2".into() };
        let ours = [verdict("a", "reproduced"), verdict("b", "inconclusive")];
        let text = beside_reference(&ours, "suite,claim,verdict\ns,a,reproduced\ns,b,reproduced\n").unwrap();
        assert!(
            text.contains("1 of 2 verdicts")
                && text.ends_with(": b\n    inconclusive here (2), and reproduced there\n")
        );
    }
}

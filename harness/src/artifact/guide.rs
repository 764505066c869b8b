//! What a reviewer reads and runs first.

use anyhow::Result;

use super::inputs::Suites;
use crate::report;
use crate::report::text::{markdown, markdown_table};
use crate::run_folder::Run;
use crate::transcript::command_line;

/// Maps each claim to the command that tests it.
pub fn readme(runs: &[Run], commit: &str) -> Result<String> {
    let command = |suite: &str| command_line(&["sh", "reproduce.sh", suite].map(str::to_owned));
    let claims =
        report::verdicts(runs)?.into_iter().map(|it| vec![it.says, it.verdict.into(), it.figure, command(&it.suite)]);
    let header = ["claim", "verdict", "figure", "command"].map(str::to_owned).to_vec();
    let table = markdown_table(&[header].into_iter().chain(claims).collect::<Vec<_>>());
    let tools = runs
        .iter()
        .flat_map(|run| &run.manifest.tools)
        .map(|(name, version)| format!("- {}\n", markdown(&format!("{name} {version}"))));
    let tools: std::collections::BTreeSet<String> = tools.collect();
    let tools = match tools.into_iter().collect::<String>() {
        none if none.is_empty() => none,
        tools => format!("\nThese programs are not included. Their jobs are skipped where they are absent.\n\n{tools}"),
    };
    Ok(format!(
        "# Artifact

Open `report/index.html` for the results as they were measured. `sh reproduce.sh` measures them again, and writes
`reproduced/report/index.html`. It needs Linux, a C linker and Rust {rust}, and no network. The same command again resumes.

| folder | contents |
|---|---|
| `source/` | statebench at commit {commit}, with the crates that it needs and its manual |
| `suites/`, `corpus/` | the suites and models that statebench does not bundle |
| `results/`, `report/` | the measured runs with their logs, and the report on them |
{tools}
## Claims

{table}",
        rust = env!("CARGO_PKG_RUST_VERSION"),
    ))
}

/// Builds statebench, runs the suites that its arguments name or else all, and reports on all that has run.
pub fn script(suites: &Suites, runs: &[Run]) -> String {
    let quoted = |text: &String| command_line(std::slice::from_ref(text));
    let names = command_line(&suites.keys().cloned().collect::<Vec<_>>());
    let case = |(name, suite): (&String, &String)| {
        let cases = runs.iter().flat_map(|run| &run.manifest.cases).filter(|case| case.labels.suite == *name);
        let repetitions = cases.map(|case| case.repetitions).max().unwrap_or(1);
        format!("        {}) suite={} repetitions={repetitions} ;;\n", quoted(name), quoted(suite))
    };
    let cases: String = suites.iter().map(case).collect();
    format!(
        r#"#!/bin/sh
set -eu
cd "$(dirname "$0")"
(cd source && cargo build --release --frozen --target-dir target --package statebench)
statebench=source/target/release/statebench
[ $# -gt 0 ] || set -- {names}
status=0
for name; do
    case $name in
{cases}        *) echo "There is no suite $name." >&2; exit 2 ;;
    esac
    $statebench run "$suite" --repetitions $repetitions --corpus corpus --out "reproduced/results/$name" || status=$?
    [ $status -le 1 ] || exit $status
done
$statebench report reproduced/results/* --out reproduced/report
exit $status
"#
    )
}

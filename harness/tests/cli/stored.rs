//! What a release has stored opens in every later one. The files in `tests/format-1` never change.

use crate::support::{Project, assert_has};

#[test]
fn a_run_and_a_history_of_format_1_open_whole() {
    let project = Project::new(&[
        ("run/manifest.json", include_str!("../format-1/manifest.json")),
        ("run/results.jsonl", include_str!("../format-1/results.jsonl")),
        ("results/history.jsonl", include_str!("../format-1/history.jsonl")),
    ]);
    project.call(0, &["report", "run", "--out", "report"]);
    let results = project.read("report/results.csv");
    assert_eq!([",ok,correct,", ",ok,agrees,", ",timeout,"].map(|it| results.matches(it).count()), [2, 2, 2]);
    assert_has(&project.read("report/claims.csv"), &["A third is unsolved,,reproduced"]);
    project.call(0, &["track"]);
    assert_eq!(project.read("reports/trends/trends.csv").lines().count(), 3);
}

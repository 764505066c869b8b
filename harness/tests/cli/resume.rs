//! What a run folder keeps, and when its results go stale.

use std::time::Duration;

use statebench::run_folder::Run;

use crate::support::{Project, assert_has};

fn project() -> Project {
    let project = Project::with_script("repetitions = 2", "cat \"$1\"");
    project.write("n.txt", "states=6\n");
    project
}

fn counts(project: &Project) -> Vec<f64> {
    project.jobs().iter().map(|job| job.metric("states").unwrap()).collect()
}

#[test]
fn only_what_an_edit_affects_runs_again() {
    let project = project();
    assert_has(&project.run(0).err, &["4 to run", "[1/4, about ", "[4/4] n.txt | script | #2: ok"]);
    assert_has(&project.run(0).err, &["0 to run"]);

    project.edit("s.toml", "repetitions = 2", "title = 'More'\nrepetitions = 3");
    assert_has(&project.run(0).err, &["2 to run"]);
    project.write("m.txt", "states=7\n");
    assert_has(&project.run(0).err, &["3 to run"]);
    assert_eq!(counts(&project), [7.0, 7.0, 7.0, 6.0, 6.0, 6.0]);

    project.edit("s.toml", "repetitions = 3", "limits = { time = '1h' }");
    assert_has(&project.run(0).err, &["2 to run"]);
    project.write("script.sh", "echo states=1");
    assert_has(&project.run(0).err, &["2 to run"]);
    assert_eq!(counts(&project), [1.0, 1.0]);
    assert_eq!(project.read("results/s/results.csv").lines().count(), 3);
}

#[test]
fn a_new_expectation_judges_the_old_results() {
    let project = project();
    project.run(0);
    project.edit("s.toml", "[matrix]", "expect = 5\n[matrix]");
    assert_has(&project.run(1).err, &["0 to run", "n.txt | script | #1: the state count is 6, but the suite gives 5"]);
    assert_eq!(project.endings(), ["correct", "correct", "wrong", "wrong"]);
}

#[test]
fn a_torn_last_line_costs_only_its_job() {
    let project = project();
    project.run(0);
    let results = project.read("results/s/results.jsonl");
    project.write("results/s/results.jsonl", &results[..results.len() - 20]);
    assert_eq!(project.jobs().len(), 3);
    assert_has(&project.run(0).err, &["1 to run"]);
    assert_eq!(counts(&project), [5.0, 5.0, 6.0, 6.0]);
}

#[test]
fn kills_at_random_moments_lose_and_repeat_nothing() {
    let project = Project::with_script("repetitions = 1000", "cat \"$1\"");
    let mut random = fastrand::Rng::with_seed(1);
    let mut kept = Vec::new();
    for _ in 0..100 {
        let mut harness = project.start();
        std::thread::sleep(Duration::from_millis(random.u64(0..100)));
        harness.kill().unwrap();
        harness.wait().unwrap();
        let results = std::fs::read(project.path("results/s/results.jsonl")).unwrap_or_default();
        assert!(results.starts_with(&kept));
        kept = results[..results.iter().rposition(|&byte| byte == b'\n').unwrap_or(0)].to_vec();
    }
    project.run(0);
    assert_eq!((project.jobs().len(), project.read("results/s/results.jsonl").lines().count()), (1000, 1000));
}

#[test]
fn a_write_that_fails_halfway_ends_the_run_and_loses_nothing() {
    let project = Project::with_script("repetitions = 40", "cat \"$1\"");
    // A limit on the size of files fails a write as a full disk does.
    let said = project.shell("trap '' XFSZ; ulimit -f 16; \"$0\" run s.toml 2>&1; echo status $?");
    assert_has(&said, &["cannot write results/s/results.jsonl", "status 2"]);
    let kept = project.jobs().len();
    assert!(kept > 0 && said.contains(&format!("[{kept}/40")) && !said.contains(&format!("[{}/40", kept + 1)));
    assert_has(&project.run(0).err, &[&format!("{} to run", 40 - kept)]);
    assert_eq!((project.jobs().len(), project.read("results/s/results.jsonl").lines().count()), (40, 40));
}

#[test]
fn filtered_runs_add_up() {
    let project = project();
    let left_out = || Run::load(&project.path("results/s")).unwrap().manifest.suites[0].left_out;
    project.call(0, &["run", "s.toml", "--only", "model=m.txt"]);
    assert_eq!((counts(&project), left_out()), (vec![5.0, 5.0], 1));
    project.call(0, &["run", "s.toml", "--skip", "model=m.txt"]);
    assert_eq!((counts(&project), left_out()), (vec![5.0, 5.0, 6.0, 6.0], 0));
}

#[test]
fn a_folder_of_another_kind_or_format_is_left_alone() {
    let project = project();
    project.write("mine/results.csv", "precious");
    assert_has(&project.call(2, &["run", "s.toml", "--out", "mine"]).err, &["would overwrite its results.csv"]);
    assert_eq!(project.read("mine/results.csv"), "precious");

    project.run(0);
    project.edit("results/s/manifest.json", "\"format\":1", "\"format\":99");
    for command in [["run", "s.toml"], ["report", "results/s"]] {
        assert_has(&project.call(2, &command).err, &["has format 99"]);
    }
}

#[test]
fn a_report_needs_only_the_run_folder() {
    let project = project();
    project.run(0);
    ["s.toml", "m.txt", "n.txt"].iter().for_each(|name| std::fs::remove_file(project.path(name)).unwrap());
    project.call(0, &["report", "results/s"]);
    assert_eq!(project.read("reports/s/results.csv"), project.read("results/s/results.csv"));
}

//! The contract of `check`: its output and its exit statuses.

use std::process::Stdio;

use serde_json::{Value, json};
use statebench::run_folder::metric;

use crate::support::{COUNTERS, DIE, Project, assert_has};

fn project() -> Project {
    let props = "\"six\": P=? [ F d=6 ];\n\"ends\": P>=1 [ F s=7 ];\n\"never\": R=? [ F false ];";
    Project::new(&[("die.prism", DIE), ("die.props", props), ("counters.prism", COUNTERS)])
}

fn json(project: &Project, status: i32, arguments: &[&str]) -> Value {
    serde_json::from_str(&project.call(status, &[&["check", "--json"], arguments].concat()).out).unwrap()
}

#[test]
fn json_has_the_answers_and_only_figures_that_suites_can_name() {
    let project = project();
    let counted = json(&project, 0, &["counters.prism", "--const", "N=9", "--store", "tree", "--threads", "2"]);
    assert_eq!((&counted["states"], counted.get("results")), (&json!(1000), None));
    assert!(counted["bytes"]["peak_rss"].as_u64().unwrap() > 1 << 20);
    assert_eq!(counted["bytes"].get("peak_heap").is_some(), cfg!(feature = "count-allocations"));

    let solved = json(&project, 0, &["die.prism", "--const=p=0.5", "--props", "die.props"]);
    let [six, ends, never] = [0, 1, 2].map(|index| &solved["results"][index]);
    assert!((six["lower"].as_f64().unwrap()..=six["upper"].as_f64().unwrap()).contains(&(1.0 / 6.0)));
    assert_eq!([&six["property"], &ends["value"], &never["value"]], [&json!("six"), &json!(true), &json!("inf")]);

    for (outcome, group) in [&counted, &solved].into_iter().flat_map(|it| ["seconds", "bytes"].map(|group| (it, group)))
    {
        outcome[group].as_object().unwrap().keys().for_each(|key| metric::check(&format!("{group}.{key}")).unwrap());
    }
}

#[test]
fn a_violation_is_an_answer_with_its_path() {
    let said = project().call(0, &["check", "counters.prism", "--const", "N=9", "--invariant", "y < 2", "--deadlock"]);
    assert_has(&said.out, &["y < 2: false", "of 2 steps", "x=0, y=0, z=0", "y=2", "deadlock freedom: false"]);
}

#[test]
fn a_property_called_deadlock_keeps_its_name() {
    let project = project();
    project.write("d.props", "\"deadlock\": P>=1 [ F \"deadlock\" ];");
    let arguments = ["check", "counters.prism", "--const", "N=1", "--props", "d.props", "--deadlock"];
    assert_has(&project.call(0, &arguments[..6]).out, &["deadlock: true"]);
    assert_has(&project.call(2, &arguments).err, &["without --deadlock"]);
}

#[test]
fn an_error_has_its_place_and_its_kind() {
    let project = project();
    project.write("typo.prism", DIE.replace("s=2 ->", "t=2 ->"));
    project.write("timed.prism", "pta\nmodule m x : clock; endmodule");
    assert_has(
        &project.call(2, &["check", "typo.prism", "--const", "p=0.5"]).err,
        &["typo.prism:7:6", "t=2 -> p", "^"],
    );

    project.write("latin.prism", b"dtmc\n// caf\xe9\n");
    assert_has(&project.call(2, &["check", "latin.prism"]).err, &["latin.prism:2", "not UTF-8"]);
    project.write("pasted.toml", "repetitions = 1\ntitle =\u{a0}'x'");
    assert_has(&project.call(2, &["run", "pasted.toml"]).err, &["pasted.toml:2", "U+00A0"]);

    let failures: [(i32, &[&str], &str); 5] = [
        (2, &["absent.prism"], "input"),
        (2, &["die.prism"], "input"),
        (2, &["die.prism", "--const=p=0.5", "--store=tre"], "input"),
        (2, &["timed.prism"], "unsupported"),
        (3, &["counters.prism", "--const=N=999", "--memory-limit=20MB"], "memory"),
    ];
    for (status, arguments, kind) in failures {
        assert_eq!(json(&project, status, arguments)["error"]["kind"], kind, "{arguments:?}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let project = project();
    for arguments in [&["list"][..], &["check", "die.prism", "--const=p=0.5"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = project.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn recorded_sets_give_burst_figures_and_a_trace() {
    let (project, folder) = (project(), tempfile::tempdir().unwrap());
    let die = ["die.prism", "--const=p=0.5", "--prop", "P=? [ F d=6 ]", "--threads=1"];
    let counts = |more: &[&str]| json(&project, 0, &[&die, more].concat())["counts"].take();
    assert_eq!(counts(&[]).get("set_reads"), None);
    let reads = counts(&["--set", "roaring:record=true"])["set_reads"].as_u64().unwrap();

    let file = folder.path().join("trace.csv");
    assert_eq!(counts(&["--set-trace", file.to_str().unwrap()])["set_reads"], reads);
    let trace = std::fs::read_to_string(file).unwrap();
    let traced = trace.lines().filter(|line| line.contains(",contains,") || line.contains(",add,")).count();
    assert!(reads > 0 && traced as u64 == reads, "{trace}");
}

#[test]
fn bash_completes_options() {
    let script = "source <(\"$0\" completions bash); COMP_WORDS=(statebench check --dead); COMP_CWORD=2; \
                  _statebench statebench --dead check; echo $COMPREPLY";
    assert_eq!(Project::new(&[]).shell(&format!("bash -c '{script}' \"$0\"")), "--deadlock\n");
}

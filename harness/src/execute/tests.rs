//! Scheduling, with no process and no clock.

use std::fs;
use std::time::Duration;

use super::*;
use crate::plan::{Build, Filters, Plan, Versions};
use crate::published::Catalogue;
use crate::run_folder::{Machine, Status, Usage};
use crate::suite::{Limits, Roots, Suite};

/// Two models under three configurations, four times over.
fn tasks(seed: u64) -> Vec<Task> {
    let dir = tempfile::tempdir().unwrap();
    let suite = format!("seed = {seed}\nrepetitions = 4\n[[model]]\nfile = '*.dve'\n[matrix]\nthreads = [1, 2, 3]");
    for (name, text) in [("a.dve", ""), ("b.dve", ""), ("suite.toml", &suite)] {
        fs::write(dir.path().join(name), text).unwrap();
    }
    let roots = Roots { suite: dir.path(), corpus: dir.path() };
    let limits = Limits { time: Duration::from_secs(1), memory: 1 };
    let suite = Suite::load(&dir.path().join("suite.toml"), roots, limits, &mut Catalogue::default()).unwrap();
    Plan::new(vec![suite], &Filters::default(), &Build::own(), Machine::default(), Versions::new(), &[]).unwrap().tasks
}

/// Model `a` takes one second, and `b` ten.
struct Pretend;

impl Executor for Pretend {
    fn execute(&mut self, (task, repetition): Job) -> Result<Done> {
        let usage = Usage { wall: if task.case.labels.family == "a" { 1.0 } else { 10.0 }, ..Usage::default() };
        let record = Record { case: task.case.key.clone(), repetition, usage: Some(usage), ..Record::default() };
        Ok(Done { record, log: String::new() })
    }
}

impl Observer for Vec<(Record, f64)> {
    fn started(&mut self, _: Job) {}

    fn finished(&mut self, done: &Done, seconds_left: f64) -> Result<()> {
        self.push((done.record.clone(), seconds_left));
        Ok(())
    }
}

fn order(tasks: &[Task], earlier: &[Record]) -> Vec<(u32, String, String)> {
    let name = |(task, repetition): (&Task, u32)| {
        (repetition, task.case.labels.family.clone(), task.case.labels.config.clone())
    };
    pending(tasks, earlier).into_iter().map(name).collect()
}

#[test]
fn rounds_keep_rivals_together_in_a_seeded_order() {
    let jobs = order(&tasks(1), &[]);
    assert_eq!(jobs.iter().collect::<HashSet<_>>().len(), 24);
    assert!(jobs.is_sorted_by_key(|(repetition, family, _)| (*repetition, family)));
    assert!(jobs.chunks(3).any(|rivals| rivals[0].2 != jobs[0].2), "one configuration always runs first");
    assert_eq!(jobs, order(&tasks(1), &[]));
    assert_ne!(jobs, order(&tasks(2), &[]));
}

#[test]
fn resuming_goes_on_in_the_same_order_and_retries_only_skipped_jobs() {
    let tasks = tasks(0);
    let mut done: Vec<Record> =
        pending(&tasks, &[])[..8].iter().map(|&job| Pretend.execute(job).unwrap().record).collect();
    (done[0].status, done[7].status) = (Status::Timeout, Status::Skipped);
    assert_eq!(order(&tasks, &done), order(&tasks, &[])[7..]);
}

#[test]
fn the_estimate_is_exact_once_every_case_has_run() {
    let (tasks, mut seen) = (tasks(0), Vec::new());
    run(&pending(&tasks, &[]), &[], &mut [Pretend], &mut seen).unwrap();
    assert_eq!(seen[0].1, 23.0, "at first every job is taken to be like the first");
    for (position, (_, estimate)) in seen.iter().enumerate().skip(5) {
        assert_eq!(*estimate, seen[position + 1..].iter().map(|(record, _)| record.usage.unwrap().wall).sum::<f64>());
    }
}

#[test]
fn executors_side_by_side_run_each_job_once() {
    let (tasks, mut seen) = (tasks(0), Vec::new());
    run(&pending(&tasks, &[]), &[], &mut [Pretend, Pretend, Pretend], &mut seen).unwrap();
    let records: Vec<Record> = seen.into_iter().map(|(record, _)| record).collect();
    assert_eq!((records.len(), pending(&tasks, &records).len()), (24, 0));
}

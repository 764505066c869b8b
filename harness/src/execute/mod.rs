//! Runs a plan's jobs in their order, through an [`Executor`].

mod attempt;
mod embedded;
mod estimate;
mod local;
mod outside;
pub mod slurm;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use local::Local;
pub use outside::version;

use self::estimate::Estimate;
use crate::plan::Task;
use crate::run_folder::Record;

/// A case and the number of a repetition.
pub type Job<'a> = (&'a Task, u32);

/// A job that has ended, well or not.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Done {
    pub record: Record,
    pub log: String,
}

/// Runs one job to its end. A job that fails is a record; an error stops the run.
pub trait Executor: Send {
    fn execute(&mut self, job: Job) -> Result<Done>;
}

/// Is told of each job as it starts and ends.
pub trait Observer: Send {
    fn started(&mut self, job: Job);
    /// `seconds_left` is the estimate for the jobs that have not ended.
    fn finished(&mut self, done: &Done, seconds_left: f64) -> Result<()>;
}

/// The jobs that have no result yet, in the order in which they run.
///
/// Each round runs every case once, so that a slow spell of the machine falls on all configurations alike. Within a
/// round an instance's configurations run one after another, in a seeded order that changes from round to round.
pub fn pending<'a>(tasks: &'a [Task], earlier: &[Record]) -> Vec<Job<'a>> {
    let measured = earlier.iter().filter(|record| record.was_measured());
    let done: HashSet<(&str, u32)> = measured.map(|record| (record.case.as_str(), record.repetition)).collect();
    let mut jobs = Vec::new();
    for (position, rivals) in tasks.chunk_by(|a, b| Arc::ptr_eq(&a.instance, &b.instance)).enumerate() {
        let mut random = fastrand::Rng::with_seed(rivals[0].seed.rotate_left(32) ^ position as u64);
        let mut order: Vec<&Task> = rivals.iter().collect();
        for repetition in 1..=rivals[0].case.repetitions {
            random.shuffle(&mut order);
            jobs.extend(order.iter().map(|&task| (task, repetition)));
        }
    }
    jobs.retain(|(task, repetition)| !done.contains(&(task.case.key.as_str(), *repetition)));
    jobs.sort_by_key(|(_, repetition)| *repetition);
    jobs
}

/// Gives each job to the next executor that is free. `earlier` results only inform the estimate of the time left.
pub fn run(
    jobs: &[Job],
    earlier: &[Record],
    executors: &mut [impl Executor],
    observer: &mut impl Observer,
) -> Result<()> {
    let side_by_side = executors.len();
    // The first error empties this. Nothing may be stored after a write that failed halfway.
    let desk = Mutex::new(Ok((jobs.iter(), Estimate::new(jobs, earlier), observer)));
    let lock = || desk.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || {
        let mut desk = lock();
        let (queue, _, observer) = desk.as_mut().ok()?;
        queue.next().copied().inspect(|&job| observer.started(job))
    };
    let hand_in = |done: Result<Done>| {
        let mut desk = lock();
        let Ok((_, estimate, observer)) = desk.as_mut() else { return };
        if let Err(error) = done.and_then(|done| observer.finished(&done, estimate.after(&done.record, side_by_side))) {
            *desk = Err(error);
        }
    };
    std::thread::scope(|scope| {
        for executor in executors {
            scope.spawn(move || std::iter::from_fn(next).for_each(|job| hand_in(executor.execute(job))));
        }
    });
    desk.into_inner().unwrap_or_else(PoisonError::into_inner).map(drop)
}

#[cfg(test)]
mod tests;

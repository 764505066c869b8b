//! Runs jobs as the tasks of Slurm job arrays.
//!
//! The nodes never write the run's results. They hand each one in through the [`spool`], and the submitter stores it.
//! The submitter keeps nothing that it cannot read again from the spool and the queue, so it may die at any time.

mod cluster;
mod spool;
pub mod worker;

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, bail};

pub use self::cluster::Cluster;
use self::cluster::{Queued, Shape};
use self::spool::{Order, Spool};
use super::estimate::Estimate;
use super::{Job, Observer, outside};
use crate::isolation::Interrupted;
use crate::isolation::signals::StopSignals;
use crate::run_folder::{Folder, Manifest, Record};
use crate::units::count;

/// How often one command submits a job before it gives up on it.
const MOST_ATTEMPTS: u32 = 3;
/// How many times in a row Slurm may fail to answer.
const MOST_SILENCES: u32 = 10;
/// The pause between two looks at the queue grows while nothing happens.
const PAUSES: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(15));
/// What a task asks for beyond its job's limits, so that the harness's limits strike first.
const SPARE_BYTES: u64 = 256 << 20;
const SPARE_MINUTES: u64 = 2;

/// A case's key and a repetition.
type JobId = (String, u32);

fn id(record: &Record) -> JobId {
    (record.case.clone(), record.repetition)
}

/// Stores the results that nodes handed in while no submitter ran, and adds them to `earlier`.
pub fn collect(folder: &Folder, earlier: &mut Vec<Record>) -> Result<()> {
    let mut stored: HashSet<JobId> = earlier.iter().filter(|it| it.was_measured()).map(id).collect();
    Spool::of(folder.dir()).collect(|done| {
        if stored.insert(id(&done.record)) {
            earlier.push(folder.store(&done.record, &done.log)?);
        }
        Ok(())
    })
}

/// Runs the jobs on the cluster, taking over those that an earlier command left in the queue.
///
/// SIGINT cancels the tasks. SIGTERM leaves them running, as the submitter's death does.
pub fn run(
    jobs: &[Job],
    earlier: &[Record],
    (cluster, folder, manifest): (&Cluster, &Folder, &Manifest),
    observer: &mut impl Observer,
) -> Result<()> {
    let wants_cancelling = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::clone(&wants_cancelling))?;
    let signals = StopSignals::catch()?;
    let mut submitter = Submitter::new(jobs, earlier, cluster, folder, manifest);
    let (mut pause, mut silences) = (PAUSES.0, 0);
    loop {
        let waiting = submitter.open.len();
        match submitter.queued() {
            Ok(queued) if submitter.step(&queued, observer)? => return submitter.finish(),
            Ok(_) => silences = 0,
            Err(error) if silences == MOST_SILENCES => return Err(error),
            Err(_) => silences += 1,
        }
        pause = if submitter.open.len() < waiting { PAUSES.0 } else { PAUSES.1.min(pause.mul_f64(1.2)) };
        if signals.arrive_within(pause)? {
            if wants_cancelling.load(Ordering::SeqCst) {
                cluster.cancel(&submitter.queued()?.iter().map(|task| task.id.as_str()).collect::<Vec<_>>())?;
            }
            submitter.collect(1, observer)?;
            bail!(Interrupted);
        }
    }
}

struct Submitter<'a> {
    jobs: &'a [Job<'a>],
    cluster: &'a Cluster,
    folder: &'a Folder,
    manifest: &'a Manifest,
    spool: Spool,
    estimate: Estimate<'a>,
    positions: HashMap<JobId, usize>,
    /// The positions of the jobs that have no result.
    open: BTreeSet<usize>,
    stored: HashSet<JobId>,
    /// Each array's jobs.
    arrays: HashMap<String, Vec<JobId>>,
    /// By position: how often a job was submitted, and as which task last.
    attempts: HashMap<usize, (u32, String, usize)>,
    /// Shrinks if the cluster refuses an array, since a user's own limit is not on show.
    array_size: usize,
}

impl<'a> Submitter<'a> {
    fn new(
        jobs: &'a [Job<'a>],
        earlier: &[Record],
        cluster: &'a Cluster,
        folder: &'a Folder,
        manifest: &'a Manifest,
    ) -> Self {
        Self {
            jobs,
            cluster,
            folder,
            manifest,
            spool: Spool::of(folder.dir()),
            estimate: Estimate::new(jobs, earlier),
            positions: jobs.iter().map(|(task, repetition)| (task.case.key.clone(), *repetition)).zip(0..).collect(),
            open: (0..jobs.len()).collect(),
            stored: earlier.iter().filter(|record| record.was_measured()).map(id).collect(),
            arrays: HashMap::new(),
            attempts: HashMap::new(),
            array_size: cluster.array_size,
        }
    }

    /// This folder's tasks in the queue.
    fn queued(&self) -> Result<Vec<Queued>> {
        let mut queued = self.cluster.queued()?;
        queued.retain(|task| self.arrays.contains_key(&task.array) || self.spool.has(&task.array));
        Ok(queued)
    }

    /// Stores results, cancels tasks that the plan has dropped, and submits jobs. Says whether nothing is left to do.
    ///
    /// The queue was read before the results are, so a task that ends in between does not pass for lost.
    fn step(&mut self, queued: &[Queued], observer: &mut impl Observer) -> Result<bool> {
        self.collect(queued.iter().filter(|task| task.running).count(), observer)?;
        let (mut underway, mut unwanted) = (HashSet::new(), Vec::new());
        for task in queued {
            let jobs = match self.arrays.entry(task.array.clone()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let orders = self.spool.orders(&task.array, 0)?;
                    entry.insert(orders.map(|it| it.map(|it| (it.case.key, it.repetition))).collect::<Result<_>>()?)
                }
            };
            let Some(job) = jobs.get(task.index) else { continue };
            match self.positions.get(job) {
                Some(&position) => drop(underway.insert(position)),
                None if !self.stored.contains(job) => unwanted.push(task.id.as_str()),
                None => {}
            }
        }
        self.cluster.cancel(&unwanted)?;

        let may_retry = |position: &usize| self.attempts.get(position).is_none_or(|tried| tried.0 < MOST_ATTEMPTS);
        let due = self.open.iter().copied().filter(|position| !underway.contains(position) && may_retry(position));
        let due: Vec<usize> = due.take(self.cluster.queue_size.saturating_sub(queued.len())).collect();
        self.submit(&due, queued.is_empty())?;
        Ok(queued.is_empty() && due.is_empty())
    }

    fn collect(&mut self, side_by_side: usize, observer: &mut impl Observer) -> Result<()> {
        self.spool.collect(|done| {
            let job = id(&done.record);
            match (self.positions.get(&job).is_some_and(|position| self.open.remove(position)), self.stored.insert(job))
            {
                (true, _) => observer.finished(&done, self.estimate.after(&done.record, side_by_side)),
                (false, true) => self.folder.store(&done.record, &done.log).map(drop),
                (false, false) => Ok(()),
            }
        })
    }

    /// While any task is in the queue, a refusal may only mean that the user's share of it is full.
    fn submit(&mut self, due: &[usize], mut queue_is_empty: bool) -> Result<()> {
        let mut groups: Vec<(Shape, Vec<usize>)> = Vec::new();
        for &position in due {
            let shape = self.shape(self.jobs[position]);
            match groups.iter_mut().find(|group| group.0 == shape) {
                Some(group) => group.1.push(position),
                None => groups.push((shape, vec![position])),
            }
        }
        for (shape, group) in groups {
            let mut rest = &group[..];
            while !rest.is_empty() {
                let (batch, later) = rest.split_at(rest.len().min(self.array_size));
                let orders: Vec<Order> = batch.iter().map(|&position| self.order(self.jobs[position])).collect();
                let (array, script) = self.spool.write_array(&orders, &self.manifest.binary)?;
                match self.cluster.submit(&array, batch.len(), shape, &script) {
                    Ok(()) => (rest, queue_is_empty) = (later, false),
                    Err(_) if !queue_is_empty => return Ok(()),
                    Err(error) if batch.len() == 1 => return Err(error),
                    Err(_) => {
                        self.array_size = batch.len() / 2;
                        continue;
                    }
                }
                for (index, &position) in batch.iter().enumerate() {
                    let tried = self.attempts.entry(position).or_default();
                    *tried = (tried.0 + 1, array.clone(), index);
                }
            }
        }
        Ok(())
    }

    fn shape(&self, (task, _): Job) -> Shape {
        let (limits, cores) = (task.instance.limits, self.manifest.machine.cores);
        let (steps, untimed) =
            (task.tool.as_ref().map_or(0, |it| it.definition.prepare.len()), outside::untimed(limits));
        let seconds = limits.time.as_secs_f64() + untimed.time.as_secs_f64() * steps as f64;
        Shape {
            cores: task.threads().map_or(cores, |threads| threads.min(cores)),
            bytes: (if steps > 0 { untimed.memory } else { limits.memory }).saturating_add(SPARE_BYTES),
            minutes: (seconds / 60.0).ceil() as u64 + SPARE_MINUTES,
        }
    }

    fn order(&self, (task, repetition): Job) -> Order {
        let Manifest { machine, tools, .. } = self.manifest;
        Order {
            case: task.case.clone(),
            repetition,
            instance: (*task.instance).clone(),
            tool: task.tool.as_deref().cloned(),
            inputs: task.inputs.clone(),
            manifest: Manifest { machine: machine.clone(), tools: tools.clone(), ..Manifest::default() },
        }
    }

    fn finish(self) -> Result<()> {
        let Some(position) = self.open.first() else {
            self.spool.clear();
            return Ok(());
        };
        let (_, array, index) = &self.attempts[position];
        let words = self.spool.last_words(array, *index).unwrap_or_else(|| {
            "nothing; the nodes must see the run folder and the models under the same paths".to_owned()
        });
        let lost = count(self.open.len(), "job");
        bail!(
            "{lost} gave no result in {MOST_ATTEMPTS} attempts, and the same command tries again. The first said: {words}"
        )
    }
}

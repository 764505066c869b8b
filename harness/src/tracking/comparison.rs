//! Judges a new run against an old one, case by case.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, ensure};
use statrs::statistics::Statistics;

use super::exact::{Differences, failure};
use super::ratio::{Change, Criteria, Location, Ratio};
use crate::run_folder::{Case, Judged, Labels, Run};

/// The chance that any of a comparison's intervals misses.
pub const ALPHA: f64 = 0.05;

/// The numbers of rounds after which interleaved runs are judged. Each look takes an equal share of [`ALPHA`].
pub const LOOKS: [u32; 9] = [12, 20, 32, 52, 84, 136, 220, 356, 576];

pub struct Comparison {
    pub metric: String,
    pub criteria: Criteria,
    /// The two runs took turns, so each repetition has a partner that met the same state of the machine.
    pub interleaved: bool,
    /// The two machines, if they differ. Timings are then shown and not judged.
    pub machines: Option<[String; 2]>,
    pub commits: [Option<String>; 2],
    pub rows: Vec<Row>,
    /// The cases that only one run has results for, or whose model differs.
    pub unmatched: Vec<String>,
}

/// One case in both runs.
pub struct Row {
    pub name: String,
    pub differences: Differences,
    /// Absent unless both runs solved the case.
    pub timing: Option<Timing>,
}

pub struct Timing {
    /// The old and the new run's typical figure.
    pub figures: [f64; 2],
    pub repetitions: [usize; 2],
    pub ratio: Ratio,
    /// Absent if the machines differ.
    pub change: Option<Change>,
}

impl Row {
    pub fn change(&self) -> Option<Change> {
        self.timing.as_ref()?.change
    }

    pub fn regressed(&self) -> bool {
        !self.differences.worse.is_empty() || self.change() == Some(Change::Slower)
    }

    pub fn verdict(&self) -> &'static str {
        match self.change() {
            _ if self.regressed() => "regression",
            Some(Change::TooNoisy) => "too noisy",
            Some(Change::Faster) => "improvement",
            _ if !self.differences.better.is_empty() => "improvement",
            Some(_) => "no change",
            None => "not timed",
        }
    }
}

/// What a case is called in comparisons and in the history.
pub fn name(labels: &Labels) -> String {
    format!("{}: {} | {}", labels.suite, labels.instance(), labels.config).trim_end_matches([' ', '|']).to_owned()
}

impl Comparison {
    pub fn new(runs: [&Run; 2], metric: &str, criteria: Criteria) -> Result<Self> {
        let [old, new] = runs.map(cases);
        let is_matched =
            |name: &String| old.get(name).zip(new.get(name)).is_some_and(|(a, b)| a.0.subject == b.0.subject);
        let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
        let (matched, unmatched): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| is_matched(name));
        ensure!(
            !matched.is_empty(),
            "the runs have no case in common; cases match by suite, instance and configuration"
        );

        let [before, after] = runs.map(|run| &run.manifest);
        let interleaved = before.started == after.started && after.interleaved_with.as_ref() == Some(&before.binary);
        let machines = Some(runs.map(machine)).filter(|[a, b]| a != b);
        let samples = |name: &String| Some([logarithms(&old[name].1, metric)?, logarithms(&new[name].1, metric)?]);
        let samples: Vec<Option<[Samples; 2]>> = matched.iter().map(|name| samples(name)).collect();
        let tests = samples.iter().flatten().count().max(1) * if interleaved { LOOKS.len() } else { 1 };
        let drift: f64 = (0..2).map(|side| drift(samples.iter().flatten().map(|both| &both[side]))).sum();

        let timing = |[old, new]: &[Samples; 2]| {
            let [before, after] = [old, new].map(|samples| Location::of(samples.values().copied()));
            let pairs: Vec<f64> = old.iter().filter_map(|(round, old)| Some(new.get(round)? - old)).collect();
            let is_paired = interleaved && !pairs.is_empty();
            let difference = if is_paired { Location::of(pairs) } else { after.minus(before).shaken(drift) };
            let ratio = difference.ratio(ALPHA / tests as f64);
            Timing {
                figures: [before.mean.exp(), after.mean.exp()],
                repetitions: [old.len(), new.len()],
                ratio,
                change: machines.is_none().then(|| criteria.judge(ratio)),
            }
        };
        let row = |(name, samples): (&String, &Option<[Samples; 2]>)| {
            let threads = new[name].0.labels.get("threads");
            let single_threaded = threads.map_or(before.machine.cores.max(after.machine.cores) == 1, |it| it == "1");
            let differences = Differences::new(&old[name].1, &new[name].1, single_threaded);
            Row { name: name.clone(), differences, timing: samples.as_ref().map(timing) }
        };
        let rows = matched.into_iter().zip(&samples).map(row).collect();
        Ok(Self {
            metric: metric.to_owned(),
            criteria,
            interleaved,
            machines,
            commits: [before.commit.clone(), after.commit.clone()],
            rows,
            unmatched: unmatched.into_iter().cloned().collect(),
        })
    }

    pub fn regressed(&self) -> bool {
        self.rows.iter().any(Row::regressed)
    }
}

/// The cases that ran, by name.
fn cases(run: &Run) -> HashMap<String, (&Case, Vec<&Judged>)> {
    let mut jobs: HashMap<&str, Vec<&Judged>> = HashMap::new();
    for job in run.jobs.iter().filter(|job| job.record.was_measured()) {
        jobs.entry(&job.record.case).or_default().push(job);
    }
    let cases = run.manifest.cases.iter();
    cases.filter_map(|case| Some((name(&case.labels), (case, jobs.remove(case.key.as_str())?)))).collect()
}

fn machine(run: &Run) -> String {
    let nodes: BTreeSet<&str> = run.jobs.iter().filter_map(|job| job.record.cpu.as_deref()).collect();
    let machine = &run.manifest.machine;
    let processors: Vec<&str> = [machine.cpu.as_str()].into_iter().chain(nodes).collect();
    format!("{} with {}", processors.join(", "), crate::units::count(machine.cores, "core"))
}

/// The logarithm of each repetition's figure, by its round.
type Samples = BTreeMap<u32, f64>;

fn logarithms(jobs: &[&Judged], metric: &str) -> Option<Samples> {
    let sample = |job: &&Judged| Some((job.record.repetition, job.metric(metric).filter(|&it| it > 0.0)?.ln()));
    failure(jobs).is_none().then(|| jobs.iter().map(sample).collect())?
}

/// The variance of the machine's speed from round to round.
///
/// A whole run may fall in a slow spell, which no number of repetitions shows. Two runs are therefore taken to differ
/// by as much as two rounds do.
fn drift<'a>(cases: impl Iterator<Item = &'a Samples>) -> f64 {
    let mut rounds: BTreeMap<u32, Vec<f64>> = BTreeMap::new();
    for samples in cases {
        let typical = Location::of(samples.values().copied()).mean;
        samples.iter().for_each(|(&round, sample)| rounds.entry(round).or_default().push(sample - typical));
    }
    // `max` turns the undefined variance of a single round into 0.
    rounds.into_values().map(|deviations| Location::of(deviations).mean).variance().max(0.0)
}

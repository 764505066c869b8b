//! A run as it is stored: a manifest, the plan, append-only results and the jobs' logs.
//!
//! A *case* is one question about one model under one configuration. A *job* is one repetition of a case.

mod case;
mod folder;
mod manifest;
pub mod metric;
mod record;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

pub use case::{Case, Expected, Labels, OWN_TOOL, Reference};
pub use folder::{CSV_FILE, Folder, LOGS};
pub use manifest::{FORMAT_VERSION, Machine, Manifest, StoredSuite};
pub use record::{Record, Status, Usage};

pub use crate::judge::{Judgement, Verdict};

/// The [`Manifest`], as JSON.
pub const MANIFEST_FILE: &str = "manifest.json";
/// One [`Record`] a line, as JSON.
pub const RESULTS_FILE: &str = "results.jsonl";

/// A run folder, loaded and judged.
#[derive(Debug, Clone)]
pub struct Run {
    /// The folder. Log paths are relative to it.
    pub dir: PathBuf,
    pub manifest: Manifest,
    /// The finished jobs of `manifest.cases`, in the order of the cases and then of the repetitions.
    pub jobs: Vec<Judged>,
}

/// A finished job and what its answer is worth.
#[derive(Debug, Clone)]
pub struct Judged {
    pub record: Record,
    pub judgement: Judgement,
}

impl Judged {
    /// Whether the job gave an answer whose cost may be shown as a success.
    pub fn solved(&self) -> bool {
        self.record.status == Status::Ok && self.judgement.verdict.is_success()
    }

    /// A figure by its dotted name, `error` and `covers` included. See [`metric::METRICS`].
    pub fn metric(&self, name: &str) -> Option<f64> {
        match name {
            "error" => self.judgement.error,
            "covers" => self.judgement.covers.map(f64::from),
            _ => self.record.metric(name),
        }
    }
}

impl Run {
    /// Reads and judges a folder.
    pub fn load(dir: &Path) -> Result<Self> {
        Ok(Self::new(dir.to_owned(), read_manifest(dir)?, read_records(dir)?))
    }

    /// Judges records. Those that the manifest does not plan are stale, and are left out.
    pub fn new(dir: PathBuf, manifest: Manifest, records: Vec<Record>) -> Self {
        let positions: HashMap<&str, usize> =
            manifest.cases.iter().enumerate().map(|(position, case)| (case.key.as_str(), position)).collect();
        let mut planned: Vec<(usize, Record)> = (records.into_iter())
            .filter_map(|record| Some((*positions.get(record.case.as_str())?, record)))
            .filter(|(position, record)| record.repetition <= manifest.cases[*position].repetitions)
            .collect();
        planned.sort_by_key(|(position, record)| (*position, record.repetition));
        // A job has several records only if it was skipped at first, so the last one counts.
        planned.reverse();
        planned.dedup_by_key(|(position, record)| (*position, record.repetition));
        planned.reverse();

        // An edit of the suite may rename a case without making it stale.
        planned.iter_mut().for_each(|(position, record)| record.labels.clone_from(&manifest.cases[*position].labels));

        let pairs: Vec<_> = planned.iter().map(|(position, record)| (&manifest.cases[*position], record)).collect();
        let judgements = crate::judge::judge(&pairs);
        let jobs = planned.into_iter().zip(judgements).map(|((_, record), judgement)| Judged { record, judgement });
        Self { dir, jobs: jobs.collect(), manifest }
    }

    /// Reads folders, and judges the answers in each against those in the others too.
    pub fn load_all(dirs: &[PathBuf]) -> Result<Vec<Self>> {
        let mut runs: Vec<Self> = dirs.iter().map(|dir| Self::load(dir)).collect::<Result<_>>()?;
        if runs.len() > 1 {
            let judgements = crate::judge::judge(&runs.iter().flat_map(Self::records).collect::<Vec<_>>());
            runs.iter_mut().flat_map(|run| &mut run.jobs).zip(judgements).for_each(|(job, it)| job.judgement = it);
        }
        Ok(runs)
    }

    fn records(&self) -> impl Iterator<Item = (&Case, &Record)> {
        let cases: HashMap<&str, &Case> = self.manifest.cases.iter().map(|case| (case.key.as_str(), case)).collect();
        self.jobs.iter().map(move |job| (cases[job.record.case.as_str()], &job.record))
    }
}

fn read_manifest(dir: &Path) -> Result<Manifest> {
    let path = dir.join(MANIFEST_FILE);
    let text = fs::read_to_string(&path)
        .with_context(|| format!("{} is not a run folder: cannot read its {MANIFEST_FILE}", dir.display()))?;
    crate::versioned::parse(&text, FORMAT_VERSION, path.display())
}

/// The length of the complete lines. What follows them was torn by a crash, and its job counts as not run.
fn intact_length(results: &[u8]) -> usize {
    results.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1)
}

/// Every complete line of a folder's results, stale ones included.
pub fn read_records(dir: &Path) -> Result<Vec<Record>> {
    let path = dir.join(RESULTS_FILE);
    let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let lines: Vec<&[u8]> = bytes[..intact_length(&bytes)].split_inclusive(|&byte| byte == b'\n').collect();
    let parse = |(index, line): (usize, &[u8])| {
        serde_json::from_slice(line).with_context(|| format!("{}:{}: damaged record", path.display(), index + 1))
    };
    lines.into_par_iter().enumerate().map(parse).collect()
}

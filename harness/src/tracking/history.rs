//! The history of nightly measurements: one line of JSON a night.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use super::ratio::Change;
use crate::files;
use crate::run_folder::Machine;

/// Raised whenever an older program would misread a night.
const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Night {
    pub format: u32,
    /// In RFC 3339.
    pub date: String,
    pub commit: String,
    pub baseline: String,
    pub machine: Machine,
    /// By the name of a case or of a Criterion benchmark.
    pub series: BTreeMap<String, Measurement>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Measurement {
    pub seconds: f64,
    /// The baseline's time on the same night.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<f64>,
    /// The night's comparison found the two to differ.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub changed: bool,
}

impl Night {
    pub fn new(date: String, machine: Machine, comparison: &Comparison) -> Self {
        let series = comparison.rows.iter().filter_map(|row| {
            let timing = row.timing.as_ref()?;
            let changed = matches!(timing.change, Some(Change::Slower | Change::Faster));
            let seconds = timing.figures[1];
            Some((row.name.clone(), Measurement { seconds, baseline: Some(seconds / timing.ratio.value), changed }))
        });
        let [baseline, commit] = comparison.commits.clone().map(Option::unwrap_or_default);
        Self { format: FORMAT_VERSION, date, commit, baseline, machine, series: series.collect() }
    }
}

/// The latest median of each benchmark in Criterion's folder.
pub fn criterion(dir: &Path) -> Result<BTreeMap<String, Measurement>> {
    #[derive(Deserialize)]
    struct Benchmark {
        full_id: String,
    }
    #[derive(Deserialize)]
    struct Estimates {
        median: Estimate,
    }
    #[derive(Deserialize)]
    struct Estimate {
        point_estimate: f64,
    }
    fn json<T: DeserializeOwned>(path: &Path) -> Result<T> {
        let unreadable = || format!("cannot read {}", path.display());
        serde_json::from_slice(&fs::read(path).with_context(unreadable)?).with_context(unreadable)
    }
    let mut series = BTreeMap::new();
    for path in glob::glob(&format!("{}/**/new/benchmark.json", glob::Pattern::escape(&dir.to_string_lossy())))? {
        let path = path?;
        let Benchmark { full_id } = json(&path)?;
        let nanoseconds = json::<Estimates>(&path.with_file_name("estimates.json"))?.median.point_estimate;
        series.insert(
            format!("criterion: {full_id}"),
            Measurement { seconds: nanoseconds / 1e9, ..Measurement::default() },
        );
    }
    ensure!(!series.is_empty(), "{} holds no results of Criterion's", dir.display());
    Ok(series)
}

fn text(path: &Path) -> Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read.with_context(|| format!("cannot read {}", path.display())),
    }
}

/// The nights, oldest first. A file that does not exist has none.
pub fn read(path: &Path) -> Result<Vec<Night>> {
    let night = |(line, number)| crate::versioned::parse(line, FORMAT_VERSION, format!("{}:{number}", path.display()));
    text(path)?.lines().zip(1usize..).filter(|(line, _)| !line.trim().is_empty()).map(night).collect()
}

/// Replaces the file whole, so that a crash or a full disk leaves the old history.
pub fn append(path: &Path, night: &Night) -> Result<()> {
    let longer = format!("{}\n{}\n", text(path)?.trim_end(), serde_json::to_string(night)?);
    let dir = files::folder_of(path);
    fs::create_dir_all(dir).with_context(|| format!("cannot write to {}", dir.display()))?;
    files::replace(path, longer.trim_start(), dir)
}

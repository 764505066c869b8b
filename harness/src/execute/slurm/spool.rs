//! The files through which the submitter and the nodes talk, in the run folder.
//!
//! Invariant: an array's orders are written before it is submitted, and a result is removed only after it is stored.
//! Whenever the submitter dies, the next one can tell what each task in the queue is doing, and loses no result.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::execute::Done;
use crate::files::{self, absolute};
use crate::machine::OWN_BINARY;
use crate::run_folder::{Case, Manifest};
use crate::suite::Instance;
use crate::tool::Tool;

/// What the names of our arrays start with.
const PREFIX: &str = "statebench-";

/// Takes the binary, the command, the spool and the array.
const SCRIPT: &str = "#!/bin/sh\nexec \"$@\" \"$SLURM_ARRAY_TASK_ID\" >\"$3/$4-$SLURM_ARRAY_TASK_ID.out\" 2>&1\n";

/// All that a node needs to run one job.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub case: Case,
    pub repetition: u32,
    pub instance: Instance,
    pub tool: Option<Tool>,
    /// The digests of the files that the case's key was made from.
    pub inputs: Vec<(PathBuf, String)>,
    /// The run's manifest without its suites and plan.
    pub manifest: Manifest,
}

pub struct Spool(pub PathBuf);

impl Spool {
    pub fn of(run_folder: &Path) -> Self {
        Self(absolute(&run_folder.join(".slurm")))
    }

    /// Writes the orders under a new name for their array, and gives it with the script and its arguments.
    ///
    /// The nodes run a copy of the binary, so that a rebuild does not change the jobs that wait.
    pub fn write_array(&self, orders: &[Order], binary_digest: &str) -> Result<(String, Vec<OsString>)> {
        fs::create_dir_all(self.done()).with_context(|| format!("cannot write to {}", self.0.display()))?;
        let (binary, script) = (self.0.join(binary_digest), self.0.join("task.sh"));
        if !binary.exists() {
            let draft = binary.with_extension("draft");
            let copied = fs::copy(OWN_BINARY, &draft).and_then(|_| fs::rename(&draft, &binary));
            copied.with_context(|| format!("cannot write {}", binary.display()))?;
        }
        self.write(&script, SCRIPT)?;
        let array = format!("{PREFIX}{:016x}", fastrand::u64(..));
        let lines = orders.iter().map(|order| Ok(serde_json::to_string(order)? + "\n"));
        self.write(&self.0.join(&array), &lines.collect::<Result<String>>()?)?;
        let command = [script.into(), binary.into(), super::worker::COMMAND.into(), self.0.clone().into()];
        Ok((array.clone(), command.into_iter().chain([array.into()]).collect()))
    }

    /// Whether an array was submitted from this run folder.
    pub fn has(&self, array: &str) -> bool {
        array.starts_with(PREFIX) && !array.contains('/') && self.0.join(array).is_file()
    }

    /// An array's orders, from the one at index `first` on.
    pub fn orders(&self, array: &str, first: usize) -> Result<impl Iterator<Item = Result<Order>> + use<>> {
        let path = self.0.join(array);
        let file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(BufReader::new(file).lines().skip(first).map(|line| Ok(serde_json::from_str(&line?)?)))
    }

    pub fn hand_in(&self, done: &Done) -> Result<()> {
        let name = format!("{}-{}", done.record.case, done.record.repetition);
        self.write(&self.done().join(name), &serde_json::to_string(done)?)
    }

    /// Passes each result that has been handed in to `store`, and then removes it.
    pub fn collect(&self, mut store: impl FnMut(Done) -> Result<()>) -> Result<()> {
        let Ok(entries) = fs::read_dir(self.done()) else { return Ok(()) };
        for entry in entries {
            let path = entry?.path();
            let unreadable = || format!("cannot read {}", path.display());
            store(serde_json::from_slice(&fs::read(&path).with_context(unreadable)?).with_context(unreadable)?)?;
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }

    /// The last line that a task printed.
    pub fn last_words(&self, array: &str, index: usize) -> Option<String> {
        let text = fs::read_to_string(self.0.join(format!("{array}-{index}.out"))).ok()?;
        text.trim_end().lines().next_back().map(str::to_owned)
    }

    /// For when no task is left. What cannot be removed only takes up room.
    pub fn clear(&self) {
        let _ = fs::remove_dir_all(&self.0);
    }

    fn done(&self) -> PathBuf {
        self.0.join("done")
    }

    /// A reader sees the whole file or none.
    fn write(&self, path: &Path, text: &str) -> Result<()> {
        files::replace(path, text, &self.0)
    }
}

//! Writes to a run folder, which one command at a time may do.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{MANIFEST_FILE, Manifest, RESULTS_FILE, Record, intact_length, read_manifest};

/// One row for each job.
pub const CSV_FILE: &str = "results.csv";
/// The folder of the logs.
pub const LOGS: &str = "logs";
const SCRATCH: &str = ".scratch";
const BUNDLED: &str = "bundled";

/// A job that took this many seconds is worth waiting for the disk.
const WORTH_SYNCING: f64 = 1.0;

/// A run folder, locked for as long as this lives.
pub struct Folder {
    dir: PathBuf,
    results: File,
}

impl Folder {
    /// Creates the folder, or opens it and cuts off a torn last line.
    pub fn open(dir: &Path) -> Result<Self> {
        let path = dir.join(RESULTS_FILE);
        if let Some(name) = [MANIFEST_FILE, CSV_FILE, SCRATCH].into_iter().find(|name| dir.join(name).exists()) {
            ensure!(path.exists(), "{} is not a run folder, and a run would overwrite its {name}", dir.display());
        }
        let unwritable = || format!("cannot write to {}", dir.display());
        fs::create_dir_all(dir.join(LOGS)).with_context(unwritable)?;
        let results = File::options().create(true).append(true).open(&path).with_context(unwritable)?;
        match results.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another run is using {}", dir.display()),
            locked => locked.with_context(|| format!("cannot lock {}", path.display()))?,
        }
        if dir.join(MANIFEST_FILE).exists() {
            read_manifest(dir)?;
        }
        fs::read(&path).and_then(|bytes| results.set_len(intact_length(&bytes) as u64)).with_context(unwritable)?;

        let folder = Self { dir: dir.to_owned(), results };
        folder.clear_scratch();
        fs::create_dir_all(folder.scratch()).with_context(unwritable)?;
        Ok(folder)
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Room for the jobs' working files, which is cleared when the run ends.
    pub fn scratch(&self) -> PathBuf {
        self.dir.join(SCRATCH)
    }

    /// Where the bundled suites and models are unpacked, so that the logged commands can be run again.
    pub fn bundled(&self) -> PathBuf {
        self.dir.join(BUNDLED)
    }

    pub fn write_manifest(&self, manifest: &Manifest) -> Result<()> {
        self.replace(MANIFEST_FILE, &(serde_json::to_string(manifest)? + "\n"))
    }

    /// Writes a file so that a reader sees the old one or the new one.
    pub fn replace(&self, name: &str, text: &str) -> Result<()> {
        crate::files::replace(&self.dir.join(name), text, &self.scratch())
    }

    /// Stores a finished job: first its log, and then the record that points to it. Gives that record.
    pub fn store(&self, record: &Record, log: &str) -> Result<Record> {
        let name = (!log.is_empty()).then(|| format!("{LOGS}/{}-{}.log", record.case, record.repetition));
        if let Some(path) = name.as_ref().map(|name| self.dir.join(name)) {
            fs::write(&path, log).with_context(|| format!("cannot write {}", path.display()))?;
        }
        let record = Record { log: name, ..record.clone() };
        self.append(&record).map(|()| record)
    }

    fn append(&self, record: &Record) -> Result<()> {
        let line = serde_json::to_string(record)? + "\n";
        let is_dear = record.usage.is_some_and(|usage| usage.wall >= WORTH_SYNCING);
        let written = (&self.results).write_all(line.as_bytes());
        let kept = written.and_then(|()| if is_dear { self.results.sync_data() } else { Ok(()) });
        kept.with_context(|| format!("cannot write {}", self.dir.join(RESULTS_FILE).display()))
    }

    /// What cannot be removed only takes up room.
    fn clear_scratch(&self) {
        let _ = fs::remove_dir_all(self.scratch());
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.clear_scratch();
    }
}

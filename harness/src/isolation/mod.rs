//! Runs one command at a time under limits, and measures it.
//!
//! The harness does not start jobs itself. It asks a supervisor, a small second process of this binary, which adopts
//! whatever a job leaves behind. The supervisor kills the job as soon as the pipe from the harness closes, so no job
//! outlives the harness, however that ends. A job also inherits only the supervisor's few pages in its `ru_maxrss`.

mod cgroup;
pub mod signals;
pub mod supervisor;
mod tree;

use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_setaffinity};
use serde::{Deserialize, Serialize};

use crate::machine::OWN_BINARY;
use crate::run_folder::Usage;
use crate::suite::Limits;
use cgroup::Cgroup;
use signals::StopSignals;

/// The most bytes that a job may print.
pub const MAX_OUTPUT: u64 = 64 << 20;

/// What a command starts with to mean the binary under test.
pub const OWN_PROGRAM: &str = "statebench";

/// The harness was told to stop, and the running job was killed.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// How a command ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    Timeout,
    Memout,
    /// It printed more than [`MAX_OUTPUT`].
    Flood,
    /// There is no such program.
    NotFound,
    /// It could not be started, for this reason.
    NotStarted(String),
}

/// A command that has ended, with all its processes.
#[derive(Debug)]
pub struct Finished {
    pub end: End,
    pub usage: Usage,
    pub output: Output,
}

#[derive(Debug, Default)]
pub struct Output {
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn streams(&self) -> impl Iterator<Item = &str> {
        [self.stdout.as_str(), self.stderr.as_str()].into_iter()
    }
}

/// Where a command runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Place {
    /// In the harness's working folder, with the binary under test as the program.
    Own,
    Folder(PathBuf),
}

/// One line from the harness to the supervisor. The reply is an `(End, Usage)`.
#[derive(Debug, Serialize, Deserialize)]
struct Request {
    command: Vec<String>,
    place: Place,
    binary: PathBuf,
    /// The files for the standard output and the standard error.
    streams: [PathBuf; 2],
    time: Duration,
    memory: u64,
}

/// The harness's end of a supervisor.
pub struct Sandbox {
    supervisor: Child,
    replies: BufReader<ChildStdout>,
    binary: PathBuf,
    streams: [PathBuf; 2],
    signals: StopSignals,
    cgroup: Option<Cgroup>,
}

impl Sandbox {
    /// From now on SIGINT and SIGTERM make [`Self::run`] fail with [`Interrupted`]. Output is kept in `scratch`.
    pub fn start(scratch: &Path, binary: &Path) -> Result<Self> {
        let signals = StopSignals::catch()?;
        let cgroup = Cgroup::delegated();
        // In a group of its own it survives a signal to the harness's group, and cleans up.
        let mut supervisor = (Command::new(OWN_BINARY).arg0(OWN_PROGRAM).arg(supervisor::COMMAND).process_group(0))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start the supervisor of jobs")?;
        let replies = BufReader::new(supervisor.stdout.take().context("the supervisor has no output")?);
        let cgroup = cgroup.filter(|cgroup| cgroup.admit(supervisor.id()).is_ok());
        // The supervisor of a harness that was killed may not have stopped yet, so the names are this one's own.
        let streams = ["stdout", "stderr"].map(|name| scratch.join(format!("{name}-{}", supervisor.id())));
        Ok(Self { supervisor, replies, binary: binary.to_owned(), streams, signals, cgroup })
    }

    /// Keeps all later commands on these processors.
    pub fn confine(&self, processors: &[usize]) -> Result<()> {
        let mut set = CpuSet::new();
        processors.iter().for_each(|&processor| set.set(processor));
        sched_setaffinity(Some(Pid::from_child(&self.supervisor)), &set).context("cannot bind jobs to their cores")
    }

    pub fn run(&mut self, command: &[String], place: Place, Limits { time, memory }: Limits) -> Result<Finished> {
        let kills_before =
            self.cgroup.as_ref().map(|cgroup| cgroup.limit(memory).map(|()| cgroup.kills())).transpose()?;
        let (binary, streams) = (self.binary.clone(), self.streams.clone());
        let request = Request { command: command.to_vec(), place, binary, streams, time, memory };
        let requests = self.supervisor.stdin.as_mut().context("the supervisor has no input")?;
        let sent = requests.write_all((serde_json::to_string(&request)? + "\n").as_bytes());
        let [stopped, _] = signals::wait([self.signals.as_fd(), self.replies.get_ref().as_fd()], None)?;
        ensure!(!stopped, Interrupted);

        let mut reply = String::new();
        let received = sent.and_then(|()| self.replies.read_line(&mut reply));
        ensure!(received.is_ok() && reply.ends_with('\n'), "the supervisor of jobs has ended");
        let (mut end, usage) = serde_json::from_str(&reply)?;
        if self.cgroup.as_ref().map(Cgroup::kills) > kills_before {
            end = End::Memout;
        }
        let output = Output { stdout: read_output(&self.streams[0])?, stderr: read_output(&self.streams[1])? };
        Ok(Finished { end, usage, output })
    }
}

impl Drop for Sandbox {
    /// Waiting closes the supervisor's input, which makes it kill the running job and exit.
    fn drop(&mut self) {
        let _ = self.supervisor.wait();
    }
}

fn read_output(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_OUTPUT).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

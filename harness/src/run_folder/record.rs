//! What one job did.

use serde::{Deserialize, Serialize};
use statebench_checker::Outcome;

use super::Labels;

/// A finished job: one line of the results file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The key of its [`super::Case`].
    pub case: String,
    /// Counted from 1.
    pub repetition: u32,
    pub labels: Labels,
    pub status: Status,
    /// Why the status is not `ok`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The job had more threads than the machine has cores, so it is left out of speed-ups.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub oversubscribed: bool,
    /// The processor of the cluster's node that ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu: Option<String>,
    /// Absent if the timed process never started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The checker's outcome, or what was read from a tool's output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// How far the true count may be from `outcome.states`, for a tool that prints it rounded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub states_rounding: Option<u64>,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Relative to the run folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
}

/// What a job's processes cost, seen from outside.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Seconds from start to exit.
    pub wall: f64,
    /// Seconds of processor time.
    pub user: f64,
    pub system: f64,
    /// Bytes.
    pub peak_rss: u64,
}

/// How a job ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It answered, rightly or wrongly.
    #[default]
    Ok,
    /// It finished, but its method could not decide.
    Undecided,
    Timeout,
    Memout,
    /// It hit another limit, such as a store's capacity or the limit on output.
    Limit,
    /// The tool does not implement what the model, the question or the settings need.
    Unsupported,
    /// The tool rejected its input or failed with a message.
    Error,
    /// A signal or a panic ended it.
    Crash,
    /// It ended well, but its output holds no answer.
    Unreadable,
    /// The tool is not installed. Resuming tries the job again.
    Skipped,
}

impl Status {
    pub const ALL: [Self; 10] = [
        Self::Ok,
        Self::Undecided,
        Self::Timeout,
        Self::Memout,
        Self::Limit,
        Self::Unsupported,
        Self::Error,
        Self::Crash,
        Self::Unreadable,
        Self::Skipped,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Undecided => "undecided",
            Self::Timeout => "timeout",
            Self::Memout => "memout",
            Self::Limit => "limit",
            Self::Unsupported => "unsupported",
            Self::Error => "error",
            Self::Crash => "crash",
            Self::Unreadable => "unreadable",
            Self::Skipped => "skipped",
        }
    }
}

impl Record {
    /// Whether the job ran, so that it is not run again.
    pub fn was_measured(&self) -> bool {
        self.status != Status::Skipped
    }
}

//! What a run was made from, and on what.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Case;

/// Raised whenever an older program would misread a run folder.
pub const FORMAT_VERSION: u32 = 1;

/// Everything about a run but its results. Each `run` command rewrites it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// The version of statebench.
    pub version: String,
    /// The commit that the binary was built from, if it was built in a checkout.
    pub commit: Option<String>,
    pub toolchain: String,
    /// The SHA-256 of the binary.
    pub binary: String,
    /// When the last `run` command began, in RFC 3339.
    pub started: String,
    pub machine: Machine,
    /// The `binary` of the run whose jobs took turns with this one's, which has the same `started`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interleaved_with: Option<String>,
    /// What each outside tool says its version is.
    pub tools: BTreeMap<String, String>,
    pub suites: Vec<StoredSuite>,
    /// The plan.
    pub cases: Vec<Case>,
}

/// The machine that ran the jobs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    pub cpu: String,
    /// The cores that one job may use.
    pub cores: usize,
    /// The bytes that one job may use.
    pub memory: u64,
    pub os: String,
    pub kernel: String,
}

/// A suite as it was run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredSuite {
    /// The `suite` label of its cases.
    pub name: String,
    /// The file or the bundled suite, as the command named it.
    pub location: String,
    pub title: String,
    /// The SHA-256 of the text.
    pub hash: String,
    /// The SHA-256 of each model and property file.
    pub models: BTreeMap<String, String>,
    /// Decides the order of the jobs.
    pub seed: u64,
    /// How many of its cases filters kept out of the plan. Unless this is 0, its claims rest on a part of the suite.
    pub left_out: usize,
    pub text: String,
}

impl StoredSuite {
    /// Reads a part of the suite, such as its `[[figure]]`, `[[table]]` and `[[claim]]` blocks.
    pub fn section<T: DeserializeOwned>(&self) -> Result<T, toml::de::Error> {
        toml::from_str(&self.text)
    }
}

//! Which cases a command is about: from suites and filters to a plan.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;

use super::corpus::CorpusDir;
use super::{assignment, terminal};
use crate::bundled::Location;
use crate::execute;
use crate::isolation::Sandbox;
use crate::plan::{Build, Filters, Plan, Versions};
use crate::published::Catalogue;
use crate::run_folder::{Machine, Record};
use crate::suite::{Limits, MAX_JOBS, Roots, Suite};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(600);

/// Reads the suites, those that are bundled from `unpacked`.
pub fn load(
    locations: &[Location],
    unpacked: &Path,
    corpus: &Path,
    machine: &Machine,
    repetitions: Option<NonZeroU32>,
) -> Result<Vec<Suite>> {
    // Rounded to whole gibibytes, so that it does not change, and make results stale, from boot to boot.
    let memory = Some(machine.memory / 5 * 4).map(|bytes| if bytes >> 30 > 0 { bytes >> 30 << 30 } else { bytes });
    let limits = Limits { time: DEFAULT_TIME_LIMIT, memory: memory.filter(|&bytes| bytes > 0).unwrap_or(u64::MAX) };
    let (mut catalogue, mut names, mut suites) = (Catalogue::default(), HashSet::new(), Vec::new());
    for location in locations {
        let path = location.path(unpacked);
        let dir = crate::files::folder_of(&path);
        let mut suite = Suite::load(&path, Roots { suite: dir, corpus }, limits, &mut catalogue)?;
        let name = &suite.stored.name;
        ensure!(names.insert(name.clone()), "two suites are called `{name}`; run them into different folders");
        suite.repetitions = repetitions.map_or(suite.repetitions, NonZeroU32::get);
        let jobs = suite.cells.len().saturating_mul(suite.repetitions as usize);
        ensure!(jobs <= MAX_JOBS, "--repetitions takes `{name}` past the limit of {MAX_JOBS} jobs");
        suite.stored.location = location.to_string();
        suites.push(suite);
    }
    Ok(suites)
}

#[derive(Args)]
pub struct Scope {
    #[command(flatten)]
    pub dir: CorpusDir,
    /// Run only the cases with this label; globs work, and values for the same label add up
    #[arg(long, value_name = "LABEL=VALUE", value_parser = assignment)]
    only: Vec<(String, String)>,
    /// Leave out the cases with this label
    #[arg(long, value_name = "LABEL=VALUE", value_parser = assignment)]
    skip: Vec<(String, String)>,
}

impl Scope {
    pub fn filters(&self) -> Filters {
        Filters { only: self.only.clone(), skip: self.skip.clone() }
    }

    /// Asks the tools for their versions, which the keys depend on, and makes the plan.
    pub fn plan(
        &self,
        suites: Vec<Suite>,
        build: &Build,
        machine: Machine,
        scratch: &Path,
        earlier: &[Record],
    ) -> Result<(Plan, Sandbox)> {
        let mut sandbox = Sandbox::start(scratch, &build.binary)?;
        let used = suites.iter().flat_map(|suite| &suite.cells).filter_map(|cell| cell.config.tool.as_ref());
        let mut versions = Versions::new();
        for (name, tool) in used.map(|tool| (&tool.name, tool)).collect::<BTreeMap<_, _>>() {
            match execute::version(&mut sandbox, tool, scratch)? {
                Some(version) => drop(versions.insert(name.clone(), version)),
                None => terminal::remark(&format!("{name} is not installed, so its jobs are skipped.")),
            }
        }
        Ok((Plan::new(suites, &self.filters(), build, machine, versions, earlier)?, sandbox))
    }
}

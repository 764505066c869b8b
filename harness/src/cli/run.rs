//! `statebench run`: from suites to a judged run folder.

use std::fmt::Write;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bytesize::ByteSize;
use clap::Args;

use super::progress::job_name;
use super::scope::{self, Scope};
use super::{Exit, terminal, venue};
use crate::bundled::{self, Location};
use crate::execute::{self, slurm};
use crate::plan::{Build, Plan};
use crate::run_folder::{self, CSV_FILE, Folder, Run};
use crate::units::count;
use crate::{report, suite};

#[derive(Args)]
#[command(after_help = "The same command again resumes.

Examples:
  statebench run my-study.toml
  statebench run race/reachability --only 'model=at.*' --skip tool=spin --dry-run
  statebench run full/storage --executor slurm --partition batch")]
pub struct Options {
    /// Suite files, or names from `statebench list`
    #[arg(required = true, value_name = "SUITE")]
    suites: Vec<PathBuf>,
    /// The run folder [default: results/SUITE]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Show the plan and run no job
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    runner: Runner,
}

/// The options that `run` and `reproduce` share.
#[derive(Args)]
pub struct Runner {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    venue: venue::Options,
    /// Override the suites' number of repetitions
    #[arg(long, value_name = "N")]
    repetitions: Option<NonZeroU32>,
}

pub fn run(Options { suites, out, dry_run, runner }: Options) -> Result<Exit> {
    let locations: Vec<Location> = suites.iter().map(|suite| Location::find(suite)).collect::<Result<_>>()?;
    let name = |location: &Location| match location {
        Location::File(path) => suite::name(path),
        Location::Bundled(_) => location.to_string().replace('/', "-"),
    };
    let names: Vec<String> = locations.iter().map(name).collect();
    let out = out.unwrap_or_else(|| Path::new("results").join(names.join("+")));
    if dry_run { runner.show_plan(&locations, &out) } else { runner.run(&locations, &out).map(|(_, exit)| exit) }
}

impl Runner {
    /// Runs the jobs that `out` has no result for, and sums the whole folder up.
    pub fn run(&self, locations: &[Location], out: &Path) -> Result<(Run, Exit)> {
        let venue = self.venue.open()?;
        let load = |unpacked: &Path| {
            scope::load(locations, unpacked, &self.scope.dir.corpus, &venue.machine, self.repetitions)
        };
        // A suite with a mistake leaves no folder behind. Bundled suites are read from the folder, so it comes first.
        let (folder, suites) = if locations.iter().any(|location| matches!(location, Location::Bundled(_))) {
            let folder = Folder::open(out)?;
            bundled::unpack(&folder.bundled())?;
            let suites = load(&folder.bundled())?;
            (folder, suites)
        } else {
            let suites = load(Path::new(""))?;
            (Folder::open(out)?, suites)
        };
        let mut earlier = run_folder::read_records(out)?;
        slurm::collect(&folder, &mut earlier)?;
        let (plan, sandbox) =
            self.scope.plan(suites, &Build::own(), venue.machine.clone(), &folder.scratch(), &earlier)?;
        folder.write_manifest(&plan.manifest)?;

        let jobs = execute::pending(&plan.tasks, &earlier);
        terminal::remark(&tally(&plan, jobs.len(), out));
        let ended = venue.run(&jobs, &earlier, sandbox, &folder, &plan.manifest);
        // The table is written even if the run was cut short.
        let run = run_folder::read_records(out).map(|records| Run::new(out.to_owned(), plan.manifest, records));
        let run = run.and_then(|run| folder.replace(CSV_FILE, &report::results_csv(&run)?).map(|()| run));
        let run = ended.and(run)?;
        terminal::print(&report::summary(&run)?)?;
        terminal::remark(&format!("The results are in {}.", out.join(CSV_FILE).display()));
        let exit = if name_wrong_answers(&run) { Exit::Wrong } else { Exit::Done };
        Ok((run, exit))
    }

    fn show_plan(&self, locations: &[Location], out: &Path) -> Result<Exit> {
        let (machine, scratch) = (self.venue.open()?.machine, tempfile::tempdir()?);
        let unpacked = scratch.path().join("bundled");
        bundled::unpack(&unpacked)?;
        let suites = scope::load(locations, &unpacked, &self.scope.dir.corpus, &machine, self.repetitions)?;
        let has_results = out.join(run_folder::RESULTS_FILE).exists();
        let earlier = if has_results { run_folder::read_records(out)? } else { Vec::new() };
        let (plan, _) = self.scope.plan(suites, &Build::own(), machine, scratch.path(), &earlier)?;

        let mut text = String::new();
        for rivals in plan.tasks.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.instance, &b.instance)) {
            let (case, limits) = (&rivals[0].case, rivals[0].instance.limits);
            let (time, memory) = (humantime::format_duration(limits.time), ByteSize(limits.memory));
            write!(text, "{}: {} ({time}, {memory}", case.labels.suite, case.labels.instance())?;
            let states = case.expected.states.iter().map(|reference| ("states", reference));
            for (name, reference) in states.chain(case.expected.values.iter().map(|(name, it)| (name.as_str(), it))) {
                write!(text, "; expects {name} = {}", reference.value)?;
            }
            writeln!(text, ")")?;
            rivals
                .iter()
                .try_for_each(|task| writeln!(text, "  {} x {}", case.repetitions, task.case.labels.config))?;
        }
        writeln!(text, "{}", tally(&plan, execute::pending(&plan.tasks, &earlier).len(), out))?;
        terminal::print(&text)?;
        Ok(Exit::Done)
    }
}

fn tally(plan: &Plan, pending: usize, out: &Path) -> String {
    let jobs = plan.tasks.iter().map(|task| task.case.repetitions as usize).sum();
    let (cases, done) = (count(plan.tasks.len(), "case"), jobs - pending);
    format!("{cases}, {}: {done} already in {}, {pending} to run", count(jobs, "job"), out.display())
}

/// Lists the wrong answers on standard error, and says whether there are any.
fn name_wrong_answers(run: &Run) -> bool {
    let wrong: Vec<_> = run.jobs.iter().filter(|job| job.judgement.verdict.is_wrong()).collect();
    for job in &wrong {
        let (name, reason) = (job_name(&job.record.labels, job.record.repetition), job.judgement.reason.as_deref());
        terminal::remark(&report::text::one_line(&format!("wrong answer: {name}: {}", reason.unwrap_or_default())));
    }
    !wrong.is_empty()
}

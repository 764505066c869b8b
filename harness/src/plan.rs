//! Gives each case its key, and decides which jobs a command runs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
use serde_json::json;

use crate::digest;
use crate::machine::OWN_BINARY;
use crate::run_folder::{Case, FORMAT_VERSION, Labels, Machine, Manifest, Record};
use crate::suite::selection::Selection;
use crate::suite::{Cell, InputFile, Instance, Suite};
use crate::tool::Tool;

/// A case, and what it takes to run it.
#[derive(Debug)]
pub struct Task {
    pub case: Case,
    pub instance: Arc<Instance>,
    /// `None` is the embedded checker.
    pub tool: Option<Arc<Tool>>,
    /// The files that its jobs read, each with its digest.
    pub inputs: Vec<(PathBuf, String)>,
    /// Decides its place among the other configurations of its instance.
    pub seed: u64,
}

impl Task {
    /// The number of threads, if the suite sets it.
    pub fn threads(&self) -> Option<usize> {
        self.case.labels.axes.get("threads")?.parse().ok()
    }
}

/// What a command runs, and the manifest that says so.
pub struct Plan {
    pub manifest: Manifest,
    /// The cases that pass the filters, suite by suite and instance by instance.
    pub tasks: Vec<Task>,
}

/// The filters of `run`, each a label and a value or glob.
#[derive(Debug, Clone, Default)]
pub struct Filters {
    pub only: Vec<(String, String)>,
    pub skip: Vec<(String, String)>,
}

/// A build of statebench, whose checker the jobs run.
#[derive(Debug, Clone)]
pub struct Build {
    pub binary: PathBuf,
    pub commit: Option<String>,
}

impl Build {
    /// This very program.
    pub fn own() -> Self {
        Self { binary: OWN_BINARY.into(), commit: option_env!("STATEBENCH_COMMIT").map(str::to_owned) }
    }
}

/// The version that each tool gives, by its name. A tool that is not installed has none.
pub type Versions = BTreeMap<String, String>;

impl Plan {
    /// The manifest also keeps the cases that the filters pass over but `earlier` has results for.
    pub fn new(
        suites: Vec<Suite>,
        filters: &Filters,
        build: &Build,
        machine: Machine,
        tools: Versions,
        earlier: &[Record],
    ) -> Result<Self> {
        let passes = filters.test(&suites)?;
        let identities = Identities::new(&suites, build, &machine, &tools)?;
        let mut measured: HashMap<&str, u32> = HashMap::new();
        for record in earlier.iter().filter(|record| record.was_measured()) {
            let last = measured.entry(&record.case).or_default();
            *last = record.repetition.max(*last);
        }
        let mut manifest = Manifest {
            format: FORMAT_VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            commit: build.commit.clone(),
            toolchain: env!("STATEBENCH_TOOLCHAIN").to_owned(),
            binary: identities.binary.clone(),
            started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            machine,
            tools,
            ..Manifest::default()
        };
        let mut tasks = Vec::new();
        for Suite { mut stored, repetitions, cells } in suites {
            let cases: Vec<Case> =
                cells.par_iter().map(|cell| identities.case(cell, repetitions)).collect::<Result<_>>()?;
            for (cell, mut case) in cells.into_iter().zip(cases) {
                let is_selected = passes(&case.labels);
                if !is_selected {
                    let Some(&last) = measured.get(case.key.as_str()) else {
                        stored.left_out += 1;
                        continue;
                    };
                    case.repetitions = case.repetitions.max(last);
                }
                stored.models.extend(inputs(&cell).map(|file| (file.written, identities.files[&file.path].clone())));
                manifest.cases.push(case.clone());
                if is_selected {
                    let tool = cell.config.tool.clone();
                    let inputs = inputs(&cell).map(|file| (file.path.clone(), identities.files[&file.path].clone()));
                    let inputs = inputs.collect();
                    tasks.push(Task { case, instance: cell.instance, tool, inputs, seed: stored.seed });
                }
            }
            manifest.suites.push(stored);
        }
        ensure!(!tasks.is_empty(), "no case passes all the filters");
        Ok(Self { manifest, tasks })
    }
}

impl Filters {
    /// Which labels pass. A filter that can pick none of the suites' cases is an error.
    pub fn test(&self, suites: &[Suite]) -> Result<impl Fn(&Labels) -> bool + use<>> {
        let cases = suites.iter().flat_map(|suite| &suite.cells).map(|cell| &cell.labels);
        let select = |option: &str, pairs: &[(String, String)]| {
            let mut selection = Selection::default();
            let added = pairs.iter().try_for_each(|(name, wanted)| selection.add(name, wanted, cases.clone()));
            added.map(|()| selection).map_err(|message| anyhow!("{option}: {message}"))
        };
        let only = select("--only", &self.only)?;
        let skip: Vec<Selection> = self.skip.chunks(1).map(|pair| select("--skip", pair)).collect::<Result<_>>()?;
        Ok(move |labels: &Labels| {
            // A collapsed axis stands for the values that are not skipped too.
            let is_skipped = |skip: &Selection| skip.picks(&Labels { collapsed: Vec::new(), ..labels.clone() });
            only.picks(labels) && !skip.iter().any(is_skipped)
        })
    }
}

/// The model and property files that a cell's jobs read.
pub fn inputs(cell: &Cell) -> impl Iterator<Item = InputFile> + use<> {
    let twin = cell.config.tool.as_ref().and_then(|tool| tool.twin(&cell.instance.file));
    let twin = twin.filter(|twin| twin.path.is_file());
    let formula = cell.instance.question.temporal().and_then(|property| property.file()).cloned();
    [Some(cell.instance.file.clone()), cell.instance.property_file.clone(), formula, twin].into_iter().flatten()
}

/// The digests that keys are made from.
struct Identities {
    files: HashMap<PathBuf, String>,
    /// By suite and name, since two suites may define a name differently.
    tools: HashMap<(String, String), String>,
    binary: String,
    machine: String,
}

impl Identities {
    fn new(suites: &[Suite], build: &Build, machine: &Machine, versions: &Versions) -> Result<Self> {
        let cells = || suites.iter().flat_map(|suite| &suite.cells);
        let paths: HashSet<PathBuf> =
            cells().flat_map(inputs).map(|file| file.path).chain([build.binary.clone()]).collect();
        let files = paths.into_par_iter().map(|path| digest::of_file(&path).map(|digest| (path, digest)));
        let mut tools = HashMap::new();
        for cell in cells() {
            let name = (cell.labels.suite.clone(), cell.labels.tool.clone());
            if let Some(tool) = cell.config.tool.as_ref().filter(|_| !tools.contains_key(&name)) {
                tools.insert(name, tool_digest(tool, versions.get(&tool.name))?);
            }
        }
        let files: HashMap<PathBuf, String> = files.collect::<Result<_>>()?;
        let binary = files[&build.binary].clone();
        Ok(Self { files, tools, binary, machine: digest::key(&(&machine.cpu, machine.cores))? })
    }

    /// The key leaves out what only changes how a result is shown or judged, so such an edit loses no measurement.
    fn case(&self, cell: &Cell, repetitions: u32) -> Result<Case> {
        let Cell { instance, config, labels } = cell;
        let file = |file: &InputFile| &self.files[&file.path];
        let question = instance.question.portable();
        // The name of a temporal property does not say what it asks.
        let temporal = instance.question.temporal().map(|it| (&question, it.file().map(file), cell.assumes_fairness()));
        let property_file = instance.property_file.as_ref().map(file);
        let subject = digest::key(&(file(&instance.file), &instance.constants, property_file, temporal))?;
        let program = match &config.tool {
            Some(_) => &self.tools[&(labels.suite.clone(), labels.tool.clone())],
            None => &self.binary,
        };
        let hint =
            config.tool.as_ref().filter(|tool| tool.definition.uses("states")).and(instance.expected.states.as_ref());
        let key = digest::key(&json!({
            "names": [labels.suite, labels.block, labels.tool],
            "inputs": inputs(cell).map(|input| (file(&input), input.written)).collect::<Vec<_>>(),
            "constants": instance.constants,
            "question": question,
            "settings": labels.axes,
            "states": hint.map(|reference| reference.value),
            "limits": instance.limits,
            "program": program,
            "machine": self.machine,
        }))?;
        let on_twin = config.tool.as_ref().filter(|tool| tool.twin(&instance.file).is_some());
        Ok(Case {
            key,
            subject,
            labels: labels.clone(),
            repetitions,
            time_limit: instance.limits.time.as_secs_f64(),
            memory_limit: instance.limits.memory,
            expected: cell.expected(),
            twin_tolerance: on_twin.and_then(|tool| tool.definition.twin.as_ref()).map(|twin| twin.tolerance),
        })
    }
}

/// Covers the definition, its files, the version, and every program or script that its commands name by a full path
/// or find on `PATH`.
fn tool_digest(tool: &Tool, version: Option<&String>) -> Result<String> {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let mut programs = Vec::new();
    for command in tool.definition.commands().map(|command| command.fill(&tool.variables())) {
        let found = std::env::split_paths(&search_path).map(|dir| dir.join(&command[0])).find(|path| path.is_file());
        let is_named = |path: &PathBuf| path.is_absolute() && path.is_file();
        for path in found.into_iter().chain(command[1..].iter().map(PathBuf::from).filter(is_named)) {
            // A program may be executable and yet not readable.
            programs.push(digest::of_file(&path).ok());
        }
    }
    digest::key(&(&tool.definition, &tool.files, version, programs))
}

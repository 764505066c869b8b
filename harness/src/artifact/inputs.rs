//! Copies the suites of runs into an artifact, with the files that they name and no others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::copy;
use crate::bundled::Location;
use crate::files::absolute;
use crate::run_folder::Run;
use crate::suite::Suite;
use crate::{digest, plan, published};

/// Reads suites as `run` does.
pub trait Loader {
    fn corpus(&self) -> &Path;
    fn load(&self, location: &Location, corpus: &Path) -> Result<Suite>;
}

/// By each suite's name, what `run` calls it from within the artifact.
pub type Suites = BTreeMap<String, String>;

pub fn stage(runs: &[Run], loader: &impl Loader, root: &Path) -> Result<Suites> {
    let (mut suites, corpus) = (Suites::new(), root.join("corpus"));
    for (run, stored) in runs.iter().flat_map(|run| run.manifest.suites.iter().map(move |suite| (run, suite))) {
        let location = Location::find(Path::new(&stored.location))?;
        let suite = loader.load(&location, loader.corpus()).context("pack from the folder in which the run began")?;
        let changed = |file: &str| format!("{file} has changed since the run in {}", run.dir.display());
        ensure!(suite.stored.hash == stored.hash, changed(&stored.location));

        let files: BTreeSet<_> = suite.cells.iter().flat_map(plan::inputs).map(|it| (it.written, it.path)).collect();
        let mut own = BTreeSet::new();
        for (written, path) in files {
            let measured = stored.models.get(&written);
            ensure!(measured.is_none() || measured == Some(&digest::of_file(&path)?), changed(&written));
            for path in published::companions(&path).into_iter().chain([path]).map(|path| tidy(&path)) {
                match path.strip_prefix(tidy(loader.corpus())) {
                    Ok(within) if written.starts_with("corpus:") => copy(&path, &corpus.join(within))?,
                    _ => drop(own.insert(path)),
                }
            }
        }
        let (location, argument) = match location {
            Location::Bundled(_) => (location, stored.location.clone()),
            Location::File(file) => {
                let tools = suite.cells.iter().filter_map(|cell| cell.config.tool.as_ref());
                let tools: BTreeMap<_, _> = tools.map(|tool| (&tool.name, tool)).collect();
                own.extend(tools.values().flat_map(|tool| tool.own_files()).map(|path| tidy(&path)));
                let within = stage_tree(&tidy(&file), &own, root, &Path::new("suites").join(&stored.name))?;
                (Location::File(root.join(&within)), within.display().to_string())
            }
        };
        let cases = |suite: &Suite| -> Vec<_> {
            suite.cells.iter().map(|it| (it.labels.clone(), it.instance.expected.clone())).collect()
        };
        let again = loader.load(&location, &corpus).context("the suite does not work from within the artifact")?;
        let outside = |path: &Path| matches!(location, Location::File(_)) && !tidy(path).starts_with(root);
        let names_outside = again.cells.iter().flat_map(plan::inputs).any(|file| outside(&file.path));
        ensure!(!names_outside, "{} names a model by its full path, which reviewers do not have", stored.location);
        ensure!(cases(&again) == cases(&suite), "{} has other cases within the artifact", stored.location);
        let known = suites.insert(stored.name.clone(), argument.clone());
        ensure!(known.is_none_or(|known| known == argument), "two suites are called `{}`", stored.name);
    }
    Ok(suites)
}

/// Copies a suite and its files into `folder` as they lie to each other, and gives the suite's path from `root`.
fn stage_tree(suite: &Path, files: &BTreeSet<PathBuf>, root: &Path, folder: &Path) -> Result<PathBuf> {
    let top = suite.ancestors().skip(1).find(|dir| files.iter().all(|file| file.starts_with(dir))).unwrap_or(suite);
    for file in files.iter().map(PathBuf::as_path).chain([suite]) {
        copy(file, &root.join(folder).join(file.strip_prefix(top)?))?;
    }
    Ok(folder.join(suite.strip_prefix(top)?))
}

/// The full path with no `..` in it.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in absolute(path).components() {
        match part {
            Component::ParentDir => drop(tidy.pop()),
            _ => tidy.push(part),
        }
    }
    tidy
}

//! Packs runs, with all that it takes to make them again offline, into one archive for reviewers.

mod guide;
mod inputs;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

pub use self::inputs::Loader;
use crate::files::absolute;
use crate::git::{self, git};
use crate::report;
use crate::run_folder::{CSV_FILE, LOGS, MANIFEST_FILE, RESULTS_FILE, Run};

/// The folder that the archive unpacks to.
const ROOT: &str = "statebench-artifact";

/// Gives the commit whose sources were packed: that of the runs if `checkout` has it, and otherwise its `HEAD`.
pub fn pack(runs: &[Run], checkout: &Path, loader: &impl Loader, archive: &Path) -> Result<String> {
    ensure!(!archive.exists(), "{} exists; move it, or choose another name", archive.display());
    let beside = absolute(archive).parent().map(Path::to_owned).unwrap_or_default();
    let stage = tempfile::tempdir_in(&beside).with_context(|| format!("cannot write to {}", beside.display()))?;
    let root = stage.path().join(ROOT);

    let suites = inputs::stage(runs, loader, &root)?;
    let commit = stage_sources(runs, checkout, &root.join("source"))?;
    let mut taken = HashSet::new();
    for run in runs {
        let name = absolute(&run.dir).file_name().unwrap_or_default().to_string_lossy().into_owned();
        let target = root.join("results").join(report::text::unique(&name, &mut taken));
        let logs = run.dir.join(LOGS).read_dir().into_iter().flatten().flatten();
        let logs = logs.map(|log| Path::new(LOGS).join(log.file_name()));
        let names = [MANIFEST_FILE, RESULTS_FILE, CSV_FILE].map(PathBuf::from).into_iter().chain(logs);
        for name in names.filter(|name| run.dir.join(name).is_file()) {
            copy(&run.dir.join(&name), &target.join(name))?;
        }
    }
    report::write(runs, &root.join("report"), report::COLUMN_WIDTH)?;

    let shell = Shell::new()?;
    shell.write_file(root.join("README.md"), guide::readme(runs, &commit)?)?;
    shell.write_file(root.join("reproduce.sh"), guide::script(&suites, runs))?;
    let (folder, draft) = (stage.path(), stage.path().join("draft"));
    cmd!(shell, "tar --create --gzip --owner=0 --group=0 --file={draft} --directory={folder} {ROOT}").quiet().run()?;
    fs::rename(draft, archive).with_context(|| format!("cannot write {}", archive.display()))?;
    Ok(commit)
}

/// The files of a commit, and the crates that they depend on.
fn stage_sources(runs: &[Run], checkout: &Path, target: &Path) -> Result<String> {
    let resolve = |name: &str| git::resolve(checkout, name);
    let measured = runs[0].manifest.commit.as_deref().and_then(|commit| resolve(commit).ok());
    let commit = measured.map_or_else(|| resolve("HEAD"), Ok);
    let commit = commit.context("the sources come from a checkout of statebench; name one with --source")?;

    let shell = Shell::new()?;
    shell.change_dir(shell.create_dir(target)?);
    let tarball = target.with_extension("tar");
    let top = git(checkout, &["rev-parse", "--show-toplevel"])?;
    git(Path::new(&top), &["archive", &format!("--output={}", tarball.display()), &commit])?;
    cmd!(shell, "tar --extract --file={tarball}").quiet().run()?;
    shell.remove_path(tarball)?;
    let vendored =
        cmd!(shell, "cargo vendor --locked --respect-source-config vendor").quiet().ignore_status().output()?;
    ensure!(vendored.status.success(), "cargo vendor: {}", String::from_utf8_lossy(&vendored.stderr).trim());
    let settings = shell.read_file(".cargo/config.toml").unwrap_or_default();
    shell.write_file(".cargo/config.toml", [settings.as_bytes(), b"\n", &vendored.stdout].concat())?;
    Ok(commit)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let copied = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(from, to));
    copied.map(drop).with_context(|| format!("cannot copy {}", from.display()))
}

//! `statebench pack`: an artifact for reviewers.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::corpus::CorpusDir;
use super::{Exit, scope, terminal};
use crate::artifact::{self, Loader};
use crate::bundled::{self, Location};
use crate::machine;
use crate::run_folder::Run;
use crate::suite::Suite;

#[derive(Args)]
pub struct Options {
    /// Run folders
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// The archive to write
    #[arg(long, value_name = "FILE", default_value = "statebench-artifact.tar.gz")]
    out: PathBuf,
    /// A git checkout of statebench
    #[arg(long, value_name = "DIR", default_value = ".")]
    source: PathBuf,
    #[command(flatten)]
    dir: CorpusDir,
}

struct Folders {
    corpus: PathBuf,
    unpacked: PathBuf,
}

impl Loader for Folders {
    fn corpus(&self) -> &Path {
        &self.corpus
    }

    fn load(&self, location: &Location, corpus: &Path) -> Result<Suite> {
        Ok(scope::load(std::slice::from_ref(location), &self.unpacked, corpus, &machine::describe(), None)?.remove(0))
    }
}

pub fn run(Options { runs, out, source, dir }: Options) -> Result<Exit> {
    let runs = Run::load_all(&runs)?;
    let scratch = tempfile::tempdir()?;
    let folders = Folders { corpus: dir.corpus, unpacked: scratch.path().join("bundled") };
    bundled::unpack(&folders.unpacked)?;
    let commit = artifact::pack(&runs, &source, &folders, &out)?;
    for run in runs.iter().filter(|run| run.manifest.commit.as_ref() != Some(&commit)) {
        let measured = run.manifest.commit.as_deref().unwrap_or("unknown sources");
        terminal::remark(&format!("{} was measured with {measured}, and the sources are {commit}.", run.dir.display()));
    }
    terminal::remark(&format!("The artifact is {}.", out.display()));
    Ok(Exit::Done)
}

//! Builds commits in a clone of its own, so that the user's files and branches stay as they are.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use xshell::{Shell, cmd};

use crate::git::{self, git};
use crate::isolation::Interrupted;
use crate::isolation::signals::StopSignals;
use crate::plan::Build;

/// How a checkout becomes a binary.
#[derive(Debug, Clone)]
pub struct Recipe {
    /// A shell command.
    pub command: String,
    /// Where it leaves the binary, within the checkout.
    pub binary: PathBuf,
}

pub struct Workshop {
    repository: PathBuf,
    /// Kept from one command to the next, so that a build only redoes what has changed.
    clone: PathBuf,
    /// Holds the binaries, and goes with the workshop.
    pub scratch: TempDir,
    recipe: Recipe,
    _lock: File,
}

impl Workshop {
    /// For the repository that the current folder is in.
    pub fn open(recipe: Recipe) -> Result<Self> {
        let top = git(Path::new("."), &["rev-parse", "--show-toplevel"]);
        let repository = PathBuf::from(top.context("this command builds commits, so it must run in a git checkout")?);
        let dir = repository.join("target/tracking");
        let unwritable = || format!("cannot write to {}", dir.display());
        let clone = dir.join("clone");
        let lock = fs::create_dir_all(&clone).and_then(|()| File::create(dir.join("lock"))).with_context(unwritable)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another command is using {}", dir.display()),
            locked => locked.with_context(unwritable)?,
        }
        git(&clone, &["init", "--quiet"])?;
        // Borrowing the repository's objects gives the clone every commit, with no copy and no fetch.
        let objects = repository.join(git(&repository, &["rev-parse", "--git-path", "objects"])?);
        let borrowed = format!("{}\n", objects.display());
        fs::write(clone.join(".git/objects/info/alternates"), borrowed).with_context(unwritable)?;
        let scratch = TempDir::new_in(&dir).with_context(unwritable)?;
        Ok(Self { repository, clone, scratch, recipe, _lock: lock })
    }

    /// The full name of a commit.
    pub fn resolve(&self, revision: &str) -> Result<String> {
        git::resolve(&self.repository, revision)
    }

    /// The commits after `good` up to `bad`, oldest first. A merge stands for its whole branch.
    pub fn between(&self, good: &str, bad: &str) -> Result<Vec<String>> {
        let listed = git(&self.repository, &["rev-list", "--first-parent", "--reverse", &format!("{good}..{bad}")])?;
        let descends = git(&self.repository, &["merge-base", "--is-ancestor", good, bad]).is_ok();
        ensure!(descends && !listed.is_empty(), "the good commit must be an ancestor of the bad one");
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// A commit's short name and subject.
    pub fn describe(&self, commit: &str) -> Result<String> {
        git(&self.repository, &["log", "-1", "--format=%h %s", commit])
    }

    /// `None` if the commit does not build. The compiler's messages go to standard error.
    pub fn build(&self, commit: &str) -> Result<Option<Build>> {
        git(&self.clone, &["checkout", "--quiet", "--force", "--detach", commit])?;
        let shell = Shell::new()?;
        shell.change_dir(&self.clone);
        let script = format!("exec >&2; {}", self.recipe.command);
        let signals = StopSignals::catch()?;
        let built = cmd!(shell, "sh -c {script}").env("CARGO_TARGET_DIR", self.clone.join("target")).quiet().run();
        ensure!(!signals.arrive_within(Duration::ZERO)?, Interrupted);
        if built.is_err() {
            return Ok(None);
        }
        let (made, binary) = (self.clone.join(&self.recipe.binary), self.scratch.path().join(commit));
        fs::copy(&made, &binary).with_context(|| format!("cannot copy {}", made.display()))?;
        Ok(Some(Build { binary, commit: Some(commit.to_owned()) }))
    }
}

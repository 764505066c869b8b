//! Runs git in a folder.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

/// What the command printed, without its last newline.
pub fn git(dir: &Path, arguments: &[&str]) -> Result<String> {
    let shell = Shell::new()?;
    shell.change_dir(dir);
    let command = cmd!(shell, "git -c core.autocrlf=false {arguments...}").env("GIT_TERMINAL_PROMPT", "0");
    // Inside a git hook these would point every command at the user's own repository.
    let command = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].iter().fold(command, |it, name| it.env_remove(name));
    let output = command.quiet().ignore_status().output()?;
    ensure!(output.status.success(), "git {}: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}

/// The full name of a commit.
pub fn resolve(dir: &Path, revision: &str) -> Result<String> {
    let arguments = ["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")];
    git(dir, &arguments).ok().with_context(|| format!("the repository has no commit `{revision}`"))
}

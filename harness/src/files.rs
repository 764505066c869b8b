//! Paths, and the replacement of a file.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// A path that stays valid in another working folder.
pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// The folder that a file is in.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes a file by way of a draft in `drafts`, so that a crash or a full disk leaves the old one whole.
pub fn replace(path: &Path, text: &str, drafts: &Path) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let mut draft = tempfile::Builder::new().make_in(drafts, |path| File::create_new(path))?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_data()?;
        fs::rename(draft.path(), path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

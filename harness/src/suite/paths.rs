//! Finds the files that a suite names.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use statebench_model::Source;
use statebench_sets::registry::unknown;
use toml::Spanned;

use crate::toml_input::Checked;

const CORPUS_PREFIX: &str = "corpus:";

/// The folders that a suite's paths start from.
#[derive(Debug, Clone, Copy)]
pub struct Roots<'a> {
    pub suite: &'a Path,
    pub corpus: &'a Path,
}

/// A model or property file.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct InputFile {
    pub path: PathBuf,
    /// As a suite would name it, which stays the same when the suite or the corpus moves.
    pub written: String,
}

impl InputFile {
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Another file in the same folder.
    pub fn sibling(&self, name: &str) -> Self {
        let folder = self.written.strip_suffix(&self.name()).unwrap_or_default();
        Self { path: self.path.with_file_name(name), written: format!("{folder}{name}") }
    }
}

impl Roots<'_> {
    /// The one file at a path, or those that match it as a glob, sorted. There is at least one.
    pub fn find(&self, source: &Source, written: &Spanned<String>) -> Checked<Vec<InputFile>> {
        let error = |message: String| source.error(written.span(), message);
        let (prefix, root, relative) = match written.get_ref().strip_prefix(CORPUS_PREFIX) {
            Some(relative) => (CORPUS_PREFIX, self.corpus, relative),
            None => ("", self.suite, written.get_ref().as_str()),
        };
        if !prefix.is_empty() && !root.is_dir() {
            let advice = "name it with --corpus or STATEBENCH_CORPUS, or get it with `statebench corpus fetch`";
            return Err(error(format!("there is no corpus at `{}`", root.display())).note(advice));
        }
        let root = &without_dots(root);
        let input = |path: PathBuf| {
            let path = without_dots(&path);
            let below =
                if Path::new(relative).is_absolute() { &path } else { path.strip_prefix(root).unwrap_or(&path) };
            InputFile { written: format!("{prefix}{}", below.display()), path }
        };
        let path = root.join(relative);
        if path.is_file() {
            return Ok(vec![input(path)]);
        }
        if !relative.contains(['*', '?', '[']) {
            return Err(error(missing(&path)));
        }
        let pattern = Path::new(&glob::Pattern::escape(&root.to_string_lossy())).join(relative);
        let not_hidden = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let matches = glob::glob_with(&pattern.to_string_lossy(), not_hidden)
            .map_err(|cause| error(format!("this is no valid glob: {}", cause.msg)))?;
        let mut paths: Vec<PathBuf> = matches.collect::<Result<_, _>>().map_err(|cause| error(cause.to_string()))?;
        paths.retain(|path| path.is_file());
        if paths.is_empty() {
            return Err(error(format!("no file matches `{}`", path.display())));
        }
        Ok(paths.into_iter().map(input).collect())
    }
}

/// One spelling for `a`, `./a` and `././a`.
fn without_dots(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// Names the first part of a path that does not exist, and what may have been meant.
fn missing(path: &Path) -> String {
    let Some(absent) = path.ancestors().take_while(|part| !part.as_os_str().is_empty() && !part.exists()).last() else {
        return format!("`{}` is not a file", path.display());
    };
    let folder = crate::files::folder_of(absent);
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    let kind = if absent == path { "file" } else { "folder" };
    let name = absent.file_name().unwrap_or_default().to_string_lossy();
    format!("in `{}`: {}", folder.display(), unknown(kind, &name, names.iter().map(String::as_str)))
}

//! `statebench init`: a starter suite for a user's own models.

use std::fs::File;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use statebench_model::{STACK_BYTES, Source};
use toml::Value;

use super::{Exit, assignment, terminal};
use crate::files::absolute;

/// The extensions of a property file beside a model.
const PROPERTY_FILES: [&str; 3] = ["props", "pctl", "csl"];

const HEAD: &str = r#"title = "State stores on my models"
repetitions = 3
limits = { time = "5m" }
"#;

const TAIL: &str = r#"
# Each instance runs under each combination. `statebench list` names the settings, and "*" is every variant.
[matrix]
store = ["hash", "tree"]
threads = 1

[[figure]]
kind = "bar"
name = "time"

[[table]]
name = "results"
info = ["states"]
metrics = ["seconds.wall", "bytes.peak_rss"]

[[claim]]
says = "Tree compression needs less memory than a hash table"
metric = "bytes.store"
of = { store = "tree" }
over = { store = "hash" }
holds_if = "< 1"
"#;

#[derive(Args)]
#[command(after_help = "A property file that is named like a model comes along.

Example:
  statebench init models/*.prism --const N=4 && statebench run suite.toml && statebench report results/suite")]
pub struct Options {
    /// The model files
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// Values for the open constants, which all the models must have
    #[arg(long = "const", value_name = "N=5,K=2", value_delimiter = ',', value_parser = assignment)]
    constants: Vec<(String, String)>,
    /// The suite to write, which must not exist
    #[arg(long, value_name = "FILE", default_value = "suite.toml")]
    out: PathBuf,
}

pub fn run(Options { models, constants, out }: Options) -> Result<Exit> {
    let folder = absolute(&out).with_file_name(".");
    let folder = folder.canonicalize().with_context(|| format!("there is no folder for {}", out.display()))?;
    let blocks = || models.iter().map(|model| block(model, &constants, &folder)).collect::<Result<String>>();
    let blocks = std::thread::scope(|scope| {
        let reader = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, blocks)?;
        reader.join().map_err(|_| anyhow!("cannot read the models"))?
    })?;
    let written = File::create_new(&out).and_then(|mut file| write!(file, "{HEAD}{blocks}{TAIL}"));
    written.with_context(|| format!("cannot create {}", out.display()))?;
    terminal::remark(&format!("Edit {0}, or run it as it is: statebench run {0}", out.display()));
    Ok(Exit::Done)
}

/// A `[[model]]` block that asks each of the model's named properties.
fn block(model: &Path, constants: &[(String, String)], folder: &Path) -> Result<String> {
    let props = PROPERTY_FILES.iter().map(|extension| model.with_extension(extension)).find(|file| file.is_file());
    let loaded =
        statebench_formats::read(Source::read(model)?, props.as_deref().map(Source::read).transpose()?, constants)?;
    let mut block = format!("\n[[model]]\nfile = {}\n", relative(model, folder)?);
    if !constants.is_empty() {
        let typed = |text: &String| text.parse().unwrap_or_else(|_| Value::from(text.as_str()));
        let sweeps = constants.iter().map(|(name, text)| (name.clone(), Value::Array(vec![typed(text)])));
        block += &format!("constants = {} # A longer list is a sweep.\n", Value::Table(sweeps.collect()));
    }
    if let Some(props) = props {
        block += &format!("props = {}\n", relative(&props, folder)?);
    }
    let supported = loaded.model.properties.iter().filter(|property| property.formula.is_ok());
    let names: Vec<&str> = supported.map(|property| property.name.as_str()).collect();
    if !names.is_empty() {
        block += &format!("properties = {}\n", Value::from(names));
    }
    Ok(block)
}

/// The way from `folder` to a file, so that the two can move together.
fn relative(file: &Path, folder: &Path) -> Result<Value> {
    let file = absolute(file).with_file_name(".").canonicalize()?.join(file.file_name().unwrap_or_default());
    let shared = file.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(file.components().skip(shared)).collect();
    Ok(path.to_str().with_context(|| format!("the name of {} is not UTF-8", file.display()))?.into())
}

//! `statebench report`: from run folders to tables, figures and verdicts on claims.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::{Exit, terminal};
use crate::report;
use crate::run_folder::Run;

#[derive(Args)]
pub struct Options {
    /// Run folders
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Where the report goes [default: reports/RUN]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The width of figures, such as 12.2cm for LNCS [default: 8.5cm, one column of two]
    #[arg(long, value_name = "LENGTH", value_parser = crate::units::width)]
    width: Option<f64>,
}

pub fn run(Options { runs, out, width }: Options) -> Result<Exit> {
    let name =
        |dir: &PathBuf| crate::files::absolute(dir).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let out = out.unwrap_or_else(|| Path::new("reports").join(runs.iter().map(name).collect::<Vec<_>>().join("+")));
    let runs = Run::load_all(&runs)?;
    write(&runs, &out, width.unwrap_or(report::COLUMN_WIDTH))?;
    Ok(Exit::Done)
}

pub fn write(runs: &[Run], out: &Path, width: f64) -> Result<()> {
    report::write(runs, out, width)?;
    terminal::remark(&format!("The report is in {}.", out.display()));
    Ok(())
}

//! Stores each record as it comes, and shows how far the run is.

use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::terminal;
use crate::execute::{Done, Job, Observer};
use crate::report::text::one_line;
use crate::run_folder::{Folder, Labels, Status};
use crate::units::rough_duration;

/// A bar on a terminal, and one line for each job elsewhere.
pub struct Progress<'a> {
    folder: &'a Folder,
    bar: ProgressBar,
}

impl<'a> Progress<'a> {
    pub fn new(folder: &'a Folder, jobs: usize) -> Result<Self> {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {elapsed}{prefix}  {wide_msg}")?;
        let bar = ProgressBar::new(jobs as u64).with_style(style);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_secs(1));
        }
        Ok(Self { folder, bar })
    }
}

impl Observer for Progress<'_> {
    fn started(&mut self, (task, repetition): Job) {
        self.bar.set_message(job_name(&task.case.labels, repetition));
    }

    fn finished(&mut self, Done { record, log }: &Done, seconds_left: f64) -> Result<()> {
        self.folder.store(record, log)?;
        self.bar.inc(1);
        let (done, jobs) = (self.bar.position(), self.bar.length().unwrap_or(0));
        let left = if done < jobs { format!(", about {} left", rough_duration(seconds_left)) } else { String::new() };
        let time = record.usage.map(|usage| format!(" in {:.3} s", usage.wall)).unwrap_or_default();
        let why = record.message.as_deref().and_then(|message| message.lines().next());
        let why = why.map(|line| format!(" ({line})")).unwrap_or_default();
        let name = job_name(&record.labels, record.repetition);
        let line = one_line(&format!("[{done}/{jobs}{left}] {name}: {}{time}{why}", record.status.name()));
        if self.bar.is_hidden() {
            terminal::remark(&line);
        } else if !matches!(record.status, Status::Ok | Status::Skipped) {
            self.bar.println(line);
        }
        self.bar.set_prefix(left);
        Ok(())
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

pub fn job_name(labels: &Labels, repetition: u32) -> String {
    format!("{} | {} | #{repetition}", labels.instance(), labels.config)
}

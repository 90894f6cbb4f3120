//! `shipkit diff` and `/shipkit:diff`: what a loop changed, without the edits that were there before it began.

use anyhow::Result;

use super::work::Work;
use crate::checkpoint::{Change, DiffFormat};
use crate::journal::projects::Projects;
use crate::journal::timeline::Author;
use crate::sys::terminal::warn;
use crate::text::units::listed_paths;

#[derive(clap::Args)]
pub struct Flags {
    /// The loop's name or id [default: the latest loop]
    name: Option<String>,
    /// Show only which files changed, and how much
    #[arg(long)]
    stat: bool,
    /// Show only what iteration N changed
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    iteration: Option<u32>,
}

struct Diff {
    work: Work,
    changes: Vec<Change>,
    remark: Option<String>,
}

impl Flags {
    pub fn show(&self, projects: &Projects) -> Result<()> {
        let Diff { work, changes, remark } = self.read(projects)?;
        remark.iter().for_each(warn);
        if changes.is_empty() {
            return Ok(());
        }
        work.timeline.store.show_diff(&changes, if self.stat { DiffFormat::Stat } else { DiffFormat::Patch })
    }

    /// The answer to the slash command.
    pub fn stat(&self, projects: &Projects) -> Result<String> {
        let Diff { work, changes, remark } = self.read(projects)?;
        let mut lines = Vec::from_iter(remark);
        if !changes.is_empty() {
            let stat = work.timeline.store.diff(&changes, DiffFormat::Stat)?;
            lines.push(format!("{} changed:\n{}", work.record.request.name, String::from_utf8_lossy(&stat).trim_end()));
            lines.push("For the whole diff, run `shipkit diff` in a shell.".into());
        }
        Ok(lines.join("\n"))
    }

    fn read(&self, projects: &Projects) -> Result<Diff> {
        let work = Work::find(projects, self.name.as_deref())?;
        self.iteration.map_or(Ok(()), |number| work.require_iteration(number))?;
        let changes = work.visible_changes(self.iteration)?;
        let name = &work.record.request.name;
        let doubtful = work.stretches.iter().filter(|stretch| {
            stretch.by == Author::Unknown && self.iteration.is_none_or(|number| number == stretch.iteration)
        });
        let remark = if changes.is_empty() {
            Some(format!(
                "{name} changed no file{}.",
                self.iteration.map(|number| format!(" in iteration {number}")).unwrap_or_default()
            ))
        } else if !work.timeline.changes(doubtful, &[])?.is_empty() {
            Some(format!(
                "{name} was cut off in the middle of an iteration, so this may include later edits by others."
            ))
        } else {
            let others = work.written_by_others()?;
            let shown: Vec<_> =
                changes.iter().map(|change| &change.path).filter(|path| others.contains(*path)).collect();
            (!shown.is_empty()).then(|| {
                format!("Probably yours, since Claude was using no tool at the time: {}.", listed_paths(shown))
            })
        };
        Ok(Diff { work, changes, remark })
    }
}

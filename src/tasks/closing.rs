//! The end of a run: its outcome, its table and its report.

use std::process::ExitCode;

use anyhow::Result;

use super::state::{Progress, Status};
use super::{Run, summary};
use crate::check::protected::ProtectedFiles;
use crate::engine::outcome::Ending;
use crate::runner::{Halt, TreeLock};
use crate::status::announce::{self, Closing};
use crate::sys::terminal::say;

impl Run {
    fn ending(&self) -> Ending {
        let outcome = self.state.outcome(&self.only);
        let mut parts = vec![summary::counts(&self.state)];
        if outcome.is_success() && self.runner.verifier.passed_before_work() {
            parts.push("The check also passed before the work".into());
        }
        for (task, number) in self.state.tasks.iter().zip(1..) {
            if task.status == Status::Completed && !task.needs_review.is_empty() {
                parts.push(format!("To review in task {number}: {}", task.needs_review.join("; ")));
            }
        }
        outcome.because(parts.join(". "))
    }

    /// The report's last line gives one command, and this the others.
    fn where_to_look(&self, ending: &Ending) -> Option<String> {
        let id = self.runner.record.id();
        let is_ours = |task: &Progress| task.completed_in.as_ref().is_some_and(|span| span.loop_id == *id);
        let has_work = self.state.tasks.iter().any(|task| is_ours(task) && !task.no_change);
        let history = format!("`shipkit history {id}` shows each attempt");
        match (ending.outcome.is_success(), has_work) {
            (true, false) => None,
            (false, true) => Some(format!("{history}, and `shipkit diff {id}` the work.")),
            _ => (self.runner.record.spent().iterations > 0).then(|| format!("{history}.")),
        }
    }

    pub(super) fn close(mut self, halt: Option<&Halt>, lock: TreeLock) -> Result<ExitCode> {
        let ending = halt.map_or_else(|| self.ending(), Halt::ending);
        let held = self.schedule.held(&self.standings());
        for (task, need) in self.state.tasks.iter_mut().zip(held) {
            task.held_by = need.map(|index| index + 1);
        }
        let mut notes = self.close_worktrees().and_then(|lines| self.save().map(|()| lines)).unwrap_or_else(|error| {
            self.screen.notice(&format!("{error:#}"));
            Vec::new()
        });
        self.screen.close();
        say("");
        say(summary::closing(&self.state));
        self.where_to_look(&ending).into_iter().for_each(say);
        if halt.is_some() {
            notes.insert(0, format!("{}.", summary::counts(&self.state)));
        } else if self.state.count(Status::Failed) > 0 {
            notes.push(format!("Logs are in {}.", self.store.logs().display()));
        }
        let closing = Closing { notes, resume_flag: halt.is_none().then_some("--retry-failed") };
        if self.file.newer().is_some() {
            self.screen.notice("the task file was edited during the run; add `--keep-completed` to use the new list");
        }
        let protected = &self.runner.verifier.protected;
        if *protected != ProtectedFiles::default() && protected.changed(self.runner.folder()).is_empty() {
            // If it stays, the next run only asks about the user's own edits.
            let _ = self.store.forget_protected();
        }
        announce::ending(self.runner, lock, &ending, closing)?;
        Ok(halt
            .map_or(if ending.outcome.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }, Halt::exit_code))
    }
}

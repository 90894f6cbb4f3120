//! What is done to the tree where an attempt begins and ends.

use std::time::Duration;

use anyhow::{Context, Result};

use super::rollback::change::{Change, Span};
use super::rollback::stored::{self, Resumed};
use super::{Run, summary};
use crate::checkpoint;
use crate::sys::terminal::{DIM, Styled};

/// For so long after one task is verified, its last checkpoint also serves as the next one's first.
const FRESH: Duration = Duration::from_millis(250);

impl Run {
    /// The attempt that is under way.
    pub(super) fn span(&self) -> Span {
        Span { loop_id: self.runner.record.id().clone(), iteration: self.runner.iteration }
    }

    pub(super) fn checkpoints(&self) -> Result<&checkpoint::Store> {
        Ok(&self.runner.verifier.changes.timeline().context("there are no checkpoints")?.store)
    }

    /// Says whether this goes on with an interrupted attempt, in a tree that is just as that one left it.
    pub(super) fn open_attempt(&mut self, index: usize) -> Result<bool> {
        self.runner.iteration = self.runner.record.spent().iterations + 1;
        let span = self.span();
        let (task, verifier) = (&mut self.state.tasks[index], &mut self.runner.verifier);
        if self.verified_at.take().is_some_and(|time| time.elapsed() < FRESH) {
            verifier.changes.continue_turn();
        }
        verifier.changes.begin_turn();
        if self.last_task.replace(index) != Some(index) {
            verifier.start_task()?;
        }
        let mut resumed = Resumed::default();
        let earlier = task.held_in.replace(span);
        if task.unfinished {
            verifier.changes.inherit_work();
            resumed.has_leftovers = earlier.is_some() || task.open.is_some();
            match earlier.as_ref().map(|earlier| stored::take_up(&mut self.runner, earlier)) {
                Some(Ok(taken_up)) => resumed = taken_up,
                Some(Err(error)) => {
                    self.screen.notice(&format!("the interrupted attempt cannot be continued: {error:#}"));
                }
                None => task.before_leftovers.extend(task.open.take()),
            }
        }
        if resumed.has_leftovers && self.rollback.is_on() {
            task.leftovers = true;
            task.leftovers_of.extend(earlier);
            let uncommitted = if self.committer.is_some() { ". They will not be committed" } else { "" };
            self.screen.notice(&format!("{}{uncommitted}", summary::leftovers(task)));
        }
        let label = format!("agent-loop: {}", summary::title(&task.group, &task.task, 100));
        task.open = self.rollback.begin(&label, task.open.as_ref(), &self.runner.verifier.changes)?;
        if task.unfinished {
            self.runner.verifier.reach_back(self.runner.iteration)?;
        }
        Ok(resumed.is_untouched)
    }

    /// Gives what was taken out, if anything was.
    pub(super) fn roll_back(&mut self) -> Result<Option<Change>> {
        // People add to the list while it runs, and that is no part of the attempt.
        let edited_list = self.file.newer().filter(|newer| !self.file.has_same_work(newer));
        let spared = edited_list.as_ref().and_then(|list| list.path.canonicalize().ok());
        self.verified_at = None;
        self.runner.end_turn();
        let span = self.span();
        if self.rollback.is_on() {
            self.runner.forget_attempt();
        }
        let changes = &mut self.runner.verifier.changes;
        let report = self.rollback.roll_back(&span, changes, spared.as_deref());
        if self.rollback.is_on() {
            changes.note_rollback();
        }
        for notice in changes.take_notices() {
            self.screen.notice(&notice);
        }
        edited_list.map_or(Ok(()), |list| list.put_back())?;
        let report = report.context("the rollback did not finish")?;
        for line in report.lines(&span) {
            self.screen.line(Styled::new(DIM, format!("  {line}")));
        }
        Ok((!report.files.restored.is_empty()).then_some(Change::Checkpoints(span)))
    }
}

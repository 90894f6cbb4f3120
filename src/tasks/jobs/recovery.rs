//! Jobs at the two ends of a run: what an earlier run left of them, and what this one leaves.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::pool::Work;
use crate::journal::timeline::{Author, Stretch};
use crate::sys::terminal::note;
use crate::tasks::Run;
use crate::tasks::rollback::change::Span;
use crate::tasks::state::{Status, TaskListState};
use crate::text::units::listed_some;

/// Takes work out of the main tree that a crash left there without a verdict. Its worktree still holds it.
pub fn withdraw_arrivals(folder: &Path, state: &mut TaskListState) {
    let arriving = state.tasks.iter_mut().filter(|task| task.worktree.is_some());
    let mut spans: Vec<_> = arriving.filter_map(|task| task.held_in.take()).collect();
    spans.sort_by_key(|span| span.iteration);
    for span in spans.iter().rev() {
        if let Err(error) = withdraw(folder, span) {
            note(&format!("work that was not yet checked stays in the tree (`{}`): {error:#}", span.show()));
        }
    }
}

fn withdraw(folder: &Path, span: &Span) -> Result<()> {
    let timeline = span.timeline(folder)?;
    let store = &timeline.store;
    store.recover()?;
    let plan = store.plan_revert(&timeline.work_of(span.iteration)?)?;
    let from = store.restore(&plan)?;
    let to = store.with_changes(from, &plan)?;
    timeline.append(Stretch { iteration: span.iteration, by: Author::Rollback, from, to })
}

impl Run {
    pub(in crate::tasks) fn reopen_worktrees(&mut self) -> Result<()> {
        let Some(pool) = &mut self.jobs.pool else { return Ok(()) };
        for (task, number) in self.state.tasks.iter_mut().zip(1..) {
            if let Some(Err(error)) = task.worktree.map(|place| pool.reopen(place.number)) {
                self.screen.notice(&format!("task {number} starts again: {error:#}"));
                task.worktree = None;
                task.mark = None;
            }
        }
        let needed = self.worktrees_in_use();
        self.jobs.pool()?.sweep(&needed).map(drop)
    }

    /// Deletes the worktrees that hold nothing of worth, and tells of the others.
    pub(in crate::tasks) fn close_worktrees(&mut self) -> Result<Vec<String>> {
        let Some(pool) = &mut self.jobs.pool else { return Ok(Vec::new()) };
        let mut cut_off = Vec::new();
        for (task, number) in self.state.tasks.iter_mut().zip(1..) {
            let Some(place) = task.worktree else { continue };
            task.status = Status::Pending;
            let Some(slot) = pool.slots.get(&place.number) else { continue };
            let is_untouched = |work: Work| work.changes.is_empty() && work.beyond_reach.is_empty();
            if task.held_in.is_none() && slot.work(place.base).is_ok_and(is_untouched) {
                slot.note_saved()?;
                task.worktree = None;
                task.mark = None;
            } else {
                cut_off.push(number);
            }
        }
        let (numbers, folder) = (listed_some(&cut_off, cut_off.len()), pool.folder().display());
        let mut lines = Vec::from_iter(match cut_off.len() {
            0 => None,
            1 => Some(format!("Task {numbers} goes on from its work in a worktree under {folder}.")),
            _ => Some(format!("Tasks {numbers} go on from their work in worktrees under {folder}.")),
        });
        self.save()?;
        let needed = self.worktrees_in_use();
        for path in self.jobs.pool()?.sweep(&needed)? {
            lines.push(format!(
                "{} holds work that was not brought over; `git worktree remove --force` deletes it.",
                path.display()
            ));
        }
        Ok(lines)
    }

    pub(super) fn worktrees_in_use(&self) -> HashSet<usize> {
        self.state.tasks.iter().filter_map(|task| Some(task.worktree?.number)).collect()
    }
}

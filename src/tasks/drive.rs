//! The loop of a run: start what the schedule allows, and bring in what the jobs have finished.

use super::Run;
use super::schedule::{MOST_FAILURES_IN_A_ROW, Next, Place, Standing};
use super::state::{Progress, Status};
use crate::engine::outcome::Outcome;
use crate::runner::Halt;

/// As far as the state alone tells.
pub fn standing(task: &Progress, is_selected: bool) -> Standing {
    match task.status {
        Status::Completed => Standing::Completed,
        Status::Failed | Status::Reverted => Standing::Failed,
        _ if !is_selected => Standing::Skipped,
        _ if task.worktree.is_some() => Standing::Due(Place::Worktree),
        _ if task.unfinished => Standing::Due(Place::MainTree),
        _ => Standing::Due(Place::Anywhere),
    }
}

impl Run {
    /// After a halt nothing more starts, but the jobs under way are waited for, since their work has been paid for.
    pub(super) fn work_through(&mut self) -> Result<(), Halt> {
        self.reopen_worktrees()?;
        if self.schedule.next(&self.standings()) == Next::Nothing {
            return Ok(());
        }
        self.runner.may_spend()?;
        self.starting_point = self.runner.baseline(&mut |live| self.screen.show(live))?;
        self.prepare_worktrees()?;
        let (mut halt, mut can_land) = (None, true);
        loop {
            if halt.is_none() {
                halt = self.start_tasks().err();
            }
            if self.jobs.is_idle() {
                return halt.map_or(Ok(()), Err);
            }
            let arrivals = self.collect_jobs(&mut halt);
            if can_land && let Err(cause) = self.land(arrivals) {
                can_land = false;
                halt.get_or_insert(cause);
            }
        }
    }

    fn start_tasks(&mut self) -> Result<(), Halt> {
        loop {
            match self.schedule.next(&self.standings()) {
                Next::InMainTree(index) => self.run_task(index)?,
                Next::InWorktree(index) => self.start_job(index)?,
                Next::Nothing => return Ok(()),
                Next::TooManyFailures => {
                    let outcome = if self.state.are_failures_blocks() { Outcome::Blocked } else { Outcome::Failed };
                    return Err(outcome.because(format!("{MOST_FAILURES_IN_A_ROW} tasks in a row failed")).into());
                }
            }
        }
    }

    pub(super) fn standings(&self) -> Vec<Standing> {
        let of = |(index, task)| match standing(task, self.only.selects(index)) {
            _ if self.jobs.is_running(index) => Standing::Running,
            Standing::Due(Place::Anywhere) if self.jobs.must_run_alone(index) => Standing::Due(Place::MainTree),
            standing => standing,
        };
        self.state.tasks.iter().enumerate().map(of).collect()
    }
}

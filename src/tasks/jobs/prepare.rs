//! Making worktrees ready, before anything is spent in them.

use std::path::Path;
use std::thread;

use anyhow::{Context, Result};

use super::Jobs;
use super::pool::Pool;
use crate::check::{Guarding, Spec, Verifier};
use crate::checkpoint::Checkpoint;
use crate::engine::outcome::Outcome;
use crate::runner::{Halt, cancel, setup};
use crate::tasks::state::TaskListState;
use crate::tasks::worktree::tree_for;
use crate::tasks::{Run, Settings};
use crate::text::units::counted;

impl Jobs {
    /// Creates nothing. One job needs a pool only to finish what an earlier run left in worktrees.
    pub fn new(settings: &Settings, state: &TaskListState, started_in: &Path) -> Result<Self> {
        let is_needed = settings.jobs > 1 || state.tasks.iter().any(|task| task.worktree.is_some());
        if !is_needed {
            return Ok(Self::default());
        }
        let list = state.path.as_ref().unwrap_or(&state.task_file);
        Ok(Self {
            pool: Some(Pool::of(tree_for("--jobs", &settings.folder)?, &settings.folder, list)?),
            source: Some(tree_for("--jobs", started_in)?),
            setup: settings.setup.clone(),
            ..Self::default()
        })
    }

    pub fn has_pool(&self) -> bool {
        self.pool.is_some()
    }
}

impl Run {
    /// Makes as many worktrees as the list can keep busy, and tries the check in one.
    pub(in crate::tasks) fn prepare_worktrees(&mut self) -> Result<(), Halt> {
        if self.runner.calls_at_once == 1 {
            return Ok(());
        }
        let width = self.schedule.width(&self.standings());
        if width == 1 && self.state.tasks.iter().filter(|task| task.is_due()).count() > 1 {
            self.screen.notice(
                "each task waits for the one before it, so they run one at a time; \
                 `--independent tasks` or `--independent groups` says that they are independent",
            );
        }
        let missing = width.saturating_sub(self.jobs.pool()?.slots.len());
        if width > 1 && missing > 0 {
            let added = self.add_worktrees(missing)?;
            self.try_check_in(added[0])?;
        }
        Ok(())
    }

    /// Gives their numbers.
    pub(super) fn add_worktrees(&mut self, count: usize) -> Result<Vec<usize>, Halt> {
        self.runner.record.doing(format!("setting up {}", counted(count, "worktree")))?;
        let mut numbers = Vec::new();
        for _ in 0..count {
            self.runner.check_halt()?;
            let number = self.jobs.pool()?.add()?;
            self.follow_main_tree(number)?;
            numbers.push(number);
        }
        let (runner, jobs) = (&self.runner, &self.jobs);
        let Some(pool) = &jobs.pool else { return Ok(numbers) };
        if jobs.setup.is_some() {
            self.screen.notice(&format!("running the setup in {}", counted(count, "worktree")));
        }
        let set_up = |number: &usize| {
            let slot = &pool.slots[number];
            setup::copy_included(jobs.source.as_ref().unwrap_or(pool.main()), &slot.tree)?;
            jobs.setup.as_ref().map_or(Ok(()), |command| setup::run_once(command, &slot.tree, &slot.project))
        };
        let set_up_all = || {
            thread::scope(|scope| {
                let threads: Vec<_> = numbers.iter().map(|number| scope.spawn(|| set_up(number))).collect();
                threads
                    .into_iter()
                    .try_for_each(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        };
        let result = cancel::when(|| runner.check_halt().is_err(), set_up_all);
        runner.check_halt()?;
        result?;
        Ok(numbers)
    }

    pub(super) fn follow_main_tree(&mut self, number: usize) -> Result<Checkpoint> {
        let main = &self.runner.verifier.changes.timeline().context("there are no checkpoints")?.store;
        self.jobs.pool()?.slots.get_mut(&number).context("a worktree is gone")?.follow(main)
    }

    /// Halts if the check does worse in a worktree than in the main tree, since the model could not run it there.
    fn try_check_in(&mut self, number: usize) -> Result<(), Halt> {
        let spec = Spec { guarding: Guarding::Off, patterns: Vec::new(), ..self.runner.verifier.spec.clone() };
        let mut verifier = Verifier::start(spec, &self.jobs.pool()?.slots[&number].project)?;
        let log = self.runner.record.folder().join("check-worktree.log");
        let evidence = verifier.baseline(&log, &mut || self.runner.check_halt().is_ok())?;
        let Some(evidence) = evidence else { return Err(self.runner.check_halt().err().unwrap_or(Halt::Interrupted)) };
        let is_worse = evidence.fault().is_some() && self.runner.verifier.passed_before_work();
        if !is_worse && evidence.cannot_start().is_none() {
            let source = self.jobs.source.as_ref().context("there are no worktrees")?;
            return setup::require_complete(source, &verifier.root, &evidence, &log);
        }
        self.show_first_failure(&log);
        Err(Outcome::Failed.because(format!("in a new worktree, {}. {}", evidence.summary(), setup::ADVICE)).into())
    }
}

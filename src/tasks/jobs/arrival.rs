//! Brings the work of jobs into the main tree, where it is checked: two tasks can pass alone and fail together.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Arrival;
use super::pool::{Slot, Work, is_by_product};
use crate::check::CheckOutput;
use crate::checkpoint::{Change, Conflicts};
use crate::engine::claim::Claim;
use crate::journal::timeline::Author;
use crate::runner::Halt;
use crate::sys::terminal::{Styled, WARY};
use crate::tasks::attempt::{Judged, Step};
use crate::tasks::rollback::change::Change as Kept;
use crate::tasks::state::Status;
use crate::tasks::{Run, verdict};
use crate::text::units::listed_paths;

/// After so many, a task runs alone in the main tree, where nothing conflicts with it and all its work counts.
const MOST_SETBACKS: u32 = 2;

/// An arrival whose work is in the loop's checkpoints.
struct Delivery {
    arrival: Arrival,
    work: Work,
}

enum Merge {
    Clean { plan: Vec<Change>, dropped: Vec<PathBuf> },
    Conflicts(Vec<PathBuf>),
}

impl super::Jobs {
    pub fn must_run_alone(&self, index: usize) -> bool {
        self.setbacks.get(&index).is_some_and(|&count| count >= MOST_SETBACKS)
    }
}

impl Run {
    pub(in crate::tasks) fn land(&mut self, arrivals: Vec<Arrival>) -> Result<(), Halt> {
        self.runner.check_halt()?;
        let mut waiting = arrivals.into_iter().map(|arrival| self.fetch(arrival)).collect::<Result<Vec<_>>>()?;
        // A commit or a jj change must pass the check by itself.
        if waiting.len() > 1 && self.committer.is_none() && !self.rollback.is_jj() {
            self.land_together(&waiting).inspect_err(|_| self.withdraw())?;
            waiting.retain(|delivery| self.state.tasks[delivery.arrival.index].is_due());
        }
        for delivery in waiting {
            self.runner.check_halt()?;
            self.land_alone(delivery)?;
        }
        Ok(())
    }

    /// Copies a job's work into the loop's checkpoints.
    fn fetch(&self, arrival: Arrival) -> Result<Delivery> {
        let place = self.state.tasks[arrival.index].worktree.context("the task has no worktree")?;
        let (slot, store) = (self.slot_of(arrival.index)?, self.checkpoints()?);
        let mut work = slot.work(place.base)?;
        let versions = work.changes.iter().flat_map(|change| {
            [change.before, change.after].into_iter().flatten().map(|entry| (change.path.as_path(), entry))
        });
        store.import(&slot.store, versions)?;
        let plan = self.file.path.canonicalize().ok();
        let is_own_tick = |change: &Change| {
            let read = |entry| store.bytes(&change.path, entry?).ok();
            Some(store.root().join(&change.path)) == plan
                && (read(change.before).zip(read(change.after)))
                    .is_some_and(|(before, after)| self.file.differ_only_in_tick(arrival.index, &before, &after))
        };
        work.changes.retain(|change| !is_own_tick(change));
        Ok(Delivery { arrival, work })
    }

    /// Completes those that apply cleanly with one run of the check. If that finds any fault, it completes none.
    fn land_together(&mut self, waiting: &[Delivery]) -> Result<(), Halt> {
        self.verified_at = None;
        self.last_task = None;
        self.runner.verifier.start_task()?;
        // Only jj needs a label, and it lands no batches.
        self.rollback.begin("", None, &self.runner.verifier.changes)?;
        let first = self.runner.record.spent().iterations + 1;
        let mut batch = Vec::new();
        for delivery in waiting.iter().filter(|delivery| delivery.is_plain()) {
            if let Merge::Clean { plan, dropped } = self.merge(&delivery.work)?
                && !plan.is_empty()
            {
                self.runner.iteration = if batch.is_empty() { first } else { self.runner.iteration + 1 };
                self.bring_in(delivery.arrival.index, &plan, &dropped)?;
                self.screen.doing("checking");
                batch.push(&delivery.arrival);
            }
        }
        let Some(last) = batch.last() else {
            self.runner.end_turn();
            return Ok(());
        };
        let is_last = self.state.tasks.iter().filter(|task| task.is_due()).count() == batch.len();
        let completion = match self.check(last.index, "", is_last)? {
            Judged::Completed(completion) if !completion.no_change => Some(completion),
            _ => None,
        };
        if completion.is_none() {
            self.take_out_arrivals()?;
        }
        for (arrival, iteration) in batch.into_iter().zip(first..) {
            self.runner.iteration = iteration;
            self.screen.turn_to(arrival.index);
            match &completion {
                Some(completion) => self.complete(arrival.index, &arrival.worked, completion.clone())?,
                None => self.record(arrival.index, &arrival.worked, "to be checked alone, since its batch failed")?,
            }
        }
        Ok(())
    }

    fn land_alone(&mut self, Delivery { arrival, work }: Delivery) -> Result<(), Halt> {
        let index = arrival.index;
        self.screen.turn_to(index);
        if !work.beyond_reach.is_empty() {
            self.jobs.setbacks.insert(index, MOST_SETBACKS);
            let cause = format!("too large to bring over: {}", listed_paths(&work.beyond_reach));
            return Ok(self.start_again(&arrival, &work, &cause)?);
        }
        match self.merge(&work)? {
            Merge::Conflicts(paths) => {
                let cause = format!("conflicts with newer work in {}", listed_paths(&paths));
                Ok(self.start_again(&arrival, &work, &cause)?)
            }
            Merge::Clean { plan, dropped } => {
                self.last_task = None;
                let opened = self.open_attempt(index).and_then(|_| self.bring_in(index, &plan, &dropped));
                let judged = opened.map_err(Halt::from).and_then(|()| self.judge(index, Step::Arrived(arrival.worked)));
                let (worked, judged) = judged.inspect_err(|_| self.withdraw())?;
                // It may need what does not come over, such as a dependency that it installed.
                if matches!(judged, Judged::CheckFailed(_)) {
                    *self.jobs.setbacks.entry(index).or_default() += 1;
                }
                self.conclude_attempt(index, &worked, judged)
            }
        }
    }

    /// What the main tree needs done to it to hold `work`. A file that each tree has its own version of is dropped
    /// if it conflicts.
    fn merge(&self, work: &Work) -> Result<Merge> {
        let store = self.checkpoints()?;
        let (output, plan_file) = (CheckOutput::load(store.root()), self.file.path.canonicalize().ok());
        let mut undoing: Vec<_> = work.changes.iter().map(Change::reversed).collect();
        let paths: Vec<_> = undoing.iter().map(|change| change.path.clone()).collect();
        let (mut conflicts, mut dropped) = (store.open_for_writing(&paths), Vec::new());
        loop {
            let is_dispensable = |change: &Change| {
                is_by_product(change.tracking())
                    || output.holds(&change.path)
                    || Some(store.root().join(&change.path)) == plan_file
            };
            let lost: Vec<_> = undoing.extract_if(.., |change| conflicts.contains(&change.path)).collect();
            if !lost.iter().all(is_dispensable) {
                return Ok(Merge::Conflicts(conflicts));
            }
            dropped.extend(lost.into_iter().map(|change| change.path).filter(|path| !output.holds(path)));
            match store.plan_revert(&undoing) {
                Ok(plan) => return Ok(Merge::Clean { plan, dropped }),
                Err(error) => conflicts = error.downcast::<Conflicts>()?.0.into_iter().map(|it| it.path).collect(),
            }
            if undoing.iter().all(|change| !conflicts.contains(&change.path)) {
                return Ok(Merge::Conflicts(conflicts));
            }
        }
    }

    fn bring_in(&mut self, index: usize, plan: &[Change], dropped: &[PathBuf]) -> Result<()> {
        self.screen.turn_to(index);
        self.state.tasks[index].held_in = Some(self.span());
        self.save()?;
        self.runner.verifier.changes.bring_in(self.runner.iteration, plan)?;
        self.set_aside(index, dropped)?;
        self.slot_of(index)?.note_saved()
    }

    /// Keeps the work as a rolled-back attempt, and lets the task start again from the tree as it now is.
    fn start_again(&mut self, arrival: &Arrival, work: &Work, cause: &str) -> Result<()> {
        let index = arrival.index;
        self.runner.iteration = self.runner.record.spent().iterations + 1;
        self.runner.verifier.changes.shelve(self.runner.iteration, &work.changes)?;
        // If no checkpoint can hold the work, its worktree stays and is not used again.
        let is_saved = work.beyond_reach.is_empty();
        if is_saved {
            self.slot_of(index)?.note_saved()?;
        }
        *self.jobs.setbacks.entry(index).or_default() += 1;
        let how = if self.jobs.must_run_alone(index) { "alone in the main tree" } else { "on the new base" };
        self.screen.line(Styled::new(WARY, format!("  {cause}; it starts again {how}")));
        self.screen.end(index);
        let span = self.span();
        let task = &mut self.state.tasks[index];
        task.rolled_back.push(Kept::Checkpoints(span));
        task.status = Status::Pending;
        task.mark = None;
        if let Some(place) = task.worktree.take()
            && !is_saved
        {
            self.jobs.pool()?.slots.remove(&place.number);
        }
        self.save()?;
        self.record(index, &arrival.worked, cause)
    }

    /// Takes every arrival that has no verdict out of the main tree, latest first. Their worktrees still hold them.
    fn take_out_arrivals(&mut self) -> Result<()> {
        self.verified_at = None;
        self.runner.end_turn();
        let mut arrived: Vec<_> = self.state.tasks.iter_mut().filter(|task| task.worktree.is_some()).collect();
        arrived.sort_by_key(|task| task.held_in.as_ref().map(|span| span.iteration));
        for task in arrived.into_iter().rev() {
            let Some(span) = &task.held_in else { continue };
            let changes = &mut self.runner.verifier.changes;
            let taken = changes.take_out(span.iteration, Author::Rollback, changes.work_of(span.iteration)?)?;
            let stayed: Vec<_> = taken.conflicts.into_iter().map(|it| it.path).chain(taken.open).collect();
            if !stayed.is_empty() {
                self.screen
                    .notice(&format!("not rolled back, since someone else is changing it: {}", listed_paths(&stayed)));
            }
            task.held_in = None;
            task.open = None;
        }
        self.runner.forget_attempt();
        self.runner.verifier.changes.note_rollback();
        self.save()
    }

    /// The halt is what the user must hear of, so a fault in here is only a notice.
    fn withdraw(&mut self) {
        if let Err(error) = self.take_out_arrivals() {
            self.screen.notice(&format!("{error:#}"));
        }
    }

    pub(super) fn slot_of(&self, index: usize) -> Result<&Slot> {
        let found = self.jobs.pool.as_ref().zip(self.state.tasks[index].worktree);
        found.and_then(|(pool, place)| pool.slots.get(&place.number)).context("the task's worktree is gone")
    }
}

impl Delivery {
    /// Only the check stands between it and completion.
    fn is_plain(&self) -> bool {
        let worked = &self.arrival.worked;
        worked.said.as_ref().is_ok_and(|reply| verdict::claim_in(reply) == Claim::Done)
            && worked.denials.is_empty()
            && self.work.beyond_reach.is_empty()
    }
}

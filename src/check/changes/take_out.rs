//! Takes an iteration's work out of the tree, or takes up the work of an earlier loop.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Changes;
use crate::checkpoint::{Change, Checkpoint, Conflict, Conflicts, Store};
use crate::journal::timeline::{Author, Stretch, Timeline};

#[derive(Default)]
pub struct TakenOut {
    /// What was done to the tree.
    pub restored: Vec<Change>,
    /// Left as they are, since a program is writing to them.
    pub open: Vec<PathBuf>,
    pub conflicts: Vec<Conflict>,
}

impl Changes {
    pub fn timeline(&self) -> Option<&Timeline> {
        self.timeline.as_ref()
    }

    pub fn last_checkpoint(&self) -> Option<Checkpoint> {
        self.memory.last
    }

    /// What the agent and the check changed in `iteration`, as of the last checkpoint. Oldest first.
    pub fn work_of(&self, iteration: u32) -> Result<Vec<Change>> {
        ensure!(!self.is_behind, "the last checkpoint failed, so what the attempt changed is not known");
        self.timeline.as_ref().map_or(Ok(Vec::new()), |timeline| timeline.work_of(iteration))
    }

    /// Takes back as much of `changes` as can be without harm to other people's, as a stretch `by` that author.
    pub fn take_out(&mut self, iteration: u32, by: Author, mut changes: Vec<Change>) -> Result<TakenOut> {
        let timeline = self.timeline.as_ref().context("there are no checkpoints")?;
        let store = &timeline.store;
        let paths = |changes: &[Change]| changes.iter().map(|change| change.path.clone()).collect::<Vec<_>>();
        let mut taken = TakenOut { open: store.open_for_writing(&paths(&changes)), ..TakenOut::default() };
        changes.retain(|change| !taken.open.contains(&change.path));
        let to = loop {
            let planned = store.plan_revert(&changes);
            match planned.and_then(|plan| Ok((timeline.restore(iteration, by, &plan)?, plan))) {
                Ok((stretch, plan)) => {
                    taken.restored = plan;
                    break stretch.to;
                }
                Err(error) => {
                    let Conflicts(conflicts) = error.downcast()?;
                    changes.retain(|change| conflicts.iter().all(|conflict| conflict.path != change.path));
                    taken.conflicts.extend(conflicts);
                }
            }
        };
        if let Some(last) = self.memory.last {
            // What was moved back before the restore is no longer where the last checkpoint saw it.
            self.memory.last = Some(store.with_paths(last, to, &paths(&changes))?);
        }
        self.save();
        Ok(taken)
    }

    /// Makes work that an `earlier` loop left in the tree a part of `iteration`. `undoing` would take it out.
    pub fn take_up(&mut self, iteration: u32, earlier: &Store, undoing: &[Change]) -> Result<()> {
        let (Some(timeline), Some(to)) = (&self.timeline, self.memory.last) else { return Ok(()) };
        for change in undoing {
            if let Some(entry) = change.after {
                timeline.store.keep(earlier.bytes(&change.path, entry)?)?;
            }
        }
        let from = timeline.store.with_changes(to, undoing)?;
        timeline.append(Stretch { iteration, by: Author::Model, from, to })
    }
}

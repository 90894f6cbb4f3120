//! Makes work that was done in another tree, or by git's hooks, a part of an iteration.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Changes;
use crate::checkpoint::{Change, Checkpoint};
use crate::journal::timeline::{Author, Stretch, Timeline};

impl Changes {
    /// Changes the tree by `plan`, as if the model had done so in the turn that is under way.
    pub fn bring_in(&mut self, iteration: u32, plan: &[Change]) -> Result<()> {
        let (timeline, from) = self.latest()?;
        let to = timeline.store.with_changes(from, plan)?;
        // Noted first, since taking out what never arrived does no harm.
        timeline.append(Stretch { iteration, by: Author::Model, from, to })?;
        timeline.store.restore(plan)?;
        self.memory.last = Some(to);
        self.save();
        Ok(())
    }

    /// Counts what has been done to `paths` since the last checkpoint as the model's. Says whether anything has.
    pub fn adopt_edits(&mut self, iteration: u32, paths: &[PathBuf]) -> Result<bool> {
        let (timeline, from) = self.latest()?;
        let mut edits = timeline.store.changes(from, timeline.store.take()?)?;
        edits.retain(|edit| paths.contains(&edit.path));
        let to = timeline.store.with_changes(from, &edits)?;
        timeline.append(Stretch { iteration, by: Author::Model, from, to })?;
        self.memory.last = Some(to);
        self.save();
        Ok(!edits.is_empty())
    }

    /// Keeps `work` as an attempt that was rolled back, without touching the tree.
    pub fn shelve(&self, iteration: u32, work: &[Change]) -> Result<()> {
        let (timeline, last) = self.latest()?;
        let from = timeline.store.with_changes(last, &work.iter().map(Change::reversed).collect::<Vec<_>>())?;
        let to = timeline.store.with_changes(last, work)?;
        timeline.append(Stretch { iteration, by: Author::Model, from, to })?;
        timeline.append(Stretch { iteration, by: Author::Rollback, from: to, to: from })
    }

    fn latest(&self) -> Result<(&Timeline, Checkpoint)> {
        self.timeline.as_ref().zip(self.memory.last).context("there are no checkpoints")
    }
}

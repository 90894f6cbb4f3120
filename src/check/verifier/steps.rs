//! How the originals move on in a runner, from one task or pull request to the next.

use std::path::PathBuf;

use anyhow::Result;

use super::{Originals, Verifier};
use crate::check::changes::Origin;
use crate::check::swap::Content;
use crate::engine::trend::Trend;

impl Verifier {
    /// A new task begins, with originals of its own. While the check fails, the originals of tests that have been
    /// changed are kept, since only a check that passes can show whether they were weakened.
    pub fn start_task(&mut self) -> Result<()> {
        self.changes.begin_turn();
        self.follow_start();
        self.changes.start_over();
        self.memory.before_task = [self.memory.last_run.clone(), self.memory.last_pass.clone()];
        self.memory.trend_before_task = self.memory.trend.clone();
        let is_unsettled = self.memory.last_run.as_ref().is_some_and(|run| !run.passed) && self.has_changed_old_tests();
        match (&mut self.memory.originals.origin, self.changes.start_anchor()) {
            (Some(origin), Some(start)) if is_unsettled => origin.carry_past(start),
            _ => self.renew_originals()?,
        }
        Ok(())
    }

    /// An attempt has been taken out of the tree, so the check stands as it did before the task.
    pub fn forget_attempt(&mut self) -> &Trend {
        let [last_run, last_pass] = self.memory.before_task.clone();
        self.memory.last_run = last_run;
        self.memory.last_pass = last_pass;
        self.memory.trend.roll_back_to(&self.memory.trend_before_task);
        &self.memory.trend
    }

    /// `iteration` has taken up the work of an interrupted attempt, whose edits must not pass for originals.
    pub fn reach_back(&mut self, iteration: u32) -> Result<()> {
        let Some((before, start)) = self.changes.anchor_before(iteration)?.zip(self.changes.start_anchor()) else {
            return Ok(());
        };
        let mut origin = Origin::at(before);
        origin.carry_past(start);
        self.memory.originals.origin = Some(origin);
        for edit in self.edits()? {
            let old = edit.old()?;
            self.memory.originals.settings.rebase(&edit.path, (*old != Content::Missing).then(|| old.bytes()));
        }
        Ok(())
    }

    /// What is in the tree has been delivered, or comes from people, so it is the original from now on.
    pub fn start_delivery(&mut self) -> Result<()> {
        self.changes.reset_start_now();
        // A count says nothing about other tests than those that gave it.
        let tree = self.memory.last_run.as_ref().and_then(|run| run.tree.clone());
        if tree.is_none_or(|tree| self.tests_differ_from(tree)) {
            self.memory.last_run = None;
        }
        self.memory.kept_earlier.append(&mut self.memory.kept);
        self.renew_originals()
    }

    /// `files` are absolute, and hold merge conflicts.
    pub fn excuse(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        let inside = files.into_iter().filter_map(|file| Some(file.strip_prefix(&self.root).ok()?.into()));
        self.memory.originals.excused.extend(inside);
    }

    pub fn originals(&self) -> &Originals {
        &self.memory.originals
    }

    /// Takes up work that an earlier run began on these originals. 0.1.0 kept none.
    pub fn inherit(&mut self, originals: Option<Originals>) -> Result<()> {
        self.changes.reset_start_now();
        self.take_originals()?;
        let Some(mut originals) = originals else { return Ok(()) };
        // The earlier run may have had another check, or none.
        if originals.jobs != self.memory.originals.jobs {
            originals.jobs = self.memory.originals.jobs;
            originals.settings = std::mem::take(&mut self.memory.originals.settings);
        }
        self.memory.originals = originals;
        Ok(())
    }

    pub fn passed_before_work(&self) -> bool {
        self.memory.passed_before_work
    }

    fn renew_originals(&mut self) -> Result<()> {
        self.take_originals()?;
        self.set_baseline(self.memory.last_run.clone());
        Ok(())
    }
}

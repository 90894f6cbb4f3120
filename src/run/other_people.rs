//! Keeps what the user and other programs write during a call out of the run's commits.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::calls::Caller;
use super::checkout::Checkout;
use super::commit::listed;
use super::needs_person;
use crate::runner::Halt;
use crate::sys::terminal::WARY;

impl Checkout<'_> {
    /// After the verifier has looked at a call's work. It stops the run if a file holds that and someone else's too.
    pub fn set_aside_other_peoples_files(&mut self, caller: &Caller<'_>) -> Result<(), Halt> {
        let writers = caller.runner.verifier.changes.writers();
        let known = &self.own_files.other_peoples;
        if known.is_empty() && writers.others.is_empty() {
            return Ok(());
        }
        let mut changed = self.tree.changes()?;
        changed.extend(self.tree.changed_since(self.mark()?)?);
        changed.retain(|path| known.contains(path) || writers.others.contains(path));
        let (mixed, theirs): (BTreeSet<_>, BTreeSet<_>) =
            changed.into_iter().partition(|path| writers.model.contains(path));
        if !theirs.is_subset(known) {
            let new = listed(theirs.difference(known));
            caller.screen.say(WARY, format!("Not committed, since someone else changed it: {new}"));
        }
        self.keep_out(theirs)?;
        if mixed.is_empty() {
            return Ok(());
        }
        let need = format!(
            "both Claude and someone else have changed {}, so nothing was committed; run the same command again to \
             commit both changes, or first commit what you want of them",
            listed(&mixed)
        );
        Err(needs_person(need).into())
    }

    /// Before a call. A file that its owner has committed or put back is free for the model again.
    pub fn release_clean_files(&mut self) -> Result<()> {
        if self.own_files.other_peoples.is_empty() {
            return Ok(());
        }
        let mut changed = self.tree.changes()?;
        changed.retain(|path| self.own_files.other_peoples.contains(path));
        self.keep_out(changed.into_iter().collect())
    }

    /// Other people's files that the agent has put in a commit of its own. A commit by the user is theirs to make.
    pub fn swept_into_commits(&self, caller: &Caller<'_>) -> Result<Vec<PathBuf>> {
        let work_times = caller.runner.verifier.changes.work_times();
        let mut swept = Vec::new();
        for path in &self.own_files.other_peoples {
            if self.tree.commit_times(self.mark()?, path)?.into_iter().any(|time| work_times.holds(time)) {
                swept.push(path.clone());
            }
        }
        Ok(swept)
    }

    fn keep_out(&mut self, paths: BTreeSet<PathBuf>) -> Result<()> {
        self.update(|work| work.other_peoples = paths.iter().map(|path| path.to_string_lossy().into()).collect())?;
        self.own_files.other_peoples = paths;
        Ok(())
    }
}

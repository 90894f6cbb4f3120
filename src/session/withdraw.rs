//! Taking `verified` back when the files have changed since they were checked.

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::session_loop::Loop;
use crate::check::Changes;
use crate::journal::format::{Event, Phase};
use crate::journal::timeline::Author;

/// shipkit's own files, and a plan loop's.
const BOOKKEEPING: [&str; 2] = [".shipkit", ".caw"];

impl Loop {
    /// For every way in which a plan loop's reflection can end or be cut short. Says whether it withdrew anything.
    pub fn withdraw_if_reflection_edited(&mut self, now: DateTime<Utc>) -> Result<bool> {
        let state = &self.record.state;
        let is_verified = state.pending_ending().is_some_and(|ending| ending.outcome.is_verified());
        if !is_verified || state.ending().is_some() || !self.was_edited_since_check() {
            return Ok(false);
        }
        self.withdraw_verified();
        self.update(Event::Updated, now)?;
        Ok(true)
    }

    /// Leaves the ending to the next check.
    pub fn withdraw_verified(&mut self) {
        let state = &mut self.record.state;
        state.phase = Phase::Running;
        state.last_check = None;
        state.binding.carried.needs_recheck = true;
        if let Some(plan) = &mut state.plan {
            plan.ending = None;
        }
    }

    /// What cannot be seen counts as an edit.
    pub fn was_edited_since_check(&self) -> bool {
        let mut changes = Changes::of_record(self.record.folder());
        changes.continue_turn();
        let stretch = changes.open_stretch(self.iteration(), Author::Model).ok().flatten();
        let timeline = Changes::of_record(self.record.folder()).into_timeline();
        let edits =
            timeline.zip(stretch).and_then(|(timeline, stretch)| timeline.store.changes(stretch.from, stretch.to).ok());
        let is_work = |path: &Path| !path.iter().any(|part| BOOKKEEPING.iter().any(|folder| part == *folder));
        let was_edited = edits.is_none_or(|edits| edits.iter().any(|edit| is_work(&edit.path)));
        if !was_edited && self.record.state.ending().is_some() {
            changes.end_turn(self.iteration());
        }
        was_edited
    }
}

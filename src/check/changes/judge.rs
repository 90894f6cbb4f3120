//! Whether the model changed anything: in this iteration, and since the work began.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Changes, CheckOutput};
use crate::checkpoint::{Change, Checkpoint, Reason, Store};
use crate::engine::checks::Checked;
use crate::engine::evidence::Findings;
use crate::journal::timeline::Author;
use crate::text::units::listed_some;

/// What the model's turn did, as seen before the check.
pub struct Turn {
    iteration: u32,
    changes: Vec<Change>,
    /// It did something that is not among `changes`, such as a commit.
    did_more: bool,
    /// The files that hold some of the work so far.
    worked_on: HashSet<PathBuf>,
}

impl Turn {
    fn did_anything(&self) -> bool {
        self.did_more || !self.changes.is_empty()
    }
}

impl Changes {
    /// Ends the model's turn with a checkpoint.
    pub(in crate::check) fn before_check(&mut self, iteration: u32) -> Turn {
        let before = self.memory.last;
        let changes = self.record(iteration, Author::Model);
        let did_more = match (&self.timeline, before.zip(self.memory.last)) {
            (Some(timeline), Some((before, now))) if changes.is_some() => {
                did_more(&timeline.store, before, now).unwrap_or(true) || self.fingerprint() != self.memory.fingerprint
            }
            (Some(_), _) => true,
            _ => self.memory.fingerprint.is_none() || self.fingerprint() != self.memory.fingerprint,
        };
        self.memory.unseen_work |= did_more;
        let output = self.check_output();
        let work = self.since_start().unwrap_or_default().into_iter().map(|change| change.path);
        let worked_on = work.filter(|path| !output.holds(path)).collect();
        Turn { iteration, changes: changes.unwrap_or_default(), did_more, worked_on }
    }

    /// The check was cut short, so the turn is judged with the next.
    pub(in crate::check) fn abandon_check(&mut self, turn: &Turn) {
        self.record(turn.iteration, Author::Check);
        self.memory.unjudged_work |= turn.did_anything();
        self.memory.in_turn = false;
        self.save();
    }

    /// Fills in what changed. The caller saves.
    pub(in crate::check) fn after_check(&mut self, turn: &Turn, findings: &mut Findings) {
        let mut output = self.check_output();
        if findings.checked.is_some() {
            let written = self.record(turn.iteration, Author::Check).unwrap_or_default();
            let rewritten: Vec<_> = output.rewritten(&written).into_iter().map(Path::display).collect();
            if !rewritten.is_empty() {
                let files = listed_some(&rewritten, super::MOST_NAMED);
                self.notices.push(format!("The check itself changed {files}; `shipkit diff` shows how."));
            }
            output.learn(&written, &turn.worked_on, self.memory.inherited);
            self.memory.fingerprint = self.fingerprint();
        } else if turn.did_more {
            self.memory.fingerprint = self.fingerprint();
        }
        let moved = turn.did_more || self.memory.unjudged_work || self.has_work(&turn.changes, &output);
        let at_start = !self.memory.unseen_work && self.since_start().is_ok_and(|all| !self.has_work(&all, &output));
        let failure =
            if let Some(Checked::Failed(failure)) = &findings.checked { Some(failure.signature) } else { None };
        let memory = &mut self.memory;
        // The first failure has nothing to differ from, so it is no progress.
        findings.is_idle = !moved && (memory.failure.is_none() || memory.failure == failure);
        memory.failed_at_start |= at_start && failure.is_some();
        findings.is_unchanged = at_start && !memory.failed_at_start;
        memory.failure = failure;
        memory.unjudged_work = false;
        memory.in_turn = false;
    }

    /// Whether the tree differs from how the work found it.
    pub fn any_since_start(&mut self, iteration: u32) -> bool {
        let turn = self.before_check(iteration);
        self.memory.unjudged_work |= turn.did_anything();
        self.memory.unseen_work || self.has_work(&self.since_start().unwrap_or_default(), &self.check_output())
    }

    fn has_work(&self, changes: &[Change], output: &CheckOutput) -> bool {
        let Some(timeline) = &self.timeline else { return false };
        let not_work = self.scope.real_not_work();
        changes.iter().any(|change| {
            change.tracking().can_be_work()
                && !not_work.contains(&timeline.store.root().join(&change.path))
                && !output.holds(&change.path)
        })
    }

    fn check_output(&self) -> CheckOutput {
        CheckOutput::load(self.timeline.as_ref().map_or(&self.scope.place, |timeline| timeline.store.root()))
    }
}

fn did_more(store: &Store, before: Checkpoint, now: Checkpoint) -> Result<bool> {
    if before == now {
        return Ok(false);
    }
    let is_work = |reason| matches!(reason, Reason::TooLarge | Reason::Crowded | Reason::HugeFolder);
    Ok(store.head(before)?.commit != store.head(now)?.commit
        || store.left_out_changes(before, now)?.iter().any(|change| is_work(change.reason)))
}

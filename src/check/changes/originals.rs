//! The loop's edits, each with the file as it was before the work. The guards read these.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};

use super::edit::{Edit, OldFiles};
use super::origin::{Anchor, Origin};
use super::{Changes, CheckOutput};
use crate::checkpoint::{Change, Checkpoint, Store, Tracking};
use crate::journal::timeline::{Author, Timeline};
use crate::sys::files::slashed;

impl Changes {
    /// Like [`Self::of_record`], for the project at `root` in whichever work tree the loop was last in.
    pub fn of_project(record_folder: &Path, root: &Path) -> Self {
        let mut changes = Self::of_record(record_folder);
        changes.scope.place = match &changes.timeline {
            Some(Timeline { store, .. }) => store.project(),
            None => root.into(),
        };
        changes
    }

    pub fn place(&self) -> &Path {
        &self.scope.place
    }

    pub fn start_anchor(&self) -> Option<Anchor> {
        self.anchor(self.memory.start?)
    }

    pub fn last_anchor(&self) -> Option<Anchor> {
        self.anchor(self.memory.last?)
    }

    fn anchor(&self, at: Checkpoint) -> Option<Anchor> {
        self.timeline.as_ref()?;
        Some(Anchor { store: Timeline::folder_named(self.record_folder.as_ref()?, &self.memory.store).into(), at })
    }

    /// Where the project lies in the tree that is covered.
    pub(super) fn project(&self) -> Result<PathBuf> {
        let store = &self.timeline.as_ref().context("there are no checkpoints")?.store;
        Ok(self.scope.place.canonicalize()?.strip_prefix(store.root())?.into())
    }

    /// What differs in the project from `origin`, as of the last checkpoint.
    pub fn edits(&self, origin: &Origin) -> Result<Vec<Edit>> {
        let (here, last) = self.timeline.as_ref().zip(self.last_anchor()).context("there are no checkpoints")?;
        let project = self.project()?;
        let old_store = origin.store()?;
        let changes = if origin.anchor.store == last.store {
            here.store.changes(origin.anchor.at, last.at)?
        } else {
            across_stores(&old_store, origin.anchor.at, &here.store, last.at)?
        };
        let with_old_files = |store: Store, changes: Vec<Change>| {
            let old_files = OldFiles::of(store, &changes, &project);
            changes.into_iter().map(move |change| (change, Rc::clone(&old_files)))
        };
        let mut changes: Vec<_> = with_old_files(old_store, changes).collect();
        if let Some((seen, start)) = origin.carried_past.as_ref().zip(self.memory.start) {
            let outside: HashSet<_> =
                here.store.changes(seen.at, start)?.into_iter().map(|change| change.path).collect();
            changes.retain(|(change, _)| !outside.contains(&change.path));
            let later = self.since_start()?.into_iter().filter(|change| outside.contains(&change.path));
            changes.extend(with_old_files(Origin::at(last).store()?, later.collect()));
        }
        let output = CheckOutput::load(here.store.root());
        let not_work = self.scope.real_not_work();
        let edits = changes.into_iter().filter_map(|(change, old_files)| {
            let path = change.path.strip_prefix(&project).ok()?;
            Some(Edit {
                path: path.into(),
                name: slashed(path),
                tracking: change.tracking(),
                is_check_output: output.holds(&change.path),
                is_bookkeeping: not_work.contains(&here.store.root().join(&change.path)),
                before: change.before,
                after: change.after,
                old_files,
                root: self.scope.place.clone(),
                old: OnceCell::new(),
            })
        });
        Ok(edits.collect())
    }

    /// Whether the file at `path`, from the project's top, is just as a check left it.
    pub fn is_check_output(&self, path: &Path) -> bool {
        let (Some(timeline), Ok(project)) = (&self.timeline, self.project()) else { return false };
        CheckOutput::load(timeline.store.root()).holds(&project.join(path))
    }

    /// Whether the checkpoints would show an edit of `path`, which is from the project's top.
    pub fn would_see(&self, path: &Path) -> bool {
        let (Some(timeline), Some(last), Ok(project)) = (&self.timeline, self.memory.last, self.project()) else {
            return false;
        };
        let path = project.join(path);
        timeline.store.left_out(last).is_ok_and(|left_out| !left_out.iter().any(|(out, _)| path.starts_with(out)))
    }

    /// Takes the tree at the last checkpoint for the start, and remembers whether work has been done.
    pub fn reset_start(&mut self) {
        if let Some(start) = self.start_anchor() {
            let edits = self.edits(&Origin::at(start));
            self.memory.unseen_work |= edits.map_or(true, |edits| edits.iter().any(Edit::is_work));
        }
        self.memory.start = self.memory.last;
        self.save();
    }

    /// Like [`Self::reset_start`], with the tree as it is now, between the model's turns.
    pub(in crate::check) fn reset_start_now(&mut self) {
        let in_turn = self.memory.in_turn;
        self.begin_turn();
        self.memory.in_turn = in_turn;
        self.reset_start();
    }

    /// The tree before the first change in `iteration`.
    pub(in crate::check) fn anchor_before(&self, iteration: u32) -> Result<Option<Anchor>> {
        let stretches = self.timeline.as_ref().map(Timeline::stretches).transpose()?.unwrap_or_default();
        Ok(stretches
            .iter()
            .find(|stretch| stretch.iteration == iteration)
            .and_then(|stretch| self.anchor(stretch.from)))
    }

    /// Takes a checkpoint after further runs of the check. What someone `saved` meanwhile is nobody's change.
    pub(in crate::check) fn after_extra_runs(&mut self, iteration: u32, saved: &[PathBuf], edits: &[Edit]) {
        let Ok(project) = self.project() else { return };
        if let (Some(Timeline { store, .. }), Some(last)) = (&self.timeline, self.memory.last)
            && !saved.is_empty()
        {
            let saved: Vec<_> = saved.iter().map(|path| project.join(path)).collect();
            let skipped = store.take().and_then(|now| store.with_paths(last, now, &saved));
            self.memory.last = self.note_fault(skipped).or(Some(last));
        }
        let written = self.record(iteration, Author::Check).unwrap_or_default();
        if let Some(timeline) = &self.timeline {
            let worked_on = edits.iter().filter(|edit| !edit.is_check_output).map(|edit| project.join(&edit.path));
            CheckOutput::load(timeline.store.root()).learn(&written, &worked_on.collect(), self.memory.inherited);
        }
        self.save();
    }

    /// The verdict on the last turn was cut short, so its work counts for the next.
    pub(in crate::check) fn leave_unjudged(&mut self) {
        self.memory.unjudged_work = true;
        self.save();
    }
}

/// Ignored files are left out, since a new work tree has none.
fn across_stores(old: &Store, from: Checkpoint, new: &Store, to: Checkpoint) -> Result<Vec<Change>> {
    let before: BTreeMap<_, _> = old.files(from)?.into_iter().collect();
    let after: BTreeMap<_, _> = new.files(to)?.into_iter().collect();
    let left_out = [old.left_out(from)?, new.left_out(to)?].concat();
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let changes = paths.into_iter().map(|path| Change {
        path: path.clone(),
        before: before.get(path).copied(),
        after: after.get(path).copied(),
    });
    let differs = |change: &Change| {
        change.before.map(|entry| entry.content) != change.after.map(|entry| entry.content)
            && change.tracking() != Tracking::Ignored
            && !left_out.iter().any(|(out, _)| change.path.starts_with(out))
    };
    Ok(changes.filter(differs).collect())
}

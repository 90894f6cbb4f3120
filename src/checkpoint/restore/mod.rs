//! Putting files into wanted states, all of them or none.
//!
//! Every new file is first written as a draft near its place, and every replaced file is kept under a second name
//! until the end. So the tree changes by renames alone, and undoing them needs no room on the disk.

mod conflict;
mod intent;
mod step;

use std::collections::HashSet;
use std::path::Component;

use anyhow::{Context, Result, ensure};

pub use self::conflict::{Conflict, Conflicts, Obstacle};
pub use self::intent::Recovery;
use self::intent::{Intent, Phase};
use self::step::Step;
use super::entry::{Change, Checkpoint, same};
use super::generated::{is_own, is_vcs_folder};
use super::name::Name;
use super::store::{Store, VERSION};
use super::take::Cache;

/// Called between any two changes to the disk, so that tests can fail or die there.
pub type Pause<'a> = &'a mut dyn FnMut() -> Result<()>;

impl Store {
    /// Takes each path from its `before` to its `after`, and returns a checkpoint of the tree from just before.
    ///
    /// Fails with [`Conflicts`] if a file is in neither state or is left out. On any failure the tree is put back.
    /// It does not look for writers: ask [`Self::open_for_writing`] first.
    pub fn restore(&self, changes: &[Change]) -> Result<Checkpoint> {
        self.restore_pausing(changes, &mut || Ok(()))
    }

    pub(super) fn restore_pausing(&self, changes: &[Change], pause: Pause<'_>) -> Result<Checkpoint> {
        let _lock = self.lock()?;
        self.recover_locked(&mut || Ok(()))?;
        let (saved, cache) = self.take_locked()?;
        let changes = self.still_to_do(changes, saved)?;
        if changes.is_empty() {
            return Ok(saved);
        }
        let steps = self.steps(&changes, &cache)?;
        let mut intent = Intent { version: VERSION, phase: Phase::Drafting, steps };
        if let Err(error) = self.carry_out(&mut intent, &changes, pause) {
            let undone = self.recover_locked(&mut || Ok(()));
            undone.with_context(|| format!("a restore failed ({error:#}), and could not be undone"))?;
            return Err(error);
        }
        self.recover_locked(pause).context("the files are restored, but the old ones could not be cleared away")?;
        Ok(saved)
    }

    /// Removals come first, since they make room.
    fn still_to_do(&self, changes: &[Change], now: Checkpoint) -> Result<Vec<Change>> {
        let manifest = self.manifest(now)?;
        let notes = self.notes(now)?;
        let mut to_do = Vec::new();
        let mut conflicts = Vec::new();
        let mut seen = HashSet::new();
        for change in changes {
            let is_covered = |part| matches!(part, Component::Normal(name) if !is_vcs_folder(name) && !is_own(name));
            let is_valid = change.path.file_name().is_some() && change.path.components().all(is_covered);
            ensure!(is_valid && seen.insert(&change.path), "{} is not a path to restore", change.path.display());
            let current = self.entry_in(&manifest, &Name::of(&change.path))?;
            let path = change.path.clone();
            if let Some(conflict) = Conflict::if_left_out(&path, &notes) {
                conflicts.push(conflict);
            } else if same(current, change.after) {
                // It is as wanted already.
            } else if same(current, change.before) {
                to_do.push(change.clone());
            } else {
                conflicts.push(Conflict { path, obstacle: Obstacle::EditedSince });
            }
        }
        conflicts.extend(self.blocked(&to_do));
        Conflicts::refuse(conflicts)?;
        let writes: Vec<_> = to_do.extract_if(.., |change| change.after.is_some()).collect();
        to_do.extend(writes);
        Ok(to_do)
    }

    fn steps(&self, changes: &[Change], cache: &Cache) -> Result<Vec<Step>> {
        let base = self.base()?;
        let written = changes.iter().filter(|change| change.after.is_some());
        let written: HashSet<_> = written.map(|change| change.path.as_path()).collect();
        let token = fastrand::u64(..);
        let steps = changes.iter().enumerate().map(|(index, change)| {
            let name = Name::of(&change.path);
            let known = cache.files.get(&name).or_else(|| base.known(&name));
            let replaces = change.before.and(known).map(|known| known.stat);
            Step::new(&self.root, name, replaces, &written, &format!("{token:016x}-{index}"))
        });
        Ok(steps.collect())
    }

    fn carry_out(&self, intent: &mut Intent, changes: &[Change], pause: Pause<'_>) -> Result<()> {
        self.record(intent)?;
        pause()?;
        let wanted: Vec<_> = changes.iter().filter_map(|change| Some((change.path.as_path(), change.after?))).collect();
        let removals = changes.len() - wanted.len();
        let contents: Vec<_> = wanted.iter().map(|(path, entry)| (*path, entry.content)).collect();
        self.objects.read_each(&contents, |index, bytes| {
            let (path, entry) = wanted[index];
            let written = intent.steps[removals + index].write_draft(&self.root, entry, bytes);
            written.with_context(|| format!("cannot restore {}", path.display()))?;
            pause()
        })?;
        intent.phase = Phase::Swapping;
        self.record(intent)?;
        for step in &intent.steps {
            pause()?;
            step.swap(&self.root, pause)?;
        }
        pause()?;
        intent.phase = Phase::Done;
        self.record(intent)
    }
}

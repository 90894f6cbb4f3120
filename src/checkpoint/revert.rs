//! Planning how to take changes back while keeping the edits made since.

use std::path::Path;

use anyhow::{Result, bail};
use fs_err as fs;

use super::entry::{Change, ContentId, Entry, Kind, same};
use super::name::Name;
use super::restore::{Conflict, Conflicts, Obstacle};
use super::store::Store;

impl Store {
    /// What [`Self::restore`] must do to take `changes` back in the tree as it is now. Changes nothing itself.
    ///
    /// Fails with [`Conflicts`], naming every file whose later edits cannot be kept.
    pub fn plan_revert(&self, changes: &[Change]) -> Result<Vec<Change>> {
        let now = self.take()?;
        let manifest = self.manifest(now)?;
        let notes = self.notes(now)?;
        let mut plan = Vec::new();
        let mut conflicts = Vec::new();
        for change in changes {
            let current = self.entry_in(&manifest, &Name::of(&change.path))?;
            let path = change.path.clone();
            if let Some(conflict) = Conflict::if_left_out(&path, &notes) {
                conflicts.push(conflict);
            } else if same(current, change.after) {
                plan.push(change.reversed());
            } else if !same(current, change.before) {
                match self.merge(change, current)? {
                    Some(merged) => plan.push(Change { path, before: current, after: Some(merged) }),
                    None => conflicts.push(Conflict { path, obstacle: Obstacle::EditedSince }),
                }
            }
        }
        plan.retain(|change| !same(change.before, change.after));
        conflicts.extend(self.blocked(&plan));
        Conflicts::refuse(conflicts)?;
        Ok(plan)
    }

    /// `current` without `change`, or `None` if the two conflict.
    fn merge(&self, change: &Change, current: Option<Entry>) -> Result<Option<Entry>> {
        let (Some(before), Some(after), Some(current)) = (change.before, change.after, current) else {
            return Ok(None);
        };
        if [before, after, current].iter().any(|entry| entry.kind != Kind::File) {
            return Ok(None);
        }
        let Some(mode) = merge_whole(before.mode, after.mode, current.mode) else { return Ok(None) };
        let content = match merge_whole(before.content, after.content, current.content) {
            Some(content) => Some(content),
            None => self.merge_text(&change.path, [current.content, after.content, before.content])?,
        };
        Ok(content.map(|content| Entry { mode, content, ..current }))
    }

    /// `versions` are in the order that `git merge-file` takes: ours, the common one, theirs.
    fn merge_text(&self, path: &Path, versions: [ContentId; 3]) -> Result<Option<ContentId>> {
        let scratch = self.objects.scratch()?;
        let files = ["current", "after", "before"].map(|name| scratch.path().join(name));
        let mut is_binary = false;
        self.objects.read_each(&versions.map(|id| (path, id)), |index, bytes| {
            is_binary |= bytes.contains(&0);
            Ok(fs::write(&files[index], bytes)?)
        })?;
        if is_binary {
            return Ok(None);
        }
        let output = self.objects.writer().args(["merge-file", "--stdout", "--quiet"]).args(&files).output()?;
        match output.exit.code() {
            Some(0) => Ok(Some(self.objects.store(output.stdout)?)),
            // The number of conflicts.
            Some(1..=127) => Ok(None),
            _ => bail!("git could not merge the later edits to {}", path.display()),
        }
    }
}

/// A three-way merge of a value that has no parts.
fn merge_whole<T: Copy + PartialEq>(before: T, after: T, current: T) -> Option<T> {
    if current == after || current == before {
        Some(before)
    } else if before == after {
        Some(current)
    } else {
        None
    }
}

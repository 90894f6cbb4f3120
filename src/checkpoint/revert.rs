//! Planning how to take changes back while keeping the edits made since.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use fs_err as fs;

use super::content_id::ContentId;
use super::entry::{Change, Entry, Kind, same};
use super::name::Name;
use super::restore::{Conflict, Conflicts, Obstacle};
use super::store::Store;

impl Store {
    /// What [`Self::restore`] must do to take `changes` back in the tree as it is now. Changes nothing itself.
    ///
    /// `changes` are oldest first, and a path may have several. Fails with [`Conflicts`], naming every file whose
    /// later edits cannot be kept.
    pub fn plan_revert(&self, changes: &[Change]) -> Result<Vec<Change>> {
        self.plan(changes, false)
    }

    /// Like [`Self::plan_revert`], but a file whose later edits conflict is replaced whole.
    pub fn plan_forced_revert(&self, changes: &[Change]) -> Result<Vec<Change>> {
        self.plan(changes, true)
    }

    fn plan(&self, changes: &[Change], is_forced: bool) -> Result<Vec<Change>> {
        let now = self.take()?;
        let manifest = self.manifest(now)?;
        let notes = self.notes(now)?;
        let mut plan = Vec::new();
        let mut conflicts = Vec::new();
        for (path, own) in by_path(changes) {
            let current = self.entry_in(&manifest, &Name::of(path))?;
            if let Some(conflict) = Conflict::if_left_out(path, &notes) {
                conflicts.push(conflict);
                continue;
            }
            match self.take_back(&own, current)? {
                Some(change) => plan.push(change),
                None if is_forced => plan.push(Change { path: path.into(), before: current, after: own[0].before }),
                None => conflicts.push(Conflict { path: path.into(), obstacle: Obstacle::EditedSince }),
            }
        }
        plan.retain(|change| !same(change.before, change.after));
        conflicts.extend(self.blocked(&plan));
        Conflicts::refuse(conflicts)?;
        Ok(plan)
    }

    /// One change for each path of `changes`, without what others did to the file in between where that can be told.
    pub fn combine(&self, changes: &[Change]) -> Result<Vec<Change>> {
        let mut combined = Vec::new();
        for own in by_path(changes).into_values() {
            let (Some(first), Some(last)) = (own.first(), own.last()) else { continue };
            let before = self.take_back(&own, last.after)?.map_or(first.before, |undoing| undoing.after);
            combined.push(Change { before, ..last.clone() });
        }
        combined.retain(|change| !same(change.before, change.after));
        Ok(combined)
    }

    /// The change from `current` to the same file without `own`. `None` if the two conflict.
    fn take_back(&self, own: &[Change], current: Option<Entry>) -> Result<Option<Change>> {
        let mut undoing = Change { path: own[0].path.clone(), before: current, after: current };
        for change in own.iter().rev() {
            if same(undoing.after, change.after) {
                undoing.after = change.before;
            } else if !same(undoing.after, change.before) {
                let Some(merged) = self.merge(change, undoing.after)? else { return Ok(None) };
                undoing.after = Some(merged);
            }
        }
        Ok(Some(undoing))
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

/// Changes that follow on from each other are joined, and dropped if they cancel out.
fn by_path(changes: &[Change]) -> BTreeMap<&Path, Vec<Change>> {
    let mut paths = BTreeMap::<_, Vec<Change>>::new();
    for change in changes {
        let own = paths.entry(change.path.as_path()).or_default();
        let before = own.pop_if(|last| same(last.after, change.before)).map_or(change.before, |last| last.before);
        if !same(before, change.after) {
            own.push(Change { before, ..change.clone() });
        }
    }
    paths.retain(|_, own| !own.is_empty());
    paths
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

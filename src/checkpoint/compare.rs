//! Reading checkpoints and comparing them. Only a file's bytes need git.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::content_id::ContentId;
use super::entry::{Change, Checkpoint, Entry, Head, LeftOut, Manifest, Reason, same};
use super::name::Name;
use super::store::{Store, save};

/// A left-out path that appeared, changed or vanished. No restore can take that back.
#[derive(Debug, PartialEq, Eq)]
pub struct LeftOutChange {
    pub path: PathBuf,
    pub reason: Reason,
    pub existed: bool,
    pub exists: bool,
}

/// Files and folders that a caller chose. The empty path is the whole tree.
struct Selection(HashSet<Name>);

impl Selection {
    fn of(paths: &[PathBuf]) -> Self {
        Self(paths.iter().map(|path| Name::of(path)).collect())
    }

    fn holds(&self, name: &Name) -> bool {
        name.with_folders().chain([b"".as_slice()]).any(|name| self.0.contains(name))
    }
}

impl Store {
    pub fn head(&self, at: Checkpoint) -> Result<Head> {
        Ok(self.notes(at)?.head)
    }

    pub fn left_out(&self, at: Checkpoint) -> Result<Vec<(PathBuf, LeftOut)>> {
        Ok(self.notes(at)?.left_out.into_iter().map(|(name, left_out)| (name.path(), left_out)).collect())
    }

    /// Every covered file, sorted.
    pub fn files(&self, at: Checkpoint) -> Result<Vec<(PathBuf, Entry)>> {
        let manifest = self.manifest(at)?;
        let mut files: BTreeMap<_, _> =
            self.base()?.rows.iter().map(|(name, known)| (name, Some(known.entry))).collect();
        files.extend(manifest.iter().map(|(name, entry)| (name, *entry)));
        Ok(files.into_iter().filter_map(|(name, entry)| Some((name.path(), entry?))).collect())
    }

    /// The bytes of an entry from a [`Change`]. `path` is only for the error.
    pub fn bytes(&self, path: &Path, entry: Entry) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        self.objects.read_each(&[(path, entry.content)], |_, bytes| {
            content.extend_from_slice(bytes);
            Ok(())
        })?;
        Ok(content)
    }

    /// Like [`Self::bytes`], with one call of git for many files.
    pub fn bytes_of_each(&self, files: &[(PathBuf, Entry)]) -> Result<HashMap<PathBuf, Vec<u8>>> {
        let wanted: Vec<_> = files.iter().map(|(path, entry)| (path.as_path(), entry.content)).collect();
        let mut contents = HashMap::new();
        self.objects.read_each(&wanted, |index, bytes| {
            contents.insert(files[index].0.clone(), bytes.to_vec());
            Ok(())
        })?;
        Ok(contents)
    }

    /// Sorted by path. A path that either checkpoint leaves out is no change: see [`Self::left_out_changes`].
    pub fn changes(&self, from: Checkpoint, to: Checkpoint) -> Result<Vec<Change>> {
        self.changes_within(from, to, &[])
    }

    /// Only the changes at or below `paths`, or all if there are none.
    pub fn changes_within(&self, from: Checkpoint, to: Checkpoint, paths: &[PathBuf]) -> Result<Vec<Change>> {
        if from.files == to.files {
            return Ok(Vec::new());
        }
        let selection = Selection::of(paths);
        let notes = [self.notes(from)?, self.notes(to)?];
        let [old, new] = super::manifest::load_differing(&self.folder, from.files, to.files)?;
        let mut changes = Vec::new();
        for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let is_hidden = notes.iter().any(|notes| notes.hiding(name).is_some());
            if old.get(name) == new.get(name) || is_hidden || !(paths.is_empty() || selection.holds(name)) {
                continue;
            }
            let change =
                Change { path: name.path(), before: self.entry_in(&old, name)?, after: self.entry_in(&new, name)? };
            if !same(change.before, change.after) {
                changes.push(change);
            }
        }
        Ok(changes)
    }

    /// A left-out file is compared by size and time, and a folder only by whether it is there.
    pub fn left_out_changes(&self, from: Checkpoint, to: Checkpoint) -> Result<Vec<LeftOutChange>> {
        let old = self.notes(from)?;
        let new = self.notes(to)?;
        let mut changes = Vec::new();
        for (name, left_out) in old.left_out.iter().chain(&new.left_out).collect::<BTreeMap<_, _>>() {
            let stamps = [&old, &new].map(|notes| notes.left_out.get(name).map(|found| (found.size, found.mtime)));
            if stamps[0] == stamps[1] || left_out.reason == Reason::Excluded {
                continue;
            }
            let existed = old.hiding(name).is_some() || self.covers(from, name)?;
            let exists = new.hiding(name).is_some() || self.covers(to, name)?;
            changes.push(LeftOutChange { path: name.path(), reason: left_out.reason, existed, exists });
        }
        Ok(changes)
    }

    /// The checkpoint `from`, but with the files and folders `paths` as they are in `other`.
    pub fn with_paths(&self, from: Checkpoint, other: Checkpoint, paths: &[PathBuf]) -> Result<Checkpoint> {
        let selection = Selection::of(paths);
        let base = self.base()?;
        let mut manifest = self.manifest(from)?;
        manifest.retain(|name, _| !selection.holds(name));
        let theirs = self.manifest(other)?;
        for (name, entry) in theirs.iter().filter(|(name, _)| selection.holds(name)) {
            manifest.insert(name.clone(), *entry);
        }
        // A file cannot stay where a chosen path needs a folder.
        for chosen in &selection.0 {
            for folder in chosen.folders().map(|folder| Name(folder.to_vec())) {
                if self.entry_in(&manifest, &folder)?.is_some() && self.covers(other, chosen)? {
                    manifest.remove(&folder);
                    if base.entry(&folder).is_some() {
                        manifest.insert(folder, None);
                    }
                }
            }
        }
        let mut notes = self.notes(from)?;
        notes.left_out.retain(|name, _| !selection.holds(name));
        let their_notes = self.notes(other)?;
        notes.left_out.extend(selection.0.iter().filter_map(|name| Some((name.clone(), their_notes.hiding(name)?))));
        notes.left_out.extend(their_notes.left_out.into_iter().filter(|(name, _)| selection.holds(name)));
        save(&self.folder, &manifest, &notes)
    }

    /// The checkpoint `from`, with each path of `changes` in its later state.
    pub fn with_changes(&self, from: Checkpoint, changes: &[Change]) -> Result<Checkpoint> {
        let mut manifest = self.manifest(from)?;
        for change in changes {
            let name = Name::of(&change.path);
            if self.base()?.entry(&name) == change.after {
                manifest.remove(&name);
            } else {
                manifest.insert(name, change.after);
            }
        }
        save(&self.folder, &manifest, &self.notes(from)?)
    }

    /// Stores content from elsewhere, so that an [`Entry`] can name it.
    pub fn keep(&self, bytes: Vec<u8>) -> Result<ContentId> {
        self.objects.store(bytes)
    }

    pub(super) fn entry_in(&self, manifest: &Manifest, name: &Name) -> Result<Option<Entry>> {
        match manifest.get(name) {
            Some(entry) => Ok(*entry),
            None => Ok(self.base()?.entry(name)),
        }
    }

    /// Whether the checkpoint holds a file at or below `name`.
    fn covers(&self, at: Checkpoint, name: &Name) -> Result<bool> {
        let manifest = self.manifest(at)?;
        let prefix = name.prefix();
        let is_below = |other: &Name| other == name || other.starts_with(&prefix);
        Ok(manifest.iter().any(|(other, entry)| entry.is_some() && is_below(other))
            || self.base()?.rows.iter().any(|(other, _)| is_below(other) && !manifest.contains_key(other)))
    }
}

//! Taking a checkpoint: reading the files that a scan could not prove unchanged.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use serde::{Deserialize, Serialize};

use super::base::Known;
use super::borrow::Tracked;
use super::content_id::ContentId;
use super::entry::{Checkpoint, Entry, Kind, Manifest, Notes, Reason, pairs};
use super::name::Name;
use super::objects::{Hashing, Objects};
use super::repository;
use super::scan::{Found, Limits, Past, Scan, Scanned};
use super::store::Store;
use crate::sys::files::{Survive, replace};

const SECOND: i64 = 1_000_000_000;

/// What the last take learnt beyond the base.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Cache {
    #[serde(with = "pairs")]
    pub files: BTreeMap<Name, Known>,
    /// Remembered so that they are not walked again.
    pub huge_folders: Vec<Name>,
}

/// Turns found files into entries.
pub struct Reader<'a> {
    pub root: &'a Path,
    pub objects: &'a Objects,
    pub limits: Limits,
    pub past: &'a Past<'a>,
    pub tracked: &'a Tracked,
    /// When the scan began.
    pub started: i64,
}

pub fn now() -> i64 {
    chrono::Utc::now().timestamp_nanos_opt().unwrap_or_default()
}

impl Store {
    /// Saves the tree as it is now.
    pub fn take(&self) -> Result<Checkpoint> {
        let _lock = self.lock()?;
        Ok(self.take_locked()?.0)
    }

    /// Also gives the stat of each file that the base does not vouch for.
    pub(super) fn take_locked(&self) -> Result<(Checkpoint, Cache)> {
        let cache_file = self.folder.join("cache.json");
        let cache = fs::read(&cache_file).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        let base = self.base()?;
        let past = Past { base, cache: &cache, left_out_at_start: &self.notes(self.first())?.left_out };
        let Self { root, objects, limits, .. } = self;
        let reader =
            Reader { root, objects, limits: *limits, past: &past, tracked: &Tracked::default(), started: now() };
        let mut scanned = Scan::run(root, self.scope(), objects, &past, None)?;
        let files: BTreeMap<_, _> = reader.read(&mut scanned, &self.scope().project)?.into_iter().collect();

        let mut manifest = Manifest::new();
        for ((name, _), unchanged) in base.rows.iter().zip(&scanned.unchanged) {
            if !unchanged && !files.contains_key(name) {
                manifest.insert(name.clone(), None);
            }
        }
        let changed = files.iter().filter(|(name, known)| base.entry(name) != Some(known.entry));
        manifest.extend(changed.map(|(name, known)| (name.clone(), Some(known.entry))));
        let huge = scanned.left_out.iter().filter(|(_, left_out)| left_out.reason == Reason::HugeFolder);
        let learnt = Cache { files, huge_folders: huge.map(|(name, _)| name.clone()).collect() };
        let notes = Notes { head: repository::head(root), left_out: scanned.left_out };
        let checkpoint = super::store::save(&self.folder, &manifest, &notes)?;
        if learnt != cache {
            replace(&cache_file, &serde_json::to_vec(&learnt)?, Survive::Crash)?;
        }
        Ok((checkpoint, learnt))
    }
}

impl Reader<'_> {
    /// Empties `scanned.found`: each file is returned, or left out, or has vanished.
    pub fn read(&self, scanned: &mut Scanned, project: &Name) -> Result<Vec<(Name, Known)>> {
        self.limits.leave_out_huge_folders(scanned, self.past, project);
        self.limits.leave_out_crowds(scanned, self.past);
        let mut known = Vec::with_capacity(scanned.found.len());
        let mut to_compare = Vec::new();
        let mut to_store = Vec::new();
        for file in std::mem::take(&mut scanned.found) {
            if let Some(content) = self.proven(&file) {
                known.push(self.known(file, content));
            } else if self.likely(&file).is_some() {
                to_compare.push(file);
            } else {
                to_store.push(file);
            }
        }
        // A file that was only touched needs no copy.
        for (content, file) in self.hash(&to_compare, Hashing::Only)?.into_iter().zip(to_compare) {
            match content {
                Some(content) if self.likely(&file) == Some(content) => known.push(self.known(file, content)),
                _ => to_store.push(file),
            }
        }
        to_store.retain(|file| {
            let refusal = self.limits.refuse(file);
            if let Some(reason) = refusal {
                scanned.leave_out(file.name.clone(), reason, file.stat);
            }
            refusal.is_none()
        });
        for (content, file) in self.hash(&to_store, Hashing::AndStore)?.into_iter().zip(to_store) {
            if let Some(content) = content {
                known.push(self.known(file, content));
            } else if self.root.join(file.name.path()).symlink_metadata().is_ok() {
                scanned.leave_out(file.name, Reason::Unreadable, file.stat);
            }
        }
        Ok(known)
    }

    fn proven(&self, file: &Found) -> Option<ContentId> {
        if let Some((_, Some(loan))) = self.tracked.find(&file.name) {
            return loan.is_proven(&file.stat).then_some(loan.content);
        }
        let known = self.past.cache.files.get(&file.name)?;
        known.is_unchanged(file.kind, &file.stat).then_some(known.entry.content)
    }

    /// Content of the same size that the store already has for this path.
    fn likely(&self, file: &Found) -> Option<ContentId> {
        if let Some((_, Some(loan))) = self.tracked.find(&file.name) {
            return (loan.size == file.stat.size).then_some(loan.content);
        }
        let known = self.past.base.known(&file.name)?;
        (known.stat.size == file.stat.size).then_some(known.entry.content)
    }

    fn known(&self, file: Found, content: ContentId) -> (Name, Known) {
        let Found { name, kind, stat, tracking } = file;
        // File times come from a clock that ticks every few milliseconds, or on some disks every two seconds.
        let tick = if stat.ctime % SECOND == 0 { 2 * SECOND } else { SECOND / 50 };
        let settled = stat.ctime < self.started - tick;
        (name, Known { entry: Entry { kind, mode: stat.mode, content, tracking }, stat, settled })
    }

    fn hash(&self, files: &[Found], hashing: Hashing) -> Result<Vec<Option<ContentId>>> {
        let mut paths: Vec<PathBuf> = files.iter().map(|file| self.root.join(file.name.path())).collect();
        if files.iter().all(|file| file.kind == Kind::File) {
            return self.objects.hash(&paths, hashing);
        }
        // git would follow a link, so it is given a file that holds the target.
        let scratch = self.objects.scratch()?;
        for (index, path) in paths.iter_mut().enumerate().filter(|(index, _)| files[*index].kind == Kind::Link) {
            let stand_in = scratch.path().join(index.to_string());
            if let Ok(target) = path.read_link() {
                fs::write(&stand_in, target.as_os_str().as_encoded_bytes())?;
            }
            *path = stand_in;
        }
        self.objects.hash(&paths, hashing)
    }
}

//! How much a checkpoint copies.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::{Found, Past, Scanned};
use crate::checkpoint::entry::{Reason, Tracking};
use crate::checkpoint::name::Name;
use crate::sys::files::MEGABYTE;
use crate::sys::platform::Stat;

#[derive(Clone, Copy)]
pub struct Limits {
    pub file_bytes: u64,
    pub ignored_file_bytes: u64,
    /// This and `folder_bytes` are for the untracked files that one checkpoint finds new in a folder.
    pub folder_files: u64,
    pub folder_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 64 * MEGABYTE,
            ignored_file_bytes: MEGABYTE,
            folder_files: 10_000,
            folder_bytes: 512 * MEGABYTE,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Weight {
    files: u64,
    bytes: u64,
}

impl Weight {
    fn add(&mut self, file: &Found) {
        self.files += 1;
        self.bytes += file.stat.size;
    }
}

impl Limits {
    fn is_exceeded_by(&self, weight: Weight) -> bool {
        weight.files > self.folder_files || weight.bytes > self.folder_bytes
    }

    /// Why `file` is not to be copied.
    pub fn refuse(&self, file: &Found) -> Option<Reason> {
        if file.tracking == Tracking::Ignored && file.stat.size > self.ignored_file_bytes {
            Some(Reason::LargeIgnoredFile)
        } else if file.stat.size > self.file_bytes {
            Some(Reason::TooLarge)
        } else {
            None
        }
    }

    /// Leaves out the deepest new folders that are over the limits, so that the files beside them stay covered.
    pub fn leave_out_huge_folders(&self, scanned: &mut Scanned, past: &Past<'_>, project: &Name) {
        if scanned.found.iter().all(|file| file.tracking == Tracking::Tracked) {
            return;
        }
        let mut kept: HashSet<_> = project.with_folders().collect();
        let mut weights = HashMap::<_, Weight>::new();
        for file in &scanned.found {
            if file.tracking == Tracking::Tracked {
                kept.extend(file.name.folders());
            } else if self.refuse(file).is_none() {
                for folder in file.name.folders() {
                    weights.entry(folder).or_default().add(file);
                }
            }
        }
        let mut folders: Vec<_> = weights.keys().copied().filter(|folder| !kept.contains(folder)).collect();
        folders.sort_unstable_by_key(|folder| Reverse(folder.len()));
        let mut huge = HashSet::new();
        for folder in folders {
            let weight = weights[folder];
            let name = Name(folder.to_vec());
            if self.is_exceeded_by(weight) && !past.knows_folder(&name) {
                for above in name.folders() {
                    if let Some(rest) = weights.get_mut(above) {
                        rest.files -= weight.files;
                        rest.bytes -= weight.bytes;
                    }
                }
                huge.insert(name);
            }
        }
        scanned.found.retain(|file| !file.name.folders().any(|folder| huge.contains(folder)));
        for name in huge {
            scanned.leave_out(name, Reason::HugeFolder, Stat::default());
        }
    }

    /// A data set beside a tracked `.gitkeep` cannot be left out as a folder, so its files are, one by one.
    pub fn leave_out_crowds(&self, scanned: &mut Scanned, past: &Past<'_>) {
        let is_new = |file: &Found| {
            file.tracking != Tracking::Tracked
                && self.refuse(file).is_none()
                && past.base.entry(&file.name).is_none()
                && !past.cache.files.contains_key(&file.name)
        };
        let folder_of = |file: &Found| file.name.folders().next().unwrap_or_default().to_vec();
        let mut weights = HashMap::<_, Weight>::new();
        for file in scanned.found.iter().filter(|file| is_new(file)) {
            weights.entry(folder_of(file)).or_default().add(file);
        }
        let is_crowded = |file: &mut Found| is_new(file) && self.is_exceeded_by(weights[&folder_of(file)]);
        for file in scanned.found.extract_if(.., is_crowded).collect::<Vec<_>>() {
            scanned.leave_out(file.name, Reason::Crowded, file.stat);
        }
    }
}

//! Walks the tree, and decides what a checkpoint covers. It reads no file.

mod folder;
mod limits;

use std::collections::{BTreeMap, HashSet};
use std::io::ErrorKind;
use std::mem;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::folder::{Item, Listing};
pub use self::limits::Limits;
use super::base::Base;
use super::borrow::Tracked;
use super::entry::{Kind, LeftOut, LeftOutPaths, Reason, Tracking};
use super::generated::{is_generated_file, is_generated_folder};
use super::name::Name;
use super::objects::Objects;
use super::repository;
use super::scope::{self, Scope};
use super::take::Cache;
use crate::sys::platform::Stat;

const MOST_FILES: usize = 1_000_000;

/// A file that is not known to be as the base has it.
pub struct Found {
    pub name: Name,
    pub kind: Kind,
    pub stat: Stat,
    pub tracking: Tracking,
}

/// What earlier checkpoints decided.
pub struct Past<'a> {
    pub base: &'a Base,
    pub cache: &'a Cache,
    pub left_out_at_start: &'a LeftOutPaths,
}

pub struct Scan<'a> {
    root: &'a Path,
    scope: &'a Scope,
    objects: &'a Objects,
    past: &'a Past<'a>,
    /// Only for the first checkpoint.
    tracked: Option<&'a mut Tracked>,
    repositories: HashSet<Name>,
    to_read: Vec<Name>,
    /// Paths that the ignore rules have to decide.
    undecided: Vec<(Name, Item)>,
    result: Scanned,
}

#[derive(Default)]
pub struct Scanned {
    /// For each row of the base, whether its stat proves the file unchanged.
    pub unchanged: Vec<bool>,
    pub found: Vec<Found>,
    pub left_out: LeftOutPaths,
}

impl Scanned {
    pub fn leave_out(&mut self, name: Name, reason: Reason, stat: Stat) {
        self.left_out.insert(name, LeftOut { reason, size: stat.size, mtime: stat.mtime });
    }
}

impl Past<'_> {
    fn knows_folder(&self, folder: &Name) -> bool {
        let prefix = folder.prefix();
        let next = self.cache.files.range(prefix.clone()..).next();
        self.base.has_prefix(&prefix) || next.is_some_and(|(name, _)| name.starts_with(&prefix))
    }
}

impl<'a> Scan<'a> {
    pub fn run(
        root: &'a Path,
        scope: &'a Scope,
        objects: &'a Objects,
        past: &'a Past<'a>,
        tracked: Option<&'a mut Tracked>,
    ) -> Result<Scanned> {
        let mut scan = Self {
            root,
            scope,
            objects,
            past,
            tracked,
            repositories: HashSet::new(),
            to_read: vec![Name::default()],
            undecided: Vec::new(),
            result: Scanned { unchanged: vec![false; past.base.rows.len()], ..Scanned::default() },
        };
        while !scan.to_read.is_empty() {
            let folders = mem::take(&mut scan.to_read);
            for (listing, name) in folder::read_all(root, &folders).into_iter().zip(folders) {
                match listing {
                    Ok(listing) => scan.enter(name, listing)?,
                    Err(error) if name.0.is_empty() => {
                        return Err(error).context(format!("cannot read {}", root.display()));
                    }
                    Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                    Err(_) => scan.skip(name, Reason::Unreadable),
                }
            }
            ensure!(
                scan.result.found.len() + scan.undecided.len() <= MOST_FILES,
                "{} holds more than {MOST_FILES} files; work in a smaller folder",
                root.display()
            );
            // Asking only when nothing else is left usually makes it one question.
            if scan.to_read.is_empty() {
                scan.decide()?;
            }
        }
        Ok(scan.result)
    }

    fn skip(&mut self, name: Name, reason: Reason) {
        self.result.leave_out(name, reason, Stat::default());
    }

    fn enter(&mut self, folder: Name, listing: Listing) -> Result<()> {
        if listing.is_repository {
            let top = self.root.join(folder.path());
            if !folder.0.is_empty() && scope::is_other_work_tree(self.root, &top) {
                self.skip(folder, Reason::OtherWorkTree);
                return Ok(());
            }
            if let Some(tracked) = &mut self.tracked {
                tracked.add(self.root, &folder, self.objects)?;
            }
            self.repositories.insert(folder);
        }
        let mut likely_row = 0;
        for (name, item) in listing.items {
            match item {
                _ if self.scope.excluded.contains(&name) => self.skip(name, Reason::Excluded),
                Item::Folder => self.meet_folder(name),
                Item::Special => self.skip(name, Reason::Special),
                Item::Unreadable => self.skip(name, Reason::Unreadable),
                Item::Content(kind, stat) => {
                    let row = self.past.base.position(&name, likely_row);
                    likely_row = row.map_or(likely_row, |row| row + 1);
                    self.meet_file(name, kind, stat, row);
                }
            }
        }
        Ok(())
    }

    fn meet_file(&mut self, name: Name, kind: Kind, stat: Stat, row: Option<usize>) {
        let tracking = if let Some(row) = row {
            let known = &self.past.base.rows[row].1;
            if known.is_unchanged(kind, &stat) {
                self.result.unchanged[row] = true;
                return;
            }
            Some(known.entry.tracking)
        } else if self.tracked.as_ref().is_some_and(|tracked| tracked.find(&name).is_some()) {
            Some(Tracking::Tracked)
        } else if self.reason_at_start(&name) == Some(Reason::LargeIgnoredFile) {
            Some(Tracking::Ignored)
        } else {
            // A new file that was ignored by mistake must count once the rule is put right.
            let earlier = self.past.cache.files.get(&name).map(|known| known.entry.tracking);
            earlier.filter(|tracking| *tracking != Tracking::Ignored)
        };
        match tracking {
            Some(tracking) => self.result.found.push(Found { name, kind, stat, tracking }),
            None => self.undecided.push((name, Item::Content(kind, stat))),
        }
    }

    fn meet_folder(&mut self, name: Name) {
        let has_tracked = self.tracked.as_ref().is_some_and(|tracked| tracked.has_prefix(&name.prefix()));
        let lasting = [Reason::IgnoredFolder, Reason::GeneratedFolder, Reason::HugeFolder];
        if name.path().ends_with(".claude/worktrees") {
            self.skip(name, Reason::OtherWorkTree);
        } else if let Some(reason) = self.reason_at_start(&name).filter(|reason| lasting.contains(reason)) {
            self.skip(name, reason);
        } else if self.past.cache.huge_folders.contains(&name) {
            self.skip(name, Reason::HugeFolder);
        } else if has_tracked || self.past.knows_folder(&name) || self.leads_to_project(&name) {
            self.to_read.push(name);
        } else {
            self.undecided.push((name, Item::Folder));
        }
    }

    fn leads_to_project(&self, folder: &Name) -> bool {
        self.scope.project.with_folders().any(|above| above == folder.0)
    }

    fn reason_at_start(&self, name: &Name) -> Option<Reason> {
        self.past.left_out_at_start.get(name).map(|left_out| left_out.reason)
    }

    /// Asks each repository about the undecided paths that lie in it.
    fn decide(&mut self) -> Result<()> {
        let mut by_repository = BTreeMap::<_, Vec<_>>::new();
        for (name, item) in mem::take(&mut self.undecided) {
            let top = name.folders().find_map(|folder| self.repositories.get(folder));
            by_repository.entry(top.cloned().unwrap_or_default()).or_default().push((name, item));
        }
        for (top, paths) in by_repository {
            let skipped = top.prefix().0.len();
            let names: Vec<_> = paths.iter().map(|(name, _)| &name.0[skipped..]).collect();
            let ignored = repository::ignored(&self.root.join(top.path()), &names, self.objects)?;
            for (name, item) in paths {
                let is_ignored = ignored.contains(&name.0[skipped..]);
                self.admit(name, item, is_ignored);
            }
        }
        Ok(())
    }

    fn admit(&mut self, name: Name, item: Item, is_ignored: bool) {
        let path = self.root.join(name.path());
        match item {
            Item::Content(kind, stat) => {
                let unignored = if is_generated_file(&name.path()) { Tracking::Generated } else { Tracking::Untracked };
                let tracking = if is_ignored { Tracking::Ignored } else { unignored };
                self.result.found.push(Found { name, kind, stat, tracking });
            }
            _ if path.join(".git").exists() => self.to_read.push(name),
            _ if is_ignored => self.skip(name, Reason::IgnoredFolder),
            _ if is_generated_folder(&path) => self.skip(name, Reason::GeneratedFolder),
            _ => self.to_read.push(name),
        }
    }
}

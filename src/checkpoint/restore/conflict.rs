//! Why a restore or a revert changes nothing.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use crate::checkpoint::entry::{Change, Notes, Reason};
use crate::checkpoint::name::Name;
use crate::checkpoint::store::Store;
use crate::text::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    EditedSince,
    LeftOut(Reason),
    /// A file or link that stays is where a folder is needed, or a folder with files that stay is where a file is.
    Blocked,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub path: PathBuf,
    pub obstacle: Obstacle,
}

impl Conflict {
    pub(in crate::checkpoint) fn if_left_out(path: &Path, notes: &Notes) -> Option<Self> {
        let left_out = notes.hiding(&Name::of(path))?;
        Some(Self { path: path.into(), obstacle: Obstacle::LeftOut(left_out.reason) })
    }
}

/// An error that callers find with `error.downcast_ref::<Conflicts>()`. The tree is as it was.
#[derive(Debug)]
pub struct Conflicts(pub Vec<Conflict>);

impl Conflicts {
    pub(in crate::checkpoint) fn refuse(conflicts: Vec<Conflict>) -> Result<()> {
        if conflicts.is_empty() { Ok(()) } else { Err(Self(conflicts).into()) }
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = printable(&self.path.to_string_lossy());
        match self.obstacle {
            Obstacle::EditedSince => write!(formatter, "{path} has been changed since"),
            Obstacle::LeftOut(reason) => write!(formatter, "{path} is left out of checkpoints ({reason})"),
            Obstacle::Blocked => write!(formatter, "{path} has another file in its way"),
        }
    }
}

impl fmt::Display for Conflicts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each: Vec<_> = self.0.iter().map(Conflict::to_string).collect();
        write!(formatter, "no file was changed, because {}", each.join("; "))
    }
}

impl std::error::Error for Conflicts {}

impl Store {
    /// The files that `changes` would write but have no room for.
    pub(in crate::checkpoint) fn blocked(&self, changes: &[Change]) -> Vec<Conflict> {
        let removed = changes.iter().filter(|change| change.after.is_none());
        let removed: HashSet<_> = removed.map(|change| self.root.join(&change.path)).collect();
        let is_blocked = |relative: &Path| {
            let mut path = self.root.clone();
            for folder in relative.parent().into_iter().flatten() {
                path.push(folder);
                if !is_folder(&path) {
                    return path.symlink_metadata().is_ok() && !removed.contains(&path);
                }
            }
            let path = self.root.join(relative);
            let stays = |found: walkdir::DirEntry| !found.file_type().is_dir() && !removed.contains(found.path());
            is_folder(&path) && WalkDir::new(&path).into_iter().any(|found| found.map_or(true, stays))
        };
        let blocked = changes.iter().filter(|change| change.after.is_some() && is_blocked(&change.path));
        blocked.map(|change| Conflict { path: change.path.clone(), obstacle: Obstacle::Blocked }).collect()
    }
}

/// A link to a folder is none.
pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

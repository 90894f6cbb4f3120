//! Finds ignored files that an attempt moved. No checkpoint has them, so a rollback could not put them back.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

/// What a rename leaves as it was.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stamp {
    File { born: Option<SystemTime>, modified: SystemTime, length: u64 },
    Folder { born: SystemTime },
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok()?;
        let (born, modified) = (metadata.created().ok(), metadata.modified().ok()?);
        Some(if metadata.is_dir() {
            Self::Folder { born: born.unwrap_or(modified) }
        } else {
            Self::File { born, modified, length: metadata.len() }
        })
    }
}

/// An ignored file or folder, as an attempt found it.
pub struct Place {
    path: PathBuf,
    stamp: Stamp,
    /// One name in a folder, which tells it from others that were made at the same instant.
    child: Option<OsString>,
}

impl Place {
    pub fn note(top: &Path, path: &Path) -> Option<Self> {
        let (whole, stamp) = (top.join(path), Stamp::of(&top.join(path))?);
        let child = match stamp {
            Stamp::Folder { .. } => Some(fs::read_dir(whole).ok()?.next()?.ok()?.file_name()),
            Stamp::File { .. } => None,
        };
        Some(Self { path: path.components().collect(), stamp, child })
    }

    pub fn is_vacant(&self, top: &Path) -> bool {
        top.join(&self.path).symlink_metadata().is_err()
    }

    /// The one of `alike` that has the same name, or else the only one.
    fn recognise<'a>(&self, alike: &'a [PathBuf]) -> Option<&'a PathBuf> {
        let fits = |path: &&PathBuf| {
            self.child.as_ref().map_or_else(|| (*path).clone(), |child| path.join(child)).symlink_metadata().is_ok()
        };
        let mut named = alike.iter().filter(|path| path.file_name() == self.path.file_name());
        named.find(fits).or_else(|| {
            let mut fitting = alike.iter().filter(fits);
            let first = fitting.next();
            if fitting.next().is_none() { first } else { None }
        })
    }
}

/// Moves back what has left the `vacant` places. It is looked for only at paths that are new since the attempt
/// began: those that are neither `spared` nor among the `earlier` files.
///
/// What cannot be moved is named by the rollback.
pub fn bring_back(top: &Path, vacant: &[&Place], earlier: &HashSet<PathBuf>, excluded: impl Fn(&Path) -> bool) {
    let earlier: HashSet<_> = earlier.iter().flat_map(|path| path.ancestors()).collect();
    let inside = |entry: &walkdir::DirEntry| entry.path().strip_prefix(top).unwrap_or(entry.path()).to_owned();
    let walk = WalkDir::new(top).min_depth(1).into_iter();
    let walk =
        walk.filter_entry(|it| !matches!(it.file_name().to_str(), Some(".git" | ".jj")) && !excluded(&inside(it)));
    let mut new = HashMap::<_, Vec<_>>::new();
    for entry in walk.flatten().filter(|entry| !earlier.contains(inside(entry).as_path())) {
        if let Some(stamp) = Stamp::of(entry.path()) {
            new.entry(stamp).or_default().push(entry.into_path());
        }
    }
    for place in vacant.iter().filter(|place| place.is_vacant(top)) {
        let Some(found) = new.get(&place.stamp).and_then(|alike| place.recognise(alike)) else { continue };
        let home = top.join(&place.path);
        if home.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(found, &home)).is_ok() {
            // Ends at the first folder that is not empty.
            let _ = found.ancestors().skip(1).try_for_each(fs::remove_dir);
        }
    }
}

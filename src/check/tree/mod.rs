//! What is in a working tree, and whether it changed. git is used where it can be, and is never needed.

mod sources;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use self::sources::Generated;
pub use self::sources::{is_own, sources, walk};
use crate::sys::git::status::{FileState, Status};
use crate::sys::git::{git, tree_root};
use crate::sys::platform::path_from_bytes;
use crate::text::digest::{Digest, Digester};

/// Larger files, and all files once the budget is spent, are compared by size and time rather than read.
const LARGEST_READ: u64 = 16 * 1024 * 1024;
const READING_BUDGET: u64 = 512 * 1024 * 1024;

/// A tree at one moment. Staging and shipkit's own files do not show in it.
pub struct Listing {
    pub root: PathBuf,
    head: String,
    /// Those that differ from HEAD, or outside a repository all of them. Paths start at `root`.
    pub files: BTreeMap<PathBuf, ListedFile>,
}

#[derive(Default, PartialEq, Eq)]
pub struct ListedFile {
    pub state: String,
    pub is_tracked: bool,
}

impl Listing {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut listing = Self::from_git(folder).map_or_else(|| Self::by_walking(folder), Ok)?;
        let mut budget = READING_BUDGET;
        for (path, file) in &mut listing.files {
            file.state = state_within(&listing.root.join(path), &mut budget);
        }
        Ok(listing)
    }

    /// Changes when HEAD or the content of a file that is not `left_out` does.
    pub fn digest(&self, left_out: impl Fn(&Path) -> bool) -> Digest {
        let mut digester = Digester::default();
        digester.add(&self.head);
        for (path, file) in self.files.iter().filter(|(path, _)| !left_out(path)) {
            digester.add(path.as_os_str().as_encoded_bytes());
            digester.add(format!("\0{}\0", file.state));
        }
        digester.finish()
    }

    /// `None` if git cannot tell: it is missing, refuses the repository, or ignores the whole of `folder`.
    fn from_git(folder: &Path) -> Option<Self> {
        let root = tree_root(folder)?;
        let ignored = (root != folder).then_some("--ignored=matching");
        let status = Status::ask(git(root), ignored.into_iter().chain(["--ignore-submodules=none"])).ok()?;
        let (mut files, mut generated) = (BTreeMap::new(), Generated::below(root));
        for (state, name) in &status.entries {
            let path = path_from_bytes(name);
            match state {
                FileState::Ignored if folder.starts_with(root.join(&path)) => return None,
                FileState::Ignored => {}
                FileState::Untracked if generated.holds(&path) => {}
                _ if path.iter().any(is_own) => {}
                _ => {
                    let is_tracked = *state != FileState::Untracked;
                    files.insert(path, ListedFile { is_tracked, state: String::new() });
                }
            }
        }
        Some(Self { root: root.into(), head: status.commit.unwrap_or_default(), files })
    }

    fn by_walking(folder: &Path) -> Result<Self> {
        let files = walk(folder, &|_| false)?.into_iter().map(|path| (path, ListedFile::default())).collect();
        Ok(Self { root: folder.into(), head: String::new(), files })
    }
}

pub fn fingerprint(folder: &Path) -> Result<Digest> {
    Ok(Listing::read(folder)?.digest(|_| false))
}

pub fn state_of(path: &Path) -> String {
    let mut budget = READING_BUDGET;
    state_within(path, &mut budget)
}

/// A file that is gone or unreadable has a state like any other.
fn state_within(path: &Path, budget: &mut u64) -> String {
    describe(path, budget).unwrap_or_else(|error| error.kind().to_string())
}

fn describe(path: &Path, budget: &mut u64) -> io::Result<String> {
    let metadata = path.symlink_metadata()?;
    Ok(if metadata.is_symlink() {
        path.read_link()?.display().to_string()
    } else if metadata.is_dir() && path.join(".git").exists() {
        fingerprint(path).map_err(io::Error::other)?.to_string()
    } else if !metadata.is_file() {
        String::new()
    } else if metadata.len() > LARGEST_READ.min(*budget) {
        format!("{} {:?}", metadata.len(), metadata.modified()?)
    } else {
        *budget -= metadata.len();
        format!("{} {:?}", content_digest(path)?, metadata.permissions())
    })
}

/// Reads a regular file of any size in constant memory.
pub fn content_digest(path: &Path) -> io::Result<Digest> {
    let mut digester = Digester::default();
    io::copy(&mut File::open(path)?, &mut digester)?;
    Ok(digester.finish())
}

#[cfg(test)]
mod tests;

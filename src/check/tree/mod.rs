//! What is in a working tree, and whether it changed. git is used where it can be, and is never needed.

mod nested;
mod sources;

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::nested::nested_fingerprint_at;
use self::sources::Generated;
pub use self::sources::{sources, walk};
use crate::checkpoint::is_own;
use crate::sys::git::status::{FileState, Status};
use crate::sys::git::{git, tree_root};
use crate::sys::platform::path_from_bytes;
use crate::text::digest::{Digest, Digester};

/// Larger files, and all files once the budget is spent, are compared by size and time rather than read.
const LARGEST_READ: u64 = 16 * 1024 * 1024;
const READING_BUDGET: u64 = 512 * 1024 * 1024;

/// Changes when HEAD or the content of the working tree does. Staging and shipkit's own files do not count.
pub fn fingerprint(folder: &Path) -> Result<Digest> {
    fingerprint_without(folder, &[])
}

/// Like [`fingerprint`], leaving out `files`, which are absolute or lie below `folder`.
pub fn fingerprint_without(folder: &Path, files: &[PathBuf]) -> Result<Digest> {
    let mut listing = Listing::from_git(folder).map_or_else(|| Listing::by_walking(folder), Ok)?;
    for file in files.iter().filter_map(|file| folder.join(file).canonicalize().ok()) {
        listing.files.retain(|path| !listing.root.join(path).starts_with(&file));
    }
    let mut digester = Digester::default();
    let mut budget = READING_BUDGET;
    digester.add(&listing.head);
    for path in &listing.files {
        digester.add(path.as_os_str().as_encoded_bytes());
        digester.add(format!("\0{}\0", state_within(&listing.root.join(path), &mut budget)));
    }
    Ok(digester.finish())
}

struct Listing {
    root: PathBuf,
    head: String,
    /// Those that differ from HEAD, or outside a repository all of them. Paths start at `root`.
    files: BTreeSet<PathBuf>,
}

impl Listing {
    /// `None` if git cannot tell: it is missing, refuses the repository, or ignores the whole of `folder`.
    fn from_git(folder: &Path) -> Option<Self> {
        let root = tree_root(folder)?;
        let ignored = (root != folder).then_some("--ignored=matching");
        let status = Status::ask(git(root), ignored.into_iter().chain(["--ignore-submodules=none"])).ok()?;
        let mut files = BTreeSet::new();
        let mut generated = Generated::below(root);
        for (state, name) in &status.entries {
            let path = path_from_bytes(name);
            match state {
                FileState::Ignored if folder.starts_with(root.join(&path)) => return None,
                FileState::Ignored => {}
                FileState::Untracked if generated.holds(&path) => {}
                _ => _ = files.insert(path),
            }
        }
        files.retain(|path| !path.iter().any(is_own));
        Some(Self { root: root.into(), head: status.commit.unwrap_or_default(), files })
    }

    fn by_walking(folder: &Path) -> Result<Self> {
        Ok(Self { root: folder.into(), head: String::new(), files: walk(folder, &|_| false)?.into_iter().collect() })
    }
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

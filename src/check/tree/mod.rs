//! What is in a working tree, and whether it changed. git is used where it can be, and is never needed.

mod sources;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use self::sources::{Generated, is_own};
pub use self::sources::{sources, walk};
use crate::sys::git::status::{FileState, Status};
use crate::sys::git::{git, tree_root};
use crate::sys::platform::path_from_bytes;
use crate::text::digest::{Digest, Digester};

/// Larger files, and all files once the budget is spent, are compared by size and time rather than read.
const LARGEST_READ: u64 = 16 * 1024 * 1024;
const READING_BUDGET: u64 = 512 * 1024 * 1024;

/// Changes when HEAD or the content of the working tree does. Staging and shipkit's own files do not count.
pub fn fingerprint(folder: &Path) -> Result<Digest> {
    fingerprint_without(folder, None)
}

/// Like [`fingerprint`], leaving out one file, which is absolute or lies below `folder`.
pub fn fingerprint_without(folder: &Path, file: Option<&Path>) -> Result<Digest> {
    let (root, head, mut paths) = match Changes::around(folder) {
        Some(changes) => (changes.root, changes.head, changes.dirty),
        None => (folder, String::new(), walk(folder, &|_| false)?),
    };
    if let Some(file) = file.and_then(|file| folder.join(file).canonicalize().ok()) {
        paths.retain(|path| root.join(path) != file);
    }
    paths.sort_unstable();
    paths.dedup();
    let (mut digester, mut budget) = (Digester::default(), READING_BUDGET);
    digester.add(head);
    for path in paths {
        digester.add(path.as_os_str().as_encoded_bytes());
        // A file that is gone or unreadable is a state like any other.
        let state = describe(&root.join(path), &mut budget).unwrap_or_else(|error| error.kind().to_string());
        digester.add(format!("\0{state}\0"));
    }
    Ok(digester.finish())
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

struct Changes<'a> {
    root: &'a Path,
    head: String,
    /// Relative to `root`.
    dirty: Vec<PathBuf>,
}

impl<'a> Changes<'a> {
    /// `None` if git cannot tell: it is missing, refuses the repository, or ignores the whole of `folder`.
    fn around(folder: &'a Path) -> Option<Self> {
        let root = tree_root(folder)?;
        let ignored = (root != folder).then_some("--ignored=matching");
        let status = Status::ask(git(root), ignored.into_iter().chain(["--ignore-submodules=none"])).ok()?;
        let (mut dirty, mut generated) = (Vec::new(), Generated::below(root));
        for (state, name) in &status.entries {
            let path = path_from_bytes(name);
            match state {
                FileState::Ignored if folder.starts_with(root.join(&path)) => return None,
                FileState::Ignored => {}
                FileState::Untracked if generated.holds(&path) => {}
                _ => dirty.push(path),
            }
        }
        dirty.retain(|path| !path.iter().any(is_own));
        Some(Self { root, head: status.commit.unwrap_or_default(), dirty })
    }
}

#[cfg(test)]
mod tests;

//! Lists the files that people write, as against those that builds, test runs and shipkit leave behind.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use crate::checkpoint::{is_generated, is_own, is_vcs_folder};
use crate::sys::git::{git, nul_separated, tree_root};
use crate::sys::platform::path_from_bytes;

const MOST_FILES: usize = 500_000;

/// Tells generated paths, asking the disk about each folder only once.
pub struct Generated<'a> {
    root: &'a Path,
    folders: HashMap<PathBuf, bool>,
}

impl<'a> Generated<'a> {
    pub fn below(root: &'a Path) -> Self {
        Self { root, folders: HashMap::new() }
    }

    pub fn holds(&mut self, path: &Path) -> bool {
        let Some(folder) = path.parent() else { return false };
        let in_generated = self.folders.get(folder).copied().unwrap_or_else(|| {
            let answer = self.holds(folder);
            self.folders.insert(folder.into(), answer);
            answer
        });
        in_generated || is_generated(self.root, path)
    }
}

/// The files below `root`, relative to it, that git tracks or that are neither ignored nor generated.
pub fn sources(root: &Path) -> Result<Vec<PathBuf>> {
    let list = |_| git(root).args(["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"]).bytes().ok();
    let Some(listing) = tree_root(root).and_then(list).filter(|listing| !listing.is_empty()) else {
        return walk(root, &|_| false);
    };
    let mut files = Vec::new();
    let mut generated = Generated::below(root);
    for (tag, path) in nul_separated(&listing).filter_map(|entry| entry.split_at_checked(2)) {
        let path = path_from_bytes(path);
        if path.iter().any(is_own) || (tag == b"? " && generated.holds(&path)) {
            continue;
        }
        match root.join(&path).symlink_metadata() {
            Ok(found) if !found.is_dir() => files.push(path),
            // A submodule. Claude Code's own worktrees are copies of the project, not parts of it.
            Ok(_) if root.join(&path).join(".git").exists() && !path.starts_with(".claude") => {
                files.extend(sources(&root.join(&path))?.iter().map(|inner| path.join(inner)));
            }
            _ => {}
        }
    }
    Ok(files)
}

/// The files and links below `root`, relative to it, without generated ones unless their name is `wanted`.
pub fn walk(root: &Path, wanted: &dyn Fn(&OsStr) -> bool) -> Result<Vec<PathBuf>> {
    let relative = |entry: &walkdir::DirEntry| entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
    let counts = |entry: &walkdir::DirEntry| {
        let name = entry.file_name();
        !is_own(name) && !is_vcs_folder(name) && (wanted(name) || !is_generated(root, &relative(entry)))
    };
    fs_err::read_dir(root)?;
    // A folder that cannot be read cannot be worked on either.
    let entries = WalkDir::new(root).min_depth(1).into_iter().filter_entry(counts).flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir()).take(MOST_FILES + 1);
    let files: Vec<_> = files.map(|entry| relative(&entry)).collect();
    ensure!(
        files.len() <= MOST_FILES,
        "{} holds more than {MOST_FILES} files; work in a smaller folder",
        root.display()
    );
    Ok(files)
}

//! Which files a linter that obeys `.gitignore` would look at.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::check::tree;
use crate::sys::git::{git, nul_separated, tree_root};
use crate::sys::platform::path_from_bytes;

/// The source files below `root` that no ignore rule matches. Git itself goes on listing a tracked file that one does.
pub fn unignored_sources(root: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut files: BTreeSet<_> = tree::sources(root)?.into_iter().collect();
    if tree_root(root).is_some() {
        let ignored = git(root).args(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]).bytes()?;
        for path in nul_separated(&ignored) {
            files.remove(&path_from_bytes(path));
        }
    }
    Ok(files)
}

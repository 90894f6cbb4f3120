//! Further work trees of a repository.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use super::Tree;
use crate::journal::trees;
use crate::runner::cancel;
use crate::sys::files::if_present;
use crate::sys::git::common_folder;

/// From the top of the repository.
pub const DEFAULT_WORKTREE_FOLDER: &str = "../claude-loop-worktrees";
pub const DEFAULT_BRANCH_PREFIX: &str = "claude-loop/";

impl Tree {
    pub fn worktree_listing(&self) -> Result<String> {
        self.git(["worktree", "list"]).text()
    }

    /// The worktree at `path`. If there is none yet, it is made at the commit that `start` gives.
    pub fn open_worktree(&self, path: &Path, start: impl FnOnce() -> Result<String>) -> Result<Self> {
        if if_present(fs::read_dir(path))?.is_none_or(|mut entries| entries.next().is_none()) {
            let start = start()?;
            in_turn(self, || self.add_worktree(path, &start))?;
        }
        let root = fs::canonicalize(path)?;
        ensure!(
            root != fs::canonicalize(&self.root)? && common_folder(&root) == common_folder(&self.root),
            "{} is not a worktree of this repository; choose another --worktree name",
            root.display()
        );
        Ok(Self { root })
    }

    /// Puts a detached HEAD on `branch`, which is made if need be.
    pub fn attach(&self, branch: &str) -> Result<()> {
        match (self.branch()?, self.tip(branch)?) {
            (Some(_), _) => Ok(()),
            (None, Some(_)) => self.switch(branch),
            (None, None) => self.switch_to_new(branch, "HEAD"),
        }
    }

    /// Detaches HEAD at `commit` and makes the index match. No file and no branch changes.
    pub fn point_at(&self, commit: &str) -> Result<()> {
        self.git(["update-ref", "--no-deref", "HEAD", commit]).bytes()?;
        self.git(["reset", "--quiet"]).bytes().map(drop)
    }

    /// Makes a work tree with a detached HEAD, since a branch can be checked out in only one.
    fn add_worktree(&self, path: &Path, commit: &str) -> Result<()> {
        // With one `--force`, git takes over the entry of a work tree whose folder was deleted, and no more.
        self.git(["worktree", "add", "--quiet", "--force", "--detach", "--"]).arg(path).arg(commit).bytes().map(drop)
    }

    /// git refuses if it holds changed or untracked files.
    pub fn remove_worktree(&self, path: &Path) -> Result<()> {
        self.git(["-c", "status.showUntrackedFiles=all", "worktree", "remove", "--"]).arg(path).bytes().map(drop)
    }

    /// Removes it with all that it holds.
    pub fn discard_worktree(&self, path: &Path) -> Result<()> {
        self.git(["worktree", "remove", "--force", "--"]).arg(path).bytes().map(drop)
    }

    /// Whether a branch, a remote's branch or a tag holds HEAD.
    pub fn head_is_kept(&self) -> Result<bool> {
        Ok(self.git(["rev-list", "-n", "1", "HEAD", "--not", "--branches", "--remotes", "--tags"]).bytes()?.is_empty())
    }
}

/// Does `work` while no other run changes what the repository's work trees share,
/// since git fails rather than waits for a lock.
pub fn in_turn<T>(tree: &Tree, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let shared = common_folder(&tree.root).context("cannot find the git folder")?;
    loop {
        match trees::try_lock(&shared)? {
            Some(_turn) => return work(),
            None => cancel::pause()?,
        }
    }
}

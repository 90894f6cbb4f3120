//! Further work trees of a repository.

use std::path::Path;

use anyhow::Result;

use super::Tree;

impl Tree {
    pub fn worktree_listing(&self) -> Result<String> {
        self.git(["worktree", "list"]).text()
    }

    /// Makes a work tree with a detached HEAD, since a branch can be checked out in only one.
    pub fn add_worktree(&self, path: &Path, commit: &str) -> Result<()> {
        // With one `--force`, git takes over the entry of a work tree whose folder was deleted, and no more.
        self.git(["worktree", "add", "--quiet", "--force", "--detach", "--"]).arg(path).arg(commit).bytes().map(drop)
    }

    /// git refuses if it holds changed or untracked files.
    pub fn remove_worktree(&self, path: &Path) -> Result<()> {
        self.git(["-c", "status.showUntrackedFiles=all", "worktree", "remove", "--"]).arg(path).bytes().map(drop)
    }

    /// Whether a branch, a remote's branch or a tag holds HEAD.
    pub fn head_is_kept(&self) -> Result<bool> {
        Ok(self.git(["rev-list", "-n", "1", "HEAD", "--not", "--branches", "--remotes", "--tags"]).bytes()?.is_empty())
    }
}

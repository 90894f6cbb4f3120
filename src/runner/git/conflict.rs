//! A merge that is left open, so that its conflicts can be resolved.

use std::path::PathBuf;

use anyhow::Result;

use super::{Refusal, Tree, paths, refusable};

impl Tree {
    /// Starts to merge `commit`, and gives the files that conflict. It is a refusal if the merge failed without any.
    pub fn begin_merge(&self, commit: &str) -> Result<Result<Vec<PathBuf>, Refusal>> {
        let flags = ["merge", "--quiet", "--no-overwrite-ignore", "--no-ff", "--no-commit", "--no-rerere-autoupdate"];
        let merged = refusable(self.git(flags).arg(commit))?;
        let conflicts = paths(self.git(["diff", "--name-only", "-z", "--diff-filter=U"]))?;
        if conflicts.is_empty() {
            return Ok(Err(merged.err().unwrap_or_else(|| Refusal("git refused a merge that has no conflict".into()))));
        }
        Ok(Ok(conflicts))
    }

    /// Does nothing unless a merge is under way.
    pub fn abort_merge(&self) -> Result<()> {
        if self.is_merging()? {
            self.git(["merge", "--abort"]).bytes()?;
        }
        Ok(())
    }

    /// The paths that the other side of the merge under way has changed.
    pub fn incoming(&self) -> Result<Vec<PathBuf>> {
        paths(self.git(["diff", "--name-only", "-z", "--no-renames", "HEAD...MERGE_HEAD", "--"]))
    }

    /// Those of `files` that still hold a marker from the merge of `commit`.
    pub fn with_conflict_markers(&self, files: &[PathBuf], commit: &str) -> Vec<PathBuf> {
        let closing = format!(">>> {commit}");
        let is_marker = |line: &str| {
            (line.starts_with('<') && line.contains("<<< HEAD")) || (line.starts_with('>') && line.contains(&closing))
        };
        let has_any = |file: &&PathBuf| {
            fs_err::read(self.root.join(file)).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).lines().any(is_marker))
        };
        files.iter().filter(has_any).cloned().collect()
    }
}

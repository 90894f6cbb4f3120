//! A job's work in files that git ignores. No merge brings it over, and it would be deleted with the worktree.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use walkdir::WalkDir;

use super::pool::Slot;
use crate::checkpoint::{Reason, is_generated};
use crate::sys::files;
use crate::sys::terminal::{DIM, Styled};
use crate::tasks::Run;
use crate::text::units::listed_paths;

impl Slot {
    /// What the job wrote in ignored folders and large ignored files, apart from what tools generate.
    fn ignored_work(&self) -> Result<Vec<PathBuf>> {
        let (root, started) = (&self.tree.root, self.started()?);
        let is_new = |file: Metadata| [file.modified(), file.created()].into_iter().flatten().any(|it| it >= started);
        let name = |entry: &walkdir::DirEntry| entry.path().strip_prefix(root).unwrap_or(entry.path()).to_owned();
        let mut written = Vec::new();
        for (path, left_out) in self.store.left_out(self.store.take()?)? {
            if matches!(left_out.reason, Reason::IgnoredFolder | Reason::LargeIgnoredFile) {
                let walk = WalkDir::new(root.join(path)).follow_root_links(false).into_iter();
                let entries = walk.filter_entry(|entry| !is_generated(root, &name(entry))).flatten();
                let files = entries.filter(|entry| entry.file_type().is_file() && entry.metadata().is_ok_and(is_new));
                written.extend(files.map(|entry| name(&entry)));
            }
        }
        Ok(written)
    }
}

impl Run {
    /// Copies such files of a task that has completed into the main tree, and overwrites none.
    pub(in crate::tasks) fn bring_ignored_work(&mut self, index: usize) -> Result<()> {
        if self.state.tasks[index].worktree.is_none() {
            return Ok(());
        }
        self.verified_at = None;
        let (slot, main) = (self.slot_of(index)?, self.checkpoints()?.root());
        let written = slot.ignored_work()?;
        let (taken, free): (Vec<_>, Vec<_>) =
            written.into_iter().partition(|path| main.join(path).symlink_metadata().is_ok());
        copy_all(&free, &slot.tree.root, main)?;
        self.set_aside(index, &taken)
    }

    /// Keeps the job's version of files in which the main tree keeps its own.
    pub(super) fn set_aside(&self, index: usize, paths: &[PathBuf]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let folder = self.runner.record.folder().join(format!("not-merged-{}", self.runner.iteration));
        files::create_private_folder(&folder)?;
        copy_all(paths, &self.slot_of(index)?.tree.root, &folder)?;
        let line =
            format!("  the main tree keeps its own {}; the task's is in {}", listed_paths(paths), folder.display());
        self.screen.line(Styled::new(DIM, line));
        Ok(())
    }
}

fn copy_all(paths: &[PathBuf], from: &Path, to: &Path) -> Result<()> {
    for path in paths.iter().filter(|path| from.join(path).is_file()) {
        let target = to.join(path);
        fs::create_dir_all(target.parent().unwrap_or(to))?;
        fs::copy(from.join(path), target)?;
    }
    Ok(())
}

//! The files in a tree that checks wrote, such as an unignored `junit.xml`. They are nobody's work.
//!
//! The list belongs to the tree and outlives a loop, so that the next run does not take them for the user's.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use crate::check::tree;
use crate::checkpoint::{Change, Tracking};
use crate::journal::trees::{CHECK_OUTPUT, records_of};
use crate::sys::files::{self, Survive};
use crate::text::digest::Digest;

/// A check may update these after the model has changed a manifest, and a commit would be broken without them.
const LOCK_FILES: &str =
    "Cargo.lock package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb uv.lock poetry.lock go.sum";

pub struct CheckOutput {
    root: PathBuf,
    /// The digests of each file's path and of what the check left in it.
    files: BTreeMap<Digest, Digest>,
}

impl CheckOutput {
    /// A list that cannot be read is empty, which only makes those files count as changes.
    pub fn load(root: &Path) -> Self {
        let stored = records_of(root).and_then(|records| files::read_json(&records.join(CHECK_OUTPUT)));
        Self { root: root.into(), files: stored.unwrap_or_default() }
    }

    /// Whether the file at `path`, from the tree's top, is just as a check left it.
    pub fn holds(&self, path: &Path) -> bool {
        self.files
            .get(&Digest::of_path(path))
            .is_some_and(|left| *left == Digest::of(tree::state_of(&self.root.join(path))))
    }

    /// Whether the file at `path` is the check's alone, and so belongs in no commit.
    pub fn stays_uncommitted(&self, path: &Path) -> bool {
        self.holds(path) && !LOCK_FILES.split(' ').any(|name| path.ends_with(name))
    }

    /// Those of `written` that were the project's own files, not a report that a check writes again and again.
    pub(super) fn rewritten<'a>(&self, written: &'a [Change]) -> Vec<&'a Path> {
        let is_projects = |change: &&Change| match change.tracking() {
            Tracking::Tracked => true,
            Tracking::Untracked => change.before.is_some() && !self.files.contains_key(&Digest::of_path(&change.path)),
            _ => false,
        };
        written.iter().filter(is_projects).map(|change| change.path.as_path()).collect()
    }

    /// Takes in what a check has `written`. A formatter's edit to a file that was `worked_on` is part of that work,
    /// and so is its edit to any older file where work was `inherited`.
    pub(super) fn learn(&mut self, written: &[Change], worked_on: &HashSet<PathBuf>, inherited: bool) {
        let known = self.files.clone();
        for path in worked_on {
            self.files.remove(&Digest::of_path(path));
        }
        for change in written.iter().filter(|change| change.tracking() != Tracking::Ignored) {
            let is_known = known.contains_key(&Digest::of_path(&change.path));
            let is_output = if worked_on.contains(&change.path) {
                // The model may have run the same command, but then the check writes its own file again.
                is_known && change.tracking() != Tracking::Tracked
            } else {
                is_known || change.before.is_none() || !inherited
            };
            if is_output {
                self.files
                    .insert(Digest::of_path(&change.path), Digest::of(tree::state_of(&self.root.join(&change.path))));
            }
        }
        if !(known.is_empty() && self.files.is_empty()) {
            // Without the list these files count as changes, which is no reason to fail a check.
            let _ = self.save();
        }
    }

    fn save(&self) -> anyhow::Result<()> {
        let records = records_of(&self.root)?;
        files::create_private_folder(&records)?;
        files::replace(&records.join(CHECK_OUTPUT), &serde_json::to_vec(&self.files)?, Survive::Crash)
    }
}

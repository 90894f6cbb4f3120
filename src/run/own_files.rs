//! What in a tree is a run's work, what is the loop's own, and what is the user's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::settings::{DECISION_LOG, Settings};
use crate::check::CheckOutput;
use crate::check::tree::fingerprint_without;
use crate::checkpoint::is_own;
use crate::runner;
use crate::runner::git::Tree;
use crate::text::digest::Digest;

/// The loop's own files, as the tree names them. A change to one is neither the user's work nor progress.
pub struct OwnFiles {
    top: PathBuf,
    /// Committed along with other changes.
    notes: Option<PathBuf>,
    /// Never committed.
    private: Vec<PathBuf>,
    /// Changed by the user or by another program, and not committed either.
    pub other_peoples: BTreeSet<PathBuf>,
}

impl OwnFiles {
    pub fn of(settings: &Settings, tree: &Tree, folder: &Path) -> Self {
        let name = |path: PathBuf| tree.name_of(&folder.join(path));
        let private = private_files(settings).into_iter().filter_map(name).collect();
        Self { top: tree.root.clone(), notes: name(settings.notes_path()), private, other_peoples: BTreeSet::new() }
    }

    /// Those of `paths` that no commit may hold.
    pub fn left_out_of(&self, mut paths: Vec<PathBuf>, ignored: &BTreeSet<String>) -> Vec<PathBuf> {
        let output = CheckOutput::load(&self.top);
        paths.retain(|path| self.is_private(path, ignored) || output.stays_uncommitted(path));
        paths
    }

    /// Those of `paths` that are work.
    pub fn work_among(&self, mut paths: Vec<PathBuf>, ignored: &BTreeSet<String>) -> Vec<PathBuf> {
        let output = CheckOutput::load(&self.top);
        paths
            .retain(|path| self.notes.as_ref() != Some(path) && !self.is_private(path, ignored) && !output.holds(path));
        paths
    }

    fn is_private(&self, path: &Path, ignored: &BTreeSet<String>) -> bool {
        self.other_peoples.contains(path)
            || self.private.iter().any(|own| path.starts_with(own))
            || path.iter().any(is_own)
            || was_ignored(path, ignored)
    }
}

/// Absolute, or from the run's folder.
pub fn private_files(settings: &Settings) -> Vec<PathBuf> {
    let log = Path::new(DECISION_LOG);
    let mut files = runner::own_files();
    files.extend([settings.principles_file.clone(), log.into(), log.with_added_extension("old")]);
    files
}

/// Of the tree at `top`, without the run's own log, which never stops growing.
pub fn fingerprint(top: &Path) -> Result<Digest> {
    fingerprint_without(top, &runner::own_files())
}

pub fn was_ignored(path: &Path, ignored: &BTreeSet<String>) -> bool {
    path.ancestors().any(|path| ignored.contains(&*path.to_string_lossy()))
}

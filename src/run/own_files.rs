//! What in a tree is a run's work, what is the loop's own, and what is the user's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::preflight::Preflight;
use super::settings::{DECISION_LOG, Settings};
use super::unfinished::{Unfinished, unfinished_in};
use crate::check::tree::fingerprint_without;
use crate::check::{CheckOutput, has_name_of_tool_state};
use crate::checkpoint::is_own;
use crate::journal::trees::{ENDED, records_of};
use crate::runner;
use crate::runner::git::Tree;
use crate::sys::witness;
use crate::text::digest::Digest;
use crate::text::one_line;

/// A check may update these after the model has changed a manifest, and the commit would be broken without them.
const LOCK_FILES: [&str; 8] =
    ["Cargo.lock", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "uv.lock", "poetry.lock", "go.sum"];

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
        let is_lock_file = |path: &Path| LOCK_FILES.iter().any(|name| path.ends_with(name));
        paths.retain(|path| self.is_private(path, ignored) || (output.holds(path) && !is_lock_file(path)));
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

/// What an earlier run with this goal left in `tree`. An error if the tree holds changes that may be the user's.
pub fn work_to_pick_up(
    settings: &Settings,
    preflight: &Preflight,
    tree: &Tree,
    own: &mut OwnFiles,
) -> Result<Option<Unfinished>> {
    if tree.is_merging()? {
        bail!("a merge is under way in {}; finish or abort it first", tree.root.display());
    }
    let (current, mut chosen) = (tree.branch()?, None);
    for work in unfinished_in(&tree.root)? {
        let (here, has_own_branch) = (current.as_ref() == Some(&work.branch), work.branch != work.base);
        let fits = work.goal == settings.goal
            && preflight.hosting.as_ref().map_or(here && !has_own_branch, |at| has_own_branch && at.base == work.base);
        if here && has_own_branch && !fits && preflight.hosting.is_some() {
            let Unfinished { branch, base, goal, .. } = work;
            let goal = one_line(&goal, 80);
            bail!("{branch} holds unfinished work on another goal, \"{goal}\"; run that again, or switch to {base}");
        }
        if fits && (here || chosen.is_none()) && tree.tip(&work.branch)?.is_some() {
            chosen = Some(work);
        }
    }
    let on_it = chosen.as_ref().filter(|work| current.as_ref() == Some(&work.branch));
    let changes = tree.changes()?;
    if changes.iter().any(|path| has_name_of_tool_state(path)) {
        own.other_peoples.extend(tree.untracked()?.into_iter().filter(|path| has_name_of_tool_state(path)));
    }
    own.other_peoples.extend(chosen.iter().flat_map(|work| &work.other_peoples).map(PathBuf::from));
    let changes = own.work_among(changes, on_it.map_or(&BTreeSet::new(), |work| &work.ignored));
    let as_left = match on_it {
        Some(Unfinished { left_as: Some(left), .. }) => *left == fingerprint(&tree.root)?,
        // After a crash, the changes are the run's only if none is newer than its end.
        Some(_) => {
            let ended = records_of(&tree.root)?.join(ENDED);
            changes.iter().all(|path| witness::predates(&tree.root.join(path), &ended))
        }
        None => false,
    };
    if !changes.is_empty() && !as_left {
        bail!("{}", uncommitted(tree, &changes));
    }
    Ok(chosen)
}

pub fn uncommitted(tree: &Tree, changes: &[PathBuf]) -> String {
    let names: Vec<_> = changes.iter().take(20).map(|path| path.to_string_lossy()).collect();
    format!(
        "{} has uncommitted changes ({}), which would end up in a commit; commit or stash them, \
         or leave them alone by running in a new --worktree NAME",
        tree.root.display(),
        one_line(&names.join(", "), 120)
    )
}

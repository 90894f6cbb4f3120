//! Finds the work that an earlier run left, and refuses a tree that holds anyone else's.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::own_files::{OwnFiles, fingerprint};
use super::preflight::Preflight;
use super::settings::Settings;
use super::unfinished::{Unfinished, unfinished_in};
use crate::check::has_name_of_tool_state;
use crate::journal::trees::{ENDED, records_of};
use crate::runner::git::Tree;
use crate::sys::witness;
use crate::text::one_line;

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
    let current = tree.branch()?;
    let mut chosen = None;
    for work in unfinished_in(&tree.root)? {
        let here = current.as_ref() == Some(&work.branch);
        let has_own_branch = work.branch != work.base;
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

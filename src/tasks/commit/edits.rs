//! What belongs in a task's commit.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::check::CheckOutput;
use crate::checkpoint::{Change, Entry, Kind, Store, Tracking};
use crate::runner::git::Tree;
use crate::runner::git::partial::{FileEdit, Mode, Version};
use crate::tasks::ticks::Rewrite;

const EXECUTABLE: u32 = 0o100;

/// `work` is all that the task changed.
pub fn of(tree: &Tree, store: &Store, mut work: Vec<Change>) -> Result<Vec<FileEdit>> {
    let output = CheckOutput::load(store.root());
    work.retain(|change| change.tracking() != Tracking::Ignored && !output.stays_uncommitted(&change.path));
    let ignored = tree.ignored_among(&new_files(&work))?;
    work.retain(|change| !ignored.contains(&change.path));
    let edit = |change: Change| {
        let read = |entry: Option<Entry>| entry.map(|entry| version(store, &change.path, entry)).transpose();
        Ok(FileEdit { before: read(change.before)?, after: read(change.after)?, moved_from: None, path: change.path })
    };
    let mut edits = work.into_iter().map(edit).collect::<Result<Vec<_>>>()?;
    if edits.iter().any(|edit| edit.after.is_none()) && edits.iter().any(|edit| edit.before.is_none()) {
        let uncommitted = tree.deleted_with_uncommitted_edits(&edits)?;
        note_moves(&mut edits, &uncommitted);
    }
    Ok(edits)
}

/// The tick goes into the task's commit, if git tracks the plan.
pub fn add_tick(edits: &mut Vec<FileEdit>, plan: &Path, tick: Rewrite) {
    let file = |bytes| Some(Version { mode: Mode::File, bytes });
    match edits.iter_mut().find(|edit| edit.path == plan) {
        Some(FileEdit { after: Some(after), .. }) if after.bytes == tick.before => after.bytes = tick.after,
        Some(_) => {}
        None => edits.push(FileEdit {
            path: plan.into(),
            moved_from: None,
            before: file(tick.before),
            after: file(tick.after),
        }),
    }
}

/// A file that is moved takes the user's `uncommitted` edits along, and they are still no part of the task's.
fn note_moves(edits: &mut [FileEdit], uncommitted: &[PathBuf]) {
    let deleted = edits.iter().filter(|edit| uncommitted.contains(&edit.path));
    let deleted: Vec<_> = deleted.filter_map(|edit| Some((edit.path.clone(), edit.before.clone()?))).collect();
    for (path, before) in deleted {
        let new = edits.iter_mut().filter(|edit| edit.before.is_none());
        let alike = new.filter_map(|edit| Some((percent_alike(&before.bytes, &edit.after.as_ref()?.bytes), edit)));
        // git also takes half for a move.
        if let Some((50.., edit)) = alike.max_by_key(|(percent, _)| *percent) {
            edit.moved_from = Some(path);
            edit.before = Some(before);
        }
    }
}

/// The share of the longer file that lies in lines which both have.
fn percent_alike(one: &[u8], other: &[u8]) -> usize {
    let lines: HashSet<_> = one.split_inclusive(|&byte| byte == b'\n').collect();
    let shared = other.split_inclusive(|&byte| byte == b'\n').filter(|line| lines.contains(line));
    100 * shared.map(<[u8]>::len).sum::<usize>() / one.len().max(other.len()).max(1)
}

fn new_files(work: &[Change]) -> Vec<PathBuf> {
    work.iter().filter(|change| change.before.is_none()).map(|change| change.path.clone()).collect()
}

fn version(store: &Store, path: &Path, entry: Entry) -> Result<Version> {
    let mode = match entry.kind {
        Kind::Link => Mode::Link,
        Kind::File if entry.mode & EXECUTABLE == 0 => Mode::File,
        Kind::File => Mode::Program,
    };
    Ok(Version { mode, bytes: store.bytes(path, entry)? })
}

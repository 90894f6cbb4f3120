//! `--status`, `--diff`, `--revert` and a lone `--reset`: what can be done with a list's state without claude.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::rollback::stored;
use super::state::{Progress, Status, TaskListState};
use super::store::Store;
use super::{own_paths, summary, ticks};
use crate::runner::TreeLock;
use crate::sys::terminal::{say, say_data, say_json, warn};

pub fn status(store: &Store, as_json: bool) -> Result<()> {
    let state = store.load()?;
    let is_running = state.as_ref().is_some_and(|state| state.count(Status::Running) > 0);
    let alive = is_running && TreeLock::attempt(store.project())?.is_none();
    match state {
        _ if as_json => say_json(&summary::json(state.as_ref(), alive))?,
        Some(state) => say(summary::status(&state, alive)),
        None => say(never_run(store)),
    }
    Ok(())
}

pub fn reset(store: &Store) -> Result<()> {
    let _lock = TreeLock::take(store.project())?;
    if let Ok(Some(mut state)) = store.load() {
        ticks::clear(store.project(), &mut state)?;
    }
    let cleared = store.set_aside()?;
    say(if cleared { "The state is cleared. The work and the logs stay." } else { "There is no state to clear." });
    Ok(())
}

/// Writes down what `shipkit undo` has done to the list in `folder`, since its checkpoints may be pruned.
pub fn note_undo(folder: &Path) -> Result<()> {
    let store = Store::of(folder);
    let (true, Some(_lock)) = (store.has_state(), TreeLock::attempt(folder)?) else { return Ok(()) };
    store.load()?.map_or(Ok(()), |mut state| save_with_ticks(&store, &mut state))
}

fn save_with_ticks(store: &Store, state: &mut TaskListState) -> Result<()> {
    let followed = ticks::follow(store.project(), state);
    store.save(state).and(followed)
}

/// Shows a task's change, or its last failed attempt if it has none.
pub fn diff(store: &Store, number: usize) -> Result<()> {
    let state = store.load()?.with_context(|| never_run(store))?;
    let task = numbered(&state, number)?;
    let change = task.change.as_ref().or(task.rolled_back.last()).with_context(|| no_change(number))?;
    if task.change.is_none() {
        warn(format!("task {number} has not completed; this attempt was rolled back"));
    }
    warn_of_leftovers(task);
    match stored::diff(store.project(), change).with_context(|| format!("task {number} cannot be shown"))?.as_slice() {
        [] => warn(format!("task {number} changed no file")),
        patch => say_data(patch).context("cannot write the patch")?,
    }
    Ok(())
}

pub fn revert(store: &Store, number: usize) -> Result<()> {
    let folder = store.project();
    let _lock = TreeLock::take(folder)?;
    let state = store.load()?.with_context(|| never_run(store))?;
    let task = numbered(&state, number)?;
    match task.status {
        Status::Completed => {}
        Status::Reverted => bail!("task {number} is already reverted"),
        _ => bail!("task {number} has not completed, so there is nothing to revert"),
    }
    let change = task.change.as_ref().with_context(|| no_change(number))?;
    // Saved first, so that neither a crash nor a full disk leaves work that is gone marked as completed.
    let (mut after, refusal) = (state.clone(), || format!("task {number} was not reverted"));
    after.revert(number - 1);
    store.save(&after).with_context(refusal)?;
    if let Err(error) = stored::revert(folder, &own_paths(store), change) {
        store.save(&state).with_context(|| format!("task {number} is marked as reverted, but {error:#}"))?;
        return Err(error.context(refusal()));
    }
    save_with_ticks(store, &mut after)?;
    warn_of_leftovers(task);
    let commit = if task.commit.is_some() { " Its commit stays: only files were changed." } else { "" };
    say(format!("Task {number} is reverted.{commit} `--retry-failed` runs it again."));
    Ok(())
}

fn numbered(state: &TaskListState, number: usize) -> Result<&Progress> {
    let count = state.tasks.len();
    ensure!((1..=count).contains(&number), "there is no task {number}; they are numbered from 1 to {count}");
    Ok(&state.tasks[number - 1])
}

fn warn_of_leftovers(task: &Progress) {
    if task.leftovers {
        warn(summary::leftovers(task));
    }
}

fn never_run(store: &Store) -> String {
    let folder = store.project().display();
    if Store::of(store.project()).has_state() {
        format!("that task list has not been run in {folder}")
    } else {
        format!("no task list has been run in {folder}; for one that ran in a worktree, add `--worktree NAME`")
    }
}

fn no_change(number: usize) -> String {
    format!("task {number} has no change: it has not finished, or ran without checkpoints")
}

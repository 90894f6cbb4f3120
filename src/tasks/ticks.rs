//! Keeps the boxes in the task file in step with the state. Ticks are shipkit's, and no part of any task's change.

use std::path::Path;

use anyhow::{Context, Result};

use super::state::{Progress, Status, TaskListState};
use super::task_file::read_bytes;
use crate::plan::file::unticked;
use crate::plan::task_list::TaskList;
use crate::sys::files::{self, Survive};
use crate::text::digest::sha256_hex;

pub struct Rewrite {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

/// How to make the box of the task at `index` say `done`. `None` if the file, as it is now, has no box for it.
pub fn rewrite(path: &Path, state: &TaskListState, index: usize, done: bool) -> Option<Rewrite> {
    let before = read_bytes(path).ok()?;
    let list = TaskList::parse(&before, Some(state.shape?)).ok()?;
    // People add to the list while it runs, so the task is found by its words.
    let (group, text) = (&state.tasks[index].group, unticked(&state.tasks[index].task));
    let twins = state.tasks[..index].iter().filter(|task| task.group == *group && unticked(&task.task) == text);
    let mut found = list.tasks.iter().filter(|task| task.group.name == *group && unticked(&task.text) == text);
    let task = found.nth(twins.count())?;
    let tick = task.tick.as_ref()?;
    let after = if task.ticked == done { before.clone() } else { tick.set(&before, done).ok()? };
    Some(Rewrite { before, after })
}

/// Says whether the file changed. The caller saves `state`.
pub fn set(path: &Path, state: &mut TaskListState, index: usize, done: bool) -> Result<bool> {
    let Some(Rewrite { before, after }) = rewrite(path, state, index, done) else { return Ok(false) };
    if before != after {
        let verb = if done { "ticked" } else { "unticked" };
        files::replace(path, &after, Survive::PowerLoss)
            .with_context(|| format!("task {} could not be {verb} in {}", index + 1, path.display()))?;
        if state.file_hash == sha256_hex(&before) {
            state.file_hash = sha256_hex(&after);
        }
    }
    state.tasks[index].box_ticked = done;
    Ok(before != after)
}

/// Unticks the tasks that have been reverted, and ticks those that have come back.
pub fn follow(folder: &Path, state: &mut TaskListState) -> Result<()> {
    set_all(folder, state, |task| task.status == Status::Completed && task.outcome.is_some())
}

/// Takes back every tick that shipkit made.
pub fn clear(folder: &Path, state: &mut TaskListState) -> Result<()> {
    set_all(folder, state, |_| false)
}

fn set_all(folder: &Path, state: &mut TaskListState, is_done: impl Fn(&Progress) -> bool) -> Result<()> {
    let Some(path) = state.path.as_ref().map(|path| folder.join(path)) else { return Ok(()) };
    let has_boxes = |list: TaskList| list.tasks.iter().any(|task| task.tick.is_some());
    if !read_bytes(&path).is_ok_and(|bytes| TaskList::parse(&bytes, state.shape).is_ok_and(has_boxes)) {
        return Ok(());
    }
    for index in 0..state.tasks.len() {
        let done = is_done(&state.tasks[index]);
        if done != state.tasks[index].box_ticked {
            set(&path, state, index, done)?;
        }
    }
    Ok(())
}

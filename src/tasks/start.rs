//! What a run takes over from earlier ones: the list's state, and with that the way to read its file.

use std::path::Path;

use anyhow::{Result, bail};

use super::state::TaskListState;
use super::store::Store;
use super::task_file::TaskFile;
use super::{Earlier, Settings, commit, summary, ticks};

/// The file as a run would read it. Writes nothing.
pub fn preview(path: &Path, settings: &Settings) -> Result<TaskFile> {
    read(path, Store::of_list(&settings.folder, path).load().ok().flatten().as_ref(), settings.earlier)
}

fn read(path: &Path, state: Option<&TaskListState>, earlier: Earlier) -> Result<TaskFile> {
    match (earlier, state) {
        (Earlier::Resume, _) | (Earlier::KeepCompleted, Some(TaskListState { shape: Some(_), .. })) => {
            TaskFile::read(path, state)
        }
        _ => TaskFile::read(path, None),
    }
}

/// Makes the list at `path` the current one in `store`. The caller holds the tree's lock, and saves the state.
pub fn open(path: &Path, store: &Store, settings: &Settings) -> Result<(TaskFile, TaskListState)> {
    let other = store.switch_to(path)?;
    let mut own = if settings.earlier == Earlier::Reset { store.load().ok().flatten() } else { store.load()? };
    own.iter_mut().try_for_each(|state| commit::complete_committed(&settings.folder, state))?;
    match (&mut own, settings.earlier) {
        (Some(state), Earlier::Reset) => ticks::clear(&settings.folder, state)?,
        (Some(state), _) => {
            let before = state.file_hash.clone();
            ticks::follow(&settings.folder, state)?;
            if state.file_hash != before {
                store.save(state)?;
            }
        }
        (None, _) => {}
    }
    let file = read(path, own.as_ref(), settings.earlier)?;
    settings.only.require_within(file.tasks.len())?;
    let fresh = TaskListState {
        path: store.name_of(path),
        shape: if file.is_recorded { None } else { Some(file.shape) },
        ..TaskListState::fresh(path.display().to_string(), file.hash.clone(), &file.tasks)
    };
    let is_own = own.is_some();
    // A list that has been renamed has no state under its new name.
    let mut state = match (own.or(other), settings.earlier) {
        (None, _) | (_, Earlier::Reset) => fresh,
        (Some(old), _) if old.fits(&file.hash, &file.tasks) && (is_own || old.file_hash == file.hash) => {
            TaskListState { tasks: old.tasks, ..fresh }
        }
        (Some(old), Earlier::KeepCompleted) => fresh.keeping_completed(old),
        (Some(old), Earlier::Resume) if is_own => bail!(
            "{} has changed since the last run ({}: {}). Add `--keep-completed` to go on without repeating \
             completed tasks, or `--reset` to start again",
            fresh.task_file,
            old.task_file,
            summary::counts(&old),
        ),
        (Some(_), Earlier::Resume) => fresh,
    };
    if settings.retry_failed {
        state.retry_failed(&settings.only);
    }
    Ok((file, state))
}

//! The file that a run works through.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::state::TaskListState;
use crate::plan::file::{Shape, unticked};
use crate::plan::task_list::{Group, Task, TaskList, same_work};
use crate::sys::files::{self, Survive};
use crate::text::decode;
use crate::text::digest::sha256_hex;

const LARGEST_MEGABYTES: u64 = 4;

pub struct TaskFile {
    pub path: PathBuf,
    pub hash: String,
    /// Its tasks are those that version 0.1.0 recorded, since the file now reads differently.
    pub is_recorded: bool,
    list: TaskList,
    bytes: Vec<u8>,
}

impl Deref for TaskFile {
    type Target = TaskList;

    fn deref(&self) -> &TaskList {
        &self.list
    }
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    files::read_limited(path, LARGEST_MEGABYTES)?.with_context(|| format!("there is no task file {}", path.display()))
}

impl TaskFile {
    /// Reads it as the `earlier` run did, unless its tasks have been edited since.
    pub fn read(path: &Path, earlier: Option<&TaskListState>) -> Result<Self> {
        let bytes = read_bytes(path)?;
        let hash = sha256_hex(&bytes);
        let as_before = earlier.and_then(|state| {
            let list = TaskList::parse(&bytes, state.shape).ok()?;
            state.has_tasks(&list.tasks).then_some(list)
        });
        let (list, is_recorded) = match (as_before, earlier) {
            (Some(list), _) => (list, false),
            (None, Some(state)) if state.shape.is_none() && state.file_hash == hash => (recorded(state), true),
            _ => (TaskList::parse(&bytes, None).map_err(|fault| anyhow!("{} {fault}", path.display()))?, false),
        };
        Ok(Self { path: path.into(), hash, is_recorded, list, bytes })
    }

    /// The file as it is now, if that differs from how it was read and is still a task list.
    pub fn newer(&self) -> Option<Self> {
        let bytes = read_bytes(&self.path).ok().filter(|bytes| *bytes != self.bytes)?;
        let list = if self.is_recorded { self.list.clone() } else { TaskList::parse(&bytes, Some(self.shape)).ok()? };
        Some(Self { path: self.path.clone(), hash: sha256_hex(&bytes), is_recorded: self.is_recorded, list, bytes })
    }

    /// Whether `other` asks for the same work, whatever is ticked.
    pub fn has_same_work(&self, other: &Self) -> bool {
        if self.is_recorded {
            return unticked(&decode(&self.bytes)) == unticked(&decode(&other.bytes));
        }
        same_work(&self.tasks, &other.tasks)
    }

    /// Whether two versions of the file differ in nothing but the boxes of the task at `index`.
    pub fn differ_only_in_tick(&self, index: usize, one: &[u8], other: &[u8]) -> bool {
        let ticked = |bytes| self.tasks[index].tick.as_ref()?.set(bytes, true).ok();
        ticked(one).is_some_and(|one| Some(one) == ticked(other))
    }

    /// Takes back the model's tick of its own task, which would otherwise be stored as a part of that task's change.
    pub fn take_back_tick(&self, index: usize) -> Result<()> {
        match read_bytes(&self.path) {
            Ok(now) if now != self.bytes && self.differ_only_in_tick(index, &now, &self.bytes) => self.put_back(),
            _ => Ok(()),
        }
    }

    /// Makes the file hold what was read, if it no longer does.
    pub fn put_back(&self) -> Result<()> {
        if files::read_limited(&self.path, LARGEST_MEGABYTES)?.as_ref() == Some(&self.bytes) {
            return Ok(());
        }
        files::replace(&self.path, &self.bytes, Survive::PowerLoss)
    }
}

fn recorded(state: &TaskListState) -> TaskList {
    let mut tasks = Vec::new();
    for group in state.tasks.chunk_by(|one, next| one.group == next.group) {
        let place = tasks.len();
        tasks.extend(group.iter().map(|task| Task::plain(Group { name: task.group.clone(), place }, &task.task)));
    }
    TaskList {
        tasks,
        introduction: String::new(),
        shape: Shape::Bullets,
        reading: "Read as the last run recorded it.",
        warnings: vec!["this version reads the file differently; `--keep-completed` changes to that reading".into()],
    }
}

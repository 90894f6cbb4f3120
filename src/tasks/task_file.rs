//! The file that a run works through.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use crate::plan::file::Shape;
use crate::plan::task_list::TaskList;
use crate::sys::files::{self, Survive};
use crate::text::digest::sha256_hex;

const LARGEST_MEGABYTES: u64 = 4;

pub struct TaskFile {
    pub path: PathBuf,
    pub hash: String,
    list: TaskList,
    bytes: Vec<u8>,
}

impl Deref for TaskFile {
    type Target = TaskList;

    fn deref(&self) -> &TaskList {
        &self.list
    }
}

impl TaskFile {
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_as(path, None)
    }

    fn read_as(path: &Path, shape: Option<Shape>) -> Result<Self> {
        let missing = || format!("there is no task file {}", path.display());
        let bytes = files::read_limited(path, LARGEST_MEGABYTES)?.with_context(missing)?;
        let list = TaskList::parse(&bytes, shape).map_err(|fault| anyhow!("{} {fault}", path.display()))?;
        Ok(Self { path: path.into(), hash: sha256_hex(&bytes), list, bytes })
    }

    /// The file as it is now, if that differs from how it was read and is still a task list.
    pub fn newer(&self) -> Option<Self> {
        let bytes = files::read_limited(&self.path, LARGEST_MEGABYTES).ok()??;
        (bytes != self.bytes).then(|| Self::read_as(&self.path, Some(self.list.shape)).ok()).flatten()
    }

    /// Makes the file hold what was read, if it no longer does.
    pub fn put_back(&self) -> Result<()> {
        if files::read_limited(&self.path, LARGEST_MEGABYTES)?.as_ref() == Some(&self.bytes) {
            return Ok(());
        }
        files::replace(&self.path, &self.bytes, Survive::PowerLoss)
    }
}

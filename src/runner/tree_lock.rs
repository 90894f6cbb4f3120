//! The right to change a work tree, which one runner has at a time: a rollback or a commit covers all of it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use chrono::Utc;

use crate::journal::projects::Projects;
use crate::journal::trees;
use crate::session::scan;
use crate::sys::files::Lock;

const TRIES: u32 = 10;
const BETWEEN_TRIES: Duration = Duration::from_millis(50);

pub struct TreeLock {
    pub top: PathBuf,
    _lock: Lock,
}

impl TreeLock {
    pub fn take(folder: &Path) -> Result<Self> {
        // A child that a killed runner was just starting holds the lock until it has become another program.
        for _ in 0..TRIES {
            if let Some(lock) = Self::attempt(folder)? {
                return Ok(lock);
            }
            std::thread::sleep(BETWEEN_TRIES);
        }
        bail!(
            "`shipkit tasks` or `shipkit run` is already running in {}; wait for it, run `shipkit cancel`, \
             or work in another worktree",
            top_of(folder).display()
        )
    }

    /// `None` if a runner has it.
    pub fn attempt(folder: &Path) -> Result<Option<Self>> {
        let top = top_of(folder);
        Ok(trees::try_lock(top)?.map(|lock| Self { top: top.into(), _lock: lock }))
    }

    /// A notice for each session loop at work in this tree. Those take no lock, since a person is with them.
    pub(super) fn sessions_at_work(&self) -> Vec<String> {
        let Ok(projects) = Projects::around(&self.top) else { return Vec::new() };
        let mut notices = Vec::new();
        for project in projects.all().filter(|project| project.root.starts_with(&self.top)) {
            for found in scan::of_project(project, &[]).unwrap_or_default() {
                if !found.is_runner() && found.status(project, None, Utc::now()).is_active() {
                    let name = found.name();
                    notices.push(format!(
                        "the loop `{name}` is live in a Claude Code session in this tree, and its edits may be mistaken \
                         for this run's; stop it with `shipkit pause {name}`"
                    ));
                }
            }
        }
        notices
    }
}

/// The top of the repository that holds `folder`, or else `folder`.
pub fn top_of(folder: &Path) -> &Path {
    folder.ancestors().find(|top| top.join(".jj").is_dir() || top.join(".git").exists()).unwrap_or(folder)
}

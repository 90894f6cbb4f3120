//! What the user asked `shipkit run` to do, checked once so that later code can trust it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::check::Spec;
use crate::engine::claim::{Claim, DoneMark};
use crate::engine::limits::Limits;

pub const DEFAULT_NOTES_FILE: &str = "SHARED_TASK_NOTES.md";
pub const DECISION_LOG: &str = ".claude/principles-decisions.log";

#[derive(Clone, Debug)]
pub struct Settings {
    pub goal: String,
    pub limits: Limits,
    pub delivery: Delivery,
    pub branch_prefix: String,
    pub completion: Completion,
    pub stall_limit: u32,
    pub spec: Spec,
    pub allowed_files: Vec<String>,
    pub review: Option<String>,
    /// `None` for the default, which depends on the worktree.
    pub notes_file: Option<PathBuf>,
    pub worktree: Option<Worktree>,
    pub principles_file: PathBuf,
    pub reset_principles: bool,
    pub log_decisions: bool,
    pub call_timeout: Duration,
    pub notify: Option<String>,
}

/// What becomes of an iteration's changes.
#[derive(Clone, Debug)]
pub enum Delivery {
    Uncommitted,
    Commits,
    PullRequests(PullRules),
}

#[derive(Clone, Debug)]
pub struct PullRules {
    pub owner: Option<String>,
    pub name: Option<String>,
    /// `None` leaves merging to a person.
    pub strategy: Option<Strategy>,
    pub fixes: u32,
    pub waits: Waits,
    pub ignored_checks: Vec<String>,
    pub review_fixes: u32,
    pub review_timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Strategy {
    Squash,
    Merge,
    Rebase,
}

/// Each is counted from the push.
#[derive(Clone, Copy, Debug)]
pub struct Waits {
    /// Until this has passed, more checks may still register.
    pub settle: Duration,
    /// Until this has passed, having no checks means that they have not started.
    pub grace: Duration,
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub struct Completion {
    pub signal: String,
    pub threshold: u32,
}

#[derive(Clone, Debug)]
pub struct Worktree {
    pub name: String,
    pub base_folder: PathBuf,
    pub cleanup: bool,
    pub setup: Option<String>,
}

impl Worktree {
    pub fn path_from(&self, repository_top: &Path) -> PathBuf {
        repository_top.join(&self.base_folder).join(&self.name)
    }
}

impl Completion {
    /// What `reply` says about the goal.
    pub fn claim_in(&self, reply: &str) -> Claim {
        Claim::read(reply, Some(DoneMark::Signal(&self.signal)))
    }
}

impl Settings {
    /// Runs in worktrees each keep their own notes by default: in one shared file, their pull requests would conflict.
    pub fn notes_path(&self) -> PathBuf {
        self.notes_file.clone().unwrap_or_else(|| match &self.worktree {
            Some(worktree) => PathBuf::from(DEFAULT_NOTES_FILE).with_extension(format!("{}.md", worktree.name)),
            None => DEFAULT_NOTES_FILE.into(),
        })
    }

    pub fn pull_rules(&self) -> Option<&PullRules> {
        if let Delivery::PullRequests(rules) = &self.delivery { Some(rules) } else { None }
    }

    pub fn commits(&self) -> bool {
        !matches!(self.delivery, Delivery::Uncommitted)
    }
}

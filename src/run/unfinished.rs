//! The branches that runs in one work tree have begun and not finished, so that the next run can pick one up.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::check::Originals;
use crate::check::guard::Guard;
use crate::check::protected::ProtectedFiles;
use crate::journal::trees::{self, records_of};
use crate::runner::TreeLock;
use crate::runner::commit_message::Message;
use crate::sys::files::{self, Survive};
use crate::text::digest::Digest;

const VERSION: u32 = 1;
const FILE_NAME: &str = "unfinished.json";
const LARGEST_MB: u64 = 64;
/// A tree that is gone may only be a worktree that was cleaned up, or lie on a disk that is not mounted.
const KEPT_WITHOUT_TREE: Duration = Duration::from_hours(30 * 24);

/// A stored format: a new field needs a default, and none may be renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unfinished {
    pub goal: String,
    pub branch: String,
    /// The same as `branch` for a run that makes no branches.
    pub base: String,
    /// The commit at which the work began.
    pub start: String,
    /// The newest commit that passed review and check, if one has.
    pub passed: Option<String>,
    pub message: Message,
    /// What git ignored when the work began. It is never committed, whatever becomes of the rules.
    pub ignored: BTreeSet<String>,
    /// Uncommitted files that someone else changed during a call. They are left out of every commit.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub other_peoples: BTreeSet<String>,
    /// The tree as the run last left it; any other state is a person's doing. `None` while the model works.
    pub left_as: Option<Digest>,
    /// What `--protect` named, and those files before the model had a turn at them.
    #[serde(default)]
    pub protected: (Vec<Guard>, ProtectedFiles),
    /// What the guards compare the work with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub originals: Option<Originals>,
    /// Which check last passed, and on which commit. Empty if none was run.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub check_result: String,
    /// What the pull request's body asks a person to look at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs_review: Vec<String>,
    /// What the work has cost, over all runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dollars: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    /// The work tree, if its path is text.
    folder: Option<String>,
    branches: T,
}

pub fn save(lock: &TreeLock, work: &Unfinished) -> Result<()> {
    replace(lock, &work.branch, Some(work))
}

pub fn forget(lock: &TreeLock, branch: &str) -> Result<()> {
    replace(lock, branch, None)
}

fn replace(lock: &TreeLock, branch: &str, work: Option<&Unfinished>) -> Result<()> {
    let all = unfinished_in(&lock.top)?;
    let branches: Vec<_> = all.iter().filter(|other| other.branch != branch).chain(work).collect();
    let folder = lock.top.to_str().map(String::from);
    let bytes = serde_json::to_vec(&Stored { version: VERSION, folder, branches })?;
    files::replace(&records_of(&lock.top)?.join(FILE_NAME), &bytes, Survive::PowerLoss)
}

/// Oldest first.
pub fn unfinished_in(folder: &Path) -> Result<Vec<Unfinished>> {
    Ok(read(&records_of(folder)?.join(FILE_NAME))?.map(|stored| stored.branches).unwrap_or_default())
}

/// Deletes the records of trees with nothing unfinished, and of those that have long been gone.
pub fn sweep() -> Result<()> {
    trees::sweep(|records| {
        let path = records.join(FILE_NAME);
        let is_recent = |path: &Path| {
            let written = path.metadata().and_then(|file| file.modified());
            written.is_ok_and(|time| time.elapsed().unwrap_or_default() < KEPT_WITHOUT_TREE)
        };
        match read(&path) {
            _ if is_recent(&records.join(trees::CHECK_OUTPUT)) => true,
            Ok(None) => false,
            Ok(Some(Stored { branches, folder, .. })) => {
                !branches.is_empty() && (folder.is_none_or(|folder| Path::new(&folder).exists()) || is_recent(&path))
            }
            // It may be a newer shipkit's.
            Err(_) => true,
        }
    })
}

fn read(path: &Path) -> Result<Option<Stored<Vec<Unfinished>>>> {
    let parsed = files::read_limited(path, LARGEST_MB)?.map(|bytes| parse(&bytes)).transpose();
    parsed.with_context(|| format!("cannot read {}; delete it to start afresh", path.display()))
}

fn parse(bytes: &[u8]) -> Result<Stored<Vec<Unfinished>>> {
    files::parse_versioned(bytes, VERSION)
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = r#"{"version":1,"branches":[{"goal":"add tests","branch":"claude-loop/2026-01-31-0a1b2c3d",
        "base":"main","start":"1111","passed":"2222","message":{"subject":"Add a test","body":""},"ignored":[".env"],
        "left_as":7}]}"#;

    #[test]
    fn version_1_opens() {
        let [work] = &parse(VERSION_1.as_bytes()).unwrap().branches[..] else { panic!("one branch is stored") };
        assert_eq!((work.passed.as_deref(), work.message.subject.as_str()), (Some("2222"), "Add a test"));
        assert!(work.ignored.contains(".env"));
    }

    #[test]
    fn version_1_with_every_field_opens() {
        let sample = include_str!("unfinished-v1.json");
        let written = serde_json::to_value(parse(sample.as_bytes()).unwrap()).unwrap();
        assert_eq!(written, serde_json::from_str::<serde_json::Value>(sample).unwrap());
    }

    #[test]
    fn a_later_version_is_refused() {
        let error = parse(br#"{"version":2,"branches":{}}"#).unwrap_err();
        assert!(error.to_string().contains("format version 2; update shipkit"));
    }
}

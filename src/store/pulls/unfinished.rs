//! The branches that runs in one work tree have begun and not finished, so that the next run can pick one up.
//!
//! ```text
//! trees/DIGEST/lock               held by the run that works in that folder
//!              unfinished.json
//! ```

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use crate::engine::digest::Digest;
use crate::engine::pulls::message::Message;
use crate::store::files::{self, Lock, Survive};
use crate::store::home::home;

const VERSION: u32 = 1;
const FILE_NAME: &str = "unfinished.json";
const LARGEST_MB: u64 = 64;

/// A stored format: a new field needs a default, and none may be renamed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The tree as the run last left it; any other state is a person's doing. `None` while the model works.
    pub left_as: Option<Digest>,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    branches: T,
}

/// The right to work in a folder, which one run has at a time.
pub struct Claim {
    folder: PathBuf,
    _lock: Lock,
}

impl Claim {
    pub fn take(folder: &Path) -> Result<Self> {
        let Some(lock) = Lock::attempt(&lock_path(folder)?)? else {
            bail!("another `shipkit run` is working in {}; give this one a --worktree of its own", folder.display());
        };
        Ok(Self { folder: folder.into(), _lock: lock })
    }

    pub fn save(&self, work: &Unfinished) -> Result<()> {
        self.replace(&work.branch, Some(work))
    }

    pub fn forget(&self, branch: &str) -> Result<()> {
        self.replace(branch, None)
    }

    fn replace(&self, branch: &str, work: Option<&Unfinished>) -> Result<()> {
        let all = unfinished_in(&self.folder)?;
        let branches: Vec<_> = all.iter().filter(|other| other.branch != branch).chain(work).collect();
        let bytes = serde_json::to_vec(&Stored { version: VERSION, branches })?;
        files::replace(&records_of(&self.folder)?.join(FILE_NAME), &bytes, Survive::PowerLoss)
    }
}

/// Oldest first.
pub fn unfinished_in(folder: &Path) -> Result<Vec<Unfinished>> {
    let path = records_of(folder)?.join(FILE_NAME);
    let Some(bytes) = files::read_limited(&path, LARGEST_MB)? else { return Ok(Vec::new()) };
    parse(&bytes).with_context(|| format!("cannot read {}; delete it to start afresh", path.display()))
}

/// Runs in different work trees take turns at what they share, since git fails rather than waits for a lock.
pub fn take_turn(git_folder: &Path) -> Result<Lock> {
    Lock::wait(&lock_path(git_folder)?)
}

fn parse(bytes: &[u8]) -> Result<Vec<Unfinished>> {
    let stored: Stored<serde_json::Value> = serde_json::from_slice(bytes)?;
    if stored.version != VERSION {
        bail!("it has format version {}, which needs a newer shipkit", stored.version);
    }
    Ok(serde_json::from_value(stored.branches)?)
}

fn records_of(folder: &Path) -> Result<PathBuf> {
    Ok(home()?.join("trees").join(Digest::of(folder.as_os_str().as_encoded_bytes()).to_string()))
}

fn lock_path(folder: &Path) -> Result<PathBuf> {
    let records = records_of(folder)?;
    files::create_private_folder(&records)?;
    Ok(records.join("lock"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = r#"{"version":1,"branches":[{"goal":"add tests","branch":"claude-loop/2026-01-31-0a1b2c3d",
        "base":"main","start":"1111","passed":"2222","message":{"subject":"Add a test","body":""},"ignored":[".env"],
        "left_as":7}]}"#;

    #[test]
    fn version_1_opens() {
        let [work] = &parse(VERSION_1.as_bytes()).unwrap()[..] else { panic!("one branch is stored") };
        assert_eq!((work.passed.as_deref(), work.message.subject.as_str()), (Some("2222"), "Add a test"));
        assert!(work.ignored.contains(".env"));
    }

    #[test]
    fn a_later_version_is_refused() {
        let error = parse(br#"{"version":2,"branches":{}}"#).unwrap_err();
        assert!(error.to_string().contains("newer shipkit"));
    }
}

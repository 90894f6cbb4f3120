//! Where shipkit keeps its private records, outside any project.
//!
//! ```text
//! sessions/SESSION              the loops that a session owns
//! projects/DIGEST/lock
//!                 root          the project's path
//!                 latest        the id of the loop that was started or resumed last
//!                 latest-by-session/SESSION
//!                 live/ID       one empty file for each loop that has not ended
//!                 mentioned/    marks for what the user has been told once
//!                 loops/ID/     journal.jsonl, and beside it the inbox, logs and kept files
//! ```

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use fs_err as fs;
use serde::{Deserialize, Serialize};

use crate::sys::files::{self, Lock, Survive};
use crate::sys::platform;
use crate::text::digest::Digest;
use crate::text::safe_name;

pub const LATEST_BY_SESSION: &str = "latest-by-session";

/// Names a loop's record. Safe as a file name, whoever wrote it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LoopId(String);

/// Marks the id of a file that someone else wrote, which may run even if its record is lost.
const ADOPTED_PREFIX: &str = "file-";

impl LoopId {
    pub fn fresh(now: DateTime<Utc>) -> Self {
        Self(format!("{:x}-{:08x}", now.timestamp_millis(), fastrand::u32(..)))
    }

    pub fn fresh_for_adoption(now: DateTime<Utc>) -> Self {
        Self(format!("{ADOPTED_PREFIX}{}", Self::fresh(now)))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let safe = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
        (safe && (1..=64).contains(&text.len())).then(|| Self(text.into()))
    }

    pub fn is_adopted(&self) -> bool {
        self.0.starts_with(ADOPTED_PREFIX)
    }
}

impl fmt::Display for LoopId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

pub fn home() -> Result<PathBuf> {
    match std::env::var_os("SHIPKIT_HOME").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(platform::user_state_folder().context("there is no home folder; set SHIPKIT_HOME")?.join("shipkit")),
    }
}

/// The records of one project. Making this value creates nothing on disk.
#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    folder: PathBuf,
}

impl Project {
    pub fn at(root: &Path) -> Result<Self> {
        Self::known(&fs::canonicalize(root)?)
    }

    /// For a root that is canonical already, and may no longer exist.
    pub fn known(root: &Path) -> Result<Self> {
        let key = Digest::of_path(root);
        Ok(Self { folder: home()?.join("projects").join(key.to_string()), root: root.into() })
    }

    /// Every project that has had a loop.
    pub fn all() -> Result<Vec<Self>> {
        let folder = home()?.join("projects");
        let roots =
            files::names_in(&folder)?.into_iter().filter_map(|key| fs::read(folder.join(key).join("root")).ok());
        roots.map(|root| Self::known(&platform::path_from_bytes(&root))).collect()
    }

    /// The project that a command typed in `folder` is about: the nearest with state files or records,
    /// looking no higher than the repository's top.
    pub fn around(folder: &Path) -> Result<Self> {
        let folder = fs::canonicalize(folder)?;
        for ancestor in folder.ancestors() {
            let project = Self::known(ancestor)?;
            if project.folder.exists() || ancestor.join(".shipkit").is_dir() {
                return Ok(project);
            }
            if ancestor.join(".git").exists() {
                break;
            }
        }
        Self::known(&folder)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn loop_folder(&self, id: &LoopId) -> PathBuf {
        self.folder.join("loops").join(&id.0)
    }

    /// Guards the project's state files and the records of its session loops.
    pub fn lock(&self) -> Result<Lock> {
        let path = self.folder.join("lock");
        Lock::wait(&path).or_else(|_| {
            files::create_private_folder(&self.folder)?;
            Lock::wait(&path)
        })
    }

    pub fn live_ids(&self) -> Result<Vec<LoopId>> {
        self.ids_in("live")
    }

    pub fn all_ids(&self) -> Result<Vec<LoopId>> {
        self.ids_in("loops")
    }

    fn ids_in(&self, folder: &str) -> Result<Vec<LoopId>> {
        Ok(files::names_in(&self.folder.join(folder))?.iter().filter_map(|name| LoopId::parse(name)).collect())
    }

    /// The loop that was started or resumed last, by `session` or by anyone.
    pub fn latest_id(&self, session: Option<&str>) -> Result<Option<LoopId>> {
        Ok(files::if_present(fs::read_to_string(self.latest_path(session)))?.and_then(|id| LoopId::parse(&id)))
    }

    fn latest_path(&self, session: Option<&str>) -> PathBuf {
        self.folder.join(
            session.map_or_else(|| "latest".into(), |session| format!("{LATEST_BY_SESSION}/{}", safe_name(session))),
        )
    }

    /// Lists the loop as live, and as the project's latest.
    pub fn mark_started(&self, id: &LoopId, session: Option<&str>) -> Result<()> {
        if !self.folder.join("root").exists() {
            files::replace(&self.folder.join("root"), self.root.as_os_str().as_encoded_bytes(), Survive::Crash)?;
        }
        files::replace(&self.latest_path(None), id.0.as_bytes(), Survive::Crash)?;
        if session.is_some() {
            files::create_private_folder(&self.folder.join(LATEST_BY_SESSION))?;
            files::replace(&self.latest_path(session), id.0.as_bytes(), Survive::Crash)?;
        }
        self.mark("live", &id.0).map(drop)
    }

    pub fn mark_ended(&self, id: &LoopId) -> Result<()> {
        files::if_present(fs::remove_file(self.folder.join("live").join(&id.0)))?;
        Ok(())
    }

    pub fn was_mentioned(&self, subject: Digest) -> bool {
        self.folder.join("mentioned").join(subject.to_string()).exists()
    }

    /// Whether this is the first mention. If that cannot be remembered, every mention is the first.
    pub fn mention(&self, subject: Digest) -> bool {
        self.mark("mentioned", &subject.to_string()).unwrap_or(true)
    }

    /// Makes an empty file, and says whether it is new.
    fn mark(&self, folder: &str, name: &str) -> Result<bool> {
        let path = self.folder.join(folder).join(name);
        if path.exists() {
            return Ok(false);
        }
        files::create_private_folder(&self.folder.join(folder))?;
        fs::write(path, "")?;
        Ok(true)
    }
}

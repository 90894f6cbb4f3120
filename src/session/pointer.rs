//! One small file for each session that owns a loop. It is how a deleted state file is noticed.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use fs_err as fs;
use serde::{Deserialize, Serialize};

use crate::journal::home::{LoopId, home};
use crate::sys::files::{self, Survive};
use crate::text::safe_name;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pointer {
    /// Each loop that the session owns and has not seen end, with its project.
    pub loops: Vec<(LoopId, OsString)>,
    /// The `prompt_id` of the turn in which they run.
    pub turn: Option<String>,
    /// Commands that were carried out while still in Claude Code's queue, with their answers.
    /// They come again once the turn has ended, and must not act twice.
    pub answered: Vec<(String, String)>,
    /// The loop that was verified in this turn. Another hook may yet set the model working again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<Verified>,
    /// The final reports that `claude -p` has yet to print.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reports: Vec<(LoopId, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verified {
    pub id: LoopId,
    pub transcript_offset: u64,
}

pub fn folder() -> Result<PathBuf> {
    Ok(home()?.join("sessions"))
}

fn path(session: &str) -> Result<PathBuf> {
    Ok(folder()?.join(safe_name(session)))
}

impl Pointer {
    /// An unreadable pointer is an empty one: each state file also names its record.
    pub fn load(session: &str) -> Self {
        let bytes = path(session).ok().and_then(|path| std::fs::read(path).ok());
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty() && self.answered.is_empty() && self.verified.is_none() && self.reports.is_empty()
    }

    pub fn save(&self, session: &str) -> Result<()> {
        if self.is_empty() {
            files::if_present(fs::remove_file(path(session)?))?;
            return Ok(());
        }
        files::create_private_folder(&folder()?)?;
        files::replace(&path(session)?, &serde_json::to_vec(self)?, Survive::Crash)
    }
}

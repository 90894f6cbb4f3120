//! Where a loop's watch over the tree stands. It is saved at each step, since each stop of a session is a new process.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::checkpoint::Checkpoint;
use crate::sys::files::{self, Survive};
use crate::text::digest::Digest;

const FILE_NAME: &str = "changes.json";

/// A stored format: a new field needs a default.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts about the work so far")]
pub struct Memory {
    /// The name of the folder that holds the checkpoints below.
    pub store: String,
    /// The tree as the work found it, with what other people have changed since.
    pub start: Option<Checkpoint>,
    pub last: Option<Checkpoint>,
    /// Stands in for `last` where no checkpoint can be taken.
    pub fingerprint: Option<Digest>,
    /// The model may be changing the tree.
    pub in_turn: bool,
    /// A turn that was not verified changed something, which is progress for the next that is.
    pub unjudged_work: bool,
    /// Work was done that `start` and `last` do not show, such as a commit, or an earlier run's edits.
    pub unseen_work: bool,
    /// Files that were there at the start may hold an earlier run's work.
    pub inherited: bool,
    pub failure: Option<Digest>,
    /// The check has failed on the starting tree, so something was done if it now passes there.
    pub failed_at_start: bool,
}

impl Memory {
    /// One that is missing or damaged knows nothing, so that everything counts as a change.
    pub fn load(record_folder: &Path) -> Self {
        files::read_json(&record_folder.join(FILE_NAME)).unwrap_or_default()
    }

    pub fn save(&self, record_folder: &Path) -> Result<()> {
        files::replace(&record_folder.join(FILE_NAME), &serde_json::to_vec(self)?, Survive::Crash)
    }
}

//! The record of a restore that is under way, and how it ends after a crash.

use std::path::PathBuf;

use anyhow::{Context, Result};
use fs_err as fs;
use serde::{Deserialize, Serialize};

use super::Pause;
use super::step::Step;
use crate::checkpoint::store::{Store, VERSION};
use crate::sys::files::{Survive, if_present, parse_versioned, replace};

const FILE: &str = "restore.json";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// No file of the user's has been touched.
    Drafting,
    Swapping,
    /// Every file is in place, and only the old ones remain to be deleted.
    Done,
}

#[derive(Serialize, Deserialize)]
pub struct Intent {
    pub version: u32,
    pub phase: Phase,
    pub steps: Vec<Step>,
}

/// What became of a restore that was cut short.
#[derive(Debug, PartialEq, Eq)]
pub struct Recovery {
    /// Otherwise it was undone.
    pub finished: bool,
    /// Files that were not put back, because someone changed them meanwhile.
    pub kept: Vec<PathBuf>,
}

impl Store {
    /// Finishes or undoes a restore that was cut short. `None`, at next to no cost, if there was none.
    pub fn recover(&self) -> Result<Option<Recovery>> {
        let _lock = self.lock()?;
        self.recover_locked(&mut || Ok(()))
    }

    /// May itself be cut short and run again.
    pub(in crate::checkpoint) fn recover_locked(&self, pause: Pause<'_>) -> Result<Option<Recovery>> {
        let file = self.folder.join(FILE);
        let Some(json) = if_present(fs::read(&file))? else { return Ok(None) };
        let intent: Intent =
            parse_versioned(&json, VERSION).with_context(|| format!("cannot read {}", file.display()))?;
        let finished = intent.phase == Phase::Done;
        let mut kept = Vec::new();
        for step in intent.steps.iter().rev() {
            pause()?;
            if intent.phase == Phase::Swapping && !step.undo(&self.root)? {
                kept.push(step.name.path());
            }
            step.clear(&self.root)?;
        }
        if finished {
            for step in &intent.steps {
                step.remove_empty_folders(&self.root, &self.scope().project);
            }
        }
        pause()?;
        fs::remove_file(file)?;
        Ok(Some(Recovery { finished, kept }))
    }

    pub(super) fn record(&self, intent: &Intent) -> Result<()> {
        replace(&self.folder.join(FILE), &serde_json::to_vec(intent)?, Survive::PowerLoss)
    }
}

//! Which checkpoint holds the files as they were before the work. These types are a stored format.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Changes;
use crate::check::guard::{is_code, is_test_file};
use crate::checkpoint::{Change, Checkpoint, Store, Tracking};
use crate::sys::files::slashed;

/// A checkpoint and the store that holds it, which may be another tree's or an earlier run's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub(super) store: OsString,
    pub(super) at: Checkpoint,
}

/// Where the original files are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub(super) anchor: Anchor,
    /// Set while the originals are older than the start that [`Changes`] knows: that start, when it was first seen.
    /// Whatever has changed in it since is other people's doing.
    pub(super) carried_past: Option<Anchor>,
}

impl Anchor {
    /// Whether code or tests differ between two checkpoints of one store.
    pub fn differs_in_code(&self, other: &Self) -> bool {
        let changes = || Origin::at(self.clone()).store()?.changes(self.at, other.at);
        let is_relevant = |change: &Change| {
            let name = slashed(&change.path);
            change.tracking() != Tracking::Ignored && (is_code(&name) || is_test_file(&name))
        };
        self != other && changes().is_ok_and(|changes| changes.iter().any(is_relevant))
    }
}

impl Origin {
    pub fn anchor(&self) -> Anchor {
        self.anchor.clone()
    }

    pub fn at(anchor: Anchor) -> Self {
        Self { anchor, carried_past: None }
    }

    /// Keeps up with `start`, which moves when other people edit files, and when the model enters another tree.
    pub fn follow(&mut self, start: Anchor) {
        match &self.carried_past {
            None if start.store == self.anchor.store => self.anchor = start,
            Some(seen) if seen.store == start.store => {}
            _ => self.carry_past(start),
        }
    }

    pub fn carry_past(&mut self, start: Anchor) {
        self.carried_past = Some(start);
    }

    pub(super) fn store(&self) -> Result<Store> {
        Store::open(Path::new(&self.anchor.store))?.context("the checkpoints that hold the original files are gone")
    }

    /// The names of the original files in the project at `place`.
    pub fn names(&self, changes: &Changes) -> Result<Vec<String>> {
        let project = changes.project()?;
        let files = self.store()?.files(self.anchor.at)?;
        Ok(files.iter().filter_map(|(path, _)| path.strip_prefix(&project).ok()).map(slashed).collect())
    }
}

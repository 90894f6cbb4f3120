//! What a loop changed in the tree, as stretches between two checkpoints. Other people's edits lie in the gaps.
//!
//! `timeline.jsonl` lies in the folder of the checkpoints that it names, and has their format version.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use serde::{Deserialize, Serialize};

use crate::checkpoint::{Change, Checkpoint, Store};
use crate::sys::files;
use crate::text::digest::Digest;

const FOLDER: &str = "checkpoints";
const FILE_NAME: &str = "timeline.jsonl";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stretch {
    pub iteration: u32,
    pub by: Author,
    pub from: Checkpoint,
    pub to: Checkpoint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    Model,
    Check,
    /// A failed attempt was taken out.
    Rollback,
    /// `shipkit undo`.
    Undo,
    /// The loop was cut off, so the model's edits cannot be told from later ones.
    Unknown,
}

/// A loop's checkpoints of one work tree.
pub struct Timeline {
    pub store: Store,
    folder: PathBuf,
}

impl Timeline {
    /// A session can move to another work tree, so each tree has a folder of its own.
    pub fn folder_for(record_folder: &Path, place: &Path) -> PathBuf {
        Self::folder_named(record_folder, &Digest::of(place.as_os_str().as_encoded_bytes()).to_string())
    }

    pub fn folder_named(record_folder: &Path, name: &str) -> PathBuf {
        record_folder.join(FOLDER).join(name)
    }

    pub fn create(folder: &Path, place: &Path, excluded: &[PathBuf]) -> Result<Self> {
        Ok(Self { store: Store::create(folder, place, excluded)?, folder: folder.into() })
    }

    pub fn open(folder: &Path) -> Result<Option<Self>> {
        Ok(Store::open(folder)?.map(|store| Self { store, folder: folder.into() }))
    }

    /// A stretch in which no file changed is not kept.
    pub fn append(&self, stretch: Stretch) -> Result<()> {
        if stretch.from.content() == stretch.to.content() {
            return Ok(());
        }
        // The newline comes first, so that a torn line costs only itself.
        let line = format!("\n{}", serde_json::to_string(&stretch)?);
        Ok(fs::OpenOptions::new()
            .append(true)
            .create(true)
            .open(self.folder.join(FILE_NAME))?
            .write_all(line.as_bytes())?)
    }

    /// Oldest first.
    pub fn stretches(&self) -> Result<Vec<Stretch>> {
        let text = files::if_present(fs::read_to_string(self.folder.join(FILE_NAME)))?.unwrap_or_default();
        Ok(text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }

    /// What `stretches` changed at or below `paths`, or everywhere if there are none. Oldest first.
    pub fn changes<'a>(
        &self,
        stretches: impl IntoIterator<Item = &'a Stretch>,
        paths: &[PathBuf],
    ) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for stretch in stretches {
            changes.extend(self.store.changes_within(stretch.from, stretch.to, paths)?);
        }
        Ok(changes)
    }
}

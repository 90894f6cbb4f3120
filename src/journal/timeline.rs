//! What a loop changed in the tree, as stretches between two checkpoints. Other people's edits lie in the gaps.
//!
//! `timeline.jsonl` lies in the folder of the checkpoints that it names, and has their format version.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use serde::{Deserialize, Serialize};

use crate::checkpoint::{Change, Checkpoint, Recovery, Store};
use crate::sys::files::{self, Survive};
use crate::text::digest::Digest;

const FOLDER: &str = "checkpoints";
const FILE_NAME: &str = "timeline.jsonl";
/// The stretch that a restore is making, until it is in the timeline.
const PENDING_FILE: &str = "pending.json";
const UNDONE_FILE: &str = "undone.json";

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

/// The iterations whose work has been undone, wholly or in part. A task list's state follows it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Undone {
    pub now: BTreeSet<u32>,
    pub before_last_undo: BTreeSet<u32>,
}

/// A loop's checkpoints of one work tree.
pub struct Timeline {
    pub store: Store,
    folder: PathBuf,
}

impl Timeline {
    /// A session can move to another work tree, so each tree has a folder of its own.
    pub fn folder_for(record_folder: &Path, place: &Path) -> PathBuf {
        Self::folder_named(record_folder, &Digest::of_path(place).to_string())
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

    /// Carries out `plan` in the tree, as a stretch `by` that author.
    pub fn restore(&self, iteration: u32, by: Author, plan: &[Change]) -> Result<Stretch> {
        let from = self.store.take()?;
        let stretch = Stretch { iteration, by, from, to: self.store.with_changes(from, plan)? };
        // Noted first, so that no crash leaves a change in the tree that cannot be reversed.
        let pending = self.folder.join(PENDING_FILE);
        files::replace(&pending, &serde_json::to_vec(&stretch)?, Survive::PowerLoss)?;
        let restored = self.store.restore(plan);
        if restored.is_ok() {
            self.append(stretch)?;
            fs::remove_file(pending)?;
        } else {
            self.recover()?;
        }
        restored.map(|_| stretch)
    }

    /// Finishes or takes back a [`Self::restore`] that was killed.
    pub fn recover(&self) -> Result<Option<Recovery>> {
        let recovery = self.store.recover()?;
        let file = self.folder.join(PENDING_FILE);
        let Some(json) = files::if_present(fs::read(&file))? else { return Ok(recovery) };
        let pending: Stretch = serde_json::from_slice(&json)?;
        let finished = match &recovery {
            Some(recovery) => recovery.finished,
            None => self.shows_in_the_tree(pending)?,
        };
        if finished && self.stretches()?.last() != Some(&pending) {
            self.append(pending)?;
        }
        fs::remove_file(file)?;
        Ok(Some(Recovery { finished, kept: recovery.map(|recovery| recovery.kept).unwrap_or_default() }))
    }

    /// A restore changes all of its files or none, so one that is as it wanted is enough.
    fn shows_in_the_tree(&self, stretch: Stretch) -> Result<bool> {
        let different = self.store.changes(stretch.to, self.store.take()?)?;
        let different: BTreeSet<_> = different.into_iter().map(|change| change.path).collect();
        Ok(self.store.changes(stretch.from, stretch.to)?.iter().any(|change| !different.contains(&change.path)))
    }

    /// Oldest first.
    pub fn stretches(&self) -> Result<Vec<Stretch>> {
        let text = files::if_present(fs::read_to_string(self.folder.join(FILE_NAME)))?.unwrap_or_default();
        Ok(text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }

    /// What the model and the check changed in `iteration`. Oldest first.
    pub fn work_of(&self, iteration: u32) -> Result<Vec<Change>> {
        let is_work = |it: &&Stretch| it.iteration == iteration && matches!(it.by, Author::Model | Author::Check);
        self.changes(self.stretches()?.iter().filter(is_work), &[])
    }

    pub fn undone(&self) -> Undone {
        files::read_json(&self.folder.join(UNDONE_FILE)).unwrap_or_default()
    }

    /// Runs an `undo` that leaves `iterations` undone. They are noted first, so that no crash leaves lost work counted.
    pub fn undoing<T>(&self, iterations: BTreeSet<u32>, undo: impl FnOnce() -> Result<T>) -> Result<T> {
        let file = self.folder.join(UNDONE_FILE);
        let save = |undone: &Undone| files::replace(&file, &serde_json::to_vec(undone)?, Survive::PowerLoss);
        let old = self.undone();
        save(&Undone { now: old.now.union(&iterations).copied().collect(), before_last_undo: old.now.clone() })?;
        let result = undo();
        save(&if result.is_ok() { Undone { now: iterations, before_last_undo: old.now } } else { old })?;
        result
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

//! A plan loop's files: the plan, the ledger beside the journal, and the views in `.caw/` that /cw:loop users know.

mod loop_state;
mod metrics;
mod output;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use fs_err as fs;
use serde::{Deserialize, Serialize};

use crate::engine::limits::{Limits, Spent};
use crate::engine::outcome::Ending;
use crate::plan::file::{LIMIT_MEGABYTES, Plan, PlanError, Shape, edited};
use crate::plan::machine::{Changes, IterationRecord, Ledger, Options, Progress};
use crate::sys::files::{self, Survive};

pub const FOLDER: &str = ".caw";
const LOOP_STATE: &str = "loop_state.json";
const OUTPUT: &str = "iteration_output.md";
const METRICS: &str = "metrics.json";
const LEDGER: &str = "steps.json";
const LEDGER_VERSION: u32 = 1;
const COMPANIONS: [&str; 5] = ["spec.md", "requirements.md", "proposal.md", "design.md", "plan.md"];
const SET_ASIDE: &str = "before";

/// Making this value touches nothing on disk.
pub struct PlanFiles<'a> {
    /// The project, which has the views.
    pub root: &'a Path,
    /// The project's root in the work tree that has the plan.
    pub tree: &'a Path,
    /// The loop's folder in the journal.
    pub record_folder: &'a Path,
    pub options: &'a Options,
}

/// Where a loop stands, for the views.
pub struct View<'a> {
    pub loop_id: &'a str,
    pub task: &'a str,
    pub promise: Option<&'a str>,
    pub started_at: DateTime<Utc>,
    pub now: DateTime<Utc>,
    pub limits: &'a Limits,
    pub spent: &'a Spent,
    pub stage: Stage<'a>,
    pub progress: &'a Progress,
    pub ledger: &'a Ledger,
}

#[derive(Clone, Copy)]
pub enum Stage<'a> {
    Running,
    Paused,
    Ended(&'a Ending),
}

/// One iteration, for the views.
pub struct IterationView<'a> {
    pub number: u32,
    pub started_at: DateTime<Utc>,
    pub completed_at: DateTime<Utc>,
    pub record: &'a IterationRecord,
    pub summary: &'a str,
    /// The model's own account of it.
    pub notes: &'a str,
}

#[derive(Serialize, Deserialize)]
struct StoredLedger<L> {
    version: u32,
    ledger: L,
}

pub fn read_plan(path: &Path, shape: Option<Shape>) -> Result<Plan, PlanError> {
    let bytes = files::read_limited(path, LIMIT_MEGABYTES);
    Plan::parse(&bytes.map_err(|error| PlanError::Unreadable(format!("{error:#}")))?.ok_or(PlanError::Missing)?, shape)
}

impl PlanFiles<'_> {
    /// Before a new loop starts: moves the plan and views of an earlier task into this loop's record, under `before/`.
    /// A plan that the user named stays. Gives the old plan's new place, if there was one.
    pub fn set_aside(&self) -> Result<Option<PathBuf>> {
        self.put_away(&self.in_caw(LOOP_STATE), SET_ASIDE)?;
        self.put_away(&self.in_caw(OUTPUT), SET_ASIDE)?;
        if self.options.plan.is_some() { Ok(None) } else { self.put_away(&self.plan_path(), SET_ASIDE) }
    }

    /// Copies the plan into the work tree that the model has entered in `iteration`.
    /// A different plan that lies there is kept in the record, and its new place is given.
    pub fn carry_plan_to(&self, tree: &Path, iteration: u32) -> Result<Option<PathBuf>> {
        let (old, new) = (self.plan_path(), tree.join(self.options.plan_path()));
        let Some(bytes) = files::read_limited(&old, LIMIT_MEGABYTES)? else { return Ok(None) };
        if files::read_limited(&new, LIMIT_MEGABYTES)?.as_ref() == Some(&bytes) {
            return Ok(None);
        }
        let kept = self.put_away(&new, &format!("{SET_ASIDE}-iteration-{iteration}"))?;
        new.parent().map(fs::create_dir_all).transpose()?;
        files::replace(&new, &bytes, Survive::PowerLoss)?;
        Ok(kept)
    }

    /// Copies and then removes, since the record may be on another disk.
    fn put_away(&self, path: &Path, folder: &str) -> Result<Option<PathBuf>> {
        if !path.is_file() {
            return Ok(None);
        }
        let name = path.file_name().unwrap_or_default();
        let folder = self.record_folder.join(folder);
        files::create_private_folder(&folder)?;
        let mut copy = fs::File::create(folder.join(name))?;
        std::io::copy(&mut fs::File::open(path)?, &mut copy)?;
        copy.sync_all()?;
        fs::remove_file(path)?;
        Ok(Some(folder.join(name)))
    }

    pub fn read_plan(&self) -> Result<Plan, PlanError> {
        read_plan(&self.plan_path(), Some(self.options.shape))
    }

    /// The documents beside the plan that tools such as spec-kit and Kiro write with it.
    pub fn companions(&self) -> Vec<&'static str> {
        let plan = self.plan_path();
        let is_there = |name: &&str| plan.with_file_name(name) != plan && plan.with_file_name(name).is_file();
        COMPANIONS.into_iter().filter(is_there).collect()
    }

    /// Empty until a plan has been read.
    pub fn read_ledger(&self) -> Result<Ledger> {
        let path = self.record_folder.join(LEDGER);
        let Some(json) = files::if_present(fs::read(&path))? else { return Ok(Ledger::default()) };
        let stored: StoredLedger<Ledger> = files::parse_versioned(&json, LEDGER_VERSION)
            .with_context(|| format!("the record {} cannot be read", path.display()))?;
        Ok(stored.ledger)
    }

    /// Edits the plan as it is now, and then saves the ledger. Call it once the journal holds the progress.
    pub fn save(&self, changes: &Changes, ledger: &Ledger) -> Result<()> {
        if !changes.edits.is_empty() {
            self.edit_plan(changes)
                .with_context(|| format!("cannot update the plan {}", self.plan_path().display()))?;
        }
        if changes.ledger_changed { self.save_ledger(ledger) } else { Ok(()) }
    }

    pub fn save_ledger(&self, ledger: &Ledger) -> Result<()> {
        let bytes = serde_json::to_vec(&StoredLedger { version: LEDGER_VERSION, ledger })?;
        files::replace(&self.record_folder.join(LEDGER), &bytes, Survive::Crash)
    }

    fn edit_plan(&self, changes: &Changes) -> Result<()> {
        let bytes = files::read_limited(&self.plan_path(), LIMIT_MEGABYTES)?.ok_or(PlanError::Missing)?;
        files::replace(&self.plan_path(), &edited(&bytes, self.options.shape, &changes.edits)?, Survive::PowerLoss)
    }

    /// Writes the views afresh from all of the journal's iterations. If the loop has ended, also updates `metrics.json`.
    pub fn write_views(&self, view: &View, iterations: &[IterationView]) -> Result<()> {
        loop_state::write(&self.view_path(LOOP_STATE)?, view, self.options, iterations)?;
        output::write(&self.view_path(OUTPUT)?, iterations)?;
        if matches!(view.stage, Stage::Ended(_)) { metrics::count(&self.in_caw(METRICS), view) } else { Ok(()) }
    }

    /// A cloned repository may hold a link there, to a file of the user's that must not be written over.
    fn view_path(&self, name: &str) -> Result<PathBuf> {
        let path = self.in_caw(name);
        match files::if_present(fs::symlink_metadata(&path))? {
            None => fs::create_dir_all(self.root.join(FOLDER))?,
            Some(metadata) if !metadata.is_file() => fs::remove_file(&path)?,
            Some(_) => {}
        }
        Ok(path)
    }

    fn plan_path(&self) -> PathBuf {
        self.tree.join(self.options.plan_path())
    }

    fn in_caw(&self, name: &str) -> PathBuf {
        self.root.join(FOLDER).join(name)
    }
}

#[cfg(test)]
mod tests;

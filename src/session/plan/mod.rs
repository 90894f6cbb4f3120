//! A plan loop's record, joined to its plan and its views.

pub mod files;
pub mod text;

use std::path::Path;

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};

use self::files::{IterationView, PlanFiles, Stage, View};
use self::text::Report;
use crate::journal::format::{Event, Iteration, Kind, Phase};
use crate::journal::record::Record;
use crate::plan::file::{Brief, PlanError};
use crate::plan::machine::{Ledger, Options, Progress};

pub struct PlanLoop<'a> {
    record: &'a Record,
    pub options: &'a Options,
    pub progress: &'a Progress,
}

impl<'a> PlanLoop<'a> {
    /// `None` for any other kind of loop.
    pub fn of(record: &'a Record) -> Option<Self> {
        let Kind::Plan(_, options) = &record.request.kind else { return None };
        Some(Self { record, options, progress: record.state.plan.as_deref()? })
    }

    pub fn files(&self) -> PlanFiles<'a> {
        let root = self.record.root();
        PlanFiles {
            root,
            tree: self.progress.tree.as_ref().map_or(root, Path::new),
            record_folder: self.record.folder(),
            options: self.options,
        }
    }

    pub fn report<'b>(&'b self, ledger: &'b Ledger) -> Report<'b> {
        Report { progress: self.progress, ledger, options: self.options }
    }

    /// For the step under way, from the plan as it is now.
    pub fn brief(&self) -> Option<Brief> {
        self.progress.brief(&self.files().read_plan().ok()?)
    }

    /// A plan that the user supplied is theirs to put right, so a loop does not go on with one that cannot be used.
    pub fn require_usable_plan(&self) -> Result<()> {
        let Some(path) = &self.options.plan else { return Ok(()) };
        match self.files().read_plan() {
            // The plan may be in a work tree that has gone, and the model is then asked for it.
            Ok(_) | Err(PlanError::Missing) => Ok(()),
            Err(error) => bail!("the plan {} cannot be used: {error}", path.display()),
        }
    }

    /// Writes the files in `.caw/` afresh from the journal.
    pub fn write_views(&self, ledger: &Ledger) -> Result<()> {
        let entries = self.record.entries()?;
        let mut began = self.record.started_at;
        let mut iterations = Vec::new();
        for entry in &entries {
            match &entry.event {
                Event::Iteration(iteration) => {
                    iterations.extend(view_of(iteration, std::mem::replace(&mut began, entry.at), entry.at));
                }
                Event::Resumed => began = entry.at,
                _ => {}
            }
        }
        self.files().write_views(&self.view(&self.record.id.to_string(), ledger), &iterations)
    }

    fn view<'b>(&'b self, loop_id: &'b str, ledger: &'b Ledger) -> View<'b> {
        let Record { request, state, started_at, updated_at, .. } = self.record;
        View {
            loop_id,
            task: &request.task,
            promise: request.kind.promise(),
            started_at: *started_at,
            now: *updated_at,
            limits: &state.limits,
            spent: &state.spent,
            stage: match &state.phase {
                Phase::Ended(ending) => Stage::Ended(ending),
                phase if phase.is_active() && !state.binding.owner.left => Stage::Running,
                _ => Stage::Paused,
            },
            progress: self.progress,
            ledger,
        }
    }
}

/// Brings a plan loop's plan to the work tree at `place`, where the check runs too. Gives a notice if it moved.
pub fn follow_the_model(record: &mut Record, place: &Path) -> Result<Option<String>> {
    let Some(files) = PlanLoop::of(record).map(|plan| plan.files()).filter(|files| files.tree != place) else {
        return Ok(None);
    };
    let kept = files.carry_plan_to(place, record.state.spent.iterations)?;
    let kept = kept.map(|kept| format!(" The one that was there is now {}.", kept.display())).unwrap_or_default();
    let (from, to) = (files.tree.display(), place.display());
    let notice = format!("the plan follows the model to {to}; work done in {from} is not copied.{kept}");
    let tree = (place != files.root).then(|| place.into());
    record.state.plan.get_or_insert_default().tree = tree;
    Ok(Some(notice))
}

fn view_of(iteration: &Iteration, started_at: DateTime<Utc>, completed_at: DateTime<Utc>) -> Option<IterationView<'_>> {
    let Iteration { number, summary, notes, .. } = iteration;
    Some(IterationView {
        number: *number,
        started_at,
        completed_at,
        record: iteration.plan.as_deref()?,
        summary,
        notes,
    })
}

/// Raises the cap to what the plan calls for, unless the user has set one. Gives the new cap.
pub fn grow_cap(record: &mut Record, ledger: &Ledger) -> Option<u32> {
    let Record { request, state, .. } = record;
    let Kind::Plan(_, options) = &request.kind else { return None };
    let cap = state.limits.iterations.filter(|&cap| Some(cap) == request.limits.iterations)?;
    state.limits.iterations = Some(state.plan.as_mut()?.grown_cap(cap, state.spent.iterations, ledger, options)?);
    state.limits.iterations
}

//! A plan loop's record, joined to its plan and its views.

pub mod files;
pub mod text;

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, Utc};

use self::files::{IterationView, PlanFiles, Stage, View};
use crate::journal::format::{Event, Iteration, Kind, Phase};
use crate::journal::record::Record;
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
        Some(Self { record, options, progress: record.standing.plan.as_deref()? })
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

    /// Updates the views without reading the journal. `iteration` is the one just judged, and when it began.
    pub fn update_views(&self, ledger: &Ledger, iteration: Option<(&Iteration, DateTime<Utc>)>) -> Result<()> {
        let iteration = iteration.and_then(|(iteration, began)| view_of(iteration, began, self.record.updated_at));
        self.files().update_views(&self.view(&self.record.id.to_string(), ledger), iteration.as_ref())
    }

    pub fn rebuild_views(&self) -> Result<()> {
        let (entries, mut began, mut iterations) = (self.record.entries()?, self.record.started_at, Vec::new());
        for entry in &entries {
            match &entry.event {
                Event::Iteration(iteration) => {
                    iterations.extend(view_of(iteration, std::mem::replace(&mut began, entry.at), entry.at));
                }
                Event::Resumed => began = entry.at,
                _ => {}
            }
        }
        self.files().rebuild_views(&self.view(&self.record.id.to_string(), &self.files().read_ledger()?), &iterations)
    }

    fn view<'b>(&'b self, loop_id: &'b str, ledger: &'b Ledger) -> View<'b> {
        let Record { request, standing, started_at, updated_at, .. } = self.record;
        View {
            loop_id,
            task: &request.task,
            promise: request.kind.promise(),
            started_at: *started_at,
            now: *updated_at,
            limits: &standing.limits,
            spent: &standing.spent,
            stage: match &standing.phase {
                Phase::Ended(ending) => Stage::Ended(ending),
                phase if phase.is_active() && !standing.binding.left => Stage::Running,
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
    let kept = files.carry_plan_to(place, record.standing.spent.iterations)?;
    let kept = kept.map(|kept| format!(" The one that lay there is now {}.", kept.display())).unwrap_or_default();
    let (from, to) = (files.tree.display(), place.display());
    let notice = format!("the plan follows the model to {to}; work done in {from} is not copied.{kept}");
    let tree = (place != files.root).then(|| place.into());
    record.standing.plan.get_or_insert_default().tree = tree;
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

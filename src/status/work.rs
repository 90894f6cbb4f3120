//! One loop's changes to the tree, as `diff`, `undo` and `history` read them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};

use crate::check::{Changes, changed_at};
use crate::checkpoint::{Change, Tracking};
use crate::journal::projects::Projects;
use crate::journal::record::Record;
use crate::journal::timeline::{Author, Stretch, Timeline};
use crate::session::scan;
use crate::session::transcript::Transcript;

pub struct Work {
    pub record: Record,
    pub is_running: bool,
    pub timeline: Timeline,
    /// With the turn that is under way, or that a crash cut off.
    pub stretches: Vec<Stretch>,
}

impl Work {
    /// The newest loop that answers to `name`, or the newest of all. One that never called the model hides no other.
    pub fn find(projects: &Projects, name: Option<&str>) -> Result<Self> {
        let is_idle = |record: &Record| {
            record.state.ending().is_some() && record.state.spent.iterations == 0 && !record.request.kind.is_runner()
        };
        let loops = scan::across(projects)?;
        let named =
            loops.iter().filter(|(_, found)| !found.is_refusal() && name.is_none_or(|name| found.answers_to(name)));
        let found = named.min_by_key(|(_, found)| found.record().is_some_and(is_idle));
        let (project, found) = found.with_context(|| match name {
            None => "this project has had no loop".into(),
            Some(name) if Path::new(name).exists() => {
                format!("no loop is named `{name}`; put `--` before a file's name")
            }
            Some(name) => format!("this project has had no loop named `{name}`; `shipkit history` lists them"),
        })?;
        let record = found.record().context("the loop has no record")?;
        Self::of(record, found.status(project, None, Utc::now()).is_active())
    }

    pub fn of(record: &Record, is_running: bool) -> Result<Self> {
        let changes = Changes::of_record(record.folder());
        let iteration = record.state.spent.iterations + u32::from(record.request.kind.is_runner());
        let is_ending = record.state.binding.owner.stop_requested;
        let author = if is_running && !is_ending { Author::Model } else { Author::Unknown };
        // A tree that is gone has no open turn to look at, and what was recorded can still be shown.
        let open = changes.open_stretch(iteration, author).ok().flatten();
        let Some(timeline) = changes.into_timeline() else {
            bail!(
                "{} has no checkpoints; they need git, and a loop that shipkit 0.2 or later started",
                record.request.name
            );
        };
        let stretches = timeline.stretches()?.into_iter().chain(open).collect();
        Ok(Self { record: record.clone(), is_running, timeline, stretches })
    }

    /// What the loop changed in `iteration`, or in all. Ignored files are left out, since they may hold secrets.
    pub fn visible_changes(&self, iteration: Option<u32>) -> Result<Vec<Change>> {
        let counts = |stretch: &&Stretch| match iteration {
            Some(number) => stretch.iteration == number && !matches!(stretch.by, Author::Undo | Author::Rollback),
            None => stretch.by != Author::Undo,
        };
        let mut changes =
            self.timeline.store.combine(&self.timeline.changes(self.stretches.iter().filter(counts), &[])?)?;
        changes.retain(|change| change.tracking() != Tracking::Ignored);
        Ok(changes)
    }

    /// The files of a session's turns that were last written while the session could not have written them.
    ///
    /// The guards still judge these, since the transcript is no proof. It is doubt enough not to undo them.
    pub fn written_by_others(&self) -> Result<BTreeSet<PathBuf>> {
        let Some((transcript, since)) = &self.record.state.binding.transcript.kept_in else {
            return Ok(BTreeSet::new());
        };
        let busy = Transcript(transcript.into()).busy_since(*since);
        let mut last_authors = HashMap::new();
        for stretch in self.stretches.iter().filter(|_| busy.is_known) {
            let changes = self.timeline.changes([stretch], &[])?;
            last_authors.extend(changes.into_iter().map(|change| (change.path, stretch.by)));
        }
        let named: HashSet<_> = busy.named.iter().filter_map(|file| file.canonicalize().ok()).collect();
        let until = if self.is_running { Utc::now() } else { self.record.updated_at };
        let is_others = |path: &PathBuf| {
            let file = self.timeline.store.root().join(path);
            let is_idle = |at| (*since..until).contains(&DateTime::from(at)) && !busy.times.holds(at);
            !named.contains(&file) && changed_at(&file).is_some_and(is_idle)
        };
        let in_turns = last_authors.into_iter().filter(|(_, by)| *by == Author::Model);
        Ok(in_turns.map(|(path, _)| path).filter(is_others).collect())
    }

    /// Records a turn that was cut off, so that what is done next is not taken for a part of it.
    pub fn close_turn(&self) {
        let iteration = self.stretches.last().map_or(0, |stretch| stretch.iteration);
        Changes::of_record(self.record.folder()).close_cut_off_turn(iteration);
    }

    pub fn require_iteration(&self, number: u32) -> Result<()> {
        let last =
            self.stretches.iter().map(|stretch| stretch.iteration).fold(self.record.state.spent.iterations, u32::max);
        ensure!(number <= last, "{} has no iteration {number}; its last is {last}", self.record.request.name);
        Ok(())
    }

    /// `paths`, typed in `folder`, as the checkpoints name them.
    pub fn names_of(&self, paths: &[PathBuf], folder: &Path) -> Result<Vec<PathBuf>> {
        let (root, folder) = (self.timeline.store.root(), fs_err::canonicalize(folder)?);
        let name = |path: &PathBuf| {
            let whole = crate::sys::files::without_dots(&folder.join(path));
            let inside = whole
                .strip_prefix(root)
                .with_context(|| format!("{} is outside {}", path.display(), root.display()))?;
            Ok(inside.into())
        };
        paths.iter().map(name).collect()
    }
}

/// For example: `deleted  tests/a.rs`.
pub fn describe(change: &Change) -> String {
    let verb = match (change.before, change.after) {
        (None, _) => "added",
        (_, None) => "deleted",
        _ => "changed",
    };
    format!("{verb:<8} {}", change.path.display())
}

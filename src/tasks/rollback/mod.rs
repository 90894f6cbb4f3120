//! Takes a failed attempt's own work out of the tree. Checkpoints hold the files, and git or jj the rest.

pub mod change;
mod choice;
mod excluded;
mod git;
mod jj;
mod moved;
mod report;
pub mod stored;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use self::change::{Change, Id, Open, Span};
pub use self::choice::Choice;
use self::git::Checkout;
use self::jj::Jj;
use self::moved::Place;
pub use self::report::Report;
use crate::check::Changes;
use crate::checkpoint::{Checkpoint, Reason, Store, Tracking};
use crate::journal::timeline::Author;
use crate::sys::signals;

enum Repository {
    /// The checkouts are as the attempt found them.
    Git {
        top: PathBuf,
        checkouts: Vec<Checkout>,
    },
    Jj(Box<Jj>),
    None,
}

pub struct Rollback {
    is_on: bool,
    repository: Repository,
    /// The tree as the attempt found it.
    start: Option<Checkpoint>,
    /// Where the files and folders lay that `start` leaves out.
    places: Vec<Place>,
}

impl Rollback {
    fn new(is_on: bool, repository: Repository) -> Self {
        Self { is_on, repository, start: None, places: Vec::new() }
    }

    /// For a run that has no checkpoints. Says whether a rollback was wanted.
    pub fn turn_off(&mut self) -> bool {
        std::mem::take(&mut self.is_on)
    }

    pub fn is_on(&self) -> bool {
        self.is_on
    }

    pub fn is_jj(&self) -> bool {
        matches!(self.repository, Repository::Jj(_))
    }

    /// Takes back what the agent did to git's HEAD, refs and index, and leaves the files. Gives remarks for the user.
    pub fn restore_git(&self, changes: &Changes) -> Result<Vec<String>> {
        let Repository::Git { checkouts, .. } = &self.repository else { return Ok(Vec::new()) };
        checkouts.first().map_or(Ok(Vec::new()), |top| finish(|| top.restore(changes.work_times())))
    }

    /// What has changed during the attempt, but is too large for checkpoints.
    pub fn beyond_reach(&self, changes: &Changes) -> Result<Vec<PathBuf>> {
        match (changes.timeline(), self.start.zip(changes.last_checkpoint())) {
            (Some(timeline), Some((start, last))) => oversized(&timeline.store, start, last),
            _ => Ok(Vec::new()),
        }
    }

    /// Starts an attempt from the last checkpoint. Under jj it goes on in the change of an `earlier` one if it can.
    pub fn begin(&mut self, label: &str, earlier: Option<&Open>, changes: &Changes) -> Result<Option<Open>> {
        self.start = changes.last_checkpoint();
        if let (true, Some(timeline), Some(start)) = (self.is_on, changes.timeline(), self.start) {
            let left_out = timeline.store.left_out(start)?.into_iter().filter(|(_, it)| it.reason != Reason::Excluded);
            self.places = left_out.filter_map(|(path, _)| Place::note(timeline.store.root(), &path)).collect();
        }
        match &mut self.repository {
            Repository::Git { top, checkouts } => *checkouts = git::note_all(top)?,
            Repository::Jj(jj) => return jj.begin(label, earlier).map(Some),
            Repository::None => {}
        }
        Ok(None)
    }

    pub fn keep(&mut self, span: Span, changes: &Changes) -> Result<Option<Change>> {
        let Repository::Jj(jj) = &mut self.repository else {
            return Ok(changes.timeline().map(|_| Change::Checkpoints(span)));
        };
        let commits = finish(|| jj.keep(changes.other_peoples()))?;
        Ok(Some(if changes.timeline().is_some() { Change::Both { span, commits } } else { Change::Commits(commits) }))
    }

    /// Leaves the attempt's edits in the tree. Gives the commit in which jj could take them up again.
    pub fn pause(&mut self) -> Result<Option<Id>> {
        let Repository::Jj(jj) = &mut self.repository else { return Ok(None) };
        finish(|| jj.pause())
    }

    /// The file at the absolute path `spared` stays as it is.
    pub fn roll_back(&mut self, span: &Span, changes: &mut Changes, spared: Option<&Path>) -> Result<Report> {
        let mut report = Report::default();
        let (true, Some(timeline), Some(start)) = (self.is_on, changes.timeline(), self.start) else {
            return self.pause().map(|_| report);
        };
        let store = &timeline.store;
        let mut work = changes.work_of(span.iteration)?;
        work.retain(|change| Some(store.root().join(&change.path).as_path()) != spared);
        let vacant: Vec<_> = self.places.iter().filter(|place| place.is_vacant(store.root())).collect();
        if !vacant.is_empty() {
            let earlier = store.files(start)?.into_iter().map(|(path, _)| path).collect();
            let left_out: HashSet<_> = store.left_out(start)?.into_iter().map(|(path, _)| path).collect();
            moved::bring_back(store.root(), &vacant, &earlier, |path| left_out.contains(path));
        }
        report.beyond_reach = store.left_out_changes(start, store.take()?)?;
        report.others = changes.other_peoples().iter().cloned().collect();
        report.files = finish(|| changes.take_out(span.iteration, Author::Rollback, work.clone()))?;
        match &mut self.repository {
            Repository::Git { checkouts, .. } => {
                for checkout in checkouts {
                    report.remarks.extend(finish(|| checkout.restore(changes.work_times()))?);
                }
            }
            Repository::Jj(jj) if jj.has_commits_of_others(changes.work_times())? => {
                report.remarks.push("jj's changes stay as they are, since someone else has committed".into());
            }
            Repository::Jj(jj) => finish(|| jj.roll_back())?,
            Repository::None => {}
        }
        Ok(report)
    }

    /// The files that the attempt deleted and that no commit holds, as of the last checkpoint.
    pub fn erased(&self, span: &Span, changes: &Changes) -> Result<Vec<crate::checkpoint::Change>> {
        let (true, Some(timeline)) = (self.is_on, changes.timeline()) else { return Ok(Vec::new()) };
        let mut work = timeline.store.combine(&timeline.work_of(span.iteration)?)?;
        work.retain(|change| {
            change.after.is_none() && matches!(change.tracking(), Tracking::Untracked | Tracking::Ignored)
        });
        Ok(work)
    }

    /// The tracked files that had uncommitted edits, and that the attempt left as they are committed.
    pub fn reset_to_head(
        &self,
        span: &Span,
        changes: &Changes,
        was_job: bool,
    ) -> Result<Vec<crate::checkpoint::Change>> {
        let (Repository::Git { checkouts, .. }, Some(timeline)) = (&self.repository, changes.timeline()) else {
            return Ok(Vec::new());
        };
        // Each git command that discards edits writes the index, and most tasks can so do without a call of git.
        let Some(top) = checkouts.first().filter(|top| was_job || top.has_newer_index()) else { return Ok(Vec::new()) };
        let mut work = timeline.store.combine(&timeline.work_of(span.iteration)?)?;
        work.retain(|change| change.tracking() == Tracking::Tracked);
        if !work.is_empty() {
            let differing = finish(|| top.differing_from_start())?;
            work.retain(|change| {
                differing.as_ref().is_some_and(|it| !change.path.ancestors().any(|path| it.contains(path)))
            });
        }
        Ok(work)
    }
}

/// The changed files and folders that checkpoints leave out for their size or number.
pub fn oversized(store: &Store, from: Checkpoint, to: Checkpoint) -> Result<Vec<PathBuf>> {
    let mut changes = store.left_out_changes(from, to)?;
    changes.retain(|change| matches!(change.reason, Reason::TooLarge | Reason::Crowded | Reason::HugeFolder));
    Ok(changes.into_iter().map(|change| change.path).collect())
}

/// Ctrl-C ends whichever command is running, but an ending must not be left half done.
fn finish<T>(mut step: impl FnMut() -> Result<T>) -> Result<T> {
    let interrupted_before = signals::interrupted();
    match step() {
        Err(_) if signals::interrupted() && !interrupted_before => step(),
        result => result,
    }
}

fn id(text: impl Into<String>) -> Result<Id> {
    Id::try_from(text.into()).map_err(anyhow::Error::msg)
}

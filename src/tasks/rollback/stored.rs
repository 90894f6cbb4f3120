//! Shows, reverts and takes up the work that earlier runs recorded.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::change::{Change, Commits, Span, Vcs};
use super::excluded::Excluded;
use super::git::snapshots;
use super::jj::{self, Jj};
use crate::check::Changes;
use crate::checkpoint::{self, Conflicts, DiffFormat, Store, Tracking};
use crate::journal::home::Project;
use crate::journal::timeline::{Author, Timeline};
use crate::runner::{Runner, top_of};

/// How an attempt stands to an earlier one that has no verdict.
#[derive(Clone, Copy, Default)]
pub struct Resumed {
    /// The tree is just as that one left it.
    pub is_untouched: bool,
    /// Some of its edits are now part of the starting point, since they may be the user's.
    pub has_leftovers: bool,
}

impl Span {
    fn changes(&self, folder: &Path) -> Result<Changes> {
        Ok(Changes::of_record(&Project::at(folder)?.loop_folder(&self.loop_id)))
    }

    pub fn timeline(&self, folder: &Path) -> Result<Timeline> {
        let timeline = self.changes(folder)?.into_timeline();
        timeline.with_context(|| {
            format!("the checkpoints of loop {} are gone: it was pruned, or ran in another folder", self.loop_id)
        })
    }
}

/// Makes the edits of the interrupted attempt `earlier` a part of the current one, as far as they are surely its own.
///
/// In a worktree that is the run's own they all are, and its branch would be incomplete without them.
pub fn take_up(runner: &mut Runner, earlier: &Span) -> Result<Resumed> {
    let folder = runner.folder();
    let timeline = earlier.timeline(folder)?;
    let store = &timeline.store;
    timeline.recover()?;
    let mut old = earlier.changes(folder)?;
    let was_cut_off = old.open_stretch(earlier.iteration, Author::Unknown)?.is_some();
    old.close_cut_off_turn(earlier.iteration);
    let mut stretches = timeline.stretches()?;
    stretches.retain(|stretch| stretch.iteration == earlier.iteration);
    let now = store.take()?;
    // jj moves git's HEAD itself, whenever it closes a change.
    if let Some(first) = stretches.first()
        && !store.root().join(".jj").is_dir()
        && store.head(first.from)? != store.head(now)?
    {
        return Ok(Resumed { is_untouched: false, has_leftovers: true });
    }
    let (doubtful, own): (Vec<_>, Vec<_>) = stretches
        .iter()
        .filter(|stretch| matches!(stretch.by, Author::Model | Author::Check | Author::Unknown))
        .partition(|stretch| stretch.by == Author::Unknown && runner.users_tree.is_none());
    runner.verifier.changes.take_up(runner.iteration, store, &store.plan_revert(&timeline.changes(own, &[])?)?)?;
    Ok(Resumed {
        is_untouched: !was_cut_off && old.last_checkpoint().is_some_and(|last| last.content() == now.content()),
        has_leftovers: !doubtful.is_empty(),
    })
}

enum Source<'a> {
    Checkpoints(Box<Timeline>, u32),
    Commits(&'a Commits),
}

fn source<'a>(folder: &Path, change: &'a Change) -> Result<Source<'a>> {
    let checkpoints = |span: &Span| span.timeline(folder).map(|it| Source::Checkpoints(Box::new(it), span.iteration));
    match change {
        Change::Both { span, commits } => Ok(checkpoints(span).unwrap_or(Source::Commits(commits))),
        Change::Checkpoints(span) => checkpoints(span),
        Change::Commits(commits) => Ok(Source::Commits(commits)),
    }
}

/// The change as a patch in git's format. Ignored files are left out, since they may hold secrets.
pub fn diff(folder: &Path, change: &Change) -> Result<Vec<u8>> {
    match source(folder, change)? {
        Source::Commits(commits) if commits.vcs == Vcs::Git => snapshots::diff(top_of(folder), commits),
        Source::Commits(commits) => jj::diff(top_of(folder), commits),
        Source::Checkpoints(timeline, iteration) => {
            let work = timeline.store.combine(&timeline.work_of(iteration)?)?;
            let (ignored, mut shown): (Vec<_>, Vec<_>) =
                work.into_iter().partition(|it| it.tracking() == Tracking::Ignored);
            let secrets: Vec<_> = ignored.iter().filter_map(|change| Some(change.before?.content)).collect();
            shown.retain(|change| {
                change.before.is_some() || change.after.is_none_or(|new| !secrets.contains(&new.content))
            });
            timeline.store.diff(&shown, DiffFormat::Patch)
        }
    }
}

/// Undoes `change` in the working tree, or fails and changes nothing.
pub fn revert(folder: &Path, own: &[PathBuf], change: &Change) -> Result<()> {
    match source(folder, change)? {
        Source::Commits(commits) if commits.vcs == Vcs::Git => {
            let scratch = tempfile::Builder::new().prefix("shipkit-").tempdir()?;
            let store = Store::create(scratch.path(), folder, own)?;
            store.restore(&plan(&store, &snapshots::changes(&store, commits)?)?).map(drop)
        }
        Source::Commits(commits) => Jj::open(top_of(folder), Excluded::new(top_of(folder), own))?.revert(commits),
        Source::Checkpoints(timeline, iteration) => {
            let store = &timeline.store;
            timeline.recover()?;
            let plan = plan(store, &timeline.work_of(iteration)?)?;
            let mut undone = timeline.undone().now;
            undone.insert(iteration);
            timeline.undoing(undone, || timeline.restore(iteration, Author::Undo, &plan)).map(drop)
        }
    }
}

fn plan(store: &Store, changes: &[checkpoint::Change]) -> Result<Vec<checkpoint::Change>> {
    let plan = store
        .plan_revert(changes)
        .map_err(|error| if error.is::<Conflicts>() { error.context("later edits conflict with it") } else { error })?;
    let paths: Vec<_> = plan.iter().map(|change| change.path.clone()).collect();
    match store.open_for_writing(&paths).first() {
        Some(path) => Err(anyhow!("a running program is writing to {}", path.display())),
        None => Ok(plan),
    }
}

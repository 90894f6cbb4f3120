//! `shipkit undo` and `/shipkit:undo`: takes a loop's changes back in the working tree. It never rewrites a commit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::work::{Work, describe};
use crate::checkpoint::{Change, head};
use crate::journal::projects::Projects;
use crate::journal::timeline::{Author, Stretch};
use crate::runner::TreeLock;
use crate::text::units::{counted, listed_paths};

const MOST_LISTED: usize = 50;

#[derive(clap::Args)]
pub struct Flags {
    /// The loop's name or id [default: the latest loop]
    name: Option<String>,
    /// Go back to the end of iteration N, not to the start
    #[arg(long, value_name = "N")]
    to: Option<u32>,
    /// Reverse the last undo
    #[arg(long, conflicts_with = "to")]
    redo: bool,
    /// Restore the attempt that `shipkit tasks` rolled back in iteration N
    #[arg(long, value_name = "N", conflicts_with_all = ["to", "redo"])]
    bring_back: Option<u32>,
    /// Only these files or folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Flags {
    /// `folder` is where the command was typed. Gives the report.
    pub fn undo(&self, projects: &Projects, folder: &Path) -> Result<String> {
        let mut work = Work::find(projects, self.name.as_deref())?;
        let name = work.record.request.name.clone();
        ensure!(!work.is_running, "{name} is still running; pause or cancel it first");
        let _lock = TreeLock::take(work.timeline.store.root())?;
        work.close_turn();
        let mut lines = Vec::from_iter(recover(&mut work)?);
        let paths = work.names_of(&self.paths, folder)?;
        // Naming a path is how the user vouches that its doubtful changes are the loop's.
        let (known, doubtful): (Vec<_>, Vec<_>) =
            self.stretches(&work)?.iter().partition(|stretch| stretch.by != Author::Unknown || !paths.is_empty());
        let store = &work.timeline.store;
        let mut wanted = work.timeline.changes(known.iter().copied(), &paths)?;
        let mut others = if paths.is_empty() && !self.redo { work.written_by_others()? } else { BTreeSet::new() };
        others.retain(|path| wanted.iter().any(|change| change.path == *path));
        wanted.retain(|change| !others.contains(&change.path));
        // A retry usually rewrites the same lines, so bringing back must win a conflict. `--redo` reverses it.
        let plan =
            if self.bring_back.is_some() { store.plan_forced_revert(&wanted) } else { store.plan_revert(&wanted) };
        let mut plan = match plan {
            Err(error) if !doubtful.is_empty() => bail!(
                "{error:#}. The loop was cut off, so that may be its own work; if so, run: shipkit undo {} -- PATH",
                work.record.id
            ),
            plan => plan?,
        };
        let open = store.open_for_writing(&plan.iter().map(|change| change.path.clone()).collect::<Vec<_>>());
        plan.retain(|change| !open.contains(&change.path));

        if plan.is_empty() {
            lines.push(format!(
                "There is nothing of {name} to {}.",
                if self.redo || self.bring_back.is_some() { "bring back" } else { "undo" }
            ));
        } else {
            let undone = self.undone_after(&work, &known, &paths)?;
            let iteration = work.record.state.spent.iterations;
            work.timeline.undoing(undone, || work.timeline.restore(iteration, Author::Undo, &plan))?;
            if !fs_err::canonicalize(folder)?.starts_with(store.root()) {
                lines.push(format!("The loop worked in {}.", store.root().display()));
            }
            lines.extend(self.report(&work, &plan));
        }
        if !open.is_empty() {
            lines.push(format!("Kept, since a running program is writing to it: {}.", listed_paths(&open)));
        }
        let doubtful = store.combine(&work.timeline.changes(doubtful, &[])?)?;
        let doubtful: BTreeSet<_> = doubtful.into_iter().map(|change| change.path).collect();
        for (paths, reason) in [
            (doubtful, "the loop was cut off and someone else may have made these changes"),
            (others, "these were written while Claude was using no tool"),
        ] {
            if !paths.is_empty() {
                let (paths, id) = (listed_paths(&paths), &work.record.id);
                lines.push(format!("Kept, since {reason}: {paths}. To undo them too: shipkit undo {id} -- PATH"));
            }
        }
        Ok(lines.join("\n"))
    }

    /// An earlier undo is a stretch like any other, so `--to` can also go forward again.
    fn stretches<'a>(&self, work: &'a Work) -> Result<&'a [Stretch]> {
        let all = work.stretches.as_slice();
        if let Some(number) = self.bring_back {
            let at = all.iter().position(|stretch| stretch.by == Author::Rollback && stretch.iteration == number);
            let at = at.with_context(|| format!("nothing was rolled back in iteration {number}"))?;
            return Ok(&all[at..=at]);
        }
        if self.redo {
            let last = all.iter().rposition(|stretch| stretch.by == Author::Undo);
            let last = last.with_context(|| format!("nothing of {} has been undone", work.record.request.name))?;
            return Ok(&all[last..=last]);
        }
        let number = self.to.unwrap_or(0);
        work.require_iteration(number)?;
        let kept = all.iter().rposition(|stretch| stretch.by != Author::Undo && stretch.iteration <= number);
        Ok(&all[kept.map_or(0, |last| last + 1)..])
    }

    /// The iterations that will be undone once the stretches `taken` are taken back at `paths`.
    fn undone_after(&self, work: &Work, taken: &[&Stretch], paths: &[PathBuf]) -> Result<BTreeSet<u32>> {
        let undone = work.timeline.undone();
        let is_whole = paths.is_empty() && self.bring_back.is_none();
        let mut after = if is_whole { BTreeSet::new() } else { undone.now };
        if self.redo {
            after.extend(undone.before_last_undo);
        }
        for &stretch in taken.iter().filter(|stretch| matches!(stretch.by, Author::Model | Author::Check)) {
            if !work.timeline.changes([stretch], paths)?.is_empty() {
                after.insert(stretch.iteration);
            }
        }
        Ok(after)
    }

    fn report(&self, work: &Work, plan: &[Change]) -> Vec<String> {
        let (name, files) = (&work.record.request.name, counted(plan.len(), "file"));
        let mut lines = vec![match self.to {
            _ if self.redo => format!("Took back the last undo of {name}, in {files}:"),
            _ if self.bring_back.is_some() => format!("Brought back what {name} rolled back, in {files}:"),
            Some(number @ 1..) => format!("Took {name} back to the end of iteration {number}, in {files}:"),
            _ => format!("Undid {name}, in {files}:"),
        }];
        lines.extend(plan.iter().take(MOST_LISTED).map(|change| format!("  {}", describe(change))));
        if plan.len() > MOST_LISTED {
            lines.push(format!("  … and {} more", plan.len() - MOST_LISTED));
        }
        let store = &work.timeline.store;
        if !store.root().join(".jj").is_dir()
            && store.head(store.first()).is_ok_and(|it| it.commit != head(store.root()).commit)
        {
            lines.push("The commits stay: only files were changed.".into());
        }
        lines.push(if self.redo {
            "The same command reverses this.".into()
        } else {
            format!("To reverse this: shipkit undo {} --redo", work.record.id)
        });
        lines
    }
}

/// Finishes or takes back an undo that was killed.
fn recover(work: &mut Work) -> Result<Option<String>> {
    let Some(recovery) = work.timeline.recover()? else { return Ok(None) };
    if !recovery.kept.is_empty() {
        bail!("an earlier undo was cut short, and these have been edited since: {}", listed_paths(&recovery.kept));
    }
    work.stretches = work.timeline.stretches()?;
    Ok(Some(format!(
        "An earlier undo was cut short, and has now been {}.",
        if recovery.finished { "finished" } else { "taken back" }
    )))
}

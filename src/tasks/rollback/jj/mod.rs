//! One described jj change for each task. Nothing here but the revert of a pruned or older change writes a file.

mod working_copy;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};

use self::working_copy::{WorkingCopy, fileset, jj};
use super::change::{Commits, Id, Open, Vcs};
use super::excluded::Excluded;
use super::id;
use crate::check::WorkTimes;
use crate::sys::git::git;

const MOST_PATHS: usize = 200;

pub struct Jj {
    copy: WorkingCopy,
    attempt: Option<Attempt>,
}

#[derive(Clone)]
struct Attempt {
    label: String,
    base: Id,
    change: Id,
    /// Tells the commits that were there before from those that the agent made.
    operation: Id,
}

impl Jj {
    pub fn open(top: &Path, excluded: Excluded) -> Result<Self> {
        Ok(Self { copy: WorkingCopy::open(top, excluded)?, attempt: None })
    }

    fn attempt(&self) -> Result<Attempt> {
        self.attempt.clone().context("no attempt has begun")
    }

    fn operation(&self) -> Result<Id> {
        id(self.copy.ask(&["op", "log", "--no-graph", "-n1", "-T", "id"])?)
    }

    /// Leaves the attempt's change behind a new empty one, which the user's next edits then go to.
    fn close(&self) -> Result<Commits> {
        let attempt = self.attempt()?;
        let mut now = self.copy.snapshot()?;
        if now.change != attempt.change {
            // The agent made commits of its own. They stay, and the change that ends them takes the label.
            self.copy.run(&["abandon", &format!("(present({}) & empty()) ~ ::@", attempt.change)])?;
            if !now.described {
                self.copy.run(&["describe", "-m", &attempt.label])?;
            }
            now = self.copy.snapshot()?;
        }
        self.copy.run(&["new"])?;
        Ok(Commits { vcs: Vcs::Jj, id: now.change, from: attempt.base, to: now.commit })
    }

    /// Takes up the `earlier` attempt's change, if nothing has changed since it was paused.
    pub fn begin(&mut self, label: &str, earlier: Option<&Open>) -> Result<Open> {
        let found = self.copy.scan()?;
        let operation = self.operation()?;
        let base = if let Some(earlier) = earlier.filter(|it| found.blank && it.left_at.as_ref() == Some(&found.parent))
        {
            self.copy.run(&["edit", found.parent.as_str()])?;
            earlier.base.clone()
        } else {
            // jj drops a blank change once it is left.
            let base = if found.blank { found.parent } else { found.commit };
            self.copy.run(&["new", "-m", label, base.as_str()])?;
            base
        };
        let change = self.copy.current()?.change;
        self.attempt = Some(Attempt { label: label.into(), base: base.clone(), change, operation });
        Ok(Open { vcs: Vcs::Jj, base, left_at: None })
    }

    /// The changes to `others` go to the new working copy.
    pub fn keep(&mut self, others: &BTreeSet<PathBuf>) -> Result<Commits> {
        let mut commits = self.close()?;
        let filesets: Vec<_> = others.iter().filter_map(|path| fileset(path)).collect();
        for some in filesets.chunks(MOST_PATHS) {
            self.copy.run(&["squash", "--from=@-", "--into=@", "--keep-emptied", "-u", &some.join("|")])?;
            commits.to = self.copy.current()?.parent;
        }
        Ok(commits)
    }

    /// Whether a commit under the working copy was made during the attempt, but outside `times`.
    pub fn has_commits_of_others(&self, times: &WorkTimes) -> Result<bool> {
        let Attempt { base, operation, .. } = self.attempt()?;
        let new = format!("({base}..@-) ~ ::at_operation({operation}, visible_heads()) ~ empty()");
        let dates =
            self.copy.ask(&["log", "--no-graph", "-r", &new, "-T", r#"committer.timestamp().format("%s ")"#])?;
        let mut dates = dates.split_whitespace().filter_map(|date| date.parse().ok());
        Ok(dates.any(|date| !times.holds(SystemTime::UNIX_EPOCH + Duration::from_secs(date))))
    }

    /// Once the files are back: puts what is left of the tree on the attempt's base, and abandons the attempt's commits.
    pub fn roll_back(&mut self) -> Result<()> {
        let Attempt { base, change, operation, .. } = self.attempt()?;
        let left = self.copy.snapshot()?.commit;
        // The working copy ends with the tree that it has now, so jj need not touch it on the way.
        self.copy.ask(&["new", base.as_str()])?;
        self.copy.ask(&["restore", "--from", left.as_str()])?;
        let earlier = format!("::at_operation({operation}, visible_heads())");
        let made = format!("((({base}..{left}) ~ {earlier}) | present({change}))");
        let own = format!("({made} & ::visible_heads()) ~ ::(visible_heads() ~ {made})");
        self.copy.ask(&["abandon", "--retain-bookmarks", &own])?;
        self.copy.run(&["status"])
    }

    pub fn pause(&mut self) -> Result<Option<Id>> {
        let attempt = self.attempt()?;
        let now = self.copy.snapshot()?;
        let own = now.change == attempt.change;
        if own && now.empty && now.parent == attempt.base {
            return self.roll_back().map(|()| None);
        }
        self.close().map(|change| own.then_some(change.to))
    }

    pub fn revert(&mut self, change: &Commits) -> Result<()> {
        let (before, operation) = (self.copy.scan()?, self.operation()?);
        let range = format!("({}..{}) ~ empty()", change.from, change.to);
        if let Err(error) = self.copy.run(&["revert", "-r", &range, "--insert-before", "@"]) {
            // jj records the revert first, and stops at the first file that it cannot write.
            let put_back = self.copy.ask(&["op", "restore", "--what", "repo", operation.as_str()]);
            let put_back = put_back.and_then(|_| self.copy.run(&["restore", "--from", before.commit.as_str()]));
            let kept =
                format!("some files may have changed, and the tree from before is kept as {}", before.commit.short());
            return Err(if put_back.is_ok() { error } else { error.context(kept) });
        }
        if self.copy.current()?.conflicted && !before.conflicted {
            self.copy.run(&["op", "restore", "--what", "repo", operation.as_str()])?;
            bail!("later edits conflict with it");
        }
        Ok(())
    }
}

pub fn initialise(top: &Path, beside_git: bool) -> Result<()> {
    if beside_git && !git(top).args(["diff", "--cached", "--name-only"]).bytes()?.is_empty() {
        bail!("jj would drop the staged changes in {}; commit or unstage them, or use `--vcs git`", top.display());
    }
    let layout = if beside_git { "--colocate" } else { "--config=git.colocate=false" };
    // Nothing is tracked until the paths to spare are known.
    jj(top).args(["git", "init", layout, "--config=snapshot.auto-track='none()'"]).bytes().map(drop)
}

pub fn diff(top: &Path, change: &Commits) -> Result<Vec<u8>> {
    let range = ["--from", change.from.as_str(), "--to", change.to.as_str()];
    jj(top).args(["diff", "--git", "--ignore-working-copy"]).args(range).bytes()
}

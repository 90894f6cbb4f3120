//! One described jj change for each attempt.

mod working_copy;

use std::path::Path;

use anyhow::{Context, Result, bail};

use self::working_copy::{WorkingCopy, jj};
use super::change::{Change, Id, Vcs};
use super::excluded::Excluded;
use super::{MOST_PASSES, System, half_reverted, id};
use crate::sys::git::git;

pub struct Jj {
    copy: WorkingCopy,
    attempt: Option<Attempt>,
}

#[derive(Clone)]
struct Attempt {
    label: String,
    base: Id,
    change: Id,
    /// The operation to go back to, which also undoes an agent's own commits and rewrites. `None` where
    /// that would undo other people's operations too.
    operation: Option<Id>,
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

    fn same_tree(&self, commit: &Id) -> Result<bool> {
        Ok(self.copy.ask(&["diff", "--summary", "--from", commit.as_str(), "--to", "@"])?.is_empty())
    }

    fn go_back(&self, attempt: &Attempt, change: &Id) -> Result<()> {
        let Some(operation) = &attempt.operation else {
            self.copy.run(&["new", attempt.base.as_str()])?;
            return self.copy.run(&["abandon", &format!("present({change}) ~ ::@")]);
        };
        self.copy.run(&["op", "restore", "--what", "repo", operation.as_str()])
    }

    /// Leaves the attempt's change behind a new empty one, which the user's next edits then go to.
    fn close(&self) -> Result<Change> {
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
        Ok(Change { vcs: Vcs::Jj, id: now.change, from: attempt.base, to: now.commit })
    }
}

impl System for Jj {
    fn begin(&mut self, label: &str) -> Result<Id> {
        let found = self.copy.scan()?;
        let operation = self.copy.is_alone()?.then(|| self.operation()).transpose()?;
        // jj drops a blank change once it is left.
        let base = if found.blank { found.parent } else { found.commit };
        self.copy.run(&["new", "-m", label, base.as_str()])?;
        let change = self.copy.current()?.change;
        self.attempt = Some(Attempt { label: label.into(), base: base.clone(), change, operation });
        Ok(base)
    }

    fn resume(&mut self, label: &str, base: &Id, left_at: &Id) -> Result<bool> {
        let found = self.copy.scan()?;
        if !found.blank || found.parent != *left_at {
            return Ok(false);
        }
        self.copy.run(&["edit", left_at.as_str()])?;
        let change = self.copy.current()?.change;
        self.attempt = Some(Attempt { label: label.into(), base: base.clone(), change, operation: None });
        Ok(true)
    }

    fn differs_from(&mut self, commit: &Id) -> Result<bool> {
        self.copy.snapshot()?;
        Ok(!self.same_tree(commit)?)
    }

    fn keep(&mut self) -> Result<Change> {
        self.close()
    }

    fn roll_back(&mut self) -> Result<Vec<Change>> {
        let (attempt, mut taken_out) = (self.attempt()?, Vec::new());
        for pass in 0..MOST_PASSES {
            self.copy.bring_back(&attempt.base)?;
            let now = self.copy.snapshot()?;
            if !self.same_tree(&attempt.base)? {
                taken_out.push(Change::between(Vcs::Jj, attempt.base.clone(), now.commit));
            } else if pass > 0 {
                return Ok(taken_out);
            }
            self.go_back(&attempt, if pass == 0 { &attempt.change } else { &now.change })?;
        }
        bail!("the tree keeps changing during the rollback; is something still writing to it?")
    }

    fn pause(&mut self) -> Result<Option<Id>> {
        let attempt = self.attempt()?;
        let now = self.copy.snapshot()?;
        let own = now.change == attempt.change;
        if own && now.empty && now.parent == attempt.base {
            return self.go_back(&Attempt { operation: None, ..attempt }, &now.change).map(|()| None);
        }
        self.close().map(|change| own.then_some(change.to))
    }

    fn revert(&mut self, change: &Change, _label: &str) -> Result<()> {
        let (before, operation) = (self.copy.scan()?, self.operation()?);
        let range = format!("({}..{}) ~ empty()", change.from, change.to);
        if let Err(error) = self.copy.run(&["revert", "-r", &range, "--insert-before", "@"]) {
            // jj records the revert first, and stops at the first file that it cannot write.
            let put_back = self.copy.ask(&["op", "restore", "--what", "repo", operation.as_str()]);
            let put_back = put_back.and_then(|_| self.copy.run(&["restore", "--from", before.commit.as_str()]));
            return Err(half_reverted(error, &put_back, &before.commit));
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

pub fn diff(top: &Path, change: &Change) -> Result<Vec<u8>> {
    let range = ["--from", change.from.as_str(), "--to", change.to.as_str()];
    jj(top).args(["diff", "--git", "--ignore-working-copy"]).args(range).bytes()
}

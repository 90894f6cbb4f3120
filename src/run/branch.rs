//! A branch's life: begun or picked up, kept level with GitHub, and deleted only once it is merged or empty.

use anyhow::Result;
use chrono::Utc;

use super::calls::Caller;
use super::checkout::Checkout;
use super::github::merge_gate::{Pull, PullState};
use super::hosting::Hosting;
use super::needs_person;
use super::own_files::fingerprint;
use super::pick_up::uncommitted;
use super::prompts::INTERRUPTED;
use super::unfinished::{self, Unfinished};
use crate::runner::Halt;
use crate::runner::git::in_turn;
use crate::sys::terminal::{WARY, say, warn};

#[derive(PartialEq, Eq)]
pub enum Prepared {
    ForWork,
    /// An earlier run's commits passed, and only have to be delivered.
    ForDelivery,
}

impl Checkout<'_> {
    /// Puts the tree on the branch for this iteration.
    pub fn prepare(&mut self, caller: &mut Caller<'_>) -> Result<Prepared, Halt> {
        let inherited = std::mem::take(&mut self.inherited);
        if inherited {
            let branch = self.current()?.branch.clone();
            caller.screen.tell(format!("Picking up the unfinished work on {branch}"));
            self.tree.switch(&branch)?;
            caller.runner.verifier.changes.inherit_work();
            let originals = self.current()?.originals.clone();
            match &self.current()?.protected {
                (guards, files) if *guards == self.settings.spec.guards() => {
                    caller.runner.verifier.protected = files.clone();
                }
                _ => self.protect(caller)?,
            }
            caller.runner.verifier.inherit(originals.clone())?;
            self.update(|work| work.originals = originals)?;
        }
        if let Some(hosting) = self.hosting
            && (inherited || self.proposed.is_some())
        {
            self.catch_up_with_people(caller, hosting, inherited)?;
        }
        if self.work.is_none() {
            self.begin(caller)?;
        } else if inherited && self.has_changes()? {
            caller.news.push(INTERRUPTED.into());
        } else if inherited && self.current()?.passed.is_some() {
            return Ok(Prepared::ForDelivery);
        }
        Ok(Prepared::ForWork)
    }

    pub fn fresh_name(&self) -> String {
        format!("{}{}-{:08x}", self.settings.branch_prefix, Utc::now().date_naive(), fastrand::u32(..))
    }

    fn begin(&mut self, caller: &mut Caller<'_>) -> Result<(), Halt> {
        let tree = self.tree;
        let changes = self.uncommitted_work()?;
        if !changes.is_empty() {
            return Err(needs_person(uncommitted(tree, &changes)).into());
        }
        let (branch, base, start) = if let Some(hosting) = self.hosting {
            (self.fresh_name(), hosting.base.clone(), caller.retrying(|| hosting.fetch_base(tree))?)
        } else {
            let branch = tree.branch()?.unwrap_or_default();
            (branch.clone(), branch, tree.head()?)
        };
        let ignored = tree.ignored()?.iter().map(|path| path.to_string_lossy().trim_end_matches('/').into()).collect();
        let work =
            Unfinished { goal: self.settings.goal.clone(), branch, base, start, ignored, ..Unfinished::default() };
        unfinished::save(self.lock, &work)?;
        if self.hosting.is_some() {
            tree.switch_to_new(&work.branch, &work.start)?;
            caller.screen.tell(format!("Branch {}, from {}", work.branch, work.base));
        }
        self.work = Some(work);
        Ok(self.protect(caller)?)
    }

    /// People may have merged or closed the pull request, or pushed to it.
    fn catch_up_with_people(
        &mut self,
        caller: &mut Caller<'_>,
        hosting: &Hosting,
        inherited: bool,
    ) -> Result<(), Halt> {
        self.require_own_branch()?;
        let tree = self.tree;
        let branch = self.current()?.branch.clone();
        let Some(pull) = caller.retrying(|| hosting.gh.pull_of(&branch))? else { return Ok(()) };
        self.proposed = Some(pull.url.clone());
        let clean = self.uncommitted_work()?.is_empty();
        match pull.state {
            PullState::Merged => {
                caller.retrying(|| hosting.fetch_pull(tree, &pull))?;
                if clean && tree.holds(&pull.head_ref_oid, "HEAD")? {
                    caller.screen.tell(format!("{} has been merged", pull.url));
                    self.finish(caller, hosting, &pull)?;
                }
            }
            PullState::Closed if inherited => {
                caller.screen.tell(format!("{} was closed; its branch stays, and this run starts afresh", pull.url));
                self.go_home(hosting)?;
                self.forget()?;
            }
            PullState::Closed => {
                return Err(needs_person(format!("{} was closed without being merged", pull.url)).into());
            }
            PullState::Open if clean => {
                let Some(theirs) = caller.retrying(|| hosting.fetch(tree, &branch))? else { return Ok(()) };
                if caller.cancellable(|| tree.merge(&theirs))?.is_err() {
                    let need =
                        format!("what was pushed to {} conflicts with the local {branch}; merge the two", pull.url);
                    return Err(needs_person(need).into());
                }
                if tree.head()? == theirs {
                    self.update(|work| work.passed = Some(theirs))?;
                    self.protect(caller)?;
                }
            }
            PullState::Open => {}
        }
        Ok(())
    }

    /// After a merge: brings the base up to date, and deletes the branch here and on GitHub.
    pub fn finish(&mut self, caller: &mut Caller<'_>, hosting: &Hosting, pull: &Pull) -> Result<(), Halt> {
        let tree = self.tree;
        let branch = self.current()?.branch.clone();
        let merged = &pull.head_ref_oid;
        // The first try comes even after a limit is reached, since the merge has happened.
        caller.finishing(|| hosting.fetch_base(tree)).or_else(|_| caller.retrying(|| hosting.fetch_base(tree)))?;
        if tree.branch()?.as_ref() == Some(&branch) {
            self.go_home(hosting)?;
        }
        let deleted = caller.finishing(|| hosting.delete_branch(tree, &branch, merged)).and_then(|()| {
            in_turn(tree, || hosting.remote.forget(tree, &branch).and_then(|()| tree.delete_branch(&branch, merged)))
        });
        match deleted {
            Ok(true) => {}
            Ok(false) => {
                caller.screen.say(WARY, format!("{branch} stays, since it has commits that were not merged"));
            }
            Err(error) => caller.screen.say(WARY, format!("{branch} stays: {error:#}")),
        }
        Ok(self.forget()?)
    }

    pub fn forget(&mut self) -> Result<()> {
        self.proposed = None;
        self.work.take().map_or(Ok(()), |work| unfinished::forget(self.lock, &work.branch))
    }

    /// Leaves the tree where the user had it, unless that would disturb unfinished work, and says what is left.
    pub fn close(&mut self) -> Result<()> {
        let Some(Unfinished { branch, start, left_as, .. }) = self.work.clone() else { return Ok(()) };
        if self.inherited || self.tree.branch()?.as_ref() != Some(&branch) {
            return Ok(());
        }
        if !self.uncommitted_work()?.is_empty() {
            let now = fingerprint(&self.tree.root)?;
            if left_as.is_some_and(|left| left != now) {
                say(format!("Staying on {branch}, which has been edited since the run's last commit."));
                return Ok(());
            }
            say(format!("Uncommitted work is left on {branch}. The same command picks it up."));
            return self.update(|work| work.left_as = Some(now));
        }
        let Some(hosting) = self.hosting else { return self.forget() };
        let is_empty = self.tree.head()? == start;
        if !is_empty {
            let left = self.proposed.as_ref().map_or("Commits are left".into(), |url| format!("{url} is left"));
            say(format!("{left}, on {branch}. The same command picks that up."));
        }
        if let Err(error) = self.go_home(hosting) {
            warn(format!("Staying on {branch}: {error:#}"));
        } else if is_empty {
            in_turn(self.tree, || self.tree.delete_branch(&branch, &start))?;
            self.forget()?;
        }
        Ok(())
    }

    /// The base branch is usually checked out in the main tree, so a worktree only visits its commit.
    fn go_home(&self, hosting: &Hosting) -> Result<()> {
        let base = &hosting.base;
        let newest = hosting.remote.tracking(&hosting.base);
        if self.settings.worktree.is_some() {
            return self.tree.detach(&newest);
        }
        // Moved before the switch, so that the files are not taken back in time and forward again.
        if let Err(error) = self.tree.fast_forward(base, &newest) {
            warn(format!("{base} was not updated: {error:#}"));
        }
        self.tree.switch(base)
    }
}

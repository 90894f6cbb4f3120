//! The work tree in which a run commits, and the work that is under way in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::calls::Caller;
use super::commit_message::Message;
use super::own_files::{OwnFiles, uncommitted, was_ignored, work_to_pick_up};
use super::preflight::{Hosting, Preflight};
use super::settings::Settings;
use super::unfinished::{self, Unfinished, unfinished_in};
use super::{Setback, Stop, needs_person};
use crate::check::excerpt::Excerpt;
use crate::check::protected::ProtectedFiles;
use crate::check::tree::fingerprint;
use crate::engine::evidence::Evidence;
use crate::runner::git::{Refusal, Tree};
use crate::runner::{Halt, TreeLock};
use crate::sys::terminal::WARY;
use crate::text::one_line;

pub struct Checkout<'a> {
    pub settings: &'a Settings,
    pub tree: &'a Tree,
    pub hosting: Option<&'a Hosting>,
    pub lock: &'a TreeLock,
    pub own_files: OwnFiles,
    /// What is under way. It is saved before each step that a crash must not repeat.
    pub work: Option<Unfinished>,
    /// `work` is an earlier run's, and has not been looked at yet.
    pub inherited: bool,
    /// The address of its pull request, once there is one.
    pub proposed: Option<String>,
    /// The commit that went green and was left for a person to merge.
    pub left_ready: Option<String>,
    pub merged: u32,
    /// How much of the run's cost has been put down to a branch.
    pub dollars_reported: f64,
}

impl<'a> Checkout<'a> {
    pub fn open(
        settings: &'a Settings,
        preflight: &'a Preflight,
        tree: &'a Tree,
        folder: &Path,
        lock: &'a TreeLock,
    ) -> Result<Self> {
        let (own_files, hosting) = (OwnFiles::of(settings, tree, folder), preflight.hosting.as_ref());
        let work = work_to_pick_up(settings, preflight, tree, &own_files)?;
        if tree.branch()?.is_none() && (hosting.is_none() || !tree.head_is_kept()?) {
            bail!("HEAD is detached in {}; switch to a branch, so that no commit is lost", tree.root.display());
        }
        if let Some(hosting @ Hosting { base, remote, .. }) = hosting {
            let newest = hosting.fetch_base(tree)?;
            if settings.worktree.is_none() && !tree.holds(&newest, &format!("refs/heads/{base}"))? {
                bail!(
                    "{base} has commits that {} lacks; push them, or work without them by --worktree NAME",
                    remote.name
                );
            }
        }
        for earlier in unfinished_in(&tree.root)? {
            if tree.tip(&earlier.branch)?.is_none() {
                unfinished::forget(lock, &earlier.branch)?;
            }
        }
        let inherited = work.is_some();
        Ok(Self {
            settings,
            tree,
            hosting,
            lock,
            own_files,
            work,
            inherited,
            proposed: None,
            left_ready: None,
            merged: 0,
            dollars_reported: 0.0,
        })
    }

    pub fn current(&self) -> Result<&Unfinished> {
        self.work.as_ref().context("no branch is being worked on")
    }

    pub fn update(&mut self, change: impl FnOnce(&mut Unfinished)) -> Result<()> {
        self.work.as_mut().map(change);
        unfinished::save(self.lock, self.current()?)
    }

    /// Makes the tree as it is the starting point. For when what is in it comes from the base or from people.
    pub fn protect(&mut self, caller: &mut Caller<'_>) -> Result<()> {
        let (guards, verifier) = (self.settings.spec.guards(), &mut caller.runner.verifier);
        verifier.protected = ProtectedFiles::take(&verifier.root, &guards)?;
        self.update(|work| work.protected = (guards, verifier.protected.clone()))
    }

    /// The commit after which everything is still to be reviewed and checked.
    pub fn mark(&self) -> Result<&str> {
        self.current().map(|work| work.passed.as_deref().unwrap_or(&work.start))
    }

    pub fn uncommitted_work(&self) -> Result<Vec<PathBuf>> {
        let none = BTreeSet::new();
        Ok(self.own_files.work_among(self.tree.changes()?, self.work.as_ref().map_or(&none, |work| &work.ignored)))
    }

    /// Commits that the model made itself count too.
    pub fn has_changes(&self) -> Result<bool> {
        self.require_own_branch()?;
        let committed = || self.tree.changed_since(self.mark()?);
        Ok(!self.uncommitted_work()?.is_empty()
            || !self.own_files.work_among(committed()?, &self.current()?.ignored).is_empty())
    }

    pub fn require_own_branch(&self) -> Result<()> {
        let (own, found) = (&self.current()?.branch, self.tree.branch()?);
        if found.as_ref() != Some(own) {
            let found = found.as_deref().unwrap_or("a detached HEAD");
            bail!("the tree was switched from {own} to {found}, so nothing more was committed");
        }
        Ok(())
    }

    /// From now until the next commit, changes in the tree are taken for the model's. Earlier ones are a person's.
    pub fn hand_to_model(&mut self) -> Result<(), Halt> {
        self.require_own_branch()?;
        let Some(left) = self.current()?.left_as else { return Ok(()) };
        let changes = self.uncommitted_work()?;
        if !changes.is_empty() && left != fingerprint(&self.tree.root)? {
            return Err(needs_person(uncommitted(self.tree, &changes)).into());
        }
        Ok(self.update(|work| work.left_as = None)?)
    }

    /// Commits the work unless `evidence` speaks against it, and gives the commit's subject.
    pub fn commit(&mut self, caller: &mut Caller<'_>, reply: &str, evidence: &Evidence) -> Result<String, Stop> {
        if let Some(fault) = evidence.fault() {
            return Err(Stop::Setback(fault.into()));
        }
        self.require_own_branch()?;
        let (tree, work) = (self.tree, self.current()?);
        if let Some(leak) = tree.added_since(self.mark()?)?.iter().find(|path| was_ignored(path, &work.ignored)) {
            let (leak, branch) = (leak.display(), &work.branch);
            return Err(
                needs_person(format!("{leak} was ignored, but is now committed on {branch}; take it out")).into()
            );
        }
        let mut left_out = self.own_files.left_out_of(tree.changes()?, &work.ignored);
        let is_merging = tree.is_merging()?;
        if is_merging {
            // Leaving these out would undo what the base did to them.
            let incoming = tree.incoming()?;
            left_out.retain(|path| !incoming.contains(path));
        }
        if let Some(path) = left_out.iter().find(|path| was_ignored(path, &work.ignored)) {
            caller.screen.say(WARY, format!("Leaving out what was ignored before, such as {}", path.display()));
        }
        let message = Message::from_reply(reply, &self.settings.completion.signal, &self.settings.goal);
        if tree.stage(&left_out)? || is_merging {
            caller
                .cancellable(|| tree.commit(&message.text()))?
                .map_err(|refusal| refused(caller, "commit", &refusal))?;
        }
        let (head, subject) = (tree.head()?, message.subject.clone());
        caller.screen.tell(format!("Committed {head:.7}: {subject}"));
        let left_as = Some(fingerprint(&tree.root)?);
        let check_result =
            self.settings.spec.checks.as_ref().map(|checks| format!("{} passed on {head:.7}", checks.listed()));
        self.update(|work| {
            work.passed = Some(head);
            work.message = message;
            work.left_as = left_as;
            work.check_result = check_result.unwrap_or_default();
        })?;
        Ok(subject)
    }

    /// Like [`Self::commit`], but the pull request keeps its title.
    pub fn commit_fix(&mut self, caller: &mut Caller<'_>, reply: &str, evidence: &Evidence) -> Result<(), Stop> {
        let title = self.current()?.message.clone();
        self.commit(caller, reply, evidence)?;
        Ok(self.update(|work| work.message = title)?)
    }

    /// After a call that left nothing to commit: from now on, changes in the tree are a person's again.
    pub fn take_back_from_model(&mut self) -> Result<()> {
        let left_as = Some(fingerprint(&self.tree.root)?);
        self.update(|work| work.left_as = left_as)
    }

    /// Adds to what the pull request's body asks a person to look at.
    pub fn flag_for_review(&mut self, mut items: Vec<String>) -> Result<()> {
        self.update(|work| {
            items.retain(|item| !work.needs_review.contains(item));
            work.needs_review.extend(items);
        })
    }
}

/// A hook or the server turned down the `action`, and the model may be able to do something about it.
pub fn refused(caller: &Caller<'_>, action: &str, refusal: &Refusal) -> Stop {
    let mut excerpt = Excerpt::default();
    refusal.0.lines().for_each(|line| excerpt.push_line(line.as_bytes()));
    let (said, _) = excerpt.finish();
    caller.screen.say(WARY, &said);
    Stop::Setback(Setback {
        cause: format!("the {action} was rejected: {}", one_line(&said, 200)),
        feedback: format!("The {action} was rejected, and the changes are still here. Fix the cause:\n{said}"),
    })
}

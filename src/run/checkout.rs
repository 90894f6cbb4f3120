//! The work tree in which a run commits, and the work that is under way in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::calls::Caller;
use super::hosting::Hosting;
use super::needs_person;
use super::own_files::{OwnFiles, fingerprint};
use super::pick_up::{uncommitted, work_to_pick_up};
use super::preflight::Preflight;
use super::settings::Settings;
use super::unfinished::{self, Unfinished, unfinished_in};
use crate::check::protected::ProtectedFiles;
use crate::journal::trees::{ENDED, records_of};
use crate::runner::git::Tree;
use crate::runner::screening::Screening;
use crate::runner::{Halt, TreeLock};
use crate::sys::witness::Witness;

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
    pub screening: Screening,
    _witness: Option<Witness>,
}

impl<'a> Checkout<'a> {
    pub fn open(
        settings: &'a Settings,
        preflight: &'a Preflight,
        tree: &'a Tree,
        folder: &Path,
        lock: &'a TreeLock,
    ) -> Result<Self> {
        let mut own_files = OwnFiles::of(settings, tree, folder);
        let hosting = preflight.hosting.as_ref();
        let work = work_to_pick_up(settings, preflight, tree, &mut own_files)?;
        if tree.branch()?.is_none() && (hosting.is_none() || !tree.head_is_kept()?) {
            bail!("HEAD is detached in {}; switch to a branch, so that no commit is lost", tree.root.display());
        }
        if let Some(hosting @ Hosting { base, remote, .. }) = hosting {
            let newest = hosting.fetch_base(tree)?;
            if settings.worktree.is_none() && !tree.holds(&newest, &format!("refs/heads/{base}"))? {
                bail!(
                    "{base} has commits that {} lacks; push them, or use --worktree NAME to work without them",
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
            screening: Screening::new(&settings.allowed_files)?,
            _witness: Witness::start(&records_of(&tree.root)?.join(ENDED)),
        })
    }

    pub fn current(&self) -> Result<&Unfinished> {
        self.work.as_ref().context("no branch is being worked on")
    }

    pub fn update(&mut self, change: impl FnOnce(&mut Unfinished)) -> Result<()> {
        if let Some(work) = &mut self.work {
            change(work);
        }
        unfinished::save(self.lock, self.current()?)
    }

    /// Makes the tree as it is the starting point. For when what is in it comes from the base or from people.
    pub fn protect(&mut self, caller: &mut Caller<'_>) -> Result<()> {
        let guards = self.settings.spec.guards();
        let verifier = &mut caller.runner.verifier;
        verifier.protected = ProtectedFiles::take(&verifier.root, &guards)?;
        verifier.start_delivery()?;
        self.update(|work| {
            work.protected = (guards, verifier.protected.clone());
            work.originals = Some(verifier.originals().clone());
        })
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
        let own = &self.current()?.branch;
        let found = self.tree.branch()?;
        if found.as_ref() != Some(own) {
            let found = found.as_deref().unwrap_or("a detached HEAD");
            bail!("the tree was switched from {own} to {found}, so nothing more was committed");
        }
        Ok(())
    }

    /// From now until the next commit, changes in the tree are taken for the model's. Earlier ones are a person's.
    pub fn hand_to_model(&mut self) -> Result<(), Halt> {
        self.require_own_branch()?;
        self.screening.learn(self.tree, &self.tree.ignored()?);
        self.release_clean_files()?;
        let Some(left) = self.current()?.left_as else { return Ok(()) };
        let changes = self.uncommitted_work()?;
        if !changes.is_empty() && left != fingerprint(&self.tree.root)? {
            return Err(needs_person(uncommitted(self.tree, &changes)).into());
        }
        Ok(self.update(|work| work.left_as = None)?)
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

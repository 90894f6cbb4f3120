//! The work tree in which a run commits: what in it is the run's work, and what is the user's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::calls::Caller;
use super::site::{Hosting, Site};
use super::{Setback, Stop, needs_person};
use crate::engine::excerpt::Excerpt;
use crate::engine::pulls::message::Message;
use crate::engine::pulls::settings::{DECISION_LOG, Settings};
use crate::engine::text::one_line;
use crate::report::terminal::WARY;
use crate::runner::supervise::Halt;
use crate::store::pulls::unfinished::{Claim, Unfinished, unfinished_in};
use crate::tools::github::local::{Refusal, Tree};
use crate::tools::tree::fingerprint;

pub struct Desk<'a> {
    pub settings: &'a Settings,
    pub tree: &'a Tree,
    pub hosting: Option<&'a Hosting>,
    pub claim: &'a Claim,
    pub belongings: Belongings,
    /// What is under way. It is saved before each step that a crash must not repeat.
    pub work: Option<Unfinished>,
    /// `work` is an earlier run's, and has not been looked at yet.
    pub inherited: bool,
    /// The address of its pull request, once there is one.
    pub proposed: Option<String>,
    pub merged: u32,
}

/// The loop's own files, as the tree names them. A change to one is neither the user's work nor progress.
pub struct Belongings {
    /// Committed along with other changes.
    notes: Option<PathBuf>,
    /// Never committed.
    private: Vec<PathBuf>,
}

impl Belongings {
    pub fn of(settings: &Settings, tree: &Tree, folder: &Path) -> Self {
        let name = |path: &Path| tree.name_of(&folder.join(path));
        let log = Path::new(DECISION_LOG);
        let private = [&settings.principles_file, log, &log.with_added_extension("old")];
        Self { notes: name(&settings.notes_path()), private: private.into_iter().filter_map(name).collect() }
    }

    fn is_left_out(&self, path: &Path, ignored: &BTreeSet<String>) -> bool {
        self.private.iter().any(|own| own == path) || was_ignored(path, ignored)
    }

    /// Those of `paths` that are work.
    pub fn work_among(&self, mut paths: Vec<PathBuf>, ignored: &BTreeSet<String>) -> Vec<PathBuf> {
        paths.retain(|path| self.notes.as_ref() != Some(path) && !self.is_left_out(path, ignored));
        paths
    }
}

fn was_ignored(path: &Path, ignored: &BTreeSet<String>) -> bool {
    path.ancestors().any(|path| ignored.contains(&*path.to_string_lossy()))
}

/// What an earlier run with this goal left in `tree`. An error if the tree holds changes that may be the user's.
pub fn work_to_pick_up(settings: &Settings, site: &Site, tree: &Tree, own: &Belongings) -> Result<Option<Unfinished>> {
    if tree.is_merging()? {
        bail!("a merge is under way in {}; finish or abort it first", tree.root.display());
    }
    let (current, mut chosen) = (tree.branch()?, None);
    for work in unfinished_in(&tree.root)? {
        let (here, has_own_branch) = (current.as_ref() == Some(&work.branch), work.branch != work.base);
        let fits = work.goal == settings.goal
            && site.hosting.as_ref().map_or(here && !has_own_branch, |at| has_own_branch && at.base == work.base);
        if here && has_own_branch && !fits && site.hosting.is_some() {
            let Unfinished { branch, base, goal, .. } = work;
            let goal = one_line(&goal, 80);
            bail!("{branch} holds unfinished work on another goal, \"{goal}\"; run that again, or switch to {base}");
        }
        if fits && (here || chosen.is_none()) && tree.tip(&work.branch)?.is_some() {
            chosen = Some(work);
        }
    }
    let on_it = chosen.as_ref().filter(|work| current.as_ref() == Some(&work.branch));
    let changes = own.work_among(tree.changes()?, on_it.map_or(&BTreeSet::new(), |work| &work.ignored));
    let as_left = match on_it {
        Some(Unfinished { left_as: Some(left), .. }) => *left == fingerprint(&tree.root)?,
        // After a crash there is no telling who changed what, but a branch of the run's own is the run's.
        Some(work) => work.branch != work.base || tree.head()? == work.start,
        None => false,
    };
    if !changes.is_empty() && !as_left {
        bail!("{}", uncommitted(tree, &changes));
    }
    Ok(chosen)
}

pub fn uncommitted(tree: &Tree, changes: &[PathBuf]) -> String {
    let names: Vec<_> = changes.iter().take(20).map(|path| path.to_string_lossy()).collect();
    format!(
        "{} has uncommitted changes ({}), which would end up in a commit; commit or stash them, \
         or leave them alone by running in a new --worktree NAME",
        tree.root.display(),
        one_line(&names.join(", "), 120)
    )
}

impl<'a> Desk<'a> {
    pub fn open(
        settings: &'a Settings,
        site: &'a Site,
        tree: &'a Tree,
        folder: &Path,
        claim: &'a Claim,
    ) -> Result<Self> {
        let (belongings, hosting) = (Belongings::of(settings, tree, folder), site.hosting.as_ref());
        let work = work_to_pick_up(settings, site, tree, &belongings)?;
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
        let inherited = work.is_some();
        Ok(Self { settings, tree, hosting, claim, belongings, work, inherited, proposed: None, merged: 0 })
    }

    pub fn current(&self) -> Result<&Unfinished> {
        self.work.as_ref().context("no branch is being worked on")
    }

    pub fn update(&mut self, change: impl FnOnce(&mut Unfinished)) -> Result<()> {
        self.work.as_mut().map(change);
        self.claim.save(self.current()?)
    }

    /// The commit after which everything is still to be reviewed and checked.
    pub fn mark(&self) -> Result<&str> {
        self.current().map(|work| work.passed.as_deref().unwrap_or(&work.start))
    }

    pub fn uncommitted_work(&self) -> Result<Vec<PathBuf>> {
        let none = BTreeSet::new();
        Ok(self.belongings.work_among(self.tree.changes()?, self.work.as_ref().map_or(&none, |work| &work.ignored)))
    }

    /// Commits that the model made itself count too.
    pub fn has_changes(&self) -> Result<bool> {
        self.require_own_branch()?;
        let committed = || self.tree.changed_since(self.mark()?);
        Ok(!self.uncommitted_work()?.is_empty()
            || !self.belongings.work_among(committed()?, &self.current()?.ignored).is_empty())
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

    /// Gives the commit's subject.
    pub fn check_and_commit(&mut self, caller: &mut Caller<'_>, reply: &str) -> Result<String, Stop> {
        if let Some(failure) = caller.check()? {
            return Err(Stop::Setback(failure.into()));
        }
        self.require_own_branch()?;
        let (tree, work) = (self.tree, self.current()?);
        if let Some(leak) = tree.added_since(self.mark()?)?.iter().find(|path| was_ignored(path, &work.ignored)) {
            let (leak, branch) = (leak.display(), &work.branch);
            return Err(
                needs_person(format!("{leak} was ignored, but is now committed on {branch}; take it out")).into()
            );
        }
        let mut left_out = tree.changes()?;
        left_out.retain(|path| self.belongings.is_left_out(path, &work.ignored));
        if let Some(path) = left_out.iter().find(|path| was_ignored(path, &work.ignored)) {
            caller.iteration.say(WARY, format!("Leaving out what was ignored before, such as {}", path.display()));
        }
        let message = Message::from_reply(reply, &self.settings.completion.signal, &self.settings.goal);
        if tree.stage(&left_out)? {
            tree.commit(&message.text())?.map_err(|refusal| refused(caller, "commit", &refusal))?;
        }
        let (head, subject) = (tree.head()?, message.subject.clone());
        caller.iteration.tell(format!("Committed {head:.7}: {subject}"));
        let left_as = Some(fingerprint(&tree.root)?);
        self.update(|work| (work.passed, work.message, work.left_as) = (Some(head), message, left_as))?;
        Ok(subject)
    }
}

/// A hook or the server turned down the `action`, and the model may be able to do something about it.
pub fn refused(caller: &Caller<'_>, action: &str, refusal: &Refusal) -> Stop {
    let mut excerpt = Excerpt::default();
    refusal.0.lines().for_each(|line| excerpt.push_line(line.as_bytes()));
    let (said, _) = excerpt.finish();
    caller.iteration.say(WARY, &said);
    Stop::Setback(Setback {
        cause: format!("the {action} was rejected: {}", one_line(&said, 200)),
        feedback: format!("The {action} was rejected, and the changes are still here. Fix the cause:\n{said}"),
    })
}

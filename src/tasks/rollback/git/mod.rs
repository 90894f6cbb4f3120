//! Snapshot commits under `refs/shipkit/`, made through an index of our own. The user's index, HEAD and branch are
//! touched only to undo what a failed attempt did to them.

mod checkout;
mod index;
mod refs;
mod submodule;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use self::checkout::{Checkout, Head};
use self::index::{Index, Snapshot};
use super::change::{Change, Id, Vcs};
use super::excluded::Excluded;
use super::{MOST_PASSES, System, half_reverted, id};
use crate::sys::git::git;
use crate::sys::platform::path_from_bytes;
use crate::sys::process::Process;

/// For so long after one task ends, its last snapshot also serves as the next one's first.
const FRESH: Duration = Duration::from_millis(250);

pub struct Git {
    top: PathBuf,
    index: Index,
    excluded: Excluded,
    attempt: Option<Attempt>,
    just_kept: Option<(Instant, Id, Snapshot)>,
}

struct Attempt {
    label: String,
    base: Id,
    tree: Id,
    head: Head,
    /// The repository's own, and each submodule's.
    checkouts: Vec<Checkout>,
    taken_out: Vec<Change>,
}

impl Git {
    pub fn open(top: &Path, excluded: Excluded) -> Result<Self> {
        Ok(Self { top: top.into(), index: Index::at(top, PathBuf::new())?, excluded, attempt: None, just_kept: None })
    }

    fn start(&mut self, label: &str, base: Id, tree: Id, now: Snapshot) -> Result<()> {
        self.excluded.add_ignored(now.ignored);
        let checkouts = self.index.family().into_iter().map(Checkout::note).collect::<Result<_>>()?;
        let (label, head) = (label.into(), now.head);
        self.attempt = Some(Attempt { label, base, tree, head, checkouts, taken_out: Vec::new() });
        Ok(())
    }

    fn attempt(&self) -> Result<&Attempt> {
        self.attempt.as_ref().context("no attempt has begun")
    }

    fn commit(&self, kind: &str, tree: &Id, parents: &[&Id], message: &str) -> Result<Id> {
        let parents = parents.iter().flat_map(|parent| ["-p", parent.as_str()]);
        keep_commit(&self.top, kind, new_commit(&self.top, tree).args(parents).input(format!("{message}\n")))
    }

    fn commit_as_found(&self, now: &Snapshot, message: &str) -> Result<Id> {
        self.commit("before", &now.tree, &Vec::from_iter(&now.head.commit), message)
    }

    /// The attempt's work on top of its base. Commits that it made itself hang on as a second parent.
    fn commit_work(&self, kind: &str, now: &Snapshot) -> Result<Change> {
        let Attempt { label, base, head, .. } = self.attempt()?;
        let moved = if now.head.commit == head.commit { None } else { now.head.commit.as_ref() };
        let parents: Vec<_> = std::iter::once(base).chain(moved).collect();
        Ok(Change::between(Vcs::Git, base.clone(), self.commit(kind, &now.tree, &parents, label)?))
    }

    fn tree_of(&self, commit: &Id) -> Result<Id> {
        resolve(&self.top, &format!("{commit}^{{tree}}"))
    }

    /// The files that the attempt began with. Of a submodule, only its folder is known.
    fn files_at_start(&self) -> Result<HashSet<PathBuf>> {
        let listing = git(&self.top).args(["ls-tree", "-rz", "--name-only", self.attempt()?.tree.as_str()]).bytes()?;
        Ok(listing.split(|&byte| byte == 0).map(path_from_bytes).collect())
    }

    /// One pass of a rollback. True if the files and HEAD were already as the attempt found them.
    fn step_back(&mut self) -> Result<bool> {
        self.excluded.bring_back(|| self.files_at_start())?;
        let now = self.index.snapshot(&self.excluded)?;
        let untouched = self.attempt().map(|it| now.tree == it.tree && now.head == it.head)?;
        let saved = if untouched { None } else { Some(self.commit_work("failed", &now)?) };
        let attempt = self.attempt.as_mut().context("no attempt has begun")?;
        attempt.taken_out.extend(saved);
        if !untouched {
            self.index.switch(&now.tree, &attempt.tree)?;
        }
        for index in self.index.family() {
            let Some(checkout) = attempt.checkouts.iter().find(|checkout| checkout.top == index.top) else { continue };
            checkout.restore_head(&index.head)?;
            if untouched {
                checkout.restore_rest()?;
            }
        }
        Ok(untouched)
    }
}

impl System for Git {
    fn begin(&mut self, label: &str) -> Result<Id> {
        let (base, now) = if let Some((_, base, now)) = self.just_kept.take().filter(|kept| kept.0.elapsed() < FRESH) {
            (base, now)
        } else {
            let now = self.index.snapshot(&self.excluded)?;
            (self.commit_as_found(&now, &format!("Before {label}"))?, now)
        };
        self.start(label, base.clone(), now.tree.clone(), now)?;
        Ok(base)
    }

    fn resume(&mut self, label: &str, base: &Id, left_at: &Id) -> Result<bool> {
        let now = self.index.snapshot(&self.excluded)?;
        let head_then = resolve(&self.top, &format!("{left_at}^")).ok();
        if now.tree != self.tree_of(left_at)? || now.head.commit != head_then {
            return Ok(false);
        }
        self.start(label, base.clone(), self.tree_of(base)?, now)?;
        Ok(true)
    }

    fn differs_from(&mut self, commit: &Id) -> Result<bool> {
        Ok(self.index.snapshot(&self.excluded)?.tree != self.tree_of(commit)?)
    }

    fn keep(&mut self) -> Result<Change> {
        let now = self.index.snapshot(&self.excluded)?;
        let change = self.commit_work("tasks", &now)?;
        self.just_kept = Some((Instant::now(), change.to.clone(), now));
        Ok(change)
    }

    fn roll_back(&mut self) -> Result<Vec<Change>> {
        for _ in 0..MOST_PASSES {
            if self.step_back()? {
                return Ok(self.attempt()?.taken_out.clone());
            }
        }
        bail!("the tree keeps changing during the rollback; is something still writing to it?")
    }

    fn pause(&mut self) -> Result<Option<Id>> {
        let (now, attempt) = (self.index.snapshot(&self.excluded)?, self.attempt()?);
        let left_at = self.commit("paused", &now.tree, &Vec::from_iter(&now.head.commit), &attempt.label)?;
        Ok((now.head == attempt.head).then_some(left_at))
    }

    fn revert(&mut self, change: &Change, label: &str) -> Result<()> {
        let patch = compare(&self.top, &["-p", "--binary", "--full-index"], &change.to, &change.from).bytes()?;
        if patch.is_empty() {
            return Ok(());
        }
        let now = self.index.snapshot(&self.excluded)?;
        let reverted = self.index.patched(&now.tree, patch).context("later edits conflict with it")?;
        let added = compare(&self.top, &["-z", "--name-only", "--diff-filter=A"], &now.tree, &reverted).bytes()?;
        let mut added = added.split(|&byte| byte == 0).map(|name| self.top.join(path_from_bytes(name)));
        if let Some(path) = added.find(|path| path.is_file()) {
            bail!("it would overwrite the ignored file {}", path.display());
        }
        let before = self.commit_as_found(&now, &format!("Before {label}"))?;
        self.excluded.add_ignored(now.ignored);
        let Err(error) = self.index.switch_wholly(&now.tree, &reverted) else { return Ok(()) };
        let put_back = self.index.snapshot(&self.excluded).and_then(|left| self.index.switch(&left.tree, &now.tree));
        Err(half_reverted(error, &put_back, &before))
    }
}

fn new_commit(top: &Path, tree: &Id) -> Process {
    let command = git(top).args(["commit-tree", "--no-gpg-sign", tree.as_str()]);
    ["AUTHOR", "COMMITTER"].iter().fold(command, |command, role| {
        command.env(&format!("GIT_{role}_NAME"), "shipkit").env(&format!("GIT_{role}_EMAIL"), "shipkit@localhost")
    })
}

/// Runs a [`new_commit`], and makes a ref of `kind` that keeps it from being pruned.
fn keep_commit(top: &Path, kind: &str, command: Process) -> Result<Id> {
    let commit = id(command.text()?)?;
    git(top).args(["update-ref", &format!("refs/shipkit/{kind}/{}", commit.short()), commit.as_str()]).bytes()?;
    Ok(commit)
}

fn resolve(top: &Path, name: &str) -> Result<Id> {
    id(git(top).args(["rev-parse", "--verify", name]).text()?)
}

fn compare(top: &Path, options: &[&str], from: &Id, to: &Id) -> Process {
    git(top).args(["diff-tree", "-r"]).args(options).args([from.as_str(), to.as_str()])
}

pub fn diff(top: &Path, change: &Change) -> Result<Vec<u8>> {
    compare(top, &["-p", "-M", "--submodule=diff"], &change.from, &change.to).bytes()
}

pub fn ignores(top: &Path, folder: &Path) -> bool {
    top != folder && git(top).args(["check-ignore", "-q", "--"]).arg(folder).bytes().is_ok()
}

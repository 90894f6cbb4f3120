//! Snapshot commits under `refs/shipkit/`, made through an index of our own. The user's index, HEAD and branch are
//! touched only to undo what a failed attempt did to them.

mod checkout;
mod index;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use self::checkout::Checkout;
use self::index::{Index, Snapshot};
use super::spared::Spared;
use super::{MOST_PASSES, System, id};
use crate::engine::tasks::change::{Change, Id, Vcs};
use crate::tools::git::git;
use crate::tools::platform::path_from_bytes;
use crate::tools::process::Process;

/// For so long after one task ends, its last snapshot also serves as the next one's first.
const FRESH: Duration = Duration::from_millis(250);

pub struct Git {
    top: PathBuf,
    users_index: PathBuf,
    index: Index,
    spared: Spared,
    attempt: Option<Attempt>,
    just_kept: Option<(Instant, Id, Snapshot)>,
}

struct Attempt {
    label: String,
    base: Id,
    tree: Id,
    checkout: Checkout,
    taken_out: Vec<Change>,
}

impl Git {
    pub fn open(top: &Path, spared: Spared) -> Result<Self> {
        let users_index = git(top).args(["rev-parse", "--git-path", "index"]).bytes()?;
        let users_index = top.join(path_from_bytes(users_index.trim_ascii_end()));
        let index = Index::copied(top, &users_index)?;
        Ok(Self { top: top.into(), users_index, index, spared, attempt: None, just_kept: None })
    }

    fn start(&mut self, label: &str, base: Id, tree: Id, now: Snapshot) -> Result<()> {
        self.spared.add_ignored(now.ignored);
        let checkout = Checkout::note(now.head, &self.users_index, self.index.uncommitted())?;
        self.attempt = Some(Attempt { label: label.into(), base, tree, checkout, taken_out: Vec::new() });
        Ok(())
    }

    fn attempt(&self) -> Result<&Attempt> {
        self.attempt.as_ref().context("no attempt has begun")
    }

    /// Makes a commit, and a ref of `kind` that keeps it from being pruned.
    fn commit(&self, kind: &str, tree: &Id, parents: &[&Id], message: &str) -> Result<Id> {
        let mut command = git(&self.top).args(["commit-tree", "--no-gpg-sign", tree.as_str()]);
        for role in ["AUTHOR", "COMMITTER"] {
            command = command.env(&format!("GIT_{role}_NAME"), "shipkit");
            command = command.env(&format!("GIT_{role}_EMAIL"), "shipkit@localhost");
        }
        let parents = parents.iter().flat_map(|parent| ["-p", parent.as_str()]);
        let commit = id(command.args(parents).input(format!("{message}\n")).text()?)?;
        let name = format!("refs/shipkit/{kind}/{}", commit.short());
        git(&self.top).args(["update-ref", &name, commit.as_str()]).bytes()?;
        Ok(commit)
    }

    fn commit_as_found(&self, now: &Snapshot, message: &str) -> Result<Id> {
        self.commit("before", &now.tree, &Vec::from_iter(&now.head.commit), message)
    }

    /// The attempt's work on top of its base. Commits that it made itself hang on as a second parent.
    fn commit_work(&self, kind: &str, now: &Snapshot) -> Result<Change> {
        let Attempt { label, base, checkout, .. } = self.attempt()?;
        let moved = now.head.commit.as_ref().filter(|_| now.head.commit != checkout.head.commit);
        let parents: Vec<_> = std::iter::once(base).chain(moved).collect();
        Ok(Change::between(Vcs::Git, base.clone(), self.commit(kind, &now.tree, &parents, label)?))
    }

    fn resolve(&self, name: &str) -> Result<Id> {
        id(git(&self.top).args(["rev-parse", "--verify", name]).text()?)
    }

    fn tree_of(&self, commit: &Id) -> Result<Id> {
        self.resolve(&format!("{commit}^{{tree}}"))
    }
}

impl System for Git {
    fn begin(&mut self, label: &str) -> Result<Id> {
        let (base, now) = if let Some((_, base, now)) = self.just_kept.take().filter(|kept| kept.0.elapsed() < FRESH) {
            (base, now)
        } else {
            let now = self.index.snapshot(&self.spared)?;
            (self.commit_as_found(&now, &format!("Before {label}"))?, now)
        };
        self.start(label, base.clone(), now.tree.clone(), now)?;
        Ok(base)
    }

    fn resume(&mut self, label: &str, base: &Id, left_at: &Id) -> Result<bool> {
        let now = self.index.snapshot(&self.spared)?;
        let head_then = self.resolve(&format!("{left_at}^")).ok();
        if now.tree != self.tree_of(left_at)? || now.head.commit != head_then {
            return Ok(false);
        }
        self.start(label, base.clone(), self.tree_of(base)?, now)?;
        Ok(true)
    }

    fn differs_from(&mut self, commit: &Id) -> Result<bool> {
        Ok(self.index.snapshot(&self.spared)?.tree != self.tree_of(commit)?)
    }

    fn keep(&mut self) -> Result<Change> {
        let now = self.index.snapshot(&self.spared)?;
        let change = self.commit_work("tasks", &now)?;
        self.just_kept = Some((Instant::now(), change.to.clone(), now));
        Ok(change)
    }

    fn roll_back(&mut self) -> Result<Vec<Change>> {
        for _ in 0..MOST_PASSES {
            let now = self.index.snapshot(&self.spared)?;
            let untouched = self.attempt().map(|it| now.tree == it.tree && now.head == it.checkout.head)?;
            let saved = if untouched { None } else { Some(self.commit_work("failed", &now)?) };
            let attempt = self.attempt.as_mut().context("no attempt has begun")?;
            attempt.taken_out.extend(saved);
            attempt.checkout.restore(&self.top, &now.head)?;
            if untouched {
                attempt.checkout.restore_modes()?;
                return Ok(std::mem::take(&mut attempt.taken_out));
            }
            self.index.switch(&now.tree, &attempt.tree)?;
        }
        bail!("the tree keeps changing during the rollback; is something still writing to it?")
    }

    fn pause(&mut self) -> Result<Option<Id>> {
        let (now, attempt) = (self.index.snapshot(&self.spared)?, self.attempt()?);
        let left_at = self.commit("paused", &now.tree, &Vec::from_iter(&now.head.commit), &attempt.label)?;
        Ok((now.head == attempt.checkout.head).then_some(left_at))
    }

    fn revert(&mut self, change: &Change, label: &str) -> Result<()> {
        let patch = compare(&self.top, &["-p", "--binary", "--full-index"], &change.to, &change.from).bytes()?;
        if patch.is_empty() {
            return Ok(());
        }
        let now = self.index.snapshot(&self.spared)?;
        let reverted = self.index.patched(&now.tree, patch).context("later edits conflict with it")?;
        let added = compare(&self.top, &["-z", "--name-only", "--diff-filter=A"], &now.tree, &reverted).bytes()?;
        let mut added = added.split(|&byte| byte == 0).map(|name| self.top.join(path_from_bytes(name)));
        if let Some(path) = added.find(|path| path.is_file()) {
            bail!("it would overwrite the ignored file {}", path.display());
        }
        self.commit_as_found(&now, &format!("Before {label}"))?;
        self.index.switch(&now.tree, &reverted)
    }
}

fn compare(top: &Path, options: &[&str], from: &Id, to: &Id) -> Process {
    git(top).args(["diff-tree", "-r"]).args(options).args([from.as_str(), to.as_str()])
}

pub fn diff(top: &Path, change: &Change) -> Result<Vec<u8>> {
    compare(top, &["-p", "-M"], &change.from, &change.to).bytes()
}

pub fn ignores(top: &Path, folder: &Path) -> bool {
    top != folder && git(top).args(["check-ignore", "-q", "--"]).arg(folder).bytes().is_ok()
}

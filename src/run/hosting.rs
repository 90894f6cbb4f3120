//! The repository on GitHub that a run's pull requests go to.

use anyhow::{Context, Result, bail};

use super::github::gh::Gh;
use super::github::merge_gate::Pull;
use super::github::remote::Remote;
use super::settings::PullRules;
use super::unfinished::unfinished_in;
use crate::runner::git::{Tree, in_turn};
use crate::sys::process::is_installed;

pub struct Hosting {
    pub remote: Remote,
    pub gh: Gh,
    pub rules: PullRules,
    /// The branch that pull requests go into.
    pub base: String,
}

impl Hosting {
    pub fn of(tree: &Tree, rules: &PullRules) -> Result<Self> {
        if !is_installed("gh") {
            bail!("`gh` is not on PATH; install the GitHub CLI, or pass --disable-branches to commit locally");
        }
        let remote = Remote::find(tree, rules.owner.as_deref(), rules.name.as_deref())?;
        let branch = tree.branch()?.context("HEAD is detached; switch to the branch that the work should go into")?;
        let left_on = unfinished_in(&tree.root)?.into_iter().find(|work| work.branch == branch);
        let base = left_on.map_or(branch, |work| work.base);
        Ok(Self { gh: Gh::new(remote.repository.clone(), &tree.root), remote, rules: rules.clone(), base })
    }

    /// Asks GitHub, before anything is spent, whether the work could be delivered.
    pub fn require_deliverable(&self) -> Result<()> {
        let Self { gh, rules, base, .. } = self;
        gh.require_access(rules.strategy)?;
        gh.require_readable_checks(base)?;
        if !rules.ignored_checks.is_empty() {
            let required = gh.required_checks(base)?.names;
            if let Some(name) = rules.ignored_checks.iter().find(|name| required.contains(name)) {
                bail!("the check `{name}` is required on {base}, so it cannot be ignored; drop that --ignore-check");
            }
        }
        Ok(())
    }

    /// The newest commit of `branch` on GitHub, if it is there.
    pub fn fetch(&self, tree: &Tree, branch: &str) -> Result<Option<String>> {
        in_turn(tree, || self.remote.fetch(tree, branch))
    }

    /// Brings the last commit of a pull request here, even if its branch is gone.
    pub fn fetch_pull(&self, tree: &Tree, pull: &Pull) -> Result<()> {
        if tree.resolve(&pull.head_ref_oid)?.is_some() {
            return Ok(());
        }
        in_turn(tree, || self.remote.fetch_pull(tree, pull.number))
    }

    /// Deletes `branch` on GitHub, unless it is gone or holds more than what was `merged`.
    pub fn delete_branch(&self, tree: &Tree, branch: &str, merged: &str) -> Result<()> {
        if self.remote.tip(tree, branch)?.as_deref() == Some(merged) {
            self.gh.delete_branch(branch)?;
        }
        Ok(())
    }

    pub fn fetch_base(&self, tree: &Tree) -> Result<String> {
        let remote = &self.remote.name;
        let base = &self.base;
        self.fetch(tree, base)?.with_context(|| format!("{remote} has no branch {base}; push it first"))
    }
}

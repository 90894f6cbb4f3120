//! Where a run was started, and whether it can work there. Finding out changes nothing and needs no network.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::hosting::Hosting;
use super::settings::Settings;
use crate::runner::claude;
use crate::runner::git::Tree;
use crate::sys::git;
use crate::sys::process::is_installed;

pub struct Preflight {
    pub folder: PathBuf,
    /// `None` if the run has no use for git.
    pub tree: Option<Tree>,
    /// `None` if it makes no pull requests.
    pub hosting: Option<Hosting>,
}

impl Preflight {
    pub fn check(settings: &Settings, folder: &Path) -> Result<Self> {
        claude::require_installed()?;
        let folder = folder.to_owned();
        if !settings.commits() && settings.worktree.is_none() {
            return Ok(Self { folder, tree: None, hosting: None });
        }
        let tree = tree_around(&folder)?;
        tree.head()?;
        if settings.commits() {
            tree.require_identity()?;
        }
        if !tree.is_branch_name(&format!("{}x", settings.branch_prefix))? {
            bail!("`{}` cannot start a branch name; change --git-branch-prefix", settings.branch_prefix);
        }
        let hosting = settings.pull_rules().map(|rules| Hosting::of(&tree, rules)).transpose()?;
        Ok(Self { folder, tree: Some(tree), hosting })
    }
}

pub fn tree_around(folder: &Path) -> Result<Tree> {
    if !is_installed("git") {
        bail!("`git` is not on PATH; install it, or pass --disable-commits");
    }
    let root = git::tree_root(folder).with_context(|| {
        format!("{} is not in a git repository; run `git init`, or pass --disable-commits alone", folder.display())
    })?;
    Ok(Tree { root: root.into() })
}

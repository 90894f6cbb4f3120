//! What `--vcs` comes to in a folder.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::change::Vcs;
use super::excluded::Excluded;
use super::jj::{self, Jj};
use super::{Repository, Rollback, git};
use crate::checkpoint::work_tree;
use crate::sys::process::is_installed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Auto,
    Only(Vcs),
    None,
}

impl Rollback {
    /// jj never tracks the `own` paths. Also gives what the user should be told about the choice.
    pub fn set_up(choice: Choice, folder: &Path, own: &[PathBuf]) -> Result<(Self, Option<String>)> {
        let home = std::env::home_dir();
        let top = work_tree(folder, home.as_deref()).unwrap_or(folder);
        let (has_jj, has_git) = (top.join(".jj").is_dir(), top.join(".git").exists());
        let without = |cause: &str| match choice {
            Choice::Auto => Ok((Self::new(true, Repository::None), None)),
            _ => bail!("{cause}; fix that, or leave out `--vcs`"),
        };
        let vcs = match choice {
            Choice::None => return Ok((Self::new(false, Repository::None), None)),
            Choice::Only(vcs) => vcs,
            Choice::Auto if has_git && !(has_jj && is_installed("jj")) => Vcs::Git,
            Choice::Auto => Vcs::Jj,
        };
        let too_wide = folder.parent().is_none() || home.is_some_and(|home| home == folder);
        match vcs {
            Vcs::Git if !has_git => return without("this folder is not in a git repository"),
            Vcs::Git if !is_installed("git") => return without("git is not installed"),
            Vcs::Jj if !is_installed("jj") => return without("jj is not installed"),
            Vcs::Jj if !has_jj && !has_git && too_wide => return without("this folder is too wide for a repository"),
            _ if has_git && git::ignores(top, folder) => return without("the repository ignores this folder"),
            Vcs::Git => return Ok((Self::new(true, Repository::Git { top: top.into(), checkouts: Vec::new() }), None)),
            Vcs::Jj => {}
        }
        if !has_jj {
            jj::initialise(top, has_git)?;
        }
        let notice = (!has_jj).then(|| format!("made a jj repository in {}", top.display()));
        Ok((Self::new(true, Repository::Jj(Box::new(Jj::open(top, Excluded::new(top, own))?))), notice))
    }
}

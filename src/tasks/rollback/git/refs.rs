//! The user's branches, tags and stashes, which a failed attempt may have moved or dropped.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use crate::sys::git::{git, has_other_work_trees};

const STASH: &str = "refs/stash";

pub struct Refs {
    /// What each name points at.
    named: HashMap<String, String>,
    /// Commit and message, newest first.
    stashes: Vec<(String, String)>,
}

impl Refs {
    pub fn read(top: &Path) -> Result<Self> {
        let listing = ["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags", STASH];
        let mut named: HashMap<_, _> = pairs(top, &listing)?.into_iter().collect();
        let stashes = named.remove(STASH).map(|_| pairs(top, &["stash", "list", "--format=%H %gs"])).transpose()?;
        Ok(Self { named, stashes: stashes.unwrap_or_default() })
    }

    /// Deletes nothing. A moved branch's newer commits stay in its reflog.
    pub fn restore(&self, top: &Path) -> Result<()> {
        let now = Self::read(top)?;
        // All work trees share their refs, so one that moved may hold somebody else's commits.
        let alone = !has_other_work_trees(top);
        for (name, then) in &self.named {
            if now.named.get(name).is_none_or(|now| alone && now != then) {
                git(top).args(["update-ref", "--no-deref", "-m", "shipkit: roll back", name, then]).bytes()?;
            }
        }
        let left: HashSet<_> = now.stashes.iter().map(|(commit, _)| commit).collect();
        for (commit, message) in self.stashes.iter().rev().filter(|(commit, _)| !left.contains(commit)) {
            git(top).args(["stash", "store", "-m", message, commit]).bytes()?;
        }
        Ok(())
    }
}

/// Each line of git's answer, split at its first space.
fn pairs(top: &Path, words: &[&str]) -> Result<Vec<(String, String)>> {
    let said = git(top).args(words).text()?;
    Ok(said.lines().filter_map(|line| line.split_once(' ')).map(|(one, other)| (one.into(), other.into())).collect())
}

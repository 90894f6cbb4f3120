//! The user's branches, tags and stashes, which a failed attempt may have dropped.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use crate::sys::git::git;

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

    pub fn tip(&self, name: &str) -> Option<&String> {
        self.named.get(name)
    }

    /// Brings back what is gone, and moves nothing, since it may hold somebody else's commits. Gives those that moved.
    pub fn restore(&self, top: &Path) -> Result<Vec<String>> {
        let now = Self::read(top)?;
        let mut moved = Vec::new();
        for (name, then) in &self.named {
            match now.named.get(name) {
                None => drop(git(top).args(["update-ref", "-m", "shipkit: roll back", name, then, ""]).bytes()?),
                Some(now) if now != then => moved.push(format!("{name} (it was at {then:.12})")),
                Some(_) => {}
            }
        }
        let left: HashSet<_> = now.stashes.iter().map(|(commit, _)| commit).collect();
        for (commit, message) in self.stashes.iter().rev().filter(|(commit, _)| !left.contains(commit)) {
            git(top).args(["stash", "store", "-m", message, commit]).bytes()?;
        }
        moved.sort();
        Ok(moved)
    }
}

/// Each line of git's answer, split at its first space.
fn pairs(top: &Path, words: &[&str]) -> Result<Vec<(String, String)>> {
    let said = git(top).args(words).text()?;
    Ok(said.lines().filter_map(|line| line.split_once(' ')).map(|(one, other)| (one.into(), other.into())).collect())
}

//! What a checkpoint does not hold: the user's HEAD, refs and index, and a merge under way.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use fs_err as fs;

use super::refs::Refs;
use crate::check::WorkTimes;
use crate::checkpoint::{Head, head};
use crate::sys::git::git;
use crate::sys::git::{common_folder, git_folder, nul_separated};
use crate::sys::platform::path_from_bytes;
use crate::text::units::listed_some;

/// Beside the index, these say that a merge or its kin is under way. One left behind would change the next commit.
const MARKS: [&str; 6] = ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"];
const SEQUENCES: [&str; 3] = ["rebase-merge", "rebase-apply", "sequencer"];

const MOST_NAMED: usize = 10;

pub struct Checkout {
    top: PathBuf,
    noted_at: SystemTime,
    head: Head,
    refs: Refs,
    index_path: PathBuf,
    index: Option<IndexFile>,
    marks: [(PathBuf, Option<Vec<u8>>); MARKS.len()],
    absent_sequences: Vec<PathBuf>,
}

pub struct IndexFile {
    bytes: Vec<u8>,
    /// git trusts an entry only if it is older than the index, so a copy must keep this.
    modified: SystemTime,
}

impl IndexFile {
    /// `None` in a repository where nothing was ever added.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            metadata => Ok(Some(Self { modified: metadata?.modified()?, bytes: fs::read(path)? })),
        }
    }

    /// Writes it as git does, through a lock file that keeps other writers out.
    pub fn write(&self, path: &Path) -> Result<()> {
        let lock = path.with_extension("lock");
        let mut file = fs::OpenOptions::new().write(true).create_new(true).open(&lock)?;
        let written = file.write_all(&self.bytes).and_then(|()| file.file().set_modified(self.modified));
        written.and_then(|()| fs::rename(&lock, path)).inspect_err(|_| drop(fs::remove_file(&lock)))?;
        Ok(())
    }
}

impl Checkout {
    pub fn note(top: &Path) -> Result<Self> {
        let index_path = git_folder(top).join("index");
        let beside = |name| index_path.with_file_name(name);
        Ok(Self {
            top: top.into(),
            noted_at: SystemTime::now(),
            head: head(top),
            refs: Refs::read(top)?,
            index: IndexFile::read(&index_path)?,
            marks: MARKS.map(|name| (beside(name), fs::read(beside(name)).ok())),
            absent_sequences: SEQUENCES.into_iter().map(beside).filter(|folder| !folder.exists()).collect(),
            index_path,
        })
    }

    pub fn has_newer_index(&self) -> bool {
        let now = fs::metadata(&self.index_path).ok().and_then(|index| index.modified().ok());
        now != self.index.as_ref().map(|index| index.modified)
    }

    /// The files and submodules that differ from the commit that was noted. `None` if there was none.
    pub fn differing_from_start(&self) -> Result<Option<HashSet<PathBuf>>> {
        let Some(commit) = &self.head.commit else { return Ok(None) };
        let names = git(&self.top).args(["diff", "--name-only", "-z", "--no-renames", commit, "--"]).bytes()?;
        Ok(Some(nul_separated(&names).map(path_from_bytes).collect()))
    }

    /// Once the files are back, undoes what was done to the repository in `times`. Gives what the user should know.
    pub fn restore(&self, times: &WorkTimes) -> Result<Vec<String>> {
        // In the folder of a submodule that has been removed, git would act on the repository around it.
        if !self.top.join(".git").exists() {
            return Ok(Vec::new());
        }
        let mut remarks = Vec::new();
        let now = head(&self.top);
        let own_branch = self.head.branch.as_ref().map(|name| format!("refs/heads/{name}"));
        let tip = match &own_branch {
            Some(branch) => Refs::read(&self.top)?.tip(branch).cloned(),
            None => now.commit.clone(),
        };
        if now == self.head {
            if times.wrote(&self.index_path, self.noted_at) {
                self.restore_staging()?;
            }
        } else if self.is_moved_in(times, &now, tip.as_deref())? {
            point_at(&self.head, &self.top)?;
            self.restore_staging()?;
            if let Some(tip) = tip.filter(|tip| Some(tip) != self.head.commit.as_ref()) {
                remarks.push(format!("took the attempt's commits off the branch; they end at {tip:.12}"));
            }
        } else {
            remarks.push("HEAD and the index stay as they are, since someone else has committed or switched".into());
        }
        let moved = self.refs.restore(&self.top)?;
        if !moved.is_empty() {
            remarks.push(format!("moved meanwhile, and left so: {}", listed_some(&moved, MOST_NAMED)));
        }
        Ok(remarks)
    }

    /// Whether only the agent moved HEAD to where it is `now`, and the attempt's own branch to `tip`.
    fn is_moved_in(&self, times: &WorkTimes, now: &Head, tip: Option<&str>) -> Result<bool> {
        let head_file = self.index_path.with_file_name("HEAD");
        if now.branch != self.head.branch && !times.wrote(&head_file, self.noted_at) {
            return Ok(false);
        }
        let Some(tip) = tip.filter(|tip| Some(*tip) != self.head.commit.as_deref()) else { return Ok(true) };
        let branch = self.head.branch.as_ref().zip(common_folder(&self.top));
        let tip_file = branch.map_or(head_file, |(name, common)| common.join("refs/heads").join(name));
        let earlier = self.head.commit.iter().map(|commit| format!("^{commit}"));
        let dates = git(&self.top).args(["rev-list", "--timestamp", tip]).args(earlier).arg("--").text()?;
        let dates = dates.lines().filter_map(|line| line.split(' ').next()?.parse().ok());
        // An older commit came in by a merge, and its own branch still has it.
        let mut new =
            dates.map(|date| SystemTime::UNIX_EPOCH + Duration::from_secs(date)).filter(|date| *date > self.noted_at);
        Ok(times.wrote(&tip_file, self.noted_at) && new.all(|date| times.holds(date)))
    }

    fn restore_staging(&self) -> Result<()> {
        for (path, then) in self.marks.iter().filter(|(path, then)| fs::read(path).ok() != *then) {
            then.as_ref().map_or_else(|| fs::remove_file(path), |bytes| fs::write(path, bytes))?;
        }
        for folder in self.absent_sequences.iter().filter(|folder| folder.exists()) {
            fs::remove_dir_all(folder)?;
        }
        let advice = "the files are rolled back, but not what is staged; if no git is running, remove its index.lock";
        self.restore_index().context(advice)
    }

    fn restore_index(&self) -> Result<()> {
        match (&self.index, IndexFile::read(&self.index_path)?) {
            (Some(then), now) if now.as_ref().is_none_or(|now| now.bytes != then.bytes) => then.write(&self.index_path),
            (None, Some(_)) => Ok(fs::remove_file(&self.index_path)?),
            _ => Ok(()),
        }
    }
}

fn point_at(head: &Head, top: &Path) -> Result<()> {
    let run = |words: &[&str]| git(top).args(words).bytes().map(drop);
    let branch = head.branch.as_ref().map(|name| format!("refs/heads/{name}"));
    if let Some(branch) = &branch {
        run(&["symbolic-ref", "HEAD", branch])?;
    }
    let name = branch.as_deref().unwrap_or("HEAD");
    match &head.commit {
        Some(commit) => run(&["update-ref", "--no-deref", "-m", "shipkit: roll back", name, commit]),
        None => run(&["update-ref", "-d", name]),
    }
}

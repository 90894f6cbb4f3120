//! What a snapshot does not hold: the user's HEAD, refs and index, a merge under way, and who may read each file.

use std::fs::Permissions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use fs_err as fs;

use super::index::Index;
use super::refs::Refs;
use crate::sys::git::git;
use crate::tasks::rollback::change::Id;

/// Beside the index, these say that a merge or its kin is under way. One left behind would change the next commit.
const MARKS: [&str; 6] = ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"];
const SEQUENCES: [&str; 3] = ["rebase-merge", "rebase-apply", "sequencer"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Head {
    /// `None` if it is detached.
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub commit: Option<Id>,
}

pub struct Checkout {
    pub top: PathBuf,
    pub head: Head,
    refs: Refs,
    index_path: PathBuf,
    index: Option<IndexFile>,
    marks: [(PathBuf, Option<Vec<u8>>); MARKS.len()],
    absent_sequences: Vec<PathBuf>,
    /// git would bring a private key back readable by all.
    modes: Vec<(PathBuf, Permissions)>,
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
    /// Just after a snapshot.
    pub fn note(ours: &Index) -> Result<Self> {
        let index_path = &ours.users_file;
        let beside = |name| index_path.with_file_name(name);
        Ok(Self {
            top: ours.top.clone(),
            head: ours.head.clone(),
            refs: Refs::read(&ours.top)?,
            index_path: index_path.into(),
            index: IndexFile::read(index_path)?,
            marks: MARKS.map(|name| (beside(name), fs::read(beside(name)).ok())),
            absent_sequences: SEQUENCES.into_iter().map(beside).filter(|folder| !folder.exists()).collect(),
            modes: ours.uncommitted().filter_map(|path| mode_of(&path).map(|mode| (path, mode))).collect(),
        })
    }

    pub fn restore_head(&self, now: &Head) -> Result<()> {
        if *now == self.head { Ok(()) } else { self.head.point_at(&self.top) }
    }

    /// Once the files and HEAD are back.
    pub fn restore_rest(&self) -> Result<()> {
        for (path, mode) in self.modes.iter().filter(|(path, then)| mode_of(path).is_some_and(|now| now != *then)) {
            fs::set_permissions(path, mode.clone())?;
        }
        self.refs.restore(&self.top)?;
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

fn mode_of(file: &Path) -> Option<Permissions> {
    file.symlink_metadata().ok().filter(std::fs::Metadata::is_file).map(|metadata| metadata.permissions())
}

impl Head {
    fn point_at(&self, top: &Path) -> Result<()> {
        let run = |words: &[&str]| git(top).args(words).bytes().map(drop);
        let branch = self.branch.as_ref().map(|name| format!("refs/heads/{name}"));
        if let Some(branch) = &branch {
            run(&["symbolic-ref", "HEAD", branch])?;
        }
        let name = branch.as_deref().unwrap_or("HEAD");
        match &self.commit {
            Some(commit) => run(&["update-ref", "--no-deref", "-m", "shipkit: roll back", name, commit.as_str()]),
            None => run(&["update-ref", "-d", name]),
        }
    }
}

//! Commits some edits, and none of the other uncommitted ones, even within one file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fs_err as fs;

use super::{Refusal, Tree, paths, refusable};
use crate::sys::platform::path_from_bytes;
use crate::sys::process::Process;

const SUBMODULE: &str = "160000";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    File,
    Program,
    Link,
}

/// A file as it is on the disk, before any of git's filters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub mode: Mode,
    pub bytes: Vec<u8>,
}

pub struct FileEdit {
    pub path: PathBuf,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

pub struct Committed {
    /// `None` if there was nothing to commit.
    pub commit: Option<String>,
    /// The files whose edits build on uncommitted ones, and cannot be told apart from them.
    pub left_out: Vec<PathBuf>,
}

#[derive(Clone, PartialEq, Eq)]
struct Entry {
    mode: String,
    blob: String,
}

struct Index<'a> {
    tree: &'a Tree,
    /// `None` for the user's own.
    file: Option<&'a Path>,
}

impl Tree {
    /// Makes one commit of `edits` on HEAD, through the user's hooks. What else is staged stays staged.
    pub fn commit_only(&self, edits: &[FileEdit], message: &str) -> Result<Result<Committed, Refusal>> {
        let (scratch, before) = (tempfile::tempdir()?, self.head()?);
        let file = scratch.path().join("index");
        let (own, users) = (Index { tree: self, file: Some(&file) }, Index { tree: self, file: None });
        own.git(&["read-tree", &before]).bytes()?;
        let left_out = own.stage(edits.iter())?;
        if own.staged()?.is_empty() {
            return Ok(Ok(Committed { commit: None, left_out }));
        }
        let staged = users.staged()?;
        let commit = own.git(&["commit", "--quiet", "--cleanup=whitespace", "--file=-"]).input(message);
        let committed = refusable(commit);
        // An interruption may have come after the commit, and the index must follow all the same.
        let (shared, plain): (Vec<_>, Vec<_>) =
            self.changed_since(&before)?.into_iter().partition(|path| staged.contains(path));
        users.stage(edits.iter().filter(|edit| shared.contains(&edit.path)))?;
        self.unstage(&plain)?;
        let commit = Some(self.head()?);
        Ok(committed?.map(|()| Committed { commit, left_out }))
    }
}

impl Index<'_> {
    fn git(&self, arguments: &[&str]) -> Process {
        let git = self.tree.git(arguments);
        match self.file {
            Some(file) => git.env("GIT_INDEX_FILE", file),
            None => git,
        }
    }

    fn staged(&self) -> Result<Vec<PathBuf>> {
        paths(self.git(&["diff", "--cached", "--name-only", "-z", "--no-renames"]))
    }

    fn entries(&self) -> Result<HashMap<PathBuf, Entry>> {
        let listing = self.git(&["ls-files", "--stage", "-z"]).bytes()?;
        let entry = |record: &[u8]| {
            let tab = memchr::memchr(b'\t', record)?;
            let mut fields = str::from_utf8(&record[..tab]).ok()?.split(' ');
            let entry = Entry { mode: fields.next()?.into(), blob: fields.next()?.into() };
            Some((path_from_bytes(&record[tab + 1..]), entry))
        };
        Ok(listing.split(|&byte| byte == 0).filter_map(entry).collect())
    }

    /// Gives the paths of the edits that do not apply.
    fn stage<'a>(&self, edits: impl Iterator<Item = &'a FileEdit>) -> Result<Vec<PathBuf>> {
        let mut edits = edits.peekable();
        if edits.peek().is_none() {
            return Ok(Vec::new());
        }
        let entries = self.entries()?;
        let (mut left_out, mut removals, mut additions) = (Vec::new(), Vec::new(), Vec::new());
        for edit in edits {
            let is_submodule = |folder| entries.get(folder).is_some_and(|entry: &Entry| entry.mode == SUBMODULE);
            let current = entries.get(&edit.path);
            let line = |mode: &str, blob: &str| {
                [format!("{mode} {blob}\t").as_bytes(), edit.path.as_os_str().as_encoded_bytes(), b"\0"].concat()
            };
            match (current, &edit.after) {
                _ if edit.path.ancestors().any(is_submodule) => left_out.push(edit.path.clone()),
                (None, None) => {}
                (Some(current), None) => removals.extend(line("0", &current.blob)),
                (_, Some(after)) => match self.applied(edit, after, current)? {
                    Some(entry) => additions.extend(line(&entry.mode, &entry.blob)),
                    None => left_out.push(edit.path.clone()),
                },
            }
        }
        self.git(&["update-index", "-z", "--index-info"]).input([removals, additions].concat()).bytes()?;
        Ok(left_out)
    }

    /// `current` with the edit made to it. `None` if the two conflict.
    fn applied(&self, edit: &FileEdit, after: &Version, current: Option<&Entry>) -> Result<Option<Entry>> {
        let (before, current) = match (&edit.before, current) {
            (Some(before), Some(current)) => (before, current),
            (Some(_), None) => return Ok(None),
            (None, _) => return self.store(&edit.path, after).map(Some),
        };
        let (old, mut new) = (self.store(&edit.path, before)?, self.store(&edit.path, after)?);
        if old.mode == new.mode {
            new.mode.clone_from(&current.mode);
        }
        if current.blob == old.blob || current.blob == new.blob {
            return Ok(Some(new));
        }
        Ok(self.merge([&current.blob, &old.blob, &new.blob])?.map(|blob| Entry { blob, ..new }))
    }

    /// `blobs` are in the order that `git merge-file` takes.
    fn merge(&self, blobs: [&str; 3]) -> Result<Option<String>> {
        let scratch = tempfile::tempdir()?;
        let files = ["current", "before", "after"].map(|name| scratch.path().join(name));
        for (blob, file) in blobs.iter().zip(&files) {
            fs::write(file, self.git(&["cat-file", "blob", blob]).bytes()?)?;
        }
        let merged = self.git(&["merge-file", "--stdout", "--quiet"]).args(&files).output()?;
        match merged.exit.code() {
            Some(0) => self.git(&["hash-object", "-w", "--stdin"]).input(merged.stdout).text().map(Some),
            // The number of conflicts, or 255 for a binary file.
            Some(_) => Ok(None),
            None => bail!("git did not finish a merge"),
        }
    }

    /// Line ends and filters apply as they would in `git add`.
    fn store(&self, path: &Path, version: &Version) -> Result<Entry> {
        let hash = self.git(&["hash-object", "-w", "--stdin"]).input(version.bytes.clone());
        let (mode, hash) = match version.mode {
            Mode::File => ("100644", hash.arg("--path").arg(path)),
            Mode::Program => ("100755", hash.arg("--path").arg(path)),
            Mode::Link => ("120000", hash),
        };
        Ok(Entry { mode: mode.into(), blob: hash.text()? })
    }
}

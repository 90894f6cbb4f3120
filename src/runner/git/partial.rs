//! Commits some edits, and none of the other uncommitted ones, even within one file.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use chrono::Utc;
use fs_err as fs;
use serde::{Deserialize, Serialize};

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
    /// Where `before` lay, if the file has been moved.
    pub moved_from: Option<PathBuf>,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

/// Tells a commit from all others before it is made, whatever hooks do to its files and its message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NextCommit {
    parent: String,
    /// Its author date, in seconds.
    date: i64,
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
    pub fn next_commit(&self) -> Result<NextCommit> {
        Ok(NextCommit { parent: self.head()?, date: Utc::now().timestamp() })
    }

    /// Makes `next` of `edits`, through the user's hooks. What else is staged stays staged.
    pub fn commit_only(
        &self,
        next: &NextCommit,
        edits: &[FileEdit],
        message: &str,
    ) -> Result<Result<Committed, Refusal>> {
        let scratch = tempfile::tempdir()?;
        let file = scratch.path().join("index");
        let (own, users) = (Index { tree: self, file: Some(&file) }, Index { tree: self, file: None });
        own.git(&["read-tree", &next.parent]).bytes()?;
        let left_out = own.stage(edits)?;
        if own.differing_from(&next.parent)?.is_empty() {
            return Ok(Ok(Committed { commit: None, left_out }));
        }
        let staged = users.differing_from(&next.parent)?;
        let date = format!("--date=@{}", next.date);
        let committed =
            refusable(own.git(&["commit", "--quiet", "--cleanup=whitespace", &date, "--file=-"]).input(message));
        // An interruption may have come after the commit, which then counts all the same.
        let Some(commit) = self.find_and_follow(next)? else {
            return Ok(committed?.map(|()| Committed { commit: None, left_out }));
        };
        users.stage(edits.iter().filter(|edit| staged.contains(&edit.path) && !left_out.contains(&edit.path)))?;
        Ok(Ok(Committed { commit: Some(commit), left_out }))
    }

    /// The files that `edits` delete, and that were not as they are committed.
    pub fn deleted_with_uncommitted_edits(&self, edits: &[FileEdit]) -> Result<Vec<PathBuf>> {
        let scratch = tempfile::tempdir()?;
        let file = scratch.path().join("index");
        let index = Index { tree: self, file: Some(&file) };
        index.git(&["read-tree", "HEAD"]).bytes()?;
        let (committed, mut found) = (index.entries()?, Vec::new());
        for edit in edits {
            if let (Some(before), None) = (&edit.before, &edit.after)
                && committed.get(&edit.path) != Some(&index.store(&edit.path, before)?)
            {
                found.push(edit.path.clone());
            }
        }
        Ok(found)
    }

    /// The commit, if it was made. The index then follows it, but for the files in which the user has staged something.
    pub fn find_and_follow(&self, next: &NextCommit) -> Result<Option<String>> {
        let range = format!("{}..HEAD", next.parent);
        let log = ["log", "--no-show-signature", "--format=%H %P %at", "--end-of-options", &range, "--"];
        let (log, mark) = (self.git(log).text()?, format!(" {} {}", next.parent, next.date));
        let Some(commit) = log.lines().find_map(|line| line.strip_suffix(&mark)) else { return Ok(None) };
        let staged = Index { tree: self, file: None }.differing_from(&next.parent)?;
        let mut changed = self.changed_since(&next.parent)?;
        changed.retain(|path| !staged.contains(path));
        self.unstage(&changed)?;
        Ok(Some(commit.into()))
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

    fn differing_from(&self, commit: &str) -> Result<HashSet<PathBuf>> {
        Ok(paths(self.git(&["diff", "--cached", "--name-only", "-z", "--no-renames", commit, "--"]))?
            .into_iter()
            .collect())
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
    fn stage<'a>(&self, edits: impl IntoIterator<Item = &'a FileEdit>) -> Result<Vec<PathBuf>> {
        let mut edits = edits.into_iter().peekable();
        if edits.peek().is_none() {
            return Ok(Vec::new());
        }
        let entries = self.entries()?;
        let (mut left_out, mut removals, mut additions) = (Vec::new(), Vec::new(), Vec::new());
        for edit in edits {
            let is_submodule = |folder| entries.get(folder).is_some_and(|entry: &Entry| entry.mode == SUBMODULE);
            let current = entries.get(edit.moved_from.as_ref().unwrap_or(&edit.path));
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
        let (mut old, mut new) = (self.store(&edit.path, before)?, self.store(&edit.path, after)?);
        // Like `git add`, this converts no line ends in a file that was committed with CRLF.
        if current.blob != old.blob && has_crlf(&before.bytes) && has_crlf(&self.read(&current.blob)?) {
            old.blob = self.store_raw(before.bytes.clone())?;
            new.blob = self.store_raw(after.bytes.clone())?;
        }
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
            fs::write(file, self.read(blob)?)?;
        }
        let merged = self.git(&["merge-file", "--stdout", "--quiet"]).args(&files).output()?;
        match merged.exit.code() {
            Some(0) => self.store_raw(merged.stdout).map(Some),
            // The number of conflicts, or 255 for a binary file.
            Some(_) => Ok(None),
            None => bail!("git did not finish a merge"),
        }
    }

    fn read(&self, blob: &str) -> Result<Vec<u8>> {
        self.git(&["cat-file", "blob", blob]).bytes()
    }

    fn store_raw(&self, bytes: Vec<u8>) -> Result<String> {
        self.git(&["hash-object", "-w", "--stdin"]).input(bytes).text()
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

fn has_crlf(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, b"\r\n").is_some()
}

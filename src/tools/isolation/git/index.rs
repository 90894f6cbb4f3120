//! An index of our own that follows the working tree.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use super::checkout::{Head, IndexFile};
use crate::engine::tasks::change::Id;
use crate::tools::git::git;
use crate::tools::isolation::id;
use crate::tools::isolation::spared::Spared;
use crate::tools::platform::path_from_bytes;
use crate::tools::process::Process;

/// Settings of the user's that would make git trust stale data, refuse a file, or write beside the real index.
const SETTINGS: [&str; 5] = [
    "core.splitIndex=false",
    "core.safecrlf=false",
    "core.ignoreStat=false",
    "core.fsmonitor=",
    "submodule.recurse=false",
];

pub struct Index {
    top: PathBuf,
    folder: TempDir,
    taken_in: HashSet<PathBuf>,
}

pub struct Snapshot {
    pub tree: Id,
    pub head: Head,
    pub ignored: Vec<PathBuf>,
}

impl Index {
    /// Starting from the user's index spares reading every tracked file.
    pub fn copied(top: &Path, users_index: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("shipkit-").tempdir()?;
        let index = Self { top: top.into(), folder, taken_in: HashSet::new() };
        if let Some(file) = IndexFile::read(users_index)? {
            file.write(&index.folder.path().join("index"))?;
        }
        // People mark files so to hide local edits, and those are work to save like any other.
        let listing = index.git().args(["ls-files", "-v", "-z"]).bytes()?;
        let entries = || listing.split(|&byte| byte == 0).filter_map(|entry| entry.split_at_checked(2));
        let assumed = entries().filter(|(tag, _)| tag[0].is_ascii_lowercase());
        index.update(&["--no-assume-unchanged"], assumed.map(|(_, name)| name))?;
        let skipped = entries().filter(|(tag, name)| matches!(tag[0], b'S' | b's') && index.has_file(name));
        index.update(&["--no-skip-worktree"], skipped.map(|(_, name)| name))?;
        Ok(index)
    }

    /// One walk gives the edits, the ignored paths and HEAD. `git add -A` would store spared files as objects.
    pub fn snapshot(&mut self, spared: &Spared) -> Result<Snapshot> {
        let status = self
            .git()
            .env("GIT_OPTIONAL_LOCKS", "1")
            .args(["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"])
            .args(["--untracked-files=all", "--ignored=matching", "--ignore-submodules=all"])
            .bytes()?;
        let (mut head, mut ignored, mut gone, mut edited) = (Head::default(), Vec::new(), Vec::new(), Vec::new());
        for entry in status.split(|&byte| byte == 0) {
            let after = |fields: usize| entry.splitn(fields + 1, |&byte| byte == b' ').last().unwrap_or_default();
            let word = || String::from_utf8_lossy(after(2)).into_owned();
            match entry {
                [b'1', _, _, b'.', ..] => {}
                [b'1', _, _, b'D', ..] => gone.push(after(8)),
                [b'1', ..] => edited.push(after(8)),
                [b'u', ..] => edited.push(after(10)),
                // A folder is listed only if it is a repository of its own, which is left alone.
                [b'?', .., last] if *last != b'/' && !spared.holds(&path_from_bytes(after(1))) => edited.push(after(1)),
                [b'!', ..] => ignored.push(path_from_bytes(after(1))),
                _ if entry.starts_with(b"# branch.oid ") => head.commit = id(word()).ok(),
                _ if entry.starts_with(b"# branch.head ") => head.branch = Some(word()).filter(|it| it != "(detached)"),
                _ => {}
            }
        }
        self.taken_in.extend(edited.iter().map(|name| path_from_bytes(name)));
        let not_own = |name: &&[u8]| !spared.is_own(&path_from_bytes(name));
        self.update(&["--force-remove"], gone.into_iter().filter(not_own))?;
        self.update(&["--add", "--remove", "--replace"], edited.into_iter().filter(not_own))?;
        Ok(Snapshot { tree: id(self.git().arg("write-tree").text()?)?, head, ignored })
    }

    /// The files that any snapshot so far found new or edited.
    pub fn uncommitted(&self) -> impl Iterator<Item = PathBuf> {
        self.taken_in.iter().map(|path| self.top.join(path))
    }

    /// Rewrites the files that differ between the last snapshot's tree and `to`, and no others.
    pub fn switch(&self, from: &Id, to: &Id) -> Result<()> {
        self.git().args(["read-tree", "-m", "-u", from.as_str(), to.as_str()]).bytes().map(drop)
    }

    /// `tree` with `patch` merged in. An error if they conflict.
    pub fn patched(&self, tree: &Id, patch: Vec<u8>) -> Result<Id> {
        let scratch = || self.git().env("GIT_INDEX_FILE", self.folder.path().join("scratch"));
        scratch().args(["read-tree", tree.as_str()]).bytes()?;
        scratch().args(["apply", "--cached", "--3way", "--whitespace=nowarn"]).input(patch).bytes()?;
        id(scratch().arg("write-tree").text()?)
    }

    fn has_file(&self, name: &[u8]) -> bool {
        self.top.join(path_from_bytes(name)).exists()
    }

    fn update<'a>(&self, options: &[&str], names: impl Iterator<Item = &'a [u8]>) -> Result<()> {
        let input: Vec<u8> = names.flat_map(|name| name.iter().copied().chain([0])).collect();
        if !input.is_empty() {
            self.git().arg("update-index").args(options).args(["-z", "--stdin"]).input(input).bytes()?;
        }
        Ok(())
    }

    fn git(&self) -> Process {
        let settings = SETTINGS.iter().flat_map(|setting| ["-c", setting]);
        git(&self.top).env("GIT_INDEX_FILE", self.folder.path().join("index")).args(settings)
    }
}

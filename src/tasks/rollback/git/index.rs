//! An index of our own that follows the working tree.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use tempfile::TempDir;

use super::checkout::{Head, IndexFile};
use super::submodule::Submodule;
use crate::sys::git::git;
use crate::sys::git::status::{FileState, Status};
use crate::sys::platform::path_from_bytes;
use crate::sys::process::Process;
use crate::tasks::rollback::change::Id;
use crate::tasks::rollback::excluded::Excluded;
use crate::tasks::rollback::id;

/// Settings of the user's that would make git trust stale data, refuse a file, or write beside the real index.
const SETTINGS: [&str; 5] = [
    "core.splitIndex=false",
    "core.safecrlf=false",
    "core.ignoreStat=false",
    "core.fsmonitor=",
    "submodule.recurse=false",
];

pub struct Index {
    pub top: PathBuf,
    /// From the top of the outermost repository, to which spared paths are relative.
    prefix: PathBuf,
    pub users_file: PathBuf,
    /// As of the last snapshot.
    pub head: Head,
    folder: TempDir,
    taken_in: HashSet<PathBuf>,
    submodules: Vec<Submodule>,
}

pub struct Snapshot {
    pub tree: Id,
    pub head: Head,
    pub ignored: Vec<PathBuf>,
}

impl Index {
    /// Starting from the user's index spares reading every tracked file.
    pub fn at(top: &Path, prefix: PathBuf) -> Result<Self> {
        let users_file = git(top).args(["rev-parse", "--git-path", "index"]).bytes()?;
        let mut index = Self {
            top: top.into(),
            prefix,
            users_file: top.join(path_from_bytes(users_file.trim_ascii_end())),
            head: Head::default(),
            folder: tempfile::Builder::new().prefix("shipkit-").tempdir()?,
            taken_in: HashSet::new(),
            submodules: Vec::new(),
        };
        if let Some(file) = IndexFile::read(&index.users_file)? {
            file.write(&index.folder.path().join("index"))?;
        }
        let listing = index.git().args(["ls-files", "-v", "--stage", "-z"]).bytes()?;
        let lines = || listing.split(|&byte| byte == 0);
        let entries = || lines().filter_map(|line| memchr::memchr(b'\t', line).map(|tab| (line, &line[tab + 1..])));
        let gitlinks = entries().filter(|(tag, _)| tag[1..].starts_with(b" 160000 "));
        for name in gitlinks.filter_map(|(_, name)| str::from_utf8(name).ok()).collect::<BTreeSet<_>>() {
            index.submodules.extend(Submodule::open(top, &index.prefix, name)?);
        }
        // People mark files so to hide local edits, and those are work to save like any other.
        let assumed = entries().filter(|(tag, _)| tag[0].is_ascii_lowercase());
        index.update(&["--no-assume-unchanged"], assumed.map(|(_, name)| name))?;
        let skipped = entries().filter(|(tag, name)| matches!(tag[0], b'S' | b's') && index.has_file(name));
        index.update(&["--no-skip-worktree"], skipped.map(|(_, name)| name))?;
        Ok(index)
    }

    /// One walk gives the edits, the ignored paths and HEAD. `git add -A` would store spared files as objects.
    pub fn snapshot(&mut self, excluded: &Excluded) -> Result<Snapshot> {
        let git = self.git().env("GIT_OPTIONAL_LOCKS", "1");
        let status = Status::ask(git, ["--ignored=matching", "--ignore-submodules=all"])?;
        self.head = Head { branch: status.branch, commit: status.commit.map(id).transpose()? };
        let (mut ignored, mut gone, mut edited) = (Vec::new(), Vec::new(), Vec::new());
        for (state, name) in &status.entries {
            let path = self.prefix.join(path_from_bytes(name));
            match state {
                FileState::Ignored => ignored.push(path),
                FileState::Staged => {}
                _ if excluded.is_own(&path) => {}
                // A repository of its own may be another work tree, in which someone is at work.
                FileState::Untracked if name.ends_with(b"/") || excluded.holds(&path) => {}
                FileState::Deleted => gone.push(name.as_slice()),
                FileState::Edited | FileState::Untracked => edited.push(name.as_slice()),
            }
        }
        self.taken_in.extend(edited.iter().map(|name| path_from_bytes(name)));
        self.update(&["--force-remove"], gone.into_iter())?;
        self.update(&["--add", "--remove", "--replace"], edited.into_iter())?;
        let mut pins = String::new();
        for submodule in self.submodules.iter_mut().filter(|submodule| submodule.index.is_there()) {
            pins.extend([submodule.pin(excluded, &mut ignored)?.as_str(), "\0"]);
        }
        if !pins.is_empty() {
            self.git().args(["update-index", "-z", "--index-info"]).input(pins).bytes()?;
        }
        Ok(Snapshot { tree: id(self.git().arg("write-tree").text()?)?, head: self.head.clone(), ignored })
    }

    /// This index, and then those of the submodules at any depth.
    pub fn family(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.present_submodules().flat_map(|submodule| submodule.index.family())).collect()
    }

    /// In the folder of a submodule that has been removed, git would act on the repository around it.
    fn is_there(&self) -> bool {
        self.top.join(".git").exists()
    }

    fn present_submodules(&self) -> impl Iterator<Item = &Submodule> {
        self.submodules.iter().filter(|submodule| submodule.index.is_there())
    }

    /// The files that any snapshot so far found new or edited.
    pub fn uncommitted(&self) -> impl Iterator<Item = PathBuf> {
        self.taken_in.iter().map(|path| self.top.join(path))
    }

    /// Rewrites the files that differ between the last snapshot's tree and `to`, and no others.
    pub fn switch(&self, from: &Id, to: &Id) -> Result<()> {
        self.git().args(["read-tree", "-m", "-u", from.as_str(), to.as_str()]).bytes()?;
        self.present_submodules().try_for_each(|submodule| submodule.switch(&self.top, from, to))
    }

    /// Like [`Self::switch`], but fails on a file that git could not remove, of which git only warns.
    pub fn switch_wholly(&self, from: &Id, to: &Id) -> Result<()> {
        let before = self.files()?;
        self.switch(from, to)?;
        // An old name may now lead to a file that belongs: through a link, or on a disk that ignores case.
        let after: HashSet<_> = self.files()?.iter().map(|path| path.as_os_str().to_ascii_lowercase()).collect();
        let is_there = |path: &&PathBuf| {
            path.symlink_metadata().is_ok_and(|found| !found.is_dir())
                && !path.ancestors().skip(1).any(Path::is_symlink)
        };
        let mut removed = before.iter().filter(|path| !after.contains(&path.as_os_str().to_ascii_lowercase()));
        match removed.find(is_there) {
            Some(left) => bail!("git could not remove {}; is its folder read-only?", left.display()),
            None => Ok(()),
        }
    }

    /// Those of this index and of its submodules.
    fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for index in self.family() {
            let listing = index.git().args(["ls-files", "-z"]).bytes()?;
            files.extend(listing.split(|&byte| byte == 0).map(|name| index.top.join(path_from_bytes(name))));
        }
        Ok(files)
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

//! Running jj so that its snapshots never take in the spared paths.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fs_err as fs;
use serde_json::json;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::sys::git::git;
use crate::sys::process::Process;
use crate::tasks::rollback::change::Id;
use crate::tasks::rollback::excluded::Excluded;
use crate::tasks::rollback::id;

/// A folder with more untracked entries than this is taken to be ignored as a whole.
const FEW_ENTRIES: usize = 200;
const CURRENT: &str = r#"separate(" ", commit_id, change_id, empty, conflict, description != "",
    parents.len() == 1 && local_bookmarks.len() == 0, parents.map(|parent| parent.commit_id()))"#;

pub fn jj(top: &Path) -> Process {
    Process::new("jj", top).args(["--no-pager", "--color=never"])
}

pub struct WorkingCopy {
    top: PathBuf,
    excluded: Excluded,
    /// The user's own rule for which new files are tracked.
    auto_track: String,
    /// jj does not use git's name and address, and will not push commits that have none.
    identity: Vec<(&'static str, String)>,
    settings: TempDir,
}

/// The working-copy commit.
#[expect(clippy::struct_excessive_bools, reason = "independent facts, as jj reports them")]
pub struct Current {
    pub commit: Id,
    pub change: Id,
    /// The first, if it is a merge.
    pub parent: Id,
    pub empty: bool,
    pub conflicted: bool,
    pub described: bool,
    /// It has one parent, and no edits, description or bookmark.
    pub blank: bool,
}

impl WorkingCopy {
    pub fn open(top: &Path, excluded: Excluded) -> Result<Self> {
        let setting = |key| jj(top).args(["config", "get", "--ignore-working-copy", key]).text();
        let mut identity = Vec::new();
        for (variable, key) in [("JJ_USER", "user.name"), ("JJ_EMAIL", "user.email")] {
            if setting(key)?.is_empty() {
                identity.extend(git(top).args(["config", key]).text().ok().map(|value| (variable, value)));
            }
        }
        let settings = tempfile::Builder::new().prefix("shipkit-").tempdir()?;
        Ok(Self { top: top.into(), excluded, auto_track: setting("snapshot.auto-track")?, identity, settings })
    }

    /// Takes a snapshot, and from now on spares whatever it left untracked: ignored and oversized files.
    pub fn scan(&mut self) -> Result<Current> {
        self.write_settings()?;
        let tracked = tracked_files(self.command(), "@")?;
        self.excluded.add_ignored(untracked(&self.top, &tracked));
        self.write_settings()?;
        self.release(&tracked)?;
        self.current()
    }

    /// Takes in new files of any size, or they would be missing from the change and outlive a rollback.
    pub fn snapshot(&self) -> Result<Current> {
        self.release(&tracked_files(self.command().arg("--config=snapshot.max-new-file-size=0"), "@")?)?;
        self.current()
    }

    /// As of the last snapshot.
    pub fn current(&self) -> Result<Current> {
        let said = self.ask(&["log", "--no-graph", "-r@", "-T", CURRENT])?;
        let [commit, change, empty, conflicted, described, plain, parent, ..] = said.split(' ').collect::<Vec<_>>()[..]
        else {
            bail!("jj described the working copy as {said:?}, which shipkit does not understand");
        };
        let [empty, conflicted, described, plain] = [empty, conflicted, described, plain].map(|word| word == "true");
        let blank = empty && plain && !described;
        Ok(Current {
            commit: id(commit)?,
            change: id(change)?,
            parent: id(parent)?,
            empty,
            conflicted,
            described,
            blank,
        })
    }

    pub fn run(&self, words: &[&str]) -> Result<()> {
        self.command().args(words).bytes().map(drop)
    }

    /// Takes no snapshot.
    pub fn ask(&self, words: &[&str]) -> Result<String> {
        self.command().arg("--ignore-working-copy").args(words).text()
    }

    /// An agent's own jj or git commands can make spared files tracked, and a rollback would then delete them.
    fn release(&self, tracked: &HashSet<PathBuf>) -> Result<()> {
        let holding: HashSet<_> = tracked.iter().flat_map(|path| path.ancestors()).collect();
        let caught: Vec<_> = self.excluded.all().filter(|path| holding.contains(path.as_path())).collect();
        for some in caught.chunks(FEW_ENTRIES) {
            self.command().args(["file", "untrack"]).args(some.iter().filter_map(|path| fileset(path))).bytes()?;
        }
        Ok(())
    }

    /// In a file, since the list can be longer than a command line.
    fn write_settings(&self) -> Result<()> {
        let excluded: Vec<_> = self.excluded.all().filter_map(|path| fileset(path)).collect();
        let rule = format!("({}) ~ {}", self.auto_track, union(&excluded));
        Ok(fs::write(self.settings.path().join("jj.toml"), format!("snapshot.auto-track = {}\n", json!(rule)))?)
    }

    fn command(&self) -> Process {
        let command = jj(&self.top).arg("--config-file").arg(self.settings.path().join("jj.toml"));
        self.identity.iter().fold(command, |command, (variable, value)| command.env(variable, value))
    }
}

/// Takes a snapshot first, unless `command` says not to.
fn tracked_files(command: Process, revision: &str) -> Result<HashSet<PathBuf>> {
    let listing = command.args(["file", "list", "-r", revision, "-T", r#"path ++ "\0""#]).bytes()?;
    Ok(String::from_utf8_lossy(&listing).split_terminator('\0').map(PathBuf::from).collect())
}

/// `None` for a name that is not UTF-8, which jj cannot track.
pub fn fileset(path: &Path) -> Option<String> {
    Some(format!("root:\"{}\"", path.to_str()?.replace('\\', r"\\").replace('"', "\\\"")))
}

fn union(filesets: &[String]) -> String {
    if filesets.is_empty() { "none()".into() } else { format!("({})", filesets.join("|")) }
}

/// jj cannot list these. Small folders are listed file by file, since one that is merely empty must not be spared.
fn untracked(top: &Path, tracked: &HashSet<PathBuf>) -> Vec<PathBuf> {
    let holding: HashSet<_> = tracked.iter().flat_map(|path| path.ancestors()).collect();
    let (mut found, mut entries) = (Vec::new(), WalkDir::new(top).min_depth(1).into_iter());
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { continue };
        let Some(path) = entry.path().strip_prefix(top).ok().filter(|path| !holding.contains(path)) else { continue };
        let is_repository = matches!(entry.file_name().to_str(), Some(".git" | ".jj"));
        if !entry.file_type().is_dir() {
            found.extend((!is_repository).then(|| path.to_owned()));
        } else if is_repository {
            entries.skip_current_dir();
        } else if WalkDir::new(entry.path()).into_iter().nth(FEW_ENTRIES).is_some() {
            found.push(path.into());
            entries.skip_current_dir();
        }
    }
    found
}

//! Branches and commits in one work tree. Nothing here forces anything or skips a hook.

mod conflict;
pub mod partial;
pub mod remote_error;
mod worktree;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, bail};

use self::remote_error::RemoteError;
pub use self::worktree::{DEFAULT_BRANCH_PREFIX, DEFAULT_WORKTREE_FOLDER, in_turn};
use super::cancel;
use crate::sys::files::without_dots;
use crate::sys::git::status::{FileState, Status};
use crate::sys::git::{git, nul_separated};
use crate::sys::platform::path_from_bytes;
use crate::sys::process::Process;
use crate::text::one_line;

/// A work tree, by its top folder. Paths go in and come out relative to that.
#[derive(Clone, Debug)]
pub struct Tree {
    pub root: PathBuf,
}

/// What git, a hook or the server said in turning something down.
pub struct Refusal(pub String);

impl Tree {
    pub fn git(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Process {
        git(&self.root).args(arguments)
    }

    /// `None` if HEAD is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        Ok(Some(self.git(["branch", "--show-current"]).text()?).filter(|name| !name.is_empty()))
    }

    /// The commit that `revision` names, if it names one.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        answer(self.git(["rev-parse", "--quiet", "--verify", &format!("{revision}^{{commit}}")]))
    }

    pub fn head(&self) -> Result<String> {
        self.resolve("HEAD")?.context("the repository has no commit yet; make one first")
    }

    pub fn tip(&self, branch: &str) -> Result<Option<String>> {
        self.resolve(&format!("refs/heads/{branch}"))
    }

    /// Whether `descendant` holds `commit`, which need not be known here.
    pub fn holds(&self, descendant: &str, commit: &str) -> Result<bool> {
        Ok(self.resolve(commit)?.is_some()
            && self.resolve(descendant)?.is_some()
            && answer(self.git(["merge-base", "--is-ancestor", commit, descendant]))?.is_some())
    }

    pub fn require_identity(&self) -> Result<()> {
        let identity = self.git(["var", "GIT_COMMITTER_IDENT"]).bytes();
        identity.map(drop).ok().context("git does not know who commits; set user.name and user.email with `git config`")
    }

    pub fn is_branch_name(&self, name: &str) -> Result<bool> {
        Ok(!name.starts_with('-') && answer(self.git(["check-ref-format", &format!("refs/heads/{name}")]))?.is_some())
    }

    /// Every path that is staged, changed or untracked.
    pub fn changes(&self) -> Result<Vec<PathBuf>> {
        self.status(None, |_| true)
    }

    pub fn untracked(&self) -> Result<Vec<PathBuf>> {
        self.status(None, |state| state == FileState::Untracked)
    }

    /// The files and folders that an ignore rule matches.
    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        self.status(Some("--ignored=matching"), |state| state == FileState::Ignored)
    }

    fn status(&self, option: Option<&str>, wanted: fn(FileState) -> bool) -> Result<Vec<PathBuf>> {
        let status = Status::ask(git(&self.root), option.into_iter().chain(["--ignore-submodules=dirty"]))?;
        Ok(status.entries.iter().filter(|(state, _)| wanted(*state)).map(|(_, name)| path_from_bytes(name)).collect())
    }

    /// Those of `files` that an ignore rule matches.
    pub fn ignored_among(&self, files: &[PathBuf]) -> Result<Vec<PathBuf>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        // With `./` before it, a name that starts with a colon is no pathspec magic.
        let list = files.iter().flat_map(|path| [b"./", path.as_os_str().as_encoded_bytes(), b"\0"].concat());
        let output =
            self.git(["check-ignore", "--no-index", "-z", "--stdin"]).input(list.collect::<Vec<_>>()).output()?;
        if !matches!(output.exit.code(), Some(0 | 1)) {
            bail!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        }
        Ok(output
            .stdout
            .split(|&byte| byte == 0)
            .filter_map(|name| name.strip_prefix(b"./"))
            .map(path_from_bytes)
            .collect())
    }

    /// The untracked files that match the file `patterns`, which is written like a `.gitignore`.
    pub fn untracked_matching(&self, patterns: &Path) -> Result<Vec<PathBuf>> {
        paths(self.git(["ls-files", "-z", "--others", "--ignored", "--exclude-from"]).arg(patterns))
    }

    /// The paths that differ between `commit` and HEAD.
    pub fn changed_since(&self, commit: &str) -> Result<Vec<PathBuf>> {
        paths(self.git(["diff", "--name-only", "-z", "--no-renames", commit, "HEAD", "--"]))
    }

    /// The paths that any commit after `commit` added, even if a later one took them out again.
    pub fn added_since(&self, commit: &str) -> Result<Vec<PathBuf>> {
        let flags = ["log", "--format=", "--name-only", "-z", "--no-renames", "--no-show-signature", "--diff-filter=A"];
        paths(self.git(flags).args([&format!("{commit}..HEAD"), "--"]))
    }

    /// When each commit after `commit` that changed `path` was made.
    pub fn commit_times(&self, commit: &str, path: &Path) -> Result<Vec<SystemTime>> {
        let log = self.git(["--literal-pathspecs", "log", "--format=%ct", "--no-show-signature"]);
        let seconds = log.args([&format!("{commit}..HEAD"), "--"]).arg(path).text()?;
        seconds.lines().map(|line| Ok(SystemTime::UNIX_EPOCH + Duration::from_secs(line.parse()?))).collect()
    }

    /// The files that HEAD has and `commit` lacks.
    pub fn new_since(&self, commit: &str) -> Result<Vec<PathBuf>> {
        paths(self.git(["diff", "--name-only", "-z", "--no-renames", "--diff-filter=A", commit, "HEAD", "--"]))
    }

    pub fn has_merges_since(&self, commit: &str) -> Result<bool> {
        Ok(!self.git(["rev-list", "--merges", "-n", "1", &format!("{commit}..HEAD"), "--"]).bytes()?.is_empty())
    }

    /// Moves the current branch back to `commit`, and leaves every file as it is.
    pub fn uncommit_to(&self, commit: &str) -> Result<()> {
        self.git(["reset", "--quiet", "--mixed", commit, "--"]).bytes().map(drop)
    }

    /// The files that `commit` has at or below `places`.
    pub fn files_at(&self, commit: &str, places: &[&str]) -> Result<Vec<PathBuf>> {
        paths(self.git(["ls-tree", "-r", "-z", "--name-only", commit, "--"]).args(places))
    }

    /// Stages every change but those `left_out`, and says whether there is anything to commit.
    pub fn stage(&self, left_out: &[PathBuf]) -> Result<bool> {
        // Excluded rather than unstaged, so that their content never enters the repository.
        let mut wanted = b":/\0".to_vec();
        for path in left_out {
            wanted.extend([b":(top,exclude,literal)", path.as_os_str().as_encoded_bytes(), b"\0"].concat());
        }
        self.git(["add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul"]).input(wanted).bytes()?;
        self.unstage(left_out)?;
        Ok(answer(self.git(["diff", "--cached", "--quiet"]))?.is_none())
    }

    /// Makes the index hold `files` as HEAD does.
    fn unstage(&self, files: &[PathBuf]) -> Result<()> {
        if !files.is_empty() {
            let list: Vec<_> = files.iter().map(|path| path.as_os_str().as_encoded_bytes()).collect();
            let reset = ["--literal-pathspecs", "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"];
            self.git(reset).input(list.join(&0)).bytes()?;
        }
        Ok(())
    }

    pub fn commit(&self, message: &str) -> Result<Result<(), Refusal>> {
        // The default clean-up can be set to drop lines that start with `#`, as Markdown headings do.
        refusable(self.git(["commit", "--quiet", "--cleanup=whitespace", "--file=-"]).input(message))
    }

    pub fn switch(&self, branch: &str) -> Result<()> {
        self.switch_with(&["--no-guess", branch])
    }

    pub fn switch_to_new(&self, branch: &str, commit: &str) -> Result<()> {
        self.switch_with(&["--no-track", "--create", branch, commit])
    }

    pub fn detach(&self, commit: &str) -> Result<()> {
        self.switch_with(&["--detach", commit])
    }

    /// Never cut short, since half a switch would look like the user's changes.
    /// By default git replaces an ignored file, such as `.env`, with one that the other commit tracks.
    fn switch_with(&self, arguments: &[&str]) -> Result<()> {
        self.git(["switch", "--quiet", "--no-overwrite-ignore"]).args(arguments).bytes().map(drop)
    }

    /// Moves `branch` on to `commit`, whether or not it is the current one. It fails if the two have diverged.
    pub fn fast_forward(&self, branch: &str, commit: &str) -> Result<()> {
        let forward = if self.branch()?.as_deref() == Some(branch) {
            self.git(["merge", "--quiet", "--no-overwrite-ignore", "--ff-only", commit])
        } else {
            self.git(["fetch", "--quiet", "--no-tags", ".", &format!("{commit}:refs/heads/{branch}")])
        };
        forward.bytes().map(drop)
    }

    /// Copies the commits after `upstream` onto `commit`. Unless it succeeds, the branch is as it was.
    pub fn rebase(&self, upstream: &str, commit: &str) -> Result<Result<(), Refusal>> {
        let rebased = refusable(self.git(["rebase", "--quiet", "--onto", commit, upstream]));
        if !matches!(rebased, Ok(Ok(()))) && self.branch()?.is_none() {
            self.git(["rebase", "--abort"]).bytes()?;
        }
        rebased
    }

    /// Takes back every uncommitted change to one file, and deletes it if it is new.
    pub fn discard(&self, path: &Path) -> Result<()> {
        self.git(["--literal-pathspecs", "add", "--"]).arg(path).bytes()?;
        self.git(["--literal-pathspecs", "restore", "--staged", "--worktree", "--"]).arg(path).bytes().map(drop)
    }

    /// Merges `revision` into the current branch. Unless it succeeds, the tree is as it was.
    pub fn merge(&self, revision: &str) -> Result<Result<(), Refusal>> {
        let merged = refusable(self.git(["merge", "--quiet", "--no-overwrite-ignore", "--ff", "--no-edit", revision]));
        if !matches!(merged, Ok(Ok(()))) {
            self.abort_merge()?;
        }
        merged
    }

    pub fn is_merging(&self) -> Result<bool> {
        Ok(self.resolve("MERGE_HEAD")?.is_some())
    }

    /// Deletes `branch` only if all its commits are in `kept`, and says whether it did.
    pub fn delete_branch(&self, branch: &str, kept: &str) -> Result<bool> {
        let Some(tip) = self.tip(branch)? else { return Ok(true) };
        let safe = self.holds(kept, &tip)?;
        if safe {
            // `-d` would refuse, since git cannot tell that a squashed branch was merged.
            self.git(["branch", "--quiet", "-D", branch]).bytes()?;
        }
        Ok(safe)
    }

    /// `path` as this tree names it, if it lies inside.
    pub fn name_of(&self, path: &Path) -> Option<PathBuf> {
        without_dots(path).strip_prefix(&self.root).ok().map(Path::to_owned)
    }
}

/// For commands that say "no" by exit code 1.
fn answer(process: Process) -> Result<Option<String>> {
    let output = process.output()?;
    match output.exit.code() {
        Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().into())),
        Some(1) => Ok(None),
        _ => bail!("git failed: {}", String::from_utf8_lossy(&output.stderr).trim()),
    }
}

/// Exit code 128 is git's own failure, such as a lost connection. Any other is a refusal of the work.
pub fn refusable(process: Process) -> Result<Result<(), Refusal>> {
    let output = cancel::output(process.merge_output().env("LANGUAGE", "en"), "git")?;
    let said = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    match output.exit.code() {
        Some(0) => Ok(Ok(())),
        Some(128) => Err(RemoteError::from_git(&said).into()),
        _ => Ok(Err(Refusal(said))),
    }
}

/// For commands that wait on the network, and that the model can do nothing about.
pub fn demand(process: Process) -> Result<()> {
    refusable(process)?.map_err(|refusal| anyhow!("git failed: {}", one_line(&refusal.0, 2_000)))
}

fn paths(process: Process) -> Result<Vec<PathBuf>> {
    Ok(nul_separated(&process.bytes()?).map(path_from_bytes).collect())
}

//! Gives a worktree what git does not check out: the files that `.worktreeinclude` names, and the user's `--setup`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use super::git::Tree;
use super::{Halt, cancel, top_of};
use crate::check::excerpt::Excerpt;
use crate::check::read_log;
use crate::checkpoint::is_generated;
use crate::engine::evidence::Evidence;
use crate::engine::outcome::Outcome;
use crate::sys::files::{self, Survive};
use crate::sys::git::git_folder;
use crate::sys::platform::{self, SHELL};
use crate::sys::process::Process;
use crate::text::digest::Digest;
use crate::text::lines::Lines;
use crate::text::units::listed_paths;
use crate::text::{decode, one_line};

const INCLUDE_FILE: &str = ".worktreeinclude";
/// In the worktree's git folder, with the digest of the command that last succeeded there.
const DONE_MARK: &str = "shipkit-setup";
/// A check seldom passes without these, and seldom says that it misses them.
const NEEDED: [&str; 2] = [".env", "node_modules"];
pub const ADVICE: &str = "Name ignored files that it needs in .worktreeinclude, or give `--setup COMMAND`";
const TIMEOUT: Duration = Duration::from_mins(30);
const LONGEST_LINE: usize = 64 * 1024;

/// Copies the ignored files of `main` that its `.worktreeinclude` names, and overwrites none.
pub fn copy_included(main: &Tree, worktree: &Tree) -> Result<()> {
    for path in included(main).with_context(|| format!("{INCLUDE_FILE} cannot be used"))? {
        let (from, to) = (main.root.join(&path), worktree.root.join(&path));
        // A folder in the list is a repository of its own.
        if to.symlink_metadata().is_ok() || from.symlink_metadata()?.is_dir() {
            continue;
        }
        fs::create_dir_all(to.parent().unwrap_or(&worktree.root))?;
        match fs::read_link(&from) {
            Ok(target) => platform::create_link(&target, &to)?,
            Err(_) => drop(fs::copy(&from, &to)?),
        }
    }
    Ok(())
}

/// As in Claude Code, the patterns are those of `.gitignore`, and a file must also be ignored.
fn included(main: &Tree) -> Result<Vec<PathBuf>> {
    let Some(bytes) = files::read_limited(&main.root.join(INCLUDE_FILE), 1)? else { return Ok(Vec::new()) };
    // git would not read UTF-16, or lines that end in a lone carriage return.
    let patterns = tempfile::NamedTempFile::new()?;
    fs::write(patterns.path(), decode(&bytes).replace('\r', "\n"))?;
    main.ignored_among(&main.untracked_matching(patterns.path())?)
}

/// Runs `command` in `folder`, unless it has already succeeded in this worktree.
pub fn run_once(command: &str, worktree: &Tree, folder: &Path) -> Result<()> {
    let (mark, digest) = (git_folder(&worktree.root).join(DONE_MARK), Digest::of(command).to_string());
    if fs::read_to_string(&mark).is_ok_and(|done| done == digest) {
        return Ok(());
    }
    let shell = Process::new(SHELL[0], folder).args([SHELL[1], "--", command]).timeout(TIMEOUT).merge_output();
    let (mut lines, mut excerpt) = (Lines::new(LONGEST_LINE), Excerpt::default());
    let name = format!("the setup `{}`", one_line(command, 200));
    let output = cancel::stream(shell, &name, |bytes| lines.feed(bytes, |line| excerpt.push_line(line)))?;
    lines.finish(|line| excerpt.push_line(line));
    ensure!(output.exit.succeeded(), "{name} failed in {}:\n{}", folder.display(), excerpt.finish().0);
    files::replace(&mark, digest.as_bytes(), Survive::Crash)
}

/// Halts if the check has failed in the worktree's `folder`, and probably for want of ignored files that `main` has.
pub fn require_complete(main: &Tree, folder: &Path, baseline: &Evidence, log: &Path) -> Result<(), Halt> {
    if baseline.fault().is_none() {
        return Ok(());
    }
    let top = top_of(folder);
    let output = read_log(log);
    let output = decode(&output);
    let is_missed = |path: &Path| {
        let (name, place) = (path.file_name().unwrap_or_default().to_string_lossy(), top.join(path));
        let word = if main.root.join(path).is_dir() { format!("{name}/") } else { name.to_string() };
        let is_needed = NEEDED.contains(&&*name) && place.parent().is_some_and(|parent| folder.starts_with(parent));
        // A file with a bare name could be any word of the output.
        let is_named = word.contains(['.', '/']) && output.contains(&word) && !is_generated(&main.root, path);
        !place.exists() && (is_needed || is_named)
    };
    let mut lacking = main.ignored()?;
    lacking.retain(|path| is_missed(path));
    if lacking.is_empty() {
        return Ok(());
    }
    let (fault, lacking) = (baseline.summary(), listed_paths(&lacking));
    let reason = format!("in the worktree, which has no {lacking}, {fault}. {ADVICE}. `--no-baseline` goes on anyway");
    Err(Outcome::Failed.because(reason).into())
}

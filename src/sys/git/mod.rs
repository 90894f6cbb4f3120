//! Starting git, and the few facts about a repository that can be read without it.

pub mod status;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::process::Process;

/// git in `folder`, never asking a question and never taking a lock that it can do without.
pub fn git(folder: &Path) -> Process {
    unattended(Process::new("git", folder))
}

/// Like [`git`], without the `GIT_*` variables that shipkit was given, but for those that start with one of `kept`.
pub fn git_keeping(folder: &Path, kept: &[&str]) -> Process {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let dropped = names.filter(|name| name.starts_with("GIT_") && !kept.iter().any(|kept| name.starts_with(kept)));
    unattended(dropped.fold(Process::new("git", folder), |git, name| git.without_env(&name)))
}

fn unattended(git: Process) -> Process {
    git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0")
}

/// The top of the work tree that holds `folder`.
pub fn tree_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

/// The git folder of this work tree alone.
pub fn git_folder(top: &Path) -> PathBuf {
    let dot_git = top.join(".git");
    let link = std::fs::read_to_string(&dot_git).unwrap_or_default();
    link.strip_prefix("gitdir:").map_or(dot_git, |folder| top.join(folder.trim()))
}

/// The git folder that all work trees of a repository share.
pub fn common_folder(tree_root: &Path) -> Option<PathBuf> {
    let own = git_folder(tree_root);
    let shared = std::fs::read_to_string(own.join("commondir")).unwrap_or_default();
    own.join(shared.trim()).canonicalize().ok().filter(|folder| folder.is_dir())
}

/// Whether git tracks `file`. Starts no process outside a repository.
pub fn tracks(file: &Path) -> Result<bool> {
    let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else { bail!("{} is no file", file.display()) };
    if tree_root(folder).is_none() {
        return Ok(false);
    }
    // A tracked link to a folder brings files that `ls-files` would not list from inside it.
    let (folder, name) = match (folder.is_symlink(), folder.parent().zip(folder.file_name())) {
        (true, Some(link)) => link,
        _ => (folder, name),
    };
    Ok(!git(folder).args(["--literal-pathspecs", "ls-files", "--"]).arg(name).bytes()?.is_empty())
}

/// The items of output that git wrote under `-z`.
pub fn nul_separated(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

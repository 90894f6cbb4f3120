//! Starting git, and the few facts about a repository that can be read without it.

pub mod status;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::process::Process;

/// git in `folder`, never asking a question and never taking a lock that it can do without.
pub fn git(folder: &Path) -> Process {
    Process::new("git", folder).env("GIT_TERMINAL_PROMPT", "0").env("GIT_OPTIONAL_LOCKS", "0")
}

/// The top of the work tree that holds `folder`.
pub fn tree_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

/// The git folder that all work trees of a repository share.
pub fn common_folder(tree_root: &Path) -> Option<PathBuf> {
    let dot_git = tree_root.join(".git");
    let own = match std::fs::read_to_string(&dot_git) {
        Ok(link) => tree_root.join(link.strip_prefix("gitdir:")?.trim()),
        Err(_) => dot_git,
    };
    let shared = std::fs::read_to_string(own.join("commondir")).unwrap_or_default();
    own.join(shared.trim()).canonicalize().ok()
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

//! Questions to the user's repositories. None of them writes there.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::content_id::ContentId;
use super::entry::Head;
use super::objects::Objects;
use crate::sys::git::{common_folder, git_folder, git_keeping, nul_separated};
use crate::sys::process::Process;
use crate::text::printable;

/// git with the user's settings, which say what is ignored, and without a monitor to start or objects to fetch.
pub fn users_git(top: &Path) -> Process {
    let git = git_keeping(top, &["GIT_CONFIG_", "GIT_EXEC_PATH"]).env("GIT_NO_LAZY_FETCH", "1").env("GIT_FLUSH", "0");
    git.env("GIT_CEILING_DIRECTORIES", top.parent().unwrap_or(top)).args(["-c", "core.fsmonitor="])
}

/// Those of `names`, which are relative to `top`, that the ignore rules match.
pub fn ignored(top: &Path, names: &[&[u8]], objects: &Objects) -> Result<HashSet<Vec<u8>>> {
    // With `./` before it, a name that starts with a colon is no pathspec magic.
    let input: Vec<u8> = names.iter().flat_map(|name| [b"./", *name, b"\0"].concat()).collect();
    let ask = |git: Process| git.args(["check-ignore", "--no-index", "-z", "--stdin"]).input(input.clone()).output();
    let mut answer = None;
    if top.join(".git").exists() {
        answer = Some(ask(users_git(top))?).filter(|output| matches!(output.exit.code(), Some(0 | 1)));
    }
    // `.gitignore` counts under jj too, and where there is no repository that git will open.
    let output = match answer {
        Some(output) => output,
        None => ask(users_git(top).env("GIT_DIR", &objects.folder).env("GIT_WORK_TREE", top))?,
    };
    if !matches!(output.exit.code(), Some(0 | 1)) {
        let said = printable(String::from_utf8_lossy(&output.stderr).trim());
        bail!("cannot tell which files in {} are ignored: {said}", top.display());
    }
    Ok(nul_separated(&output.stdout).filter_map(|name| name.strip_prefix(b"./")).map(<[u8]>::to_vec).collect())
}

pub fn head(top: &Path) -> Head {
    if !top.join(".git").exists() {
        return Head::default();
    }
    let ask = |arguments: [&str; 3]| users_git(top).args(arguments).arg("HEAD").text().ok();
    head_from_files(top).unwrap_or_else(|| Head {
        commit: ask(["rev-parse", "-q", "--verify"]),
        branch: ask(["symbolic-ref", "-q", "--no-short"])
            .and_then(|full| Some(full.strip_prefix("refs/heads/")?.into())),
    })
}

/// Spares two processes in the usual cases.
fn head_from_files(top: &Path) -> Option<Head> {
    let commit = |text: &str| ContentId::from_hex(text.trim().as_bytes()).map(String::from);
    let head = std::fs::read_to_string(git_folder(top).join("HEAD")).ok()?;
    let Some(branch) = head.trim_end().strip_prefix("ref: refs/heads/") else {
        return Some(Head { commit: Some(commit(&head)?), branch: None });
    };
    let common = common_folder(top)?;
    let found = if let Ok(loose) = std::fs::read_to_string(common.join("refs/heads").join(branch)) {
        commit(&loose)
    } else {
        let ending = format!(" refs/heads/{branch}");
        let packed = std::fs::read_to_string(common.join("packed-refs")).ok()?;
        commit(packed.lines().find_map(|line| line.strip_suffix(&ending))?)
    };
    Some(Head { commit: Some(found?), branch: Some(branch.into()) })
}

pub fn uses_sha256(top: &Path) -> bool {
    let config = common_folder(top).and_then(|folder| std::fs::read_to_string(folder.join("config")).ok());
    config.is_some_and(|text| text.to_ascii_lowercase().replace(' ', "").contains("objectformat=sha256"))
}

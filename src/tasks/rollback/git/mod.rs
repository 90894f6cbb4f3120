//! What checkpoints do not hold of a git repository. No snapshot is ever written to it.

mod checkout;
mod refs;
pub mod snapshots;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::checkout::Checkout;
use crate::sys::git::git;
use crate::sys::platform::path_from_bytes;

/// The repository at `top`, and its submodules at any depth.
pub fn note_all(top: &Path) -> Result<Vec<Checkout>> {
    let mut checkouts = vec![Checkout::note(top)?];
    for submodule in submodules(top) {
        checkouts.extend(note_all(&submodule)?);
    }
    Ok(checkouts)
}

/// Those that are checked out.
fn submodules(top: &Path) -> Vec<PathBuf> {
    if !top.join(".gitmodules").exists() {
        return Vec::new();
    }
    let listing =
        git(top).args(["config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"]).bytes();
    let listing = listing.unwrap_or_default();
    let names = listing.split(|&byte| byte == 0).filter_map(|setting| setting.splitn(2, |&byte| byte == b'\n').nth(1));
    let folders = names.filter_map(|name| top.join(path_from_bytes(name)).canonicalize().ok());
    folders.filter(|folder| folder != top && folder.starts_with(top) && folder.join(".git").exists()).collect()
}

pub fn ignores(top: &Path, folder: &Path) -> bool {
    top != folder && git(top).args(["check-ignore", "-q", "--"]).arg(folder).bytes().is_ok()
}

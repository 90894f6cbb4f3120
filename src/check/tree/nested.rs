//! Repositories inside an ignored folder, such as `repos/api`. No checkpoint covers them, yet work in them is work.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::fingerprint;
use crate::checkpoint::is_generated;
use crate::checkpoint::{Checkpoint, Reason, Store};
use crate::text::digest::{Digest, Digester};

/// Deep enough for `repos/host/owner/name`.
const DEEPEST: usize = 3;
/// An ignored folder may be a data set, and this runs in every iteration.
const MOST_ENTRIES: usize = 500;

/// Of the repositories in the ignored folders that the checkpoint `at` leaves out, as they are now.
pub fn nested_fingerprint_at(store: &Store, at: Checkpoint) -> Option<Digest> {
    let left_out = store.left_out(at).ok()?.into_iter();
    let ignored = left_out.filter(|(_, left_out)| left_out.reason == Reason::IgnoredFolder);
    nested_fingerprint(store.root(), &ignored.map(|(path, _)| path).collect::<Vec<_>>())
}

/// Changes when a repository at or below one of `ignored_folders` does. `None` if there is none.
fn nested_fingerprint(root: &Path, ignored_folders: &[PathBuf]) -> Option<Digest> {
    let folders = ignored_folders.iter().filter(|folder| !is_generated(root, folder));
    let mut repositories: Vec<_> = folders.flat_map(|folder| repositories_in(&root.join(folder))).collect();
    repositories.sort_unstable();
    let mut digester = Digester::default();
    for repository in &repositories {
        digester.add(fingerprint(repository).map(|digest| digest.to_string()).unwrap_or_default());
    }
    (!repositories.is_empty()).then(|| digester.finish())
}

fn repositories_in(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut entries = WalkDir::new(folder).max_depth(DEEPEST).into_iter();
    for _ in 0..MOST_ENTRIES {
        let Some(entry) = entries.next() else { break };
        let Some(entry) = entry.ok().filter(|entry| entry.file_type().is_dir()) else { continue };
        let Ok(git) = entry.path().join(".git").symlink_metadata() else { continue };
        entries.skip_current_dir();
        // A `.git` that is a file marks a linked worktree, in which someone else may be at work.
        if git.is_dir() {
            found.push(entry.into_path());
        }
    }
    found
}

//! Reads the files that say how a project is built, tested and linted.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow};

pub use super::detect::Detected;
use super::detect::{self, Job, Listing};
use super::tree;
use crate::sys::files::{read_limited, slashed};
use crate::sys::git::tree_root;
use crate::text::decode;

const LARGEST_MEGABYTES: u64 = 16;

/// The command for `job` in the project at `root`, if its files name one.
pub fn detect(root: &Path, job: Job) -> Result<Option<Detected>> {
    detect::choose(job, &listing(root)?).map_err(|error| anyhow!(error))
}

pub(super) fn listing(root: &Path) -> Result<Listing> {
    let mut listing = Listing { names: names(root), ..Listing::default() };
    listing.ignores_case = ignores_case(root, &listing.names);
    for folder in detect::FOLDERS_TO_LIST {
        listing.names.extend(names(&root.join(folder)).iter().map(|name| format!("{folder}/{name}")));
    }
    if let Some(top) = tree_root(root) {
        let above = root.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        listing.names_above = above.flat_map(names).collect();
    }
    // A folder too large to list still has a command, which `--no-protect` can use.
    listing.sources = tree::sources(root).unwrap_or_default().iter().map(|path| slashed(path)).collect();
    let mut texts = BTreeMap::new();
    for path in listing.paths().filter(|path| detect::needs_text(path) && root.join(path).is_file()) {
        match read_limited(&root.join(path), LARGEST_MEGABYTES) {
            Ok(bytes) => _ = texts.insert(path.into(), decode(&bytes.unwrap_or_default()).into_owned()),
            // Only the files at the top decide the command.
            Err(_) if path.contains('/') => {}
            Err(error) => return Err(error),
        }
    }
    listing.texts = texts;
    Ok(listing)
}

/// Whether a file in `folder` also answers to a spelling that is not among its `names`.
fn ignores_case(folder: &Path, names: &[String]) -> bool {
    let mut spellings = names.iter().flat_map(|name| [name.to_ascii_uppercase(), name.to_ascii_lowercase()]);
    spellings.find(|other| !names.contains(other)).is_some_and(|other| folder.join(other).symlink_metadata().is_ok())
}

/// Hidden names too, since linters keep their settings under them.
fn names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_unstable();
    names
}

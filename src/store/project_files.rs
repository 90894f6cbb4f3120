//! Reads the files that say how a project is built, tested and linted.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::files::read_limited;
pub use crate::engine::detect::Detected;
use crate::engine::detect::{self, Job, Listing};
use crate::engine::text::decode;
use crate::tools::git::tree_root;

const LARGEST_MEGABYTES: u64 = 16;

/// The command for `job` in the project at `root`, if its files name one.
pub fn detect(root: &Path, job: Job) -> Result<Option<Detected>> {
    let mut listing = Listing { names: names(root), ..Listing::default() };
    for folder in detect::FOLDERS_TO_LIST {
        listing.names.extend(names(&root.join(folder)).iter().map(|name| format!("{folder}/{name}")));
    }
    if let Some(top) = tree_root(root) {
        let above = root.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        listing.names_above = above.flat_map(names).collect();
    }
    for name in listing.names.iter().filter(|name| detect::needs_text(name)) {
        if root.join(name).is_file() {
            let bytes = read_limited(&root.join(name), LARGEST_MEGABYTES)?.unwrap_or_default();
            listing.texts.insert(name.clone(), decode(&bytes).into_owned());
        }
    }
    detect::choose(job, &listing).map_err(|error| anyhow!(error))
}

/// Hidden names too, since linters keep their settings under them.
fn names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_unstable();
    names
}

//! The paths that jj must not start to track. All are relative to the repository's top.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub struct Excluded {
    /// The runner's state and output, spared even if they are tracked.
    own: Vec<PathBuf>,
    /// What was ignored before an attempt, which stays the user's whatever the attempt does to the rules.
    ignored: HashSet<PathBuf>,
}

impl Excluded {
    pub fn new(top: &Path, own: &[PathBuf]) -> Self {
        let inside = own.iter().filter_map(|path| path.strip_prefix(top).ok());
        Self {
            own: inside.filter(|path| path.file_name().is_some()).map(Into::into).collect(),
            ignored: HashSet::new(),
        }
    }

    /// At the start of an attempt.
    pub fn add_ignored(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.ignored.extend(paths);
    }

    pub fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.own.iter().chain(&self.ignored)
    }
}

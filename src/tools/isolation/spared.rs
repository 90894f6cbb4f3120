//! The paths that no snapshot takes in, and so no rollback removes. All are relative to the repository's top.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub struct Spared {
    /// The runner's state and output, spared even if they are tracked.
    own: Vec<PathBuf>,
    /// What was ignored before an attempt, which stays the user's whatever the attempt does to the rules.
    ignored: HashSet<PathBuf>,
}

impl Spared {
    pub fn new(top: &Path, own: &[PathBuf]) -> Self {
        let inside = own.iter().filter_map(|path| path.strip_prefix(top).ok());
        Self {
            own: inside.filter(|path| path.file_name().is_some()).map(Into::into).collect(),
            ignored: HashSet::new(),
        }
    }

    pub fn add_ignored(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.ignored.extend(paths);
    }

    pub fn is_own(&self, path: &Path) -> bool {
        self.own.iter().any(|own| path.starts_with(own))
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.is_own(path) || path.ancestors().any(|above| self.ignored.contains(above))
    }

    pub fn all(&self) -> impl Iterator<Item = &PathBuf> {
        self.own.iter().chain(&self.ignored)
    }
}

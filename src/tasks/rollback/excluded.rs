//! The paths that no snapshot takes in, and so no rollback removes. All are relative to the repository's top.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::moved::{self, Place};

pub struct Excluded {
    top: PathBuf,
    /// The runner's state and output, spared even if they are tracked.
    own: Vec<PathBuf>,
    /// What was ignored before an attempt, which stays the user's whatever the attempt does to the rules.
    ignored: HashSet<PathBuf>,
    places: Vec<Place>,
}

impl Excluded {
    pub fn new(top: &Path, own: &[PathBuf]) -> Self {
        let inside = own.iter().filter_map(|path| path.strip_prefix(top).ok());
        Self {
            own: inside.filter(|path| path.file_name().is_some()).map(Into::into).collect(),
            ignored: HashSet::new(),
            places: Vec::new(),
            top: top.into(),
        }
    }

    /// At the start of an attempt.
    pub fn add_ignored(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.ignored.extend(paths);
        let users = self.ignored.iter().filter(|path| !self.is_own(path));
        self.places = users.filter_map(|path| Place::note(&self.top, path)).collect();
    }

    /// Puts back those that the attempt moved. `earlier` lists the files of the snapshot that it began from.
    pub fn bring_back(&self, earlier: impl FnOnce() -> Result<HashSet<PathBuf>>) -> Result<()> {
        let vacant: Vec<_> = self.places.iter().filter(|place| place.is_vacant(&self.top)).collect();
        if !vacant.is_empty() {
            moved::bring_back(&self.top, &vacant, &earlier()?, |path| self.holds(path));
        }
        Ok(())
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

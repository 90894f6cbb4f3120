//! Copying content from one store to another, so that a change can be made in another tree.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use fs_err as fs;

use super::entry::Entry;
use super::objects::Hashing;
use super::store::Store;

impl Store {
    /// Stores the content of `files`, which `other` holds. The paths are only for errors.
    pub fn import<'a>(&self, other: &Self, files: impl IntoIterator<Item = (&'a Path, Entry)>) -> Result<()> {
        let mut seen = HashSet::new();
        let mut wanted: Vec<_> = files.into_iter().map(|(path, entry)| (path, entry.content)).collect();
        wanted.retain(|(_, content)| seen.insert(content.to_string()));
        if wanted.is_empty() {
            return Ok(());
        }
        let scratch = self.objects.scratch()?;
        let copies: Vec<_> = (0..wanted.len()).map(|index| scratch.path().join(index.to_string())).collect();
        other.objects.read_each(&wanted, |index, bytes| Ok(fs::write(&copies[index], bytes)?))?;
        for (stored, (path, content)) in self.objects.hash(&copies, Hashing::AndStore)?.into_iter().zip(wanted) {
            ensure!(stored == Some(content), "{} could not be copied between checkpoints", path.display());
        }
        Ok(())
    }
}

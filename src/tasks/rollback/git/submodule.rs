//! A submodule's files in a snapshot: a commit of its whole working tree stands where its HEAD would.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::index::Index;
use super::{keep_commit, new_commit, resolve};
use crate::tasks::rollback::change::Id;
use crate::tasks::rollback::excluded::Excluded;

pub struct Submodule {
    /// From the top of the repository that holds it.
    name: String,
    pub index: Index,
    /// The tree of the last snapshot, and its commit.
    pinned: Option<(Id, Id)>,
}

impl Submodule {
    /// `None` unless it is checked out.
    pub fn open(top: &Path, prefix: &Path, name: &str) -> Result<Option<Self>> {
        let open =
            || Ok(Self { name: name.into(), index: Index::at(&top.join(name), prefix.join(name))?, pinned: None });
        top.join(name).join(".git").exists().then(open).transpose()
    }

    /// Takes a snapshot, and gives its entry for `update-index --index-info`.
    pub fn pin(&mut self, excluded: &Excluded, ignored: &mut Vec<PathBuf>) -> Result<String> {
        let now = self.index.snapshot(excluded)?;
        ignored.extend(now.ignored);
        let commit = if let Some((_, commit)) = self.pinned.take().filter(|(tree, _)| *tree == now.tree) {
            commit
        } else {
            // With a fixed date and no parent, the same files always make the same commit.
            let dates = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].iter();
            let command = dates.fold(new_commit(&self.index.top, &now.tree), |git, name| git.env(name, "@0 +0000"));
            keep_commit(&self.index.top, "submodule", command.args(["-m", "A snapshot of the working tree"]))?
        };
        let entry = format!("160000 {commit}\t{}", self.name);
        self.pinned = Some((now.tree, commit));
        Ok(entry)
    }

    /// `from` and `to` are trees of the repository at `top`.
    pub fn switch(&self, top: &Path, from: &Id, to: &Id) -> Result<()> {
        match [from, to].map(|tree| resolve(top, &format!("{tree}:{}", self.name))) {
            [Ok(from), Ok(to)] if from != to => self.index.switch(&from, &to),
            _ => Ok(()),
        }
    }
}

//! Shows and reverts the changes that version 0.1.0 kept as commits under `refs/shipkit/`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::checkpoint::{Change, Entry, Kind, Store, Tracking};
use crate::sys::git::git;
use crate::sys::platform::path_from_bytes;
use crate::tasks::rollback::change::Commits;

const SUBMODULE: &str = "160000";

pub fn diff(top: &Path, commits: &Commits) -> Result<Vec<u8>> {
    git(top)
        .args(["diff-tree", "-r", "-p", "-M", "--submodule=diff", commits.from.as_str(), commits.to.as_str()])
        .bytes()
}

/// The same change in the terms of `store`, which covers the repository.
pub fn changes(store: &Store, commits: &Commits) -> Result<Vec<Change>> {
    let reader = Reader { store, files: store.files(store.first())? };
    reader.changes(Path::new(""), commits.from.as_str(), commits.to.as_str())
}

struct Reader<'a> {
    store: &'a Store,
    files: Vec<(PathBuf, Entry)>,
}

impl Reader<'_> {
    fn changes(&self, repository: &Path, from: &str, to: &str) -> Result<Vec<Change>> {
        let listing = git(&self.store.root().join(repository)).args(["diff-tree", "-r", "-z", from, to]).bytes()?;
        let records: Vec<_> = listing.split(|&byte| byte == 0).collect();
        let mut changes = Vec::new();
        for pair in records.chunks_exact(2) {
            let (fields, name) = (String::from_utf8_lossy(pair[0]), path_from_bytes(pair[1]));
            match fields.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..] {
                [SUBMODULE, SUBMODULE, old, new, _] => {
                    changes.extend(self.changes(&repository.join(name), old, new)?);
                }
                [old_mode, new_mode, old, new, _] if ![old_mode, new_mode].contains(&SUBMODULE) => {
                    changes.push(Change {
                        before: self.entry(repository, &name, old_mode, old)?,
                        after: self.entry(repository, &name, new_mode, new)?,
                        path: repository.join(name),
                    });
                }
                _ => bail!("it adds or removes the submodule {}", name.display()),
            }
        }
        Ok(changes)
    }

    /// The file as git would check it out.
    fn entry(&self, repository: &Path, name: &Path, mode: &str, blob: &str) -> Result<Option<Entry>> {
        let cat = git(&self.store.root().join(repository)).arg("cat-file");
        let (kind, usual, cat) = match mode {
            "000000" => return Ok(None),
            "120000" => (Kind::Link, 0, cat.arg("blob")),
            "100755" => (Kind::File, 0o755, cat.args(["--filters", "--path"]).arg(name)),
            _ => (Kind::File, 0o644, cat.args(["--filters", "--path"]).arg(name)),
        };
        // git knows only whether a file can be run.
        let path = repository.join(name);
        let now =
            self.files.iter().find(|(file, now)| *file == path && now.kind == kind && (now.mode ^ usual) & 0o100 == 0);
        let content = self.store.keep(cat.arg(blob).bytes()?)?;
        Ok(Some(Entry { kind, mode: now.map_or(usual, |(_, now)| now.mode), content, tracking: Tracking::Untracked }))
    }
}

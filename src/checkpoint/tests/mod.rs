//! A project on the disk, and a view of it that owes nothing to the code under test.

mod comparing;
mod covering;
mod restoring;
mod reverting;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::restore::Obstacle;
use super::scan::Limits;
use super::store::Surroundings;
use super::{Change, Checkpoint, Conflicts, Reason, Store};
use crate::sys::git::git_keeping;
use crate::sys::platform;

struct Project {
    _folder: TempDir,
    outside: PathBuf,
    root: PathBuf,
}

/// Each file's mode and bytes. A link has mode 0 and its target.
type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

impl Project {
    fn plain() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let outside = folder.path().canonicalize().unwrap();
        let root = outside.join("the: project");
        fs::create_dir(&root).unwrap();
        Self { _folder: folder, outside, root }
    }

    fn committed(files: &[(&str, &str)]) -> Self {
        let project = Self::plain();
        project.git("init -q -b main");
        project.write_all(files);
        project.commit();
        project
    }

    fn git(&self, words: &str) -> String {
        let git = git_keeping(&self.root, &[]).env("HOME", &self.outside).env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(["-c", "user.name=A", "-c", "user.email=a@example.com"]).args(words.split(' ')).text().unwrap()
    }

    fn commit(&self) {
        // The index must be younger than the files for its word to be taken.
        std::thread::sleep(std::time::Duration::from_millis(15));
        self.git("add -A");
        self.git("commit -q --allow-empty -m message");
    }

    fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn write_all(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            self.write(path, text);
        }
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    fn remove(&self, path: impl AsRef<Path>) {
        let path = self.root.join(path);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }

    fn store(&self) -> Store {
        self.store_for("", None, Limits::default())
    }

    fn store_for(&self, inner: &str, home: Option<PathBuf>, limits: Limits) -> Store {
        let folder = tempfile::tempdir_in(&self.outside).unwrap().keep();
        Store::create_in(&Surroundings { has_git: true, home, limits }, &folder, &self.root.join(inner), &[]).unwrap()
    }

    fn tree(&self) -> Tree {
        tree_of(&self.root)
    }
}

fn tree_of(root: &Path) -> Tree {
    let found = WalkDir::new(root).min_depth(1).into_iter().filter_entry(|found| found.file_name() != ".git");
    let files = found.map(Result::unwrap).filter(|found| !found.file_type().is_dir());
    let describe = |found: &walkdir::DirEntry| match found.path().read_link() {
        Ok(target) => (0, target.into_os_string().into_encoded_bytes()),
        Err(_) => (platform::stat(&found.metadata().unwrap()).mode, fs::read(found.path()).unwrap()),
    };
    files.map(|found| (found.path().strip_prefix(root).unwrap().into(), describe(&found))).collect()
}

fn since_first(store: &Store) -> Vec<Change> {
    store.changes(store.first(), store.take().unwrap()).unwrap()
}

fn way_back(store: &Store) -> Vec<Change> {
    since_first(store).iter().map(Change::reversed).collect()
}

fn paths(changes: &[Change]) -> Vec<&str> {
    changes.iter().map(|change| change.path.to_str().unwrap()).collect()
}

fn listed(store: &Store, at: Checkpoint) -> Vec<String> {
    store.files(at).unwrap().iter().map(|(path, _)| path.display().to_string()).collect()
}

fn assert_left_out(store: &Store, at: Checkpoint, expected: &[(&str, Reason)]) {
    let left_out = store.left_out(at).unwrap();
    let found: Vec<_> = left_out.iter().map(|(path, left_out)| (path.to_str().unwrap(), left_out.reason)).collect();
    assert_eq!(found, expected);
}

fn assert_conflicts(error: &anyhow::Error, expected: &[(&str, Obstacle)]) {
    let Conflicts(conflicts) = error.downcast_ref().unwrap();
    let found: Vec<_> = conflicts.iter().map(|conflict| (conflict.path.to_str().unwrap(), conflict.obstacle)).collect();
    assert_eq!(found, expected);
}

/// A file's bytes or a link's target, as the first checkpoint holds them.
fn first_bytes(store: &Store, path: &Path) -> Vec<u8> {
    let (_, entry) = store.files(store.first()).unwrap().into_iter().find(|(name, _)| name == path).unwrap();
    store.bytes(path, entry).unwrap()
}

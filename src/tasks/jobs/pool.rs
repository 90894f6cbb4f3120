//! The worktrees in which jobs work.
//!
//! ```text
//! worktrees/DIGEST/N/tree/NAME      the worktree, named like the main tree
//!                    checkpoints/
//!                    started        written just before the last job began
//!                    unsaved        present while the tree holds work that no loop's checkpoints do
//! ```

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use fs_err as fs;

use crate::checkpoint::{Change, Checkpoint, Entry, Store, Tracking};
use crate::journal::home::home;
use crate::runner::git::{Tree, in_turn};
use crate::sys::files::{self, Survive};
use crate::tasks::rollback::oversized;
use crate::text::digest::Digest;

const UNSAVED: &str = "unsaved";
const STARTED: &str = "started";
const CHECKPOINTS: &str = "checkpoints";

pub struct Pool {
    main: Tree,
    /// The project, from the top of the tree.
    project: PathBuf,
    folder: PathBuf,
    pub slots: BTreeMap<usize, Slot>,
}

pub struct Slot {
    pub tree: Tree,
    /// Where claude runs.
    pub project: PathBuf,
    pub store: Store,
    folder: PathBuf,
    /// The tree as the last job found it.
    base: Option<Checkpoint>,
}

/// What a job did to its worktree.
pub struct Work {
    pub changes: Vec<Change>,
    /// Files that are too large or too many for a checkpoint, and so cannot be brought over.
    pub beyond_reach: Vec<PathBuf>,
}

impl Pool {
    /// Each list has its own, so that its interrupted jobs wait for it. Creates nothing.
    pub fn of(main: Tree, project: &Path, list: &str) -> Result<Self> {
        let key = Digest::of_path(&project.join(list));
        let folder = home()?.join("worktrees").join(key.to_string());
        Ok(Self { project: project.strip_prefix(&main.root)?.into(), main, folder, slots: BTreeMap::new() })
    }

    pub fn main(&self) -> &Tree {
        &self.main
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Opens a worktree that an earlier run left.
    pub fn reopen(&mut self, number: usize) -> Result<()> {
        let store = Store::open(&self.slot_folder(number).join(CHECKPOINTS))?;
        let store = store.filter(|store| store.root().join(".git").exists()).context("its worktree is gone")?;
        store.recover()?;
        self.insert(number, store);
        Ok(())
    }

    /// Makes a worktree at the main tree's HEAD, and gives its number.
    pub fn add(&mut self) -> Result<usize> {
        let number = (1..=usize::MAX).find(|&number| !self.slot_folder(number).exists()).unwrap_or_default();
        files::create_private_folder(&self.slot_folder(number))?;
        let tree = self.main.open_worktree(&self.tree_path(number), || self.main.head())?;
        self.insert(number, Store::create(&self.slot_folder(number).join(CHECKPOINTS), &tree.root, &[])?);
        Ok(number)
    }

    /// Deletes each worktree that is not `needed` and holds no unsaved work. Gives those that stay for their work.
    pub fn sweep(&mut self, needed: &HashSet<usize>) -> Result<Vec<PathBuf>> {
        let mut unsaved = Vec::new();
        for number in files::names_in(&self.folder)?.iter().filter_map(|name| name.parse().ok()) {
            if needed.contains(&number) {
                continue;
            }
            if self.slot_folder(number).join(UNSAVED).exists() && self.tree_path(number).exists() {
                unsaved.push(self.tree_path(number));
            } else {
                self.remove(number)?;
            }
        }
        // It stays if anything is in it.
        let _ = fs::remove_dir(&self.folder);
        Ok(unsaved)
    }

    fn remove(&mut self, number: usize) -> Result<()> {
        self.slots.remove(&number);
        // git knows nothing of one that a crash left half made.
        let _ = in_turn(&self.main, || self.main.discard_worktree(&self.tree_path(number)));
        Ok(fs::remove_dir_all(self.slot_folder(number))?)
    }

    fn insert(&mut self, number: usize, store: Store) {
        let project = store.root().join(&self.project).components().collect();
        let tree = Tree { root: store.root().into() };
        self.slots.insert(number, Slot { tree, project, store, folder: self.slot_folder(number), base: None });
    }

    fn slot_folder(&self, number: usize) -> PathBuf {
        self.folder.join(number.to_string())
    }

    fn tree_path(&self, number: usize) -> PathBuf {
        self.slot_folder(number).join("tree").join(self.main.root.file_name().unwrap_or("project".as_ref()))
    }
}

impl Slot {
    /// Makes the tree a copy of `main` as that is now, uncommitted work included and ignored files apart.
    pub fn follow(&mut self, main: &Store) -> Result<Checkpoint> {
        let wanted = main.take()?;
        if let Some(commit) = main.head(wanted)?.commit {
            self.tree.point_at(&commit)?;
        }
        let now = self.store.take()?;
        let left_out = main.left_out(wanted)?.into_iter().chain(self.store.left_out(now)?);
        let left_out: HashSet<_> = left_out.map(|(path, _)| path).collect();
        let mut current: HashMap<_, _> = self.store.files(now)?.into_iter().collect();
        let mut plan = Vec::new();
        for (path, entry) in main.files(wanted)?.into_iter().filter(|(_, entry)| entry.tracking != Tracking::Ignored) {
            let before = current.remove(&path);
            if before.map(|before| Entry { tracking: entry.tracking, ..before }) != Some(entry) {
                plan.push(Change { path, before, after: Some(entry) });
            }
        }
        plan.retain(|change| !change.path.ancestors().any(|path| left_out.contains(path)));
        self.store.import(main, plan.iter().filter_map(|change| Some((change.path.as_path(), change.after?))))?;
        // What the setup made stays, but nothing that the last job did.
        for change in self.base.map_or(Ok(Vec::new()), |base| self.store.changes(base, now))? {
            let is_extra = current.remove(&change.path).is_some() || change.after.is_none();
            if is_extra && is_by_product(change.tracking()) && plan.iter().all(|it| it.path != change.path) {
                plan.push(change.reversed());
            } else if is_extra && change.after.is_some() {
                plan.push(Change { path: change.path, before: change.after, after: None });
            }
        }
        current
            .retain(|path, entry| !is_by_product(entry.tracking) && !path.ancestors().any(|it| left_out.contains(it)));
        plan.extend(current.into_iter().map(|(path, entry)| Change { path, before: Some(entry), after: None }));
        let base = if plan.is_empty() {
            now
        } else {
            self.store.restore(&plan)?;
            self.store.take()?
        };
        fs::create_dir_all(&self.project)?;
        files::replace(&self.folder.join(STARTED), b"", Survive::Crash)?;
        Ok(base)
    }

    /// By the clock that dates the worktree's files.
    pub fn started(&self) -> Result<SystemTime> {
        Ok(fs::metadata(self.folder.join(STARTED))?.modified()?)
    }

    /// A job is about to work on the tree, which was `base` before its first edit.
    pub fn occupy(&mut self, base: Checkpoint) -> Result<()> {
        self.base = Some(base);
        files::replace(&self.folder.join(UNSAVED), b"", Survive::PowerLoss)
    }

    /// The loop's own checkpoints now hold the job's work, or there is none.
    pub fn note_saved(&self) -> Result<()> {
        Ok(files::if_present(fs::remove_file(self.folder.join(UNSAVED))).map(drop)?)
    }

    pub fn work(&self, base: Checkpoint) -> Result<Work> {
        let now = self.store.take()?;
        Ok(Work { changes: self.store.changes(base, now)?, beyond_reach: oversized(&self.store, base, now)? })
    }
}

/// Each tree has its own version of such a file.
pub fn is_by_product(tracking: Tracking) -> bool {
    !tracking.can_be_work()
}

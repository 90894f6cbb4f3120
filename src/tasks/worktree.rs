//! `--worktree NAME`: the whole list runs on a branch of its own, and the user's tree is only read.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use walkdir::WalkDir;

use super::brief;
use super::task_file::{TaskFile, read_bytes};
use crate::runner::git::{DEFAULT_BRANCH_PREFIX, DEFAULT_WORKTREE_FOLDER, Tree};
use crate::runner::{TreeLock, setup};
use crate::sys::files::{self, Survive, without_dots};
use crate::sys::git::tree_root;
use crate::sys::terminal::{note, say};
use crate::text::units::listed_paths;

pub struct Worktree {
    main: Tree,
    path: PathBuf,
    branch: String,
}

/// The repository that holds `folder`, which `flag` cannot do without.
pub fn tree_for(flag: &str, folder: &Path) -> Result<Tree> {
    let root =
        tree_root(folder).with_context(|| format!("{flag} needs a git repository; run `git init` and commit"))?;
    let tree = Tree { root: root.into() };
    tree.head().with_context(|| format!("{flag} cannot be used"))?;
    Ok(tree)
}

impl Worktree {
    /// Creates nothing.
    pub fn named(name: &str, folder: &Path) -> Result<Self> {
        let (main, branch) = (tree_for("--worktree", folder)?, format!("{DEFAULT_BRANCH_PREFIX}{name}"));
        let is_plain = !name.contains('/') && main.is_branch_name(&branch)?;
        ensure!(is_plain, "`{name}` cannot name a worktree; use only letters, digits, `-` and `_`");
        let path = without_dots(&main.root.join(DEFAULT_WORKTREE_FOLDER).join(name));
        Ok(Self { path: path.canonicalize().unwrap_or(path), main, branch })
    }

    /// The place in the worktree that matches `path`. A path outside the repository stays as it is.
    pub fn place_of(&self, path: &Path) -> PathBuf {
        match path.canonicalize().ok().and_then(|path| self.main.name_of(&path)) {
            Some(name) => self.path.join(name).components().collect(),
            None => path.into(),
        }
    }

    /// Makes it ready to run `file` in the place of `folder`.
    pub fn enter(&self, folder: &Path, file: &TaskFile, setup: Option<&str>) -> Result<()> {
        self.main.require_identity()?;
        let is_new = !self.path.join(".git").exists() && self.main.tip(&self.branch)?.is_none();
        let tree = self.main.open_worktree(&self.path, || self.main.head())?;
        let _lock = TreeLock::take(&tree.root)?;
        tree.attach(&self.branch)?;
        let (folder, copy) = (self.place_of(folder), self.place_of(&file.path));
        fs::create_dir_all(&folder)?;
        say(format!("Working in {}, on the branch {}", folder.display(), tree.branch()?.unwrap_or_default()));
        if copy != file.path && (is_new || !copy.exists()) {
            fs::create_dir_all(copy.parent().unwrap_or(&folder))?;
            files::replace(&copy, &read_bytes(&file.path)?, Survive::PowerLoss)?;
        } else if !TaskFile::read(&copy, None).is_ok_and(|own| own.has_same_work(file)) {
            note(&format!(
                "{} differs from the worktree's copy, {}, which is run",
                file.path.display(),
                copy.display()
            ));
        }
        if is_new {
            self.copy_siblings(&file.path.canonicalize()?)?;
            let mut left = self.main.changes()?;
            left.retain(|path| fs::read(self.main.root.join(path)).ok() != fs::read(self.path.join(path)).ok());
            if !left.is_empty() {
                note(&format!("the worktree starts at HEAD, without your uncommitted work in {}", listed_paths(&left)));
            }
        }
        setup::copy_included(&self.main, &tree)?;
        setup.map_or(Ok(()), |command| setup::run_once(command, &tree, &folder))
    }

    /// A plan that is not committed yet seldom has a spec that is.
    fn copy_siblings(&self, plan: &Path) -> Result<()> {
        for entry in brief::siblings(plan).flat_map(WalkDir::new).flatten() {
            let copy = self.place_of(entry.path());
            if entry.file_type().is_file() && !copy.exists() {
                fs::create_dir_all(copy.parent().unwrap_or(&self.path))?;
                fs::copy(entry.path(), copy)?;
            }
        }
        Ok(())
    }
}

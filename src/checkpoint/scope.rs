//! Which folder a store covers.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::name::Name;
use super::objects::Objects;
use super::repository;
use crate::sys::git::common_folder;

#[derive(Serialize, Deserialize)]
pub struct Scope {
    /// Absolute, with no link in it.
    pub root: Name,
    /// This and `excluded` are relative to the root.
    pub project: Name,
    pub excluded: Vec<Name>,
}

impl Scope {
    pub fn exclude(&mut self, paths: &[PathBuf]) {
        let root = self.root.path();
        for path in paths {
            let path = resolve(&root.join(self.project.path()).join(path));
            let inside = path.strip_prefix(&root).ok().map(Name::of);
            self.excluded.extend(inside.filter(|name| !name.0.is_empty()));
        }
    }
}

/// The top of the git or jj work tree that holds `project`, unless that is the home folder.
pub fn work_tree<'a>(project: &'a Path, home: Option<&Path>) -> Option<&'a Path> {
    let top = project.ancestors().find(|folder| folder.join(".git").exists() || folder.join(".jj").is_dir())?;
    if home.is_some_and(|home| resolve(home) == top) { None } else { Some(top) }
}

/// Whether the repository at `top` ignores `project` and tracks nothing in it.
pub fn ignores(top: &Path, project: &Path, objects: &Objects) -> Result<bool> {
    let relative = project.strip_prefix(top)?;
    if top == project || repository::ignored(top, &[&Name::of(relative).0], objects)?.is_empty() {
        return Ok(false);
    }
    let tracked = repository::users_git(top).args(["--literal-pathspecs", "ls-files", "--"]).arg(relative).bytes();
    Ok(tracked.unwrap_or_default().is_empty())
}

/// Whether `folder`, which has a `.git` or a `.jj`, is another copy of the project, where someone else may be at work.
pub fn is_other_work_tree(root: &Path, folder: &Path) -> bool {
    let is_linked = common_folder(folder).is_some_and(|common| Some(common) == common_folder(root));
    is_linked || folder.join(".jj/repo").is_file()
}

/// Follows the links in as much of `path` as exists.
fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((folder, name)) => resolve(folder).join(name),
        None => path.to_owned(),
    })
}

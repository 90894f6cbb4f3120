//! The projects that a command typed in a folder is about.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::home::Project;
use crate::sys::git;

pub struct Projects {
    /// The nearest project, and then those below the folder.
    near: Vec<Project>,
    /// The others in the same repository, in any of its work trees.
    far: Vec<Project>,
}

impl Projects {
    pub fn around(folder: &Path) -> Result<Self> {
        let folder = fs_err::canonicalize(folder)?;
        let repository = repository_of(&folder);
        let mut projects = Self { near: vec![Project::around(&folder)?], far: Vec::new() };
        for project in Project::all().unwrap_or_default() {
            if project.root == projects.nearest().root {
                continue;
            }
            if project.root.starts_with(&folder) {
                projects.near.push(project);
            } else if repository.is_some() && repository_of(&project.root) == repository {
                projects.far.push(project);
            }
        }
        Ok(projects)
    }

    pub fn nearest(&self) -> &Project {
        &self.near[0]
    }

    /// A command that acts on one loop looks in the second group only if the first has none.
    pub fn by_distance(&self) -> [&[Project]; 2] {
        [&self.near, &self.far]
    }

    pub fn all(&self) -> impl Iterator<Item = &Project> {
        self.near.iter().chain(&self.far)
    }
}

/// A home folder that is a repository holds dotfiles, and the projects below it have nothing to do with each other.
fn repository_of(folder: &Path) -> Option<PathBuf> {
    let top = git::tree_root(folder).filter(|top| std::env::home_dir().is_none_or(|home| home != *top))?;
    git::common_folder(top)
}

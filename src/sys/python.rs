//! Makes Python import a worktree's own code.
//!
//! An editable install names the main tree by its path. So a check in a worktree would test code that the loop never
//! changed, and pass whatever the loop did.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::git::{common_folder, tree_root};
use super::process::{self, Process};
use crate::text::decode;

const VARIABLE: &str = "PYTHONPATH";
/// Below an environment's prefix.
const PACKAGE_FOLDERS: [&str; 2] = ["lib/python*/*-packages", "Lib/site-packages"];
/// Below the home folder, for installs that are in no active environment.
const USERS_PREFIXES: [&str; 2] = [".local", ".pyenv/versions/*"];
/// setuptools keeps the folder of each package in such a module. Other tools list import folders in a `.pth` file.
const FINDERS: &str = "__editable__*_finder.py";

/// `process` as it is, unless it runs in a worktree of a project that Python imports from the main tree.
pub fn with_own_imports(process: Process, folder: &Path) -> Process {
    match import_path(folder) {
        Some(path) => process.env(VARIABLE, path),
        None => process,
    }
}

fn import_path(folder: &Path) -> Option<OsString> {
    let worktree = tree_root(folder).filter(|top| top.join(".git").is_file())?;
    let common = common_folder(worktree).filter(|common| common.ends_with(".git"))?;
    let main = common.parent()?;
    let given: Vec<_> = env::var_os(VARIABLE).iter().flat_map(env::split_paths).collect();
    let main_project = main.join(folder.strip_prefix(worktree).ok()?);
    let installed = editable_folders(&[main, &main_project]);
    let mut own = Vec::new();
    for imported in given.iter().chain(&installed).filter_map(|path| path.canonicalize().ok()) {
        let same_place = imported.strip_prefix(main).map(|inside| worktree.join(inside));
        own.extend(same_place.ok().filter(|place| place.is_dir() && !own.contains(place)));
    }
    if own.is_empty() {
        return None;
    }
    env::join_paths(own.iter().chain(&given)).ok()
}

/// The folders that editable installs add to the import path, in each environment that a check is likely to use.
fn editable_folders(projects: &[&Path]) -> Vec<PathBuf> {
    let escaped = |path: &Path| glob::Pattern::escape(&path.to_string_lossy());
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let on_path = ["python3", "python"].into_iter().filter_map(process::find);
    let on_path = on_path.filter_map(|python| Some(python.parent()?.parent()?.to_owned()));
    let in_project = projects.iter().flat_map(|project| [".venv", "venv"].map(|name| project.join(name)));
    let mut prefixes: Vec<_> = active.chain(on_path).chain(in_project).map(|prefix| escaped(&prefix)).collect();
    if let Some(home) = env::home_dir() {
        prefixes.extend(USERS_PREFIXES.map(|prefix| format!("{}/{prefix}", escaped(&home))));
    }
    let mut folders = Vec::new();
    for prefix in &prefixes {
        for packages in PACKAGE_FOLDERS {
            for text in texts_of(&format!("{prefix}/{packages}/*.pth")) {
                folders.extend(text.lines().map(|line| PathBuf::from(line.trim())));
            }
            for text in texts_of(&format!("{prefix}/{packages}/{FINDERS}")) {
                let mapping = text.lines().find(|line| line.starts_with("MAPPING")).unwrap_or_default();
                folders.extend(mapping.split('\'').filter_map(|package| Some(Path::new(package).parent()?.into())));
            }
        }
    }
    folders.retain(|folder| folder.is_absolute());
    folders
}

fn texts_of(pattern: &str) -> impl Iterator<Item = String> + use<> {
    let files = glob::glob(pattern).into_iter().flatten().flatten();
    files.filter_map(|file| Some(decode(&std::fs::read(file).ok()?).into_owned()))
}

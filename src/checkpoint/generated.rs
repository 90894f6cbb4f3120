//! Tells what builds, test runs and shipkit leave behind from what people write.

use std::ffi::OsStr;
use std::path::Path;

/// Names that only tools use.
const CACHES: &str = ".hg .svn node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox \
    .venv .gradle .next .nuxt .turbo .svelte-kit .parcel-cache .cache .nyc_output .eslintcache .coverage htmlcov \
    TestResults .DS_Store";
const CACHE_ENDINGS: &str = ".pyc .o .class .log .tsbuildinfo .egg-info .profraw .swp .snap.new .pending-snap \
    proptest-regressions";
/// Files by which a tool marks a folder as its own.
const MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
/// Names that people use too, as in `tests/build/`. They are output only at the top of a package.
const OUTPUT_FOLDERS: [&str; 7] = ["target", "build", "dist", "out", "coverage", "test-results", "venv"];
const MANIFESTS: [&str; 6] =
    ["Cargo.toml", "package.json", "pyproject.toml", "pom.xml", "build.gradle", "build.gradle.kts"];

/// `.shipkit` also starts the name of a draft that is still being written.
pub fn is_own(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".shipkit") || name == ".caw" || name == ".agent-loop"
}

pub fn is_vcs_folder(name: &OsStr) -> bool {
    name == ".git" || name == ".jj"
}

fn is_cache(name: &str) -> bool {
    CACHES.split(' ').any(|cache| cache == name) || CACHE_ENDINGS.split(' ').any(|ending| name.ends_with(ending))
}

/// Whether a folder with no tracked file is surely a tool's. `folder` is absolute.
pub fn is_generated_folder(folder: &Path) -> bool {
    let Some(name) = folder.file_name().and_then(OsStr::to_str) else { return false };
    let beside = |other: &str| folder.with_file_name(other).exists();
    is_cache(name)
        || (OUTPUT_FOLDERS.contains(&name) && MANIFESTS.into_iter().any(beside))
        || (matches!(name, "bin" | "obj") && beside("obj/project.assets.json"))
        || MARKS.iter().any(|mark| folder.join(mark).exists())
}

/// Whether an untracked file is probably a tool's. Such a file is still covered, since the guess may be wrong.
pub fn is_generated_file(relative: &Path) -> bool {
    let top_folder = relative.parent().and_then(|folder| folder.iter().next()).and_then(OsStr::to_str);
    top_folder.is_some_and(|name| OUTPUT_FOLDERS.contains(&name))
        || relative.iter().filter_map(OsStr::to_str).any(is_cache)
}

/// Whether the last name in `relative` is that of a tool's file or folder, whatever lies above it.
pub fn is_generated(root: &Path, relative: &Path) -> bool {
    let path = root.join(relative);
    let is_output_at_top = relative.to_str().is_some_and(|name| OUTPUT_FOLDERS.contains(&name));
    relative.file_name().and_then(OsStr::to_str).is_some_and(is_cache)
        || (path.is_dir() && (is_output_at_top || is_generated_folder(&path)))
}

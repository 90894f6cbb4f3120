//! Puts other content into some of the user's files for one run of the check, and always puts theirs back.
//!
//! A copy of the project would cost a cold build, so the files are swapped in place. Both versions are first saved in
//! `swaps/DIGEST/` in shipkit's home, under a lock. A second process waits for that lock and puts back whatever is
//! still swapped, so even `kill -9` needs no later command. After a power cut, the next look at the tree does it.

mod content;

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs_err as fs;
use serde::{Deserialize, Serialize};

pub use self::content::Content;
use crate::journal::home::home;
use crate::sys::files::{self, Lock, Survive};
use crate::sys::git::git;
use crate::sys::platform::SHELL;
use crate::sys::process::Process;
use crate::text::digest::Digest;

/// `shipkit hook --put-back ROOT` is the second process.
pub const PUT_BACK_FLAG: &str = "--put-back";
const VERSION: u32 = 1;
const LIST: &str = "swap.json";
const LOCK: &str = "lock";
/// The bytes of every version, one after another, so that a single flush saves them all.
const VERSIONS: &str = "versions";

pub struct StandIn {
    /// From the project's top.
    pub path: PathBuf,
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
struct List {
    version: u32,
    files: Vec<Listed>,
}

#[derive(Serialize, Deserialize)]
struct Listed {
    path: OsString,
    own: Shape,
    lent: Shape,
    /// How many of the folders above it were made for the stand-in.
    new_folders: usize,
}

/// The ranges are in [`VERSIONS`].
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Missing,
    File { mode: u32, bytes: Range<usize> },
    Link(Range<usize>),
}

/// A file that someone wrote while it was swapped.
pub struct Saved {
    pub path: PathBuf,
    /// If the save could not be merged it stays, and this is where the version from before the swap is.
    pub set_aside: Option<PathBuf>,
}

/// Does `run` with the stand-ins in place.
pub fn with<T>(root: &Path, stand_ins: &[StandIn], run: impl FnOnce() -> T) -> Result<(T, Vec<Saved>)> {
    let folder = folder_of(root)?;
    files::create_private_folder(&folder)?;
    let _lock = Lock::wait(&folder.join(LOCK))?;
    put_back(root, &folder)?;
    let ran = swap_in(root, &folder, stand_ins).map(|()| run());
    let saved = put_back(root, &folder).context(
        "swapped test files could not be put back; yours are saved, and the next check or `shipkit diff` tries again",
    )?;
    Ok((ran?, saved))
}

/// Waits for a swap in `root` to end, and puts back what a dead process has left swapped.
pub fn wait_and_recover(root: &Path) -> Result<Vec<Saved>> {
    let folder = folder_of(root)?;
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let _lock = Lock::wait(&folder.join(LOCK))?;
    put_back(root, &folder)
}

/// Like [`wait_and_recover`], but never waits. What fails here is reported by the next check.
pub fn recover(root: &Path) {
    if let Ok(folder) = folder_of(root)
        && folder.join(LIST).exists()
        && let Ok(Some(_lock)) = Lock::attempt(&folder.join(LOCK))
    {
        let _ = put_back(root, &folder);
    }
}

fn folder_of(root: &Path) -> Result<PathBuf> {
    let root = root.canonicalize().unwrap_or_else(|_| root.into());
    Ok(home()?.join("swaps").join(Digest::of_path(&root).to_string()))
}

fn swap_in(root: &Path, folder: &Path, stand_ins: &[StandIn]) -> Result<()> {
    let mut versions = Vec::new();
    let mut list = List { version: VERSION, files: Vec::new() };
    let mut owns = Vec::new();
    for StandIn { path, content } in stand_ins {
        content::ensure_no_link_above(root, path)?;
        let own = Content::read(&root.join(path))?;
        list.files.push(Listed {
            path: path.into(),
            own: keep(&mut versions, &own),
            lent: keep(&mut versions, content),
            new_folders: path.ancestors().skip(1).take_while(|above| !root.join(above).exists()).count(),
        });
        owns.push(own);
    }
    files::replace(&folder.join(VERSIONS), &versions, Survive::PowerLoss)?;
    start_watchdog(root)?;
    files::replace(&folder.join(LIST), &serde_json::to_vec(&list)?, Survive::PowerLoss)?;
    for (StandIn { path, content }, own) in stand_ins.iter().zip(owns) {
        anyhow::ensure!(Content::read(&root.join(path))? == own, "{} is being edited", path.display());
        content.write(root, path)?;
    }
    Ok(())
}

/// The shell exits at once, so the watchdog is in no process group or tree that ends with this process.
fn start_watchdog(root: &Path) -> Result<()> {
    let script = format!("trap '' INT TERM HUP; \"$0\" hook {PUT_BACK_FLAG} \"$1\" </dev/null >/dev/null 2>&1 &");
    let shell = Process::new(SHELL[0], root).args([SHELL[1], &script]);
    shell.arg(std::env::current_exe()?).arg(root.canonicalize()?).bytes().map(drop)
}

/// May itself be cut short and run again. One file that cannot be put back does not hold up the others.
fn put_back(root: &Path, folder: &Path) -> Result<Vec<Saved>> {
    let Some(json) = files::if_present(fs::read(folder.join(LIST)))? else { return Ok(Vec::new()) };
    let list: List = files::parse_versioned(&json, VERSION)?;
    let versions = fs::read(folder.join(VERSIONS))?;
    let each = list.files.iter().rev().map(|file| put_back_one(root, folder, &versions, file));
    let results: Vec<_> = each.collect();
    let saved: Vec<_> = results.into_iter().collect::<Result<_>>()?;
    fs::remove_file(folder.join(LIST))?;
    fs::remove_file(folder.join(VERSIONS))?;
    Ok(saved.into_iter().flatten().collect())
}

fn put_back_one(root: &Path, folder: &Path, versions: &[u8], file: &Listed) -> Result<Option<Saved>> {
    let path = Path::new(&file.path);
    let own = load(versions, &file.own)?;
    let lent = load(versions, &file.lent)?;
    let found = Content::read(&root.join(path))?;
    if found == own {
        content::touch(&root.join(path));
        return Ok(None);
    }
    if found == lent {
        own.write(root, path)?;
        for made in path.ancestors().skip(1).take(file.new_folders) {
            // One that the check has put something into stays.
            let _ = std::fs::remove_dir(root.join(made));
        }
        return Ok(None);
    }
    // The editor may have held either version. A merge gives the user's own with their edit in both cases.
    if [&own, &lent, &found].iter().all(|content| matches!(content, Content::File { .. }))
        && let Ok(merged) = merge(folder, &root.join(path), &lent, &own)
    {
        found.with_bytes(merged).write(root, path)?;
        return Ok(Some(Saved { path: path.into(), set_aside: None }));
    }
    content::touch(&root.join(path));
    let mut set_aside = None;
    if own != Content::Missing {
        let copy = Path::new(".shipkit/set-aside").join(Digest::of(own.bytes()).to_string()).join(path);
        own.write(root, &copy)?;
        set_aside = Some(copy);
    }
    Ok(Some(Saved { path: path.into(), set_aside }))
}

fn merge(folder: &Path, saved: &Path, lent: &Content, own: &Content) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir_in(folder)?;
    fs::write(scratch.path().join("lent"), lent.bytes())?;
    fs::write(scratch.path().join("own"), own.bytes())?;
    git(scratch.path()).args(["merge-file", "-p"]).arg(saved).args(["lent", "own"]).bytes()
}

fn keep(versions: &mut Vec<u8>, content: &Content) -> Shape {
    let start = versions.len();
    versions.extend(content.bytes());
    match content {
        Content::Missing => Shape::Missing,
        Content::File { mode, .. } => Shape::File { mode: *mode, bytes: start..versions.len() },
        Content::Link(_) => Shape::Link(start..versions.len()),
    }
}

fn load(versions: &[u8], shape: &Shape) -> Result<Content> {
    let read = |range: &Range<usize>| versions.get(range.clone()).map(Vec::from).context("its copy is damaged");
    Ok(match shape {
        Shape::Missing => Content::Missing,
        Shape::File { mode, bytes } => Content::File { bytes: read(bytes)?, mode: *mode },
        Shape::Link(target) => Content::Link(read(target)?),
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_version_1_swap_that_was_cut_off_is_put_back() {
        let [root, folder] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let root = root.path();
        let folder = folder.path();
        let lent = Content::File { bytes: b"original".into(), mode: 0o644 };
        lent.write(root, Path::new("d/b")).unwrap();
        fs::write(folder.join(VERSIONS), "mineoriginal").unwrap();
        fs::write(folder.join(LIST), include_str!("swap-v1.json")).unwrap();
        assert!(put_back(root, folder).unwrap().is_empty());
        assert_eq!(fs::read_to_string(root.join("a")).unwrap(), "mine");
        assert!(!root.join("d").exists() && !folder.join(LIST).exists());
    }
}

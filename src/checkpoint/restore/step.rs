//! The restore of one path, and its undoing.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Pause;
use super::conflict::{Conflict, Conflicts, Obstacle, is_folder};
use crate::checkpoint::entry::{Entry, Kind};
use crate::checkpoint::name::Name;
use crate::sys::files::{DRAFT_PREFIX, if_present};
use crate::sys::platform::{self, Stat, path_from_bytes};
use crate::text::digest::{Digest, Digester};

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub name: Name,
    /// The file that is there, as it was when it was saved.
    replaces: Option<Stat>,
    /// The nearest folder that is there both before and after. It holds `draft` and `old`.
    shelf: Name,
    draft: Name,
    old: Name,
    /// The draft's fingerprint, once it is written. A removal has none.
    written: Option<Digest>,
}

impl Step {
    /// `files` are all the paths at which the restore writes a file.
    pub fn new(root: &Path, name: Name, replaces: Option<Stat>, files: &HashSet<&Path>, token: &str) -> Self {
        let mut shelf = PathBuf::new();
        for part in name.path().parent().into_iter().flatten() {
            let deeper = shelf.join(part);
            if files.contains(deeper.as_path()) || !is_folder(&root.join(&deeper)) {
                break;
            }
            shelf = deeper;
        }
        let shelf = Name::of(&shelf);
        let [draft, old] =
            ["new", "old"].map(|ending| shelf.join(format!("{DRAFT_PREFIX}{token}-{ending}").as_bytes()));
        Self { name, replaces, shelf, draft, old, written: None }
    }

    pub fn write_draft(&mut self, root: &Path, entry: Entry, bytes: &[u8]) -> io::Result<()> {
        let draft = root.join(self.draft.path());
        if entry.kind == Kind::Link {
            platform::create_link(&path_from_bytes(bytes), &draft)?;
        } else {
            platform::create_private_file(&draft)?.write_all(bytes)?;
            platform::set_mode(&draft, entry.mode)?;
        }
        self.written = Some(fingerprint(&draft)?);
        Ok(())
    }

    pub fn swap(&self, root: &Path, pause: Pause<'_>) -> Result<()> {
        let [path, draft, old] = [&self.name, &self.draft, &self.old].map(|name| root.join(name.path()));
        let refuse = |obstacle| Conflicts::refuse(vec![Conflict { path: self.name.path(), obstacle }]);
        if !self.is_reachable(root) {
            return refuse(Obstacle::Blocked);
        }
        let found = if_present(fs::symlink_metadata(&path))?.filter(|found| !found.is_dir());
        // Not the ctime, which changes when an earlier step moves another hard link to the same file.
        let identity = |stat: Stat| (stat.size, stat.mtime, stat.inode);
        if found.as_ref().map(platform::stat).map(identity) != self.replaces.map(identity) {
            return refuse(Obstacle::EditedSince);
        }
        if self.written.is_none() {
            return Ok(fs::rename(&path, &old)?);
        }
        if found.is_none() {
            make_room(&path)?;
        } else if fs::hard_link(&path, &old).is_err() {
            // On a disk without hard links, the path is empty for a moment.
            fs::rename(&path, &old)?;
        }
        pause()?;
        Ok(fs::rename(&draft, &path)?)
    }

    /// False if someone has changed the path since the swap. It is then left as it is.
    pub fn undo(&self, root: &Path) -> Result<bool> {
        let [path, draft, old] = [&self.name, &self.draft, &self.old].map(|name| root.join(name.path()));
        let exists = |path: &Path| path.symlink_metadata().is_ok_and(|found| !found.is_dir());
        if self.replaces.is_some() && !exists(&old) {
            return Ok(true);
        }
        if !self.is_reachable(root) {
            return Ok(self.replaces.is_none());
        }
        if self.written.is_none() || exists(&draft) {
            // Nothing new was put there.
            if self.replaces.is_some() && !exists(&path) {
                if is_folder(&path) && remove_empty_tree(&path).is_err() {
                    return Ok(false);
                }
                make_room(&path)?;
                fs::rename(&old, &path)?;
                return Ok(true);
            }
            self.remove_empty_folders(root, &self.shelf);
            return Ok(self.written.is_some());
        }
        if !exists(&path) {
            self.remove_empty_folders(root, &self.shelf);
            return Ok(self.replaces.is_none());
        }
        if fingerprint(&path).ok() != self.written {
            return Ok(false);
        }
        if self.replaces.is_some() {
            fs::rename(&old, &path)?;
        } else {
            fs::remove_file(&path)?;
            self.remove_empty_folders(root, &self.shelf);
        }
        Ok(true)
    }

    pub fn clear(&self, root: &Path) -> Result<()> {
        for path in [&self.old, &self.draft].map(|name| root.join(name.path())) {
            // On a read-only disk, even removing a file that is not there is refused.
            if path.symlink_metadata().is_ok() {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    /// Removes the folders above the path while they are empty, but never `kept`.
    pub fn remove_empty_folders(&self, root: &Path, kept: &Name) {
        if !self.is_reachable(root) {
            return;
        }
        for folder in self.name.folders().take_while(|folder| *folder != kept.0) {
            if if_present(std::fs::remove_dir(root.join(path_from_bytes(folder)))).is_err() {
                return;
            }
        }
    }

    /// Whether the way to the path has no link or file on it.
    fn is_reachable(&self, root: &Path) -> bool {
        let mut folders = self.name.folders().map(|folder| root.join(path_from_bytes(folder)));
        !folders.any(|folder| folder.symlink_metadata().is_ok_and(|found| !found.is_dir()))
    }
}

/// Makes the folders above `path`, and removes a folder without files at it.
fn make_room(path: &Path) -> Result<()> {
    if is_folder(path) {
        return remove_empty_tree(path);
    }
    Ok(path.parent().map_or(Ok(()), fs::create_dir_all)?)
}

fn remove_empty_tree(folder: &Path) -> Result<()> {
    WalkDir::new(folder).contents_first(true).into_iter().try_for_each(|inner| Ok(fs::remove_dir(inner?.path())?))
}

fn fingerprint(path: &Path) -> io::Result<Digest> {
    let metadata = path.symlink_metadata()?;
    let mut digester = Digester::default();
    if metadata.is_symlink() {
        digester.add("link ");
        digester.add(path.read_link()?.as_os_str().as_encoded_bytes());
    } else if metadata.is_file() {
        write!(digester, "{:o} ", platform::stat(&metadata).mode)?;
        io::copy(&mut std::fs::File::open(path)?, &mut digester)?;
    }
    Ok(digester.finish())
}

//! A check's output on disk: all of it, or of a very long one the start and the end.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::sys::{files, platform};
use crate::text::digest::Digest;
use crate::text::safe_name;

pub(super) const START_BYTES: usize = 8 * 1024 * 1024;
pub(super) const END_BYTES: usize = 1024 * 1024;

/// Ignores the whole folder, itself included, and marks the folder as shipkit's.
const IGNORE_ALL: &str = "# shipkit's check logs\n*\n";
const KEPT_LOGS: usize = 10;
const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

/// Copies `log` to where Claude can read it without asking, which is only inside its working folder, `root`.
pub fn readable_copy(log: &Path, root: &Path) -> Option<PathBuf> {
    let copy = readable_path(root, &Digest::of_path(log).to_string())?;
    let _ = std::fs::remove_file(&copy);
    std::io::copy(&mut File::open(log).ok()?, &mut platform::create_private_file(&copy).ok()?).ok()?;
    Some(copy)
}

/// Old logs are removed. `None` if the folder cannot be made, or if a link or someone else's folder is in its place.
pub(super) fn readable_path(root: &Path, name: &str) -> Option<PathBuf> {
    let parent = root.join(".shipkit");
    let folder = parent.join("logs");
    for step in [&parent, &folder] {
        let _ = std::fs::create_dir(step);
        if !step.symlink_metadata().ok()?.is_dir() {
            return None;
        }
    }
    let ignore = folder.join(".gitignore");
    if folder.read_dir().ok()?.next().is_none() {
        files::replace(&ignore, IGNORE_ALL.as_bytes(), files::Survive::Crash).ok()?;
    }
    if !ignore.symlink_metadata().ok()?.is_file() || files::read_limited(&ignore, 1).ok()?? != IGNORE_ALL.as_bytes() {
        return None;
    }
    remove_old(&folder);
    Some(folder.join(format!("check-{}.log", safe_name(name))))
}

/// Leaves room for one more.
fn remove_old(folder: &Path) {
    let names = files::names_in(folder).unwrap_or_default();
    let paths = names.iter().filter(|name| name.starts_with("check-")).map(|name| folder.join(name));
    let mut logs: Vec<(SystemTime, PathBuf)> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "log"))
        .filter_map(|path| Some((path.symlink_metadata().ok()?.modified().ok()?, path)))
        .collect();
    logs.sort_unstable();
    for (newer, (written, path)) in logs.iter().rev().enumerate() {
        if newer + 1 >= KEPT_LOGS || written.elapsed().is_ok_and(|age| age > KEPT_FOR) {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// No method can fail: a full disk must not decide a check.
pub struct Log {
    file: Option<File>,
    room: usize,
    end: VecDeque<u8>,
    left_out: usize,
}

impl Log {
    pub fn create(path: &Path) -> Self {
        // If the new log cannot be made, an old one must not pass for it.
        let _ = std::fs::remove_file(path);
        let _ = path.parent().map(|folder| platform::private_folder_builder().create(folder));
        Self { file: platform::create_private_file(path).ok(), room: START_BYTES, end: VecDeque::new(), left_out: 0 }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        let (start, rest) = bytes.split_at(bytes.len().min(self.room));
        self.room -= start.len();
        self.append(start);
        let excess = (self.end.len() + rest.len()).saturating_sub(END_BYTES).min(self.end.len());
        self.end.drain(..excess);
        self.left_out += excess;
        self.end.extend(rest);
    }

    pub fn finish(mut self) {
        if self.left_out > 0 {
            self.append(format!("\n[shipkit left out {} bytes here]\n", self.left_out).as_bytes());
        }
        let mut end = std::mem::take(&mut self.end);
        self.append(end.make_contiguous());
    }

    fn append(&mut self, bytes: &[u8]) {
        if let Some(file) = &mut self.file
            && file.write_all(bytes).is_err()
        {
            self.file = None;
        }
    }
}

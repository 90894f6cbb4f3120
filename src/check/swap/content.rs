//! What is at a path, and replacing it so that no build cache takes the new content for the old.

use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use fs_err as fs;

use crate::sys::files::{DRAFT_PREFIX, if_present};
use crate::sys::platform;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Missing,
    File { bytes: Vec<u8>, mode: u32 },
    Link(Vec<u8>),
}

impl Content {
    pub fn read(path: &Path) -> Result<Self> {
        let Some(found) = if_present(fs::symlink_metadata(path))? else { return Ok(Self::Missing) };
        if found.is_symlink() {
            return Ok(Self::Link(fs::read_link(path)?.into_os_string().into_encoded_bytes()));
        }
        if found.is_dir() {
            return Ok(Self::Missing);
        }
        ensure!(found.is_file(), "{} is not a regular file", path.display());
        Ok(Self::File { bytes: fs::read(path)?, mode: platform::stat(&found).mode })
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Missing => &[],
            Self::File { bytes, .. } | Self::Link(bytes) => bytes,
        }
    }

    /// The same file with other bytes.
    pub fn with_bytes(&self, bytes: impl Into<Vec<u8>>) -> Self {
        let mode = if let Self::File { mode, .. } = self { *mode } else { 0o644 };
        Self::File { bytes: bytes.into(), mode }
    }

    /// Replaces `root/path` in one step, with a fresh mtime: cargo and make rebuild only what is newer.
    pub fn write(&self, root: &Path, path: &Path) -> Result<()> {
        ensure_no_link_above(root, path)?;
        let path = root.join(path);
        let folder = path.parent().context("a file needs a folder")?;
        let draft = folder.join(format!("{DRAFT_PREFIX}swap"));
        if_present(fs::remove_file(&draft))?;
        match self {
            Self::Missing => return Ok(if_present(fs::remove_file(&path)).map(drop)?),
            Self::Link(target) => {
                fs::create_dir_all(folder)?;
                platform::create_link(&platform::path_from_bytes(target), &draft)?;
            }
            Self::File { bytes, mode } => {
                outwait_bytecode(&path, bytes.len());
                fs::create_dir_all(folder)?;
                platform::create_private_file(&draft)?.write_all(bytes)?;
                platform::set_mode(&draft, *mode)?;
            }
        }
        fs::rename(&draft, &path).inspect_err(|_| drop(fs::remove_file(&draft)))?;
        Ok(())
    }
}

/// For a file that was saved during a run: what that run went on to build from the stand-in would look newer.
pub fn touch(path: &Path) {
    if path.symlink_metadata().is_ok_and(|found| found.is_file()) {
        let file = std::fs::File::options().append(true).open(path);
        // A file that cannot be written was not saved either.
        let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
    }
}

pub fn ensure_no_link_above(root: &Path, path: &Path) -> Result<()> {
    let mut folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
    ensure!(!folders.any(|folder| root.join(folder).is_symlink()), "{} now lies behind a link", path.display());
    Ok(())
}

/// Python reuses bytecode if a file's size and the second of its mtime are the same.
fn outwait_bytecode(path: &Path, length: usize) {
    // File times come from a clock that lags by a few milliseconds.
    const LAG: Duration = Duration::from_millis(20);
    let Ok(old) = path.metadata() else { return };
    if path.extension().is_some_and(|extension| extension == "py")
        && old.len() == length as u64
        && let Ok(Ok(written)) = old.modified().map(|time| time.duration_since(SystemTime::UNIX_EPOCH))
    {
        let next_second = SystemTime::UNIX_EPOCH + Duration::from_secs(written.as_secs() + 1) + LAG;
        let wait = next_second.duration_since(SystemTime::now()).unwrap_or_default();
        std::thread::sleep(wait.min(Duration::from_secs(1) + LAG));
    }
}

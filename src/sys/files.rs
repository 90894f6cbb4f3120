//! Reading and replacing files without ever tearing one.

use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use fs_err as fs;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::platform;

pub const MEGABYTE: u64 = 1024 * 1024;

/// The bytes of a regular file of at most `megabytes`, or `None` if there is no such file.
pub fn read_limited(path: &Path, megabytes: u64) -> Result<Option<Vec<u8>>> {
    // Asked before opening, since opening a named pipe would wait for a writer.
    let Some(metadata) = if_present(fs::metadata(path))? else { return Ok(None) };
    if !metadata.is_file() {
        bail!("{} is not a regular file", path.display());
    }
    if metadata.len() > megabytes * MEGABYTE {
        bail!("{} is larger than the limit of {megabytes} MB", path.display());
    }
    let Some(file) = if_present(fs::File::open(path))? else { return Ok(None) };
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len())? + 1);
    file.take(megabytes * MEGABYTE).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// Reads JSON of format `version`. The version comes first, since it is all that a later format is sure to keep.
pub fn parse_versioned<T: DeserializeOwned>(json: &[u8], version: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: Option<u32>,
    }
    match serde_json::from_slice::<Versioned>(json)?.version {
        Some(found) if found == version => Ok(serde_json::from_slice(json)?),
        Some(found) => bail!("it has format version {found}; update shipkit to read it"),
        None => bail!("shipkit did not write it"),
    }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path)?).with_context(|| format!("{} cannot be read", path.display()))
}

/// `path` with each `..` taken out, without asking the disk.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// A relative path with `/` between its names, on any system.
pub fn slashed(path: &Path) -> String {
    path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// The ctime, in nanoseconds since 1970. Unlike the modification time, no program can set it.
pub fn changed_at(path: &Path) -> Option<i64> {
    Some(platform::stat(&path.symlink_metadata().ok()?).ctime)
}

/// Turns "not found" into `None`, and leaves other errors as they are.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Survive {
    /// Whole after `kill -9`. Enough for what the hook writes at every stop.
    Crash,
    /// Also flushed to the disk.
    PowerLoss,
}

/// Writes beside `path` and renames, keeping the file's mode and any link that leads to it.
pub fn replace(path: &Path, bytes: &[u8], survive: Survive) -> Result<()> {
    let write = || -> io::Result<()> {
        let target = if path.is_symlink() { path.canonicalize()? } else { path.to_owned() };
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Opened by hand, so that a new file gets the user's usual mode rather than 0600.
        let mut draft =
            tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, |draft| std::fs::File::create_new(draft))?;
        if let Some(old) = if_present(target.metadata())? {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file_mut().write_all(bytes)?;
        if survive == Survive::PowerLoss {
            draft.as_file().sync_all()?;
        }
        draft.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Starts the name of a file that is still being written. Only `kill -9` leaves one behind.
pub const DRAFT_PREFIX: &str = ".shipkit-draft-";

/// Makes `folder` and any missing parents, readable by the user alone.
pub fn create_private_folder(folder: &Path) -> Result<()> {
    platform::private_folder_builder().create(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// The names in `folder` that are text and not hidden, sorted. A missing folder has none.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let Some(entries) = if_present(fs::read_dir(folder))? else { return Ok(Vec::new()) };
    let mut names = Vec::new();
    for entry in entries {
        names.extend(entry?.file_name().into_string().ok().filter(|name| !name.starts_with('.')));
    }
    names.sort_unstable();
    Ok(names)
}

/// An exclusive lock, held until this is dropped or the process dies.
pub struct Lock {
    _file: fs::File,
}

impl Lock {
    pub fn wait(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock()?;
        Ok(Self { _file: file })
    }

    /// `None` if someone else holds it.
    pub fn attempt(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.file().try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(std::fs::TryLockError::WouldBlock) => Ok(None),
            Err(std::fs::TryLockError::Error(error)) => Err(error).context(format!("cannot lock {}", path.display())),
        }
    }

    fn open(path: &Path) -> io::Result<fs::File> {
        fs::OpenOptions::new().append(true).create(true).open(path)
    }
}

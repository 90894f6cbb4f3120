//! The notes, the principles and the decision log, which lie in the user's project.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow};
use fs_err as fs;

use super::principles::Principles;
use crate::sys::files::{self, Survive};
use crate::text::decode;

const LARGEST_NOTES_MB: u64 = 16;
const LARGEST_PRINCIPLES_BYTES: usize = 32 * 1024;
/// A longer decision log is moved aside, over the one before it.
const LARGEST_LOG_BYTES: u64 = 8 << 20;

pub fn read_notes(path: &Path) -> Result<Option<String>> {
    Ok(files::read_limited(path, LARGEST_NOTES_MB)?
        .map(|bytes| decode(&bytes).replace("\r\n", "\n").replace('\r', "\n")))
}

pub fn read_principles(path: &Path) -> Result<Option<Principles>> {
    let Some(bytes) = files::read_limited(path, 1)? else { return Ok(None) };
    // The time to parse nested YAML grows faster than its length.
    let parsed = if bytes.len() > LARGEST_PRINCIPLES_BYTES {
        Err("it is larger than the limit of 32 kB".into())
    } else {
        Principles::parse(&decode(&bytes))
    };
    parsed.map(Some).map_err(|fault| anyhow!("{}: {fault}. Correct it, or pass --reset-principles", path.display()))
}

pub fn write_principles(path: &Path, principles: &Principles) -> Result<()> {
    create_parent(path)?;
    files::replace(path, principles.to_yaml().as_bytes(), Survive::PowerLoss)
}

pub fn log_decision(path: &Path, entry: &str) -> Result<()> {
    create_parent(path)?;
    if fs::metadata(path).is_ok_and(|log| log.len() > LARGEST_LOG_BYTES) {
        fs::rename(path, path.with_added_extension("old"))?;
    }
    let mut log = fs::OpenOptions::new().append(true).create(true).open(path)?;
    let length = log.metadata()?.len();
    // Half an entry would spoil the YAML of the next.
    Ok(log.write_all(entry.as_bytes()).inspect_err(|_| drop(log.set_len(length)))?)
}

fn create_parent(path: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

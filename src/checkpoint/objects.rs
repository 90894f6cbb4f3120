//! The private git directory, which no setting of the user's reaches.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fs_err as fs;
use tempfile::TempDir;

use super::content_id::ContentId;
use super::name::Name;
use super::parallel::in_parallel;
use crate::sys::git::git_keeping;
use crate::sys::process::Process;
use crate::text::printable;

/// How often to try a file again that git fails on, as it does when the file changes under it.
const RETRIES: usize = 2;
const IDS_FOR_A_THREAD: usize = 500;

pub struct Objects {
    pub folder: PathBuf,
    /// The user's object folders.
    pub lenders: Vec<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hashing {
    Only,
    AndStore,
}

impl Objects {
    /// Written by hand, since `git init` costs a process and copies the user's templates.
    pub fn create(&self, sha256: bool) -> Result<()> {
        for inner in ["objects", "refs"] {
            fs::create_dir_all(self.folder.join(inner))?;
        }
        let format = if sha256 { "1\n[extensions]\nobjectFormat = sha256" } else { "0" };
        let config = format!("[core]\nprotectNTFS = false\nprotectHFS = false\nrepositoryFormatVersion = {format}\n");
        fs::write(self.folder.join("config"), format!("[core]\nbare = true\n{config}"))?;
        Ok(fs::write(self.folder.join("HEAD"), "ref: refs/heads/none\n")?)
    }

    /// Sees no borrowed object. If it did, git would touch the user's copy rather than write one that lasts.
    pub fn writer(&self) -> Process {
        let nothing = self.folder.join("none");
        let git = git_keeping(&self.folder, &["GIT_EXEC_PATH"]).env("GIT_DIR", &self.folder);
        let git = git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_ATTR_NOSYSTEM", "1");
        git.env("HOME", &nothing).env("XDG_CONFIG_HOME", &nothing)
    }

    pub fn reader(&self) -> Process {
        self.borrowing(self.writer())
    }

    pub fn borrowing(&self, git: Process) -> Process {
        let quoted: Vec<_> = self.lenders.iter().map(|folder| quote(&folder.0)).collect();
        git.env(
            "GIT_ALTERNATE_OBJECT_DIRECTORIES",
            quoted.join(if std::path::MAIN_SEPARATOR == '/' { ":" } else { ";" }),
        )
    }

    pub fn scratch(&self) -> Result<TempDir> {
        tempfile::tempdir_in(&self.folder).with_context(|| format!("cannot write in {}", self.folder.display()))
    }

    /// The id of each file's raw bytes, or `None` if it cannot be opened. Paths are absolute.
    pub fn hash(&self, files: &[PathBuf], hashing: Hashing) -> Result<Vec<Option<ContentId>>> {
        let mut ids = Vec::new();
        let mut failures = 0;
        while ids.len() < files.len() {
            let done = ids.len();
            let lines: String = files[done..].iter().map(|file| quote(&Name::whole(file).0) + "\n").collect();
            let git = self.writer().args(["hash-object", "--no-filters", "--stdin-paths"]);
            let output = git.args((hashing == Hashing::AndStore).then_some("-w")).input(lines).output()?;
            ids.extend(output.stdout.split(|&byte| byte == b'\n').filter_map(ContentId::from_hex).map(Some));
            let Some(failed) = files.get(ids.len()) else { break };
            failures = if ids.len() == done { failures + 1 } else { 1 };
            if !failed.is_file() || fs::File::open(failed).is_err() {
                ids.push(None);
                failures = 0;
            } else if failures > RETRIES || output.exit.code().is_none() {
                let said = printable(String::from_utf8_lossy(&output.stderr).trim());
                bail!("cannot save {} in a checkpoint: {said}", failed.display());
            }
        }
        Ok(ids)
    }

    pub fn store(&self, bytes: Vec<u8>) -> Result<ContentId> {
        self.writer().args(["hash-object", "-w", "--no-filters", "--stdin"]).input(bytes).text()?.try_into()
    }

    /// `None` for an object that is not there. git opens each loose object, so a long list is shared among the cores.
    pub fn sizes(&self, ids: &[ContentId]) -> Result<Vec<Option<u64>>> {
        let listings = in_parallel(ids, IDS_FOR_A_THREAD, |ids| self.ask("--batch-check=%(objectsize)", ids));
        let listing = listings.into_iter().collect::<Result<Vec<_>>>()?.concat();
        Ok(String::from_utf8_lossy(&listing).lines().map(|line| line.parse().ok()).collect())
    }

    /// Like [`Self::sizes`], but fails on the first file whose content is gone.
    pub fn require(&self, files: &[(&Path, ContentId)]) -> Result<Vec<u64>> {
        let sizes = self.sizes(&files.iter().map(|(_, id)| *id).collect::<Vec<_>>())?;
        let explain = |path: &Path| {
            format!(
                "the checkpoint's copy of {} is gone: it was borrowed from a commit that the repository no longer has",
                printable(&path.to_string_lossy())
            )
        };
        let size = |index: usize| sizes.get(index).copied().flatten();
        files.iter().enumerate().map(|(index, (path, _))| size(index).with_context(|| explain(path))).collect()
    }

    /// Gives `take` the position and the bytes of each file, holding only some in memory at a time.
    pub fn read_each(
        &self,
        files: &[(&Path, ContentId)],
        mut take: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        const BATCH_BYTES: u64 = 32 * 1024 * 1024;
        /// So few fit in memory whatever their size, and asking for that would cost a second call of git.
        const FEW: usize = 4;
        let sizes = if files.len() > FEW { self.require(files)? } else { vec![0; files.len()] };
        let mut start = 0;
        while start < files.len() {
            let mut end = start;
            let mut total = 0;
            while end < files.len() && total < BATCH_BYTES {
                total += sizes[end];
                end += 1;
            }
            let ids: Vec<_> = files[start..end].iter().map(|(_, id)| *id).collect();
            let output = self.ask("--batch=%(objectsize)", &ids)?;
            let mut rest = output.as_slice();
            for index in start..end {
                let Some((bytes, [b'\n', after @ ..])) = split_object(rest) else {
                    self.require(&files[index..=index])?;
                    bail!("cannot read the checkpoint's copy of {}", files[index].0.display());
                };
                take(index, bytes)?;
                rest = after;
            }
            start = end;
        }
        Ok(())
    }

    fn ask(&self, batch: &str, ids: &[ContentId]) -> Result<Vec<u8>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let mut lines = Vec::new();
        for id in ids {
            writeln!(lines, "{id}")?;
        }
        self.reader().args(["cat-file", "--buffer", batch]).input(lines).bytes()
    }
}

/// The bytes of the first object in a batch, which follow a line with their size, and what is left.
fn split_object(batch: &[u8]) -> Option<(&[u8], &[u8])> {
    let newline = memchr::memchr(b'\n', batch)?;
    let size = str::from_utf8(&batch[..newline]).ok()?.parse().ok()?;
    batch[newline + 1..].split_at_checked(size)
}

/// A path as a C string, which is how git takes one that may hold any byte.
fn quote(path: &[u8]) -> String {
    let mut quoted = String::from('"');
    for &byte in path {
        if byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\') {
            quoted.push(byte.into());
        } else {
            quoted.push('\\');
            quoted.extend([byte >> 6, byte >> 3 & 7, byte & 7].map(|digit| char::from(b'0' + digit)));
        }
    }
    quoted + "\""
}

//! The state files in a project's `.shipkit/`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use fs_err as fs;

use super::state_file::{Document, Family, FileName, Header, MAX_FILE_MEGABYTES};
use crate::journal::home::{LoopId, Project};
use crate::sys::files::{self, DRAFT_PREFIX, Lock, Survive};
use crate::sys::git;
use crate::text::digest::Digest;

pub const FOLDER: &str = ".shipkit";
const LOCK: &str = ".shipkit-lock";

#[derive(Debug)]
pub struct StateFile {
    pub path: PathBuf,
    pub name: FileName,
    pub modified: DateTime<Utc>,
    /// The cause, if it cannot be understood.
    pub content: Result<Document, String>,
}

/// The names of the state files under `root`. An unreadable folder has none.
pub fn names(root: &Path) -> Vec<FileName> {
    files::names_in(&root.join(FOLDER)).unwrap_or_default().iter().filter_map(|name| FileName::parse(name)).collect()
}

/// The state files under each of `roots`, in order of priority.
pub fn list(roots: &[&Path]) -> Vec<StateFile> {
    let read = |root: &Path| {
        let folder = root.join(FOLDER);
        names(root).into_iter().filter_map(move |name| StateFile::read(folder.join(&name.full), name))
    };
    let mut found: Vec<_> = roots.iter().flat_map(|root| read(root)).collect();
    found.sort_by(|left, right| left.name.cmp(&right.name));
    found
}

/// Guards edits of the project's state files, even where no journal can be kept.
pub fn lock(project: &Project) -> Option<Lock> {
    project.lock().or_else(|_| Lock::wait(&project.root.join(FOLDER).join(LOCK))).ok()
}

impl StateFile {
    /// `None` if it is gone.
    pub fn read(path: PathBuf, name: FileName) -> Option<Self> {
        let modified = path.metadata().and_then(|metadata| metadata.modified()).ok()?.into();
        let content = match files::read_limited(&path, MAX_FILE_MEGABYTES) {
            Ok(bytes) => Document::parse(bytes?).map_err(|problem| problem.to_string()),
            Err(error) => Err(format!("{error:#}")),
        };
        Some(Self { path, name, modified, content })
    }

    /// A file of shipkit's own under the first of `names` that is free. It is written by the first [`Self::edit`].
    pub fn reserve(root: &Path, names: &[String], document: Document, now: DateTime<Utc>) -> Result<Self> {
        let folder = root.join(FOLDER);
        fs::create_dir_all(&folder)?;
        keep_out_of_git(root)?;
        let free = names.iter().find(|name| folder.join(name).symlink_metadata().is_err());
        let name = free.and_then(|name| FileName::parse(name)).with_context(|| {
            format!(
                "{FOLDER}/{} is in the way; end that loop with /shipkit:cancel",
                names.last().map_or("", String::as_str)
            )
        })?;
        Ok(Self { path: folder.join(&name.full), name, modified: now, content: Ok(document) })
    }

    pub fn header(&self) -> Option<&Header> {
        self.content.as_ref().ok().map(Document::header)
    }

    pub fn loop_id(&self) -> Option<LoopId> {
        LoopId::parse(self.header()?.loop_id.as_deref()?)
    }

    /// The session that the file itself names, or the start of its id.
    pub fn owner(&self) -> Option<&str> {
        self.header().and_then(|header| header.session_id.as_deref()).or(self.name.owner.as_deref())
    }

    /// Differs whenever the file has been written again.
    pub fn stamp(&self) -> Digest {
        Digest::of(format!("{} {}", self.path.display(), self.modified.timestamp_nanos_opt().unwrap_or_default()))
    }

    /// Saves the file if `change` says that it changed it.
    pub fn edit(&mut self, change: impl FnOnce(&mut Document) -> Result<bool>) -> Result<()> {
        let document = self.content.as_mut().map_err(|cause| anyhow::anyhow!("{}: {cause}", self.name.full))?;
        if change(document).with_context(|| format!("cannot update {}", self.path.display()))? {
            files::replace(&self.path, document.bytes(), Survive::Crash)?;
        }
        Ok(())
    }

    pub fn disable(&mut self) -> Result<()> {
        self.edit(|document| Ok(document.set_header(&Header { enabled: false, ..document.header().clone() })?))
    }
}

/// Ignores shipkit's own files and nothing else, without changing any file that the project has.
fn keep_out_of_git(root: &Path) -> Result<()> {
    let own = [format!("{DRAFT_PREFIX}*"), LOCK.into()];
    let patterns = Family::IGNORED.map(String::from).into_iter().chain(own);
    let (path, lines): (_, Vec<_>) = if let Some(git) = git::tree_root(root).and_then(git::common_folder) {
        (git.join("info/exclude"), patterns.map(|pattern| format!("**/{FOLDER}/{pattern}\n")).collect())
    } else {
        let patterns = patterns.chain([".gitignore".into()]);
        (root.join(FOLDER).join(".gitignore"), patterns.map(|pattern| format!("/{pattern}\n")).collect())
    };
    let present = files::if_present(fs::read(&path))?.unwrap_or_default();
    if !String::from_utf8_lossy(&present).contains(lines[0].trim_end()) {
        fs::create_dir_all(path.parent().unwrap_or(root))?;
        let gap = if present.is_empty() || present.ends_with(b"\n") { "" } else { "\n" };
        fs::OpenOptions::new()
            .append(true)
            .create(true)
            .open(path)?
            .write_all(format!("{gap}{}", lines.concat()).as_bytes())?;
    }
    Ok(())
}

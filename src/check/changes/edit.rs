//! One file that the loop has changed, with its original.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;

use crate::check::guard::{is_code, is_test_file};
use crate::check::swap::Content;
use crate::checkpoint::{Change, Entry, Kind, Store, Tracking};
use crate::sys::files::slashed;
use crate::text::decode;

pub struct Edit {
    /// From the project's top.
    pub path: PathBuf,
    /// The same, with `/` between its names.
    pub name: String,
    pub tracking: Tracking,
    /// It is just as a check left it.
    pub is_check_output: bool,
    /// It is the loop's plan or notes.
    pub is_bookkeeping: bool,
    pub(super) before: Option<Entry>,
    pub(super) after: Option<Entry>,
    pub(super) old_files: Rc<OldFiles>,
    pub(super) root: PathBuf,
    pub(super) old: OnceCell<Content>,
}

/// The originals of some edits. The first that is read brings all code and tests along, since each read starts git.
pub(super) struct OldFiles {
    store: Store,
    likely: Vec<(PathBuf, Entry)>,
    loaded: OnceCell<HashMap<PathBuf, Vec<u8>>>,
}

impl OldFiles {
    /// The paths of `changes` are from the top of the tree, in which the project lies at `project`.
    pub(super) fn of(store: Store, changes: &[Change], project: &Path) -> Rc<Self> {
        let likely = changes.iter().filter_map(|change| {
            let path = change.path.strip_prefix(project).ok()?;
            let name = slashed(path);
            let is_likely = change.tracking() != Tracking::Generated && (is_code(&name) || is_test_file(&name));
            if is_likely { Some((path.into(), change.before?)) } else { None }
        });
        Rc::new(Self { store, likely: likely.collect(), loaded: OnceCell::new() })
    }

    fn bytes(&self, path: &Path, entry: Entry) -> Result<Vec<u8>> {
        // One file that cannot be read must not be blamed on the others.
        let loaded = self.loaded.get_or_init(|| self.store.bytes_of_each(&self.likely).unwrap_or_default());
        loaded.get(path).cloned().map_or_else(|| self.store.bytes(path, entry), Ok)
    }
}

impl Edit {
    pub fn is_new(&self) -> bool {
        self.before.is_none()
    }

    pub fn has_extension(&self, wanted: &str) -> bool {
        self.path.extension().is_some_and(|extension| extension == wanted)
    }

    pub fn is_deleted(&self) -> bool {
        self.after.is_none()
    }

    pub fn is_work(&self) -> bool {
        self.tracking.can_be_work() && !self.is_check_output && !self.is_bookkeeping
    }

    pub fn old(&self) -> Result<&Content> {
        if let Some(old) = self.old.get() {
            return Ok(old);
        }
        let old = match self.before {
            None => Content::Missing,
            Some(entry) if entry.kind == Kind::Link => Content::Link(self.old_files.bytes(&self.path, entry)?),
            Some(entry) => Content::File { bytes: self.old_files.bytes(&self.path, entry)?, mode: entry.mode },
        };
        Ok(self.old.get_or_init(|| old))
    }

    pub fn now(&self) -> Result<Content> {
        Content::read(&self.root.join(&self.path))
    }

    pub fn old_text(&self) -> Result<String> {
        Ok(decode(self.old()?.bytes()).into_owned())
    }

    pub fn new_text(&self) -> Result<String> {
        Ok(decode(self.now()?.bytes()).into_owned())
    }
}

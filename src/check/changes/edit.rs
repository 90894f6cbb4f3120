//! One file that the loop has changed, with its original.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

use crate::check::swap::Content;
use crate::checkpoint::{Entry, Kind, Standing, Store};
use crate::text::decode;

pub struct Edit {
    /// From the project's top.
    pub path: PathBuf,
    /// The same, with `/` between its names.
    pub name: String,
    pub standing: Standing,
    /// It is just as a check left it.
    pub is_check_output: bool,
    /// It is the loop's plan or notes.
    pub is_bookkeeping: bool,
    pub(super) before: Option<Entry>,
    pub(super) after: Option<Entry>,
    pub(super) store: Rc<Store>,
    pub(super) root: PathBuf,
    pub(super) old: OnceCell<Content>,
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
        matches!(self.standing, Standing::Tracked | Standing::Untracked)
            && !self.is_check_output
            && !self.is_bookkeeping
    }

    pub fn old(&self) -> Result<&Content> {
        if let Some(old) = self.old.get() {
            return Ok(old);
        }
        let old = match self.before {
            None => Content::Missing,
            Some(entry) if entry.kind == Kind::Link => Content::Link(self.store.bytes(&self.path, entry)?),
            Some(entry) => Content::File { bytes: self.store.bytes(&self.path, entry)?, mode: entry.mode },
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

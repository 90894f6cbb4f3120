//! Whether the model changed anything: in this iteration, and since the work began.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::output::CheckOutput;
use super::tree::Listing;
use crate::engine::checks::Checked;
use crate::engine::evidence::Findings;
use crate::text::digest::Digest;

/// The default watches nothing, so that everything counts as a change.
#[derive(Default)]
pub struct Changes {
    folder: Option<PathBuf>,
    /// The loop's own files, such as its plan or its notes.
    not_work: Vec<PathBuf>,
    pub(super) memory: Memory,
}

/// A stored format. A tree that is `None` could not be seen.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    start: Option<Digest>,
    last: Option<Digest>,
    failure: Option<Digest>,
    /// The check has failed on the starting tree, so something was done if it now passes there.
    failed_at_start: bool,
}

impl Changes {
    /// Paths in `not_work` are absolute, or lie below `folder`.
    pub fn watching(folder: &Path, not_work: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { folder: Some(folder.into()), not_work: not_work.into_iter().collect(), memory: Memory::default() }
    }

    /// A new piece of work begins with the tree as it is.
    pub fn start_over(&mut self) {
        let now = self.digest_now();
        self.memory = Memory { start: now, last: now, ..Memory::default() };
    }

    /// An earlier run has done a part of the work.
    pub fn inherit_work(&mut self) {
        self.memory.start = None;
    }

    /// What has changed since the last look is not the model's doing.
    pub fn skip_outside_changes(&mut self) {
        self.memory.move_to(self.digest_now());
    }

    /// Whether the tree differs from how the work found it.
    pub fn any_since_start(&self) -> bool {
        self.memory.start.is_none() || self.digest_now() != self.memory.start
    }

    pub(super) fn look(&self) -> Option<Listing> {
        let folder = self.folder.as_ref()?;
        let mut listing = Listing::read(folder).ok()?;
        for path in self.not_work.iter().filter_map(|path| folder.join(path).canonicalize().ok()) {
            listing.files.retain(|name, _| !listing.root.join(name).starts_with(&path));
        }
        Some(listing)
    }

    /// Fills in what changed. `worked` is the tree from before the check.
    pub(super) fn judge(&mut self, worked: Option<Listing>, findings: &mut Findings) {
        let Some(worked) = worked else { return };
        let mut output = CheckOutput::load(&worked.root);
        let after_check = if findings.checked.is_some() { self.look() } else { None };
        output.learn(&worked, after_check.as_ref().unwrap_or(&worked));
        let tree = Some(worked.digest(|path| output.lists(path)));
        let failure =
            if let Some(Checked::Failed(failure)) = &findings.checked { Some(failure.signature) } else { None };
        let memory = &mut self.memory;
        // The first failure has nothing to differ from, so it is no progress.
        findings.is_idle = tree == memory.last && (memory.failure.is_none() || memory.failure == failure);
        memory.failed_at_start |= tree == memory.start && failure.is_some();
        findings.is_unchanged = tree == memory.start && !memory.failed_at_start;
        memory.last = tree;
        memory.failure = failure;
        if let Some(after_check) = after_check {
            memory.move_to(Some(after_check.digest(|path| output.lists(path))));
        }
    }

    fn digest_now(&self) -> Option<Digest> {
        let listing = self.look()?;
        let output = CheckOutput::load(&listing.root);
        Some(listing.digest(|path| output.holds(path)))
    }
}

impl Memory {
    fn move_to(&mut self, tree: Option<Digest>) {
        if self.start.is_some() && self.start == self.last {
            self.start = tree;
        }
        self.last = tree;
    }
}

//! What a loop changes in the tree: it takes the checkpoints, and tells the model's work from other changes.
//!
//! A checkpoint that cannot be taken never stops a loop. The user is told, and the tree is compared by a fingerprint.

mod authorship;
mod bring_in;
mod edit;
mod judge;
mod memory;
mod origin;
mod originals;
mod others;
mod output;
mod take_out;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};

pub use self::authorship::{WorkTimes, changed_at, has_name_of_tool_state};
pub use self::edit::Edit;
use self::memory::Memory;
pub use self::origin::{Anchor, Origin};
use self::others::Writers;
pub use self::output::CheckOutput;
pub use self::take_out::TakenOut;
use super::tree::{fingerprint_without, nested_fingerprint_at};
use crate::checkpoint::{Change, Checkpoint, Reason};
use crate::journal::timeline::{Author, Stretch, Timeline};
use crate::sys::files;
use crate::text::digest::Digest;
use crate::text::units::listed_some;

const MOST_NAMED: usize = 5;

/// What to watch.
#[derive(Clone, Default)]
pub struct Scope {
    /// The project, in the work tree being edited.
    pub place: PathBuf,
    /// Covered, but not work: the loop's plan or notes. These and `own_files` are absolute, or lie below `place`.
    pub not_work: Vec<PathBuf>,
    /// Never covered, such as a file that takes shipkit's output.
    pub own_files: Vec<PathBuf>,
    /// Whether the loop is judged by its changes, and so needs the fingerprint if there are no checkpoints.
    pub is_judged: bool,
}

impl Scope {
    /// Those of `not_work` that exist, with every link followed.
    fn real_not_work(&self) -> Vec<PathBuf> {
        self.not_work.iter().filter_map(|path| self.place.join(path).canonicalize().ok()).collect()
    }
}

/// The default watches nothing, so that everything counts as a change.
#[derive(Default)]
pub struct Changes {
    scope: Scope,
    record_folder: Option<PathBuf>,
    timeline: Option<Timeline>,
    memory: Memory,
    /// As the disk has it. Replacing a file is the slowest part of a stop.
    saved: Memory,
    notices: Vec<String>,
    /// A runner calls the agent, and ends whatever that leaves running.
    is_headless: bool,
    work_times: WorkTimes,
    /// The files that the agent is known to have written since the last checkpoint. `None` if no call was watched.
    sighted: Option<HashSet<PathBuf>>,
    /// When this process took the last checkpoint.
    looked_at: Option<SystemTime>,
    others: BTreeSet<PathBuf>,
    writers: Writers,
    /// The last checkpoint failed.
    is_behind: bool,
}

impl Changes {
    /// Takes the first checkpoint of a new loop.
    pub fn start(record_folder: &Path, scope: Scope) -> Self {
        let mut changes = Self::open(record_folder, scope);
        changes.memory.unseen_work = false;
        changes.memory.unjudged_work = false;
        changes.memory.fingerprint = changes.fingerprint();
        changes.save();
        changes
    }

    /// Goes on with a loop. In a tree that it has not seen, the work so far counts as a change.
    pub fn open(record_folder: &Path, scope: Scope) -> Self {
        super::swap::recover(&scope.place);
        let folder = Timeline::folder_for(record_folder, &scope.place);
        let mut changes = Self { scope, ..Self::load(record_folder) };
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        if changes.memory.store == name {
            changes.timeline = Timeline::open(&folder).ok().flatten();
            return changes;
        }
        changes.memory = Memory { store: name.into(), unjudged_work: true, unseen_work: true, ..Memory::default() };
        if let Err(error) = files::create_private_folder(record_folder).and_then(|()| changes.enter(&folder)) {
            changes
                .notices
                .push(format!("No checkpoints are kept, so `shipkit diff` and `undo` will not work: {error:#}."));
        }
        changes
    }

    /// The checkpoints that the loop in `record_folder` took last. It takes none.
    pub fn of_record(record_folder: &Path) -> Self {
        let changes = Self::load(record_folder);
        let timeline = Timeline::open(&Timeline::folder_named(record_folder, &changes.memory.store)).ok().flatten();
        if let Some(timeline) = &timeline {
            super::swap::recover(&timeline.store.project());
        }
        Self { timeline, ..changes }
    }

    fn load(record_folder: &Path) -> Self {
        let memory = Memory::load(record_folder);
        Self { record_folder: Some(record_folder.into()), saved: memory.clone(), memory, ..Self::default() }
    }

    fn enter(&mut self, folder: &Path) -> Result<()> {
        let place = &self.scope.place;
        let is_too_wide = place.parent().is_none() || std::env::home_dir().is_some_and(|home| home == *place);
        ensure!(!is_too_wide, "{} is too wide a folder to copy", place.display());
        let own: Vec<_> = self.scope.own_files.iter().cloned().chain(crate::journal::home::home()).collect();
        let (timeline, now) = if let Some(timeline) = Timeline::open(folder)? {
            let now = timeline.store.take()?;
            (timeline, now)
        } else {
            let timeline = Timeline::create(folder, place, &own)?;
            let now = timeline.store.first();
            (timeline, now)
        };
        self.memory.start = Some(now);
        self.memory.last = Some(now);
        self.looked_at = Some(SystemTime::now());
        self.timeline = Some(timeline);
        self.name_left_out(None, now)
    }

    pub fn into_timeline(self) -> Option<Timeline> {
        self.timeline
    }

    /// What the user should know and has not been told.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    /// A new piece of work begins with the tree as it is.
    pub fn start_over(&mut self) {
        self.begin_turn();
        self.others.clear();
        let Memory { store, last, fingerprint, in_turn, .. } = std::mem::take(&mut self.memory);
        self.memory = Memory { store, start: last, last, fingerprint, in_turn, ..Memory::default() };
        self.save();
    }

    /// An earlier run has done a part of the work.
    pub fn inherit_work(&mut self) {
        self.memory.inherited = true;
        self.memory.unseen_work = true;
    }

    /// The model is about to work. What has changed since its last turn is other people's doing.
    pub fn begin_turn(&mut self) {
        if self.memory.in_turn {
            return;
        }
        let skipped = self.skip_outside_changes();
        self.note_fault(skipped);
        self.memory.fingerprint = self.fingerprint();
        self.memory.in_turn = true;
        self.save();
    }

    /// Like [`Self::begin_turn`], straight after a look at the tree.
    pub fn continue_turn(&mut self) {
        self.memory.in_turn = true;
        self.save();
    }

    /// Like [`Self::begin_turn`], for a loop that may have been cut off in the middle of one.
    pub fn resume(&mut self, iteration: u32) {
        self.close_cut_off_turn(iteration);
        self.begin_turn();
    }

    pub fn close_cut_off_turn(&mut self, iteration: u32) {
        if self.memory.in_turn {
            self.record(iteration, Author::Unknown);
            self.memory.in_turn = false;
            self.save();
        }
    }

    /// The model's turn is over, and will not be verified.
    pub fn end_turn(&mut self, iteration: u32) {
        if self.memory.in_turn {
            let changes = self.record(iteration, Author::Model);
            self.memory.unjudged_work |= changes.is_some_and(|changes| !changes.is_empty());
            self.memory.in_turn = false;
            self.save();
        }
    }

    /// shipkit has taken a failed attempt out of the tree.
    pub fn note_rollback(&mut self) {
        self.memory.unjudged_work = false;
        self.memory.unseen_work &= self.memory.inherited || self.timeline.is_none();
        self.save();
    }

    /// What has changed in a turn that is under way, or that a crash cut off.
    pub fn open_stretch(&self, iteration: u32, by: Author) -> Result<Option<Stretch>> {
        match (&self.timeline, self.memory.last) {
            (Some(timeline), Some(from)) if self.memory.in_turn => {
                Ok(Some(Stretch { iteration, by, from, to: timeline.store.take()? }))
            }
            _ => Ok(None),
        }
    }

    /// What the loop and its check have changed since the work began, as of the last checkpoint.
    pub fn since_start(&self) -> Result<Vec<Change>> {
        match (&self.timeline, self.memory.start.zip(self.memory.last)) {
            (Some(timeline), Some((start, last))) => timeline.store.changes(start, last),
            _ => Ok(Vec::new()),
        }
    }

    /// Takes a checkpoint, and gives what changed since the last. `None` if that cannot be seen.
    fn record(&mut self, iteration: u32, by: Author) -> Option<Vec<Change>> {
        let recorded = self.try_record(iteration, by);
        self.is_behind = recorded.is_err();
        self.note_fault(recorded).flatten()
    }

    fn try_record(&mut self, iteration: u32, by: Author) -> Result<Option<Vec<Change>>> {
        let (Some(timeline), Some(from)) = (&self.timeline, self.memory.last) else { return Ok(None) };
        let to = timeline.store.take()?;
        let store = &timeline.store;
        let others = self.not_by(by, &store.changes(from, to)?, store);
        let own_from = if others.is_empty() { from } else { store.with_paths(from, to, &others)? };
        timeline.append(Stretch { iteration, by, from: own_from, to })?;
        let changes = store.changes(own_from, to)?;
        self.writers.others.extend(others.iter().cloned());
        if by == Author::Model {
            self.writers.model.extend(changes.iter().map(|change| change.path.clone()));
        }
        self.skip(others, to)?;
        for change in &changes {
            self.others.remove(&change.path);
        }
        self.name_shared(&changes);
        self.memory.last = Some(to);
        self.looked_at = Some(SystemTime::now());
        self.name_left_out(Some(from), to)?;
        Ok(Some(changes))
    }

    fn skip_outside_changes(&mut self) -> Result<()> {
        let (Some(Timeline { store, .. }), Some(last)) = (&self.timeline, self.memory.last) else { return Ok(()) };
        let now = store.take()?;
        self.skip(store.changes(last, now)?.into_iter().map(|change| change.path).collect(), now)?;
        self.memory.last = Some(now);
        self.looked_at = Some(SystemTime::now());
        Ok(())
    }

    fn name_left_out(&mut self, before: Option<Checkpoint>, now: Checkpoint) -> Result<()> {
        let Some(Timeline { store, .. }) = &self.timeline else { return Ok(()) };
        let known = before.map(|before| store.left_out(before)).transpose()?.unwrap_or_default();
        let known: HashSet<_> = known.into_iter().map(|(path, _)| path).collect();
        // Caches such as `.ruff_cache` tell git to ignore them, and nobody would miss them in an undo.
        let ignores_itself = |path: &Path| store.root().join(path).join(".gitignore").exists();
        let left_out = store.left_out(now)?.into_iter().filter(|(path, left_out)| {
            let is_cache = left_out.reason == Reason::GeneratedFolder && ignores_itself(path);
            left_out.reason.is_worth_naming() && !known.contains(path) && !is_cache
        });
        let names: Vec<_> =
            left_out.map(|(path, left_out)| format!("{} ({})", path.display(), left_out.reason)).collect();
        if !names.is_empty() {
            self.notices
                .push(format!("Left out of checkpoints, so never undone: {}.", listed_some(&names, MOST_NAMED)));
        }
        Ok(())
    }

    /// Of the work that no checkpoint would show.
    fn fingerprint(&self) -> Option<Digest> {
        if !self.scope.is_judged {
            return None;
        }
        if let Some(Timeline { store, .. }) = &self.timeline {
            return nested_fingerprint_at(store, self.memory.last?);
        }
        fingerprint_without(&self.scope.place, &[self.scope.not_work.as_slice(), &self.scope.own_files].concat()).ok()
    }

    pub(super) fn save(&mut self) {
        let Some(folder) = &self.record_folder else { return };
        if self.memory == self.saved {
            return;
        }
        let saved = self.memory.save(folder);
        if self.note_fault(saved).is_some() {
            self.saved = self.memory.clone();
        }
    }

    fn note_fault<T>(&mut self, result: Result<T>) -> Option<T> {
        result.inspect_err(|error| self.notices.push(format!("A checkpoint failed: {error:#}."))).ok()
    }
}

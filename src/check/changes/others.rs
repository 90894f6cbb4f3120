//! Keeps other people's changes out of a loop's work.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use super::Changes;
use super::authorship::{WorkTimes, is_tool_state};
use crate::checkpoint::{Change, Checkpoint, Store, Tracking};
use crate::journal::timeline::Author;
use crate::text::units::listed_some;

/// Who has written which paths, from the tree's top, during the loop's turns. A path can be in both.
#[derive(Default)]
pub struct Writers {
    pub model: BTreeSet<PathBuf>,
    pub others: BTreeSet<PathBuf>,
}

impl Changes {
    /// Since [`Self::forget_writers`], as of the last checkpoint.
    pub fn writers(&self) -> &Writers {
        &self.writers
    }

    pub fn forget_writers(&mut self) {
        self.writers = Writers::default();
    }

    /// The paths, from the tree's top, that other people have changed since the work began and the loop has not.
    ///
    /// It is as of the last checkpoint, and covers only what this process has seen.
    pub fn other_peoples(&self) -> &BTreeSet<PathBuf> {
        &self.others
    }

    /// When the agent was at work, over all the calls so far.
    pub fn work_times(&self) -> &WorkTimes {
        &self.work_times
    }

    /// After a call of the agent, in which it is known to have written `files`. Those are absolute.
    pub fn note_call(&mut self, times: &WorkTimes, files: Vec<PathBuf>) {
        self.is_headless = true;
        self.work_times.extend(times);
        self.sighted.get_or_insert_default().extend(files);
    }

    /// The files that were last written in `times`. Asked between tools, since a later write would hide them.
    pub fn written_in(&self, times: &WorkTimes) -> Vec<PathBuf> {
        let (Some(timeline), Some(last)) = (&self.timeline, self.memory.last) else { return Vec::new() };
        let store = &timeline.store;
        // A fault will show at the next checkpoint.
        let changes = store.take().and_then(|now| store.changes(last, now)).unwrap_or_default();
        let files =
            changes.iter().filter(|change| !is_tool_state(change)).map(|change| store.root().join(&change.path));
        files.filter(|file| times.wrote(file, self.since())).collect()
    }

    fn since(&self) -> SystemTime {
        self.looked_at.unwrap_or(SystemTime::UNIX_EPOCH)
    }

    /// Those of `changes`, made while `by` was at work, that someone else made.
    pub(super) fn not_by(&self, by: Author, changes: &[Change], store: &Store) -> Vec<PathBuf> {
        // The agent's own processes have been ended, so a file that is still open is another program's.
        let untracked = changes.iter().filter(|change| change.tracking() != Tracking::Tracked);
        let untracked: Vec<_> = untracked.map(|change| change.path.clone()).collect();
        let open = if self.is_headless && !untracked.is_empty() { store.open_for_writing(&untracked) } else { vec![] };
        let is_others = |change: &&Change| {
            let file = store.root().join(&change.path);
            match &self.sighted {
                _ if open.contains(&change.path) => true,
                Some(files) if by == Author::Model => {
                    !files.contains(&file) && (is_tool_state(change) || !self.work_times.wrote(&file, self.since()))
                }
                _ => is_tool_state(change),
            }
        };
        changes.iter().filter(is_others).map(|change| change.path.clone()).collect()
    }

    /// Says which of the agent's files someone else, or a hook, wrote last.
    pub(super) fn name_shared(&mut self, own: &[Change]) {
        let (Some(timeline), Some(_)) = (&self.timeline, self.sighted.take()) else { return };
        let is_shared = |change: &&Change| {
            change.after.is_some() && !self.work_times.wrote(&timeline.store.root().join(&change.path), self.since())
        };
        let shared: Vec<_> = own.iter().filter(is_shared).map(|change| change.path.display()).collect();
        if !shared.is_empty() {
            let shared = listed_some(&shared, super::MOST_NAMED);
            self.notices
                .push(format!("Written by Claude and then by someone else, and counted as Claude's: {shared}."));
        }
    }

    /// Moves the work's starting point past other people's changes to `paths`, as they are `now`.
    ///
    /// A file that the loop has changed keeps its original, so that an edit by someone else cannot hide that change.
    pub(super) fn skip(&mut self, mut paths: Vec<PathBuf>, now: Checkpoint) -> Result<()> {
        let (Some(timeline), Some(start)) = (&self.timeline, self.memory.start) else { return Ok(()) };
        if paths.is_empty() {
            return Ok(());
        }
        let own: HashSet<_> = self.since_start()?.into_iter().map(|change| change.path).collect();
        paths.retain(|path| !own.contains(path));
        self.memory.start = Some(timeline.store.with_paths(start, now, &paths)?);
        self.others.extend(paths);
        Ok(())
    }
}

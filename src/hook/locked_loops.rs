//! A session's view of the project's loops, held under the project's lock.

use std::ffi::OsString;

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::reply::Reply;
use super::report::describe;
use super::selected::Selected;
use super::session::Session;
use crate::journal::format::Event;
use crate::journal::home::LoopId;
use crate::session::control::Controls;
use crate::session::pointer::Pointer;
use crate::session::scan::{self, Found, LoopStatus};
use crate::session::session_loop::Loop;
use crate::session::state_files;
use crate::sys::files::Lock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The session's own loops, and those that have a state file.
    Nearby,
    Project,
}

pub struct LockedLoops<'a> {
    pub session: &'a Session,
    pub now: DateTime<Utc>,
    /// In order of priority.
    pub loops: Vec<Found>,
    pub pointer: Pointer,
    saved_pointer: Pointer,
    /// Ended loops that the user has been told of, which the pointer can forget.
    pub(super) told: Vec<LoopId>,
    _lock: Option<Lock>,
}

impl<'a> LockedLoops<'a> {
    /// Runs `work` under the lock, and then saves the session's pointer even if the work failed.
    pub fn with<T>(session: &'a Session, reach: Reach, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let project = &session.project;
        let lock = state_files::lock(project);
        let pointer = Pointer::load(&session.id);
        let mut ids: Vec<_> =
            pointer.loops.iter().filter(|(_, root)| *root == project.root).map(|(id, _)| id.clone()).collect();
        if reach == Reach::Project {
            ids.extend(project.live_ids()?);
        }
        let mut roots = vec![project.root.as_path(), &session.place];
        roots.dedup();
        let loops = scan::join(project, state_files::list(&roots), &ids);
        let saved_pointer = pointer.clone();
        let mut locked =
            Self { session, now: Utc::now(), loops, pointer, saved_pointer, told: Vec::new(), _lock: lock };
        let result = work(&mut locked);
        // Without the pointer a deleted file goes unannounced, which is no reason to stop a loop.
        let _ = locked.save_pointer();
        result
    }

    fn save_pointer(&mut self) -> Result<()> {
        let root = OsString::from(&self.session.project.root);
        let was_listed = |id: &LoopId| self.saved_pointer.loops.iter().any(|(listed, _)| listed == id);
        let own = self.loops.iter().filter(|found| self.owns(found)).filter_map(Found::record);
        let own = own.filter(|record| {
            let is_over = record.state.ending().is_some() && !record.state.binding.carried.has_subagent;
            !is_over || (was_listed(&record.id) && !self.told.contains(&record.id))
        });
        let own: Vec<_> = own.map(|record| (record.id.clone(), root.clone())).collect();
        self.pointer.loops.retain(|(_, other)| *other != root);
        self.pointer.loops.extend(own);
        self.pointer.loops.sort();
        if self.pointer.turn.is_none() {
            self.note_turn();
        }
        if self.pointer != self.saved_pointer && !(self.pointer.is_empty() && self.saved_pointer.is_empty()) {
            self.pointer.save(&self.session.id)?;
        }
        Ok(())
    }

    pub fn controls(&mut self) -> Controls<'_> {
        Controls {
            project: &self.session.project,
            loops: &mut self.loops,
            session: Some(&self.session.id),
            bash_tool_of: None,
            now: self.now,
            describe,
        }
    }

    pub fn note_turn(&mut self) {
        self.pointer.turn.clone_from(&self.session.prompt_id);
    }

    pub fn owns(&self, found: &Found) -> bool {
        found.is_owned_by(Some(&self.session.id))
    }

    pub fn select(&mut self, index: usize) -> Selected<'_, 'a> {
        Selected { locked: self, index }
    }

    /// The session's loops that have a record, each with its state.
    pub fn own_loops(&mut self) -> impl Iterator<Item = (LoopStatus, &mut Loop)> {
        let id = self.session.id.as_str();
        self.loops.iter_mut().filter(move |found| found.is_owned_by(Some(id))).filter_map(|found| match found {
            Found::Recorded(session_loop) => Some((scan::status_of_loop(session_loop, true), &mut **session_loop)),
            Found::Unrecorded(_) => None,
        })
    }

    /// The session has moved on, so nothing that it asked is waiting any longer.
    pub fn clear_needs_input(&mut self) -> Result<()> {
        let now = self.now;
        for (_, session_loop) in self.own_loops() {
            if session_loop.clear_needs_input() {
                session_loop.update(Event::Updated, now)?;
            }
        }
        Ok(())
    }

    /// Notes whether a subagent is at work. When the last has ended, so has the turn of a loop that was halted meanwhile.
    pub fn note_subagent(&mut self, is_at_work: bool) -> Result<()> {
        let now = self.now;
        for (_, session_loop) in self.own_loops() {
            let state = &mut session_loop.record.state;
            let is_in_turn = state.phase.is_active() || state.binding.owner.stop_requested;
            if state.binding.carried.has_subagent == is_at_work || (is_at_work && !is_in_turn) {
                continue;
            }
            state.binding.carried.has_subagent = is_at_work;
            if !state.phase.is_active() {
                session_loop.end_turn();
            }
            session_loop.update(Event::Updated, now)?;
        }
        Ok(())
    }

    /// Notes that the user has been told of every ending so far.
    pub fn endings_were_told(&mut self) {
        let records = self.loops.iter().filter_map(Found::record);
        self.told.extend(records.filter(|record| record.state.ending().is_some()).map(|record| record.id.clone()));
    }
}

/// Pauses a loop that cannot go on without a person, who may be away.
pub fn pause(session_loop: &mut Loop, reason: &str, now: DateTime<Utc>, reply: &mut Reply) -> Result<()> {
    pause_quietly(session_loop, reason, now, reply)?;
    reply.notify(&session_loop.record);
    Ok(())
}

/// Like [`pause`], with no notification: the user caused it, or it will end by itself.
pub fn pause_quietly(session_loop: &mut Loop, reason: &str, now: DateTime<Utc>, reply: &mut Reply) -> Result<()> {
    session_loop.pause(reason, now)?;
    reply.tell_user(describe(&session_loop.record));
    Ok(())
}

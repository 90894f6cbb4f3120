//! One of the locked loops, and what a session can do with it.

use anyhow::Result;

use super::locked_loops::{LockedLoops, pause};
use super::reply::Reply;
use super::report::describe;
use crate::engine::outcome::Ending;
use crate::journal::format::{Event, SessionBinding};
use crate::session::control::Order;
use crate::session::scan::{self, Found, LoopStatus};
use crate::session::session_loop::Loop;

/// A model that answers each ending with a new state file must not run for ever.
const LONGEST_CHAIN: u32 = 20;

pub struct Selected<'l, 'a> {
    pub locked: &'l mut LockedLoops<'a>,
    pub(super) index: usize,
}

impl Selected<'_, '_> {
    pub fn get(&self) -> &Found {
        &self.locked.loops[self.index]
    }

    /// Gives the loop a record, and this session as its owner, if it has none.
    pub fn adopt(&mut self) -> &mut Loop {
        let session = self.locked.session;
        let mut binding = SessionBinding::default();
        if self.get().record().is_none() {
            binding = SessionBinding::owned_by(Some(&session.id));
            let unpaused = self.locked.own_loops().filter(|(status, _)| !matches!(status, LoopStatus::Paused(_)));
            binding.counts.chain_length =
                unpaused.map(|(_, other)| other.binding().counts.chain_length + 1).max().unwrap_or(0);
            self.locked.pointer.answered.clear();
        }
        scan::recorded(&mut self.locked.loops, self.index, &session.project, binding, session.pid, self.locked.now)
    }

    pub fn is_own_record(&self) -> bool {
        self.locked.owns(self.get()) && self.get().record().is_some()
    }

    pub fn may_use(&self) -> bool {
        self.get().may_run_in(&self.locked.session.id)
    }

    /// Whether it is a file with no owner that a script in another session seems to have written.
    pub fn is_anothers_script(&self) -> bool {
        let Found::Unrecorded(file) = self.get() else { return false };
        file.owner().is_none() && self.locked.session.transcript.points_to_another_session(file.modified)
    }

    pub fn status(&self) -> LoopStatus {
        let session = self.locked.session;
        self.get().status(&session.project, Some(&session.id), self.locked.now)
    }

    pub fn pause(&mut self, reason: &str, reply: &mut Reply) -> Result<()> {
        let now = self.locked.now;
        pause(self.adopt(), reason, now, reply)
    }

    /// Pauses a loop that is one too many in a chain, and says whether it did.
    pub fn break_chain(&mut self, reply: &mut Reply) -> Result<bool> {
        let too_long = self.adopt().binding().counts.chain_length >= LONGEST_CHAIN;
        if too_long {
            self.adopt().binding().counts.chain_length = 0;
            self.pause(&format!("{LONGEST_CHAIN} loops have followed one another with no word from you"), reply)?;
        }
        Ok(too_long)
    }

    /// Tells the user how the loop ended, recording that first if need be.
    pub fn end(&mut self, ending: Ending, event: Event, reply: &mut Reply) -> Result<()> {
        let now = self.locked.now;
        let ended = self.adopt();
        if ended.record.state.ending().is_none() {
            ended.end(ending, event, now)?;
        }
        let report = describe(&ended.record);
        reply.tell_user(&report);
        reply.notify(&ended.record);
        let id = ended.record.id.clone();
        if self.locked.session.is_headless {
            self.locked.pointer.reports.push((id.clone(), report));
        }
        self.locked.told.push(id);
        Ok(())
    }

    /// Sets the loop going again after a pause, and records that.
    pub fn wake(&mut self) -> Result<()> {
        let (session, now) = (self.locked.session, self.locked.now);
        let active = self.adopt();
        session.set_going(active);
        active.save(Event::Resumed, now)?;
        active.refresh_views();
        Ok(())
    }

    pub fn carry_out(&mut self, order: Order) -> Result<String> {
        self.locked.controls().carry_out(order, self.index)
    }
}

//! `Interrupt`: Esc. Older versions of Claude Code do not tell of it, and there the next prompt does.

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::event::Event;
use super::locked_loops::{LockedLoops, Reach, pause_quietly};
use super::recheck;
use super::reply::Reply;
use super::session::Session;
use crate::journal::format::{Accident, Phase};
use crate::session::session_loop::Loop;

pub fn handle(session: &Session, _: &Event, reply: &mut Reply) -> Result<()> {
    LockedLoops::with(session, Reach::Nearby, |locked| {
        recheck::end_of_turn(locked, reply)?;
        let now = locked.now;
        for (_, session_loop) in locked.own_loops().filter(|(status, _)| status.is_active()) {
            if session_loop.record.state.phase != Phase::Parked {
                session.count_spending(&mut session_loop.record, now);
                interrupt(session_loop, now, reply)?;
            }
        }
        Ok(())
    })
}

/// Pauses a loop whose turn was cut short by Esc.
pub fn interrupt(session_loop: &mut Loop, now: DateTime<Utc>, reply: &mut Reply) -> Result<()> {
    session_loop.binding().owner.accident = Some(Accident::Interrupted);
    pause_quietly(session_loop, "it was interrupted", now, reply)
}

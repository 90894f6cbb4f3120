//! `PostToolBatch`: holds a turn that runs on and on to the loop's time and tokens.
//!
//! It is registered by the skills that take such limits, so other sessions never start it. Such a hook does not
//! run in a subagent, so the worker's edits come here too.

use anyhow::Result;

use super::event::Event;
use super::locked_loops::{LockedLoops, Reach};
use super::reply::Reply;
use super::selected::Selected;
use super::session::Session;
use crate::engine::outcome::Ending;
use crate::journal::format;

const WARNING: &str = "shipkit: this loop's time or tokens are nearly used up, and the turn is then cut off. \
    Leave the files in a sound state, and end your reply now with a note of what remains.";
/// The count is saved this often within the limit, so that the transcript is not read again and again.
const SAVES_IN_A_BUDGET: u64 = 20;

pub fn handle(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    LockedLoops::with(session, Reach::Nearby, |locked| {
        for index in 0..locked.loops.len() {
            let mut selected = locked.select(index);
            if !selected.is_own_record() || !selected.status().is_active() {
                continue;
            }
            let Some(ending) = look(&mut selected, reply)? else { continue };
            reply.end_turn(format!("shipkit ended the turn: {}.", ending.reason));
            // A subagent's turn is not the session's, which is ended at its own next batch or stop.
            if event.agent_id.is_none() {
                selected.end(ending, format::Event::Updated, reply)?;
            }
        }
        Ok(())
    })
}

/// The ending, if a limit has been reached and the model has had its warning.
fn look(selected: &mut Selected, reply: &mut Reply) -> Result<Option<Ending>> {
    let session = selected.locked.session;
    let now = selected.locked.now;
    let active = selected.adopt();
    let limits = active.record.state.limits;
    if (limits.time.is_none() && limits.tokens.is_none()) || active.record.state.pending_ending().is_some() {
        return Ok(None);
    }
    let tokens_before = active.record.state.spent.tokens;
    session.count_spending(&mut active.record, now);
    let spent = active.record.state.spent;
    let was_warned = active.binding().owner.was_warned;
    let warns = !was_warned && limits.is_budget_low(&spent);
    if warns {
        active.binding().owner.was_warned = true;
        reply.tell_model(WARNING.into());
    }
    if warns || limits.tokens.is_some_and(|limit| spent.tokens - tokens_before > limit / SAVES_IN_A_BUDGET) {
        active.save(format::Event::Updated, now)?;
    }
    Ok(if was_warned { limits.budget_reached(&spent) } else { None })
}

//! `verified` speaks of the files as they were checked. If the model changes them in the same turn, as when another
//! Stop hook sends it back to work, the loop is live again until its check has passed on them.

use anyhow::Result;

use super::event::Event;
use super::locked_loops::LockedLoops;
use super::reply::Reply;
use crate::journal::format;
use crate::journal::home::LoopId;
use crate::journal::record::Record;
use crate::session::notices;
use crate::session::scan::Found;
use crate::session::session_loop::Loop;

/// At a stop, before the turn is noted.
pub fn at_stop(locked: &mut LockedLoops, event: &Event, reply: &mut Reply) -> Result<()> {
    end_of_reflection(locked, reply)?;
    if locked.pointer.turn != locked.session.prompt_id || event.stop_hook_active != Some(true) {
        locked.pointer.verified = None;
    }
    locked.pointer.verified.clone().map_or(Ok(()), |verified| reopen_if_edited(locked, &verified.id, reply))
}

/// When the turn has ended with no further stop. Only a tool call tells the model's edits from the user's.
pub fn end_of_turn(locked: &mut LockedLoops, reply: &mut Reply) -> Result<()> {
    end_of_reflection(locked, reply)?;
    let Some(verified) = locked.pointer.verified.take() else { return Ok(()) };
    match locked.session.transcript.activity_since(Some(verified.transcript_offset)) {
        Some((activity, _)) if activity.used_a_tool => reopen_if_edited(locked, &verified.id, reply),
        _ => Ok(()),
    }
}

fn end_of_reflection(locked: &mut LockedLoops, reply: &mut Reply) -> Result<()> {
    let now = locked.now;
    for (_, session_loop) in locked.own_loops() {
        if session_loop.withdraw_if_reflection_edited(now)? {
            reply.tell_user(notices::withdrawn(&session_loop.record));
        }
    }
    Ok(())
}

fn reopen_if_edited(locked: &mut LockedLoops, id: &LoopId, reply: &mut Reply) -> Result<()> {
    let session = locked.session;
    // The edits are then that other loop's work.
    if locked.own_loops().any(|(status, _)| status.is_active()) {
        locked.pointer.verified = None;
        return Ok(());
    }
    let Some(record) = Record::open(&session.project, id)? else { return Ok(()) };
    let mut reopened = Loop::new(record, None);
    if reopened.record.state.ending().is_none() || !reopened.was_edited_since_check() {
        return Ok(());
    }
    session.count_spending(&mut reopened.record, locked.now);
    session.take(&mut reopened.record.state);
    reopened.withdraw_verified();
    reply.tell_user(notices::withdrawn(&reopened.record));
    reopened.restore_file(locked.now)?;
    reopened.rewrite_file(true)?;
    reopened.save(format::Event::Resumed, locked.now)?;
    locked.pointer.verified = None;
    locked.pointer.reports.retain(|(reported, _)| reported != id);
    locked.loops.insert(0, Found::Recorded(reopened.into()));
    Ok(())
}

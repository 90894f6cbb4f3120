//! `verified` speaks of the files as they were checked. If the model changes them in the same turn, as when another
//! Stop hook sends it back to work, the loop is live again until its check has passed on them.

use anyhow::Result;

use super::event::Event;
use super::locked_loops::LockedLoops;
use super::reply::Reply;
use crate::check::Changes;
use crate::journal::format::{self, Phase};
use crate::journal::home::LoopId;
use crate::journal::record::Record;
use crate::journal::timeline::Author;
use crate::session::scan::Found;
use crate::session::session_loop::Loop;

/// shipkit's own files, and a plan loop's.
const BOOKKEEPING: [&str; 2] = [".shipkit", ".caw"];

/// At a stop, before the turn is noted.
pub fn at_stop(locked: &mut LockedLoops, event: &Event, reply: &mut Reply) -> Result<()> {
    if locked.pointer.turn != locked.session.prompt_id || event.stop_hook_active != Some(true) {
        locked.pointer.verified = None;
    }
    locked.pointer.verified.clone().map_or(Ok(()), |verified| reopen_if_edited(locked, &verified.id, reply))
}

/// When the turn has ended with no further stop. Only a tool call tells the model's edits from the user's.
pub fn end_of_turn(locked: &mut LockedLoops, reply: &mut Reply) -> Result<()> {
    let Some(verified) = locked.pointer.verified.take() else { return Ok(()) };
    match locked.session.transcript.activity_since(Some(verified.transcript_offset)) {
        Some((activity, _)) if activity.used_a_tool => reopen_if_edited(locked, &verified.id, reply),
        _ => Ok(()),
    }
}

fn reopen_if_edited(locked: &mut LockedLoops, id: &LoopId, reply: &mut Reply) -> Result<()> {
    let session = locked.session;
    // The edits are then that other loop's work.
    if locked.own_loops().any(|(status, _)| status.is_active()) {
        locked.pointer.verified = None;
        return Ok(());
    }
    let Some(record) = Record::open(&session.project, id)? else { return Ok(()) };
    if record.state.ending().is_none() || !was_edited(&record) {
        return Ok(());
    }
    let mut reopened = Loop::new(record, None);
    session.count_spending(&mut reopened.record, locked.now);
    session.take(&mut reopened.record.state);
    withdraw(&mut reopened, reply);
    reopened.restore_file(locked.now)?;
    reopened.rewrite_file(true)?;
    reopened.save(format::Event::Resumed, locked.now)?;
    locked.pointer.verified = None;
    locked.pointer.reports.retain(|(reported, _)| reported != id);
    locked.loops.insert(0, Found::Recorded(reopened.into()));
    Ok(())
}

/// Takes back `verified`, and leaves it to the next check.
pub fn withdraw(active: &mut Loop, reply: &mut Reply) {
    let state = &mut active.record.state;
    state.phase = Phase::Running;
    state.last_check = None;
    state.binding.carried.needs_recheck = true;
    if let Some(plan) = &mut state.plan {
        plan.ending = None;
    }
    reply.tell_user(format!("files changed after {} was verified, so it must pass again.", active.record.request.name));
}

/// Whether the tree has changed since the loop's last check. What cannot be seen counts as a change.
pub fn was_edited(record: &Record) -> bool {
    let iteration = record.state.spent.iterations;
    let mut changes = Changes::of_record(record.folder());
    changes.continue_turn();
    let stretch = changes.open_stretch(iteration, Author::Model).ok().flatten();
    let timeline = Changes::of_record(record.folder()).into_timeline();
    let edits =
        timeline.zip(stretch).and_then(|(timeline, stretch)| timeline.store.changes(stretch.from, stretch.to).ok());
    let is_work = |path: &std::path::Path| !path.iter().any(|part| BOOKKEEPING.iter().any(|folder| part == *folder));
    let was_edited = edits.is_none_or(|edits| edits.iter().any(|edit| is_work(&edit.path)));
    if !was_edited && record.state.ending().is_some() {
        changes.end_turn(iteration);
    }
    was_edited
}

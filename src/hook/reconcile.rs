//! Catching up with what was done to the state files since the hook last ran.

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};

use super::locked_loops::{LockedLoops, pause_quietly};
use super::reply::Reply;
use super::selected::Selected;
use crate::engine::outcome::Outcome;
use crate::journal::format::{Event, Phase};
use crate::journal::home::LoopId;
use crate::session::notices;
use crate::session::scan::{Found, Hold, LoopStatus};
use crate::session::session_loop::Loop;
use crate::session::state_file::Family;
use crate::session::state_files::StateFile;
use crate::text::digest::Digest;

/// Between the writing of a state file and its renaming, which sets the folder's time.
const WRITE_TIME: TimeDelta = TimeDelta::milliseconds(20);

/// A skill that writes a loop file of its own in the first iteration: that file takes the place of the hook's, so that the
/// iterations are not doubled. If the user has cancelled the loop meanwhile, the file is disabled.
pub fn hand_over_to_skill(locked: &mut LockedLoops) -> Result<()> {
    let Some((id, preexisting_files)) = locked.own_loops().find_map(|(_, session_loop)| awaits_own_file(session_loop))
    else {
        return Ok(());
    };
    let is_new = |file: &StateFile| file.name.family != Family::Standby && !preexisting_files.contains(&file.stamp());
    let successor = (0..locked.loops.len()).find(|&index| {
        let other = locked.select(index);
        matches!(other.get(), Found::Unrecorded(file) if is_new(file))
            && other.may_use()
            && other.status() == LoopStatus::Pending
    });
    let (successor, now) = (successor.map(|index| locked.loops.remove(index)), locked.now);
    let Some((_, session_loop)) = locked.own_loops().find(|(_, session_loop)| session_loop.record.id == id) else {
        return Ok(());
    };
    let was_rewritten =
        session_loop.file.as_ref().is_some_and(|file| file.header().is_some() && file.loop_id().is_none());
    match successor {
        Some(Found::Unrecorded(mut file)) if session_loop.record.state.ending().is_some() => return file.disable(),
        Some(Found::Unrecorded(file)) => {
            session_loop.discard_file()?;
            session_loop.move_to(*file);
        }
        _ if was_rewritten => {}
        _ => return Ok(()),
    }
    session_loop.binding().file.preexisting_files = None;
    session_loop.keep_copy()?;
    session_loop.save(Event::Updated, now)
}

/// A skill that has written a file of its own and deleted it again through Bash, which tells no hook, is done.
pub fn follow_early_exit(locked: &mut LockedLoops) -> Result<()> {
    let transcript = &locked.session.transcript;
    for (_, session_loop) in locked.own_loops().filter(|(_, session_loop)| awaits_own_file(session_loop).is_some()) {
        let cursor = session_loop.binding().transcript.cursor;
        let Some((file, cursor)) = session_loop.file.as_ref().zip(cursor) else { continue };
        // `rm -f` of a leftover that is not there leaves the folder's time alone.
        let folder_time = file.path.parent().and_then(|folder| folder.metadata().ok()?.modified().ok());
        let was_touched = folder_time.is_some_and(|time| DateTime::<Utc>::from(time) > file.modified + WRITE_TIME);
        let had_no_other = session_loop.binding().file.preexisting_files.as_ref().is_some_and(Vec::is_empty);
        if was_touched && had_no_other && transcript.removed_a_state_file(cursor.offset) {
            session_loop.discard_file()?;
        }
    }
    Ok(())
}

fn awaits_own_file(session_loop: &Loop) -> Option<(LoopId, Vec<Digest>)> {
    let state = &session_loop.record.state;
    let is_mid_turn = state.phase.is_active() || state.binding.owner.stop_requested;
    if !is_mid_turn || session_loop.iteration() > 1 {
        return None;
    }
    Some((session_loop.record.id.clone(), state.binding.file.preexisting_files.clone()?))
}

/// A skill that writes its file anew each iteration must not undo a pause or a cancel that came in the middle of one.
pub fn uphold_orders(locked: &mut LockedLoops) -> Result<()> {
    let mut cancelled = Vec::new();
    for (status, session_loop) in locked.own_loops() {
        let stop_requested = session_loop.binding().owner.stop_requested;
        match (status, session_loop.file.as_mut()) {
            (LoopStatus::Ended(ending), _) if ending.outcome == Outcome::Cancelled => {
                cancelled.push(session_loop.path());
            }
            (LoopStatus::Ready, Some(file)) if stop_requested && file.loop_id().is_none() => {
                session_loop.write_file(false)?;
            }
            _ => {}
        }
    }
    for found in &mut locked.loops {
        if let Found::Unrecorded(file) = found
            && file.header().is_some()
            && cancelled.contains(&file.path)
        {
            file.disable()?;
        }
    }
    Ok(())
}

/// Records each ending, pause and resumption that came by way of a file or another terminal, and tells the user.
pub fn own_loops(locked: &mut LockedLoops, reply: &mut Reply) -> Result<()> {
    for index in 0..locked.loops.len() {
        let now = locked.now;
        let mut selected = locked.select(index);
        if !selected.is_own_record() {
            continue;
        }
        let status = selected.status();
        let session_loop = selected.adopt();
        let was_active = session_loop.record.state.phase.is_active();
        // Its report is given again, with all the changes, once the subagent has ended.
        if session_loop.record.state.ending().is_some() && session_loop.binding().carried.has_subagent {
            continue;
        }
        let was_asked_to_stop = std::mem::take(&mut session_loop.binding().owner.stop_requested);
        match status {
            LoopStatus::Ended(ending) => selected.end(ending, Event::Updated, reply)?,
            LoopStatus::Ready => selected.wake()?,
            LoopStatus::Paused(reason) if was_active => pause_quietly(session_loop, &reason, now, reply)?,
            LoopStatus::Paused(reason) if was_asked_to_stop => {
                session_loop.save(Event::Updated, now)?;
                reply.tell_user(notices::paused(&session_loop.record, &reason));
            }
            // Not a pause, which would let the next edit raise the cap; just a stop that was let through.
            LoopStatus::Broken(_) if was_active => {
                session_loop.record.state.phase = Phase::Parked;
                session_loop.save(Event::Updated, now)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// The same skill in another session has written over this loop's file. Nobody meant to end it, so it gets another.
pub fn replace_displaced_files(locked: &mut LockedLoops) -> Result<()> {
    let others = locked.loops.iter().filter(|found| found.record().is_some() && !locked.owns(found));
    let (taken, now): (Vec<_>, _) = (others.filter_map(|found| Some(found.file()?.path.clone())).collect(), locked.now);
    for (_, session_loop) in locked.own_loops() {
        if session_loop.file.is_none()
            && session_loop.record.state.phase.is_active()
            && taken.contains(&session_loop.path())
        {
            session_loop.restore_file(now)?;
            session_loop.rewrite_file(true)?;
            session_loop.save(Event::Updated, now)?;
        }
    }
    Ok(())
}

pub fn name_broken_files(locked: &LockedLoops, reply: &mut Reply) {
    for found in locked.loops.iter().filter(|found| found.may_run_in(&locked.session.id)) {
        if let Some(StateFile { path, content: Err(cause), .. }) = found.file() {
            reply.tell_user(notices::broken(&notices::shown(path, &locked.session.project.root), cause));
        }
    }
}

/// Tells the user, once, of a file that waits for `resume`.
pub fn mention(selected: &Selected, hold: &Hold, reply: &mut Reply) {
    let (found, project) = (selected.get(), &selected.locked.session.project);
    let Some(file) = found.file() else { return };
    if (selected.may_use() || *hold == Hold::Orphaned) && project.mention(hold.subject(file)) {
        reply.tell_user(notices::held(found.name(), &notices::shown(&file.path, &project.root), hold));
    }
}

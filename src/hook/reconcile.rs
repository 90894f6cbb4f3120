//! Catching up with what was done to the state files since the hook last ran.

use anyhow::Result;

use super::locked_loops::{Desk, pause};
use super::reply::Reply;
use crate::engine::outcome::Outcome;
use crate::journal::format::{Event, Phase};
use crate::journal::home::LoopId;
use crate::session::notices;
use crate::session::scan::{Found, Hold, State};
use crate::session::session_loop::Loop;
use crate::session::state_file::Family;
use crate::session::state_files::StateFile;
use crate::text::digest::Digest;

/// A skill that writes a loop file of its own in the first round: that file takes the place of the hook's, so that the
/// rounds are not doubled. If the user has cancelled the loop meanwhile, the file is disabled.
pub fn hand_over_to_skill(desk: &mut Desk) -> Result<()> {
    let Some((id, bystanders)) = desk.own_loops().find_map(|(_, each)| awaits_an_heir(each)) else { return Ok(()) };
    let is_new = |file: &StateFile| file.name.family != Family::Standby && !bystanders.contains(&file.stamp());
    let heir = (0..desk.loops.len()).find(|&index| {
        matches!(&desk.loops[index], Found::Loose(file) if is_new(file))
            && desk.may_use(index)
            && desk.state(index) == State::Pending
    });
    let (heir, now) = (heir.map(|index| desk.loops.remove(index)), desk.now);
    let Some((_, each)) = desk.own_loops().find(|(_, each)| each.record.id == id) else { return Ok(()) };
    let was_rewritten = each.file.as_ref().is_some_and(|file| file.header().is_some() && file.loop_id().is_none());
    match heir {
        Some(Found::Loose(mut file)) if each.record.standing.ending().is_some() => return file.disable(),
        Some(Found::Loose(file)) => {
            each.discard_file()?;
            each.move_to(*file);
        }
        _ if was_rewritten => {}
        _ => return Ok(()),
    }
    each.seat().bystanders = None;
    each.keep_copy()?;
    each.save(Event::Updated, now)
}

fn awaits_an_heir(each: &Loop) -> Option<(LoopId, Vec<Digest>)> {
    let standing = &each.record.standing;
    let is_mid_turn = standing.phase.is_active() || standing.seat.halting;
    Some((each.record.id.clone(), standing.seat.bystanders.clone().filter(|_| is_mid_turn && each.round() <= 1)?))
}

/// A skill that writes its file anew each round must not undo a pause or a cancel that came in the middle of one.
pub fn uphold_orders(desk: &mut Desk) -> Result<()> {
    let mut cancelled = Vec::new();
    for (state, each) in desk.own_loops() {
        let halting = each.seat().halting;
        match (state, each.file.as_mut()) {
            (State::Ended(ending), _) if ending.outcome == Outcome::Cancelled => cancelled.push(each.path()),
            (State::Ready, Some(file)) if halting && file.loop_id().is_none() => each.write_file(false)?,
            _ => {}
        }
    }
    for found in &mut desk.loops {
        if let Found::Loose(file) = found
            && file.header().is_some()
            && cancelled.contains(&file.path)
        {
            file.disable()?;
        }
    }
    Ok(())
}

/// Records each ending, pause and resumption that came by way of a file or another terminal, and tells the user.
pub fn own_loops(desk: &mut Desk, reply: &mut Reply) -> Result<()> {
    for index in 0..desk.loops.len() {
        if !desk.owns(&desk.loops[index]) || desk.loops[index].record().is_none() {
            continue;
        }
        let (state, now) = (desk.state(index), desk.now);

        let each = desk.claim(index);
        let was_active = each.record.standing.phase.is_active();
        let was_halting = std::mem::take(&mut each.seat().halting);
        match state {
            State::Ended(ending) => desk.end(index, ending, Event::Updated, reply)?,
            State::Ready => desk.wake(index)?,
            State::Paused(reason) if was_active => pause(each, &reason, now, reply)?,
            State::Paused(reason) if was_halting => {
                each.save(Event::Updated, now)?;
                reply.tell_user(notices::paused(&each.record, &reason));
            }
            // Not a pause, which would let the next edit raise the cap; just a stop that was let through.
            State::Broken(_) if was_active => {
                each.record.standing.phase = Phase::Parked;
                each.save(Event::Updated, now)?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// The same skill in another session has written over this loop's file. Nobody meant to end it, so it gets another.
pub fn replace_displaced_files(desk: &mut Desk) -> Result<()> {
    let others = desk.loops.iter().filter(|found| found.record().is_some() && !desk.owns(found));
    let (taken, now): (Vec<_>, _) = (others.filter_map(|found| Some(found.file()?.path.clone())).collect(), desk.now);
    for (_, each) in desk.own_loops() {
        if each.file.is_none() && each.record.standing.phase.is_active() && taken.contains(&each.path()) {
            each.restore_file(now)?;
            each.rewrite_file(true)?;
            each.save(Event::Updated, now)?;
        }
    }
    Ok(())
}

pub fn name_broken_files(desk: &Desk, reply: &mut Reply) {
    for (index, found) in desk.loops.iter().enumerate() {
        if let Some(StateFile { path, content: Err(cause), .. }) = found.file().filter(|_| desk.may_use(index)) {
            reply.tell_user(notices::broken(&notices::shown(path, &desk.session.project.root), cause));
        }
    }
}

/// Tells the user, once, of a file that waits for `resume`.
pub fn mention(desk: &Desk, index: usize, hold: &Hold, reply: &mut Reply) {
    let (found, project) = (&desk.loops[index], &desk.session.project);
    let Some(file) = found.file().filter(|_| desk.may_use(index) || *hold == Hold::Orphaned) else { return };
    if project.mention(hold.subject(file)) {
        reply.tell_user(notices::held(found.name(), &notices::shown(&file.path, &project.root), hold));
    }
}

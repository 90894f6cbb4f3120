//! Catching up with what was done to the state files since the hook last ran.

use anyhow::Result;

use super::desk::{Desk, pause};
use super::reply::Reply;
use crate::engine::outcome::Outcome;
use crate::engine::record::{Event, Phase};
use crate::engine::state_file::Family;
use crate::report::notices;
use crate::store::session_loop::Loop;
use crate::store::state_files::StateFile;
use crate::store::survey::{Found, Hold, State};

/// A skill that keeps a loop file of its own: that file takes the place of the hook's, so the rounds are not doubled.
pub fn hand_over_to_skill(desk: &mut Desk) -> Result<()> {
    let waiting = |each: &mut Loop| Some((each.record.id.clone(), each.seat().bystanders.clone()?));
    let Some((id, bystanders)) =
        desk.own_loops().filter(|(_, each)| each.record.standing.phase.is_active()).find_map(|(_, each)| waiting(each))
    else {
        return Ok(());
    };
    let is_new = |file: &StateFile| {
        file.header().is_some() && file.name.family != Family::Standby && !bystanders.contains(&file.stamp())
    };
    let heir = (0..desk.loops.len())
        .find(|&index| desk.may_use(index) && matches!(&desk.loops[index], Found::Loose(file) if is_new(file)));
    let heir = heir.map(|index| desk.loops.remove(index));
    let now = desk.now;
    let Some((_, each)) = desk.own_loops().find(|(_, each)| each.record.id == id) else { return Ok(()) };
    let was_rewritten = each.file.as_ref().is_some_and(|file| file.header().is_some() && file.loop_id().is_none());
    match heir {
        Some(Found::Loose(file)) => {
            each.discard_file()?;
            each.move_to(*file);
        }
        _ if was_rewritten => {}
        _ => return Ok(()),
    }
    each.seat().bystanders = None;
    each.save(Event::Updated, now)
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

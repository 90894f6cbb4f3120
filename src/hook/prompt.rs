//! `UserPromptSubmit`: a prompt steers the session's loops, interrupts them, or sets them going again.

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::event::Event;
use super::interrupt::interrupt;
use super::locked_loops::{LockedLoops, Reach};
use super::reply::Reply;
use super::report::describe;
use super::session::Session;
use super::{recheck, reconcile};
use crate::check::Verifier;
use crate::engine::prompt::Prompt;
use crate::journal::format::{self, Accident, Phase};
use crate::session::feedback::reminder;
use crate::session::resume::pick_up;
use crate::session::scan::{self, LoopStatus};
use crate::session::session_loop::Loop;
use crate::session::worker;

pub fn handle(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    let prompt = Prompt::read(&event.prompt);
    LockedLoops::with(session, Reach::Nearby, |locked| {
        let now = locked.now;
        let only_steers = session.prompt_id.is_some() && locked.pointer.turn == session.prompt_id;
        if only_steers {
            let mut active = locked.own_loops().filter(|(status, _)| status.is_active());
            return active.try_for_each(|(_, session_loop)| session_loop.hear(&event.prompt, now));
        }
        recheck::end_of_turn(locked, reply)?;
        locked.note_turn();
        locked.clear_needs_input()?;
        if prompt != Prompt::Wake {
            locked.pointer.reports.clear();
        }
        for (status, session_loop) in locked.own_loops() {
            let is_listening = status.is_active() || session_loop.binding().owner.accident.is_some();
            begin_turn(session, session_loop, prompt, now, reply)?;
            if is_listening {
                session_loop.hear(&event.prompt, now)?;
            }
        }
        if prompt == Prompt::OwnCommand { Ok(()) } else { reconcile::own_loops(locked, reply) }
    })
}

fn begin_turn(
    session: &Session,
    session_loop: &mut Loop,
    prompt: Prompt,
    now: DateTime<Utc>,
    reply: &mut Reply,
) -> Result<()> {
    // A new turn began though the last one never stopped, so it was interrupted.
    if matches!(scan::status_of_loop(session_loop, true), LoopStatus::Running | LoopStatus::Waiting)
        && prompt != Prompt::Wake
    {
        // Nothing tells when that was, so only its tokens are counted, and not its time.
        session_loop.record.updated_at = now;
        session.count_spending(&mut session_loop.record, now);
        interrupt(session_loop, now, &mut Reply::default())?;
        if session_loop.record.state.ending().is_some() {
            return Ok(());
        }
    }
    let accident = session_loop.binding().owner.accident;
    let goes_on = prompt.says_go_on() || (prompt == Prompt::Wake && accident == Some(Accident::ApiFailure));
    match scan::status_of_loop(session_loop, true) {
        // shipkit's own commands set no model working that a loop could take on.
        _ if prompt == Prompt::OwnCommand => {}
        LoopStatus::Paused(_) if accident.is_some() && goes_on => {
            allow_for_the_pause(session, session_loop)?;
            session.set_going(session_loop);
            session_loop.write_file(true)?;
            session_loop.save(format::Event::Resumed, now)?;
            session_loop.refresh_views();
            reply.tell_user(describe(&session_loop.record));
            reply.tell_model(worker::continue_iteration(session_loop));
        }
        LoopStatus::Paused(_) if accident.is_some() && prompt != Prompt::Wake => {
            // The user has turned to something else, so a later "continue" is not meant for the loop.
            session_loop.binding().owner.accident = None;
            session_loop.binding().owner.stop_requested = false;
            if accident == Some(Accident::ApiFailure) {
                session_loop.record.state.phase =
                    Phase::Paused("the API failed, and you then typed something else".into());
            }
            session_loop.save(format::Event::Updated, now)?;
            reply.tell_user(describe(&session_loop.record));
        }
        LoopStatus::Ready => {
            allow_for_the_pause(session, session_loop)?;
            // Its next stop judges a step, which the model must first be told of.
            if session_loop.record.state.plan.is_some() {
                session.set_going(session_loop);
                pick_up(session_loop, format::Event::Resumed, now)?;
                reply.tell_model(worker::begin_iteration(session_loop, reminder(session_loop))?);
            }
        }
        LoopStatus::Parked => {
            session_loop.record.state.phase = Phase::Running;
            // The count is there to end a loop that nobody watches.
            if prompt != Prompt::Wake {
                session_loop.binding().counts.parked_stops = 0;
            }
            session_loop.update(format::Event::Updated, now)?;
        }
        _ => {}
    }
    Ok(())
}

/// What changed while the loop was paused is not the model's work.
fn allow_for_the_pause(session: &Session, session_loop: &Loop) -> Result<()> {
    let record = &session_loop.record;
    let Some(mut changes) = session.changes(record) else { return Ok(()) };
    changes.begin_turn();
    match record.request.kind.goal() {
        Some(goal) => Verifier::open(goal, &session.place, changes, record.folder())?.allow_for_a_pause(),
        None => Ok(()),
    }
}

//! `UserPromptSubmit`. Esc tells no hook, so a new prompt is how an interrupted loop is noticed.

use anyhow::Result;

use super::event::Event;
use super::locked_loops::{LockedLoops, Reach, pause};
use super::reconcile;
use super::reply::Reply;
use super::session::Session;
use crate::check::Verifier;
use crate::journal::format::{self, Phase};
use crate::session::feedback::reminder;
use crate::session::resume::pick_up;
use crate::session::scan::LoopStatus;

pub const INTERRUPTED: &str = "it was interrupted";

pub fn handle(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    // shipkit's own commands answer for themselves, and set no model working that a parked loop could take on.
    let is_own_command = event.prompt.trim_start().starts_with("/shipkit:");
    let is_wake = event.prompt.trim_start().starts_with("<task-notification>");
    LockedLoops::with(session, Reach::Nearby, |locked| {
        let only_steers = session.prompt_id.is_some() && locked.pointer.turn == session.prompt_id;
        if only_steers {
            return Ok(());
        }
        locked.note_turn();
        let (now, mut unheard) = (locked.now, Reply::default());
        for (status, session_loop) in locked.own_loops() {
            if status == LoopStatus::Ready && !is_own_command {
                let record = &session_loop.record;
                if let Some(mut changes) = session.changes(record) {
                    changes.begin_turn();
                    if let Some(goal) = record.request.kind.goal() {
                        Verifier::open(goal, &session.place, changes, record.folder())?.allow_for_a_pause()?;
                    }
                }
            }
            match status {
                LoopStatus::Running | LoopStatus::Waiting if !is_wake => {
                    pause(session_loop, INTERRUPTED, now, if is_own_command { &mut unheard } else { reply })?;
                }
                // Its next stop judges a step, which the model must first be told of.
                LoopStatus::Ready if !is_own_command && session_loop.record.state.plan.is_some() => {
                    session.set_going(session_loop);
                    pick_up(session_loop, format::Event::Resumed, now)?;
                    reply.tell_model(reminder(session_loop));
                }
                LoopStatus::Parked if !is_own_command => {
                    session_loop.record.count_time(now);
                    session_loop.record.state.phase = Phase::Running;
                    session_loop.save(format::Event::Updated, now)?;
                }
                _ => {}
            }
        }
        if is_own_command { Ok(()) } else { reconcile::own_loops(locked, reply) }
    })
}

//! `UserPromptSubmit`. Esc tells no hook, so a new prompt is how an interrupted loop is noticed.

use anyhow::Result;

use super::event::Event;
use super::locked_loops::{Desk, Reach, pause};
use super::reconcile;
use super::reply::Reply;
use super::session::Session;
use crate::journal::format::{self, Phase};
use crate::session::feedback::reminder;
use crate::session::resume::pick_up;
use crate::session::scan::State;

pub const INTERRUPTED: &str = "it was interrupted";

pub fn handle(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    // shipkit's own commands answer for themselves, and set no model working that a parked loop could take on.
    let is_own_command = event.prompt.trim_start().starts_with("/shipkit:");
    let is_wake = event.prompt.trim_start().starts_with("<task-notification>");
    Desk::with(session, Reach::Nearby, |desk| {
        let only_steers = session.prompt_id.is_some() && desk.pointer.turn == session.prompt_id;
        if only_steers {
            return Ok(());
        }
        desk.note_turn();
        let (now, mut unheard) = (desk.now, Reply::default());
        for (state, each) in desk.own_loops() {
            match state {
                State::Running | State::Waiting if !is_wake => {
                    pause(each, INTERRUPTED, now, if is_own_command { &mut unheard } else { reply })?;
                }
                // Its next stop judges a step, which the model must first be told of.
                State::Ready if !is_own_command && each.record.standing.plan.is_some() => {
                    session.set_going(each);
                    pick_up(each, format::Event::Resumed, now)?;
                    reply.tell_model(reminder(each));
                }
                State::Parked if !is_own_command => {
                    each.record.count_time(now);
                    each.record.standing.phase = Phase::Running;
                    each.save(format::Event::Updated, now)?;
                }
                _ => {}
            }
        }
        if is_own_command { Ok(()) } else { reconcile::own_loops(desk, reply) }
    })
}

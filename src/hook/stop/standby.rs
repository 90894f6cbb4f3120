//! Standby: the hook itself waits for a message, so idle time costs no model call.

use anyhow::Result;

use super::iteration::close;
use super::wait::Wait;
use super::watch::Watch;
use super::{LoopStop, Next, queued};
use crate::check::Changes;
use crate::engine::evidence::Evidence;
use crate::hook::locked_loops::pause;
use crate::journal::format::{Event, Phase};
use crate::journal::inbox::Inbox;
use crate::session::feedback::Feedback;
use crate::session::hook_time::LONGEST_STOP;

impl LoopStop<'_, '_, '_> {
    pub(super) fn stand_by(&mut self) -> Result<Next> {
        let (session, now) = (self.selected.locked.session, self.selected.locked.now);
        let active = self.selected.adopt();
        let is_answered = active.iteration() == 0 || active.record.state.phase == Phase::Waiting || active.has_notes();
        active.end_turn();
        let event = if is_answered {
            Event::Updated
        } else {
            Event::Iteration(close(active, self.stop.event, &Evidence::unchecked()))
        };
        let state = &mut active.record.state;
        if let Some(ending) = state.limits.reached(&state.spent) {
            return self.end(ending, event);
        }
        let hook_time_left = LONGEST_STOP.saturating_sub(self.stop.started.elapsed());
        let time_left = state.limits.time_left(&state.spent).map_or(hook_time_left, |left| left.min(hook_time_left));
        // Nobody would read the reply, and the message must stay for whoever resumes the loop.
        if session.is_deserted() {
            return Ok(Next::Done);
        }
        let inbox = Inbox::of(active.record.folder());
        if !inbox.waiting()?.is_empty() {
            session.changes(&active.record).iter_mut().for_each(Changes::begin_turn);
            return self.go_on(event, Feedback::how_to_finish);
        }
        // What the user typed can only be answered once the stop is let through. Nothing would bring the
        // session back here after an answer with no model turn, so a mere question waits.
        let user_waits = !self.delta.activity.queued.iter().all(|typed| queued::only_asks(typed));
        active.record.state.phase = if user_waits { Phase::Parked } else { Phase::Waiting };
        if is_answered {
            active.write_file(true)?;
        } else {
            active.rewrite_file(true)?;
        }
        active.save(event, now)?;
        if hook_time_left.is_zero() {
            pause(active, "no message came in 23 hours", now, self.stop.reply)?;
        }
        if user_waits {
            self.stop.reply
                .tell_user("standby steps aside for what you typed, and listens again after Claude's next reply, or after /shipkit:resume.");
        }
        if user_waits || hook_time_left.is_zero() {
            return Ok(Next::Done);
        }
        Ok(Next::Wait(Wait {
            inbox,
            watch: Watch::afresh(active, self.delta.cursor.offset),
            time_left,
            busy_teammates: 0,
        }))
    }
}

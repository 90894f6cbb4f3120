//! Stops that are let through without being judged or counted.

use anyhow::Result;

use super::{LoopStop, Next};
use crate::journal::format::{Event, Phase};
use crate::session::notices;

/// Stops let through for background work that count as one iteration, so that such a loop ends too.
const PARKED_STOPS_IN_AN_ITERATION: u32 = 5;

impl LoopStop<'_, '_, '_> {
    /// Lets the stop through uncounted, since the model may change nothing. The loop goes on at a later stop.
    pub(super) fn wait_for_plan_mode(&mut self) -> Result<Next> {
        const ADVICE: &str =
            "leave plan mode with Shift+Tab and type \"continue\", since Claude may change nothing in it";
        self.catch_up();
        let now = self.selected.locked.now;
        let active = self.selected.adopt();
        active.record.state.phase = Phase::Parked;
        active.record.state.needs_input = Some(ADVICE.into());
        active.write_file(true)?;
        active.save(Event::Updated, now)?;
        self.stop.reply.tell_user(format!("{} waits: {ADVICE}.", active.record.request.name));
        self.stop.reply.notify(&active.record);
        Ok(Next::Done)
    }

    /// Lets the stop through uncounted. The background work wakes the session, and the loop goes on from there.
    pub(super) fn park(&mut self, why: &str) -> Result<Next> {
        self.catch_up();
        let now = self.selected.locked.now;
        let active = self.selected.adopt();
        let state = &mut active.record.state;
        state.binding.counts.parked_stops = (state.binding.counts.parked_stops + 1) % PARKED_STOPS_IN_AN_ITERATION;
        let is_an_iteration = state.binding.counts.parked_stops == 0;
        let limit = if is_an_iteration {
            state.limits.reached(&state.spent)
        } else {
            state.limits.budget_reached(&state.spent)
        };
        if let Some(ending) = limit {
            return self.end(ending, Event::Updated);
        }
        state.spent.iterations += u32::from(is_an_iteration);
        state.phase = Phase::Parked;
        active.write_file(true)?;
        active.save(Event::Updated, now)?;
        let place = notices::progress(&active.record);
        self.stop.reply.tell_user(format!("{} {why} in iteration {place}.", active.record.request.name));
        Ok(Next::Done)
    }
}

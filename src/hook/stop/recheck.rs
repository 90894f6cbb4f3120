//! The stop of a loop that was verified, and whose files changed after that.

use anyhow::Result;

use super::{LoopStop, Next};
use crate::engine::claim::Claim;
use crate::engine::evidence::Evidence;
use crate::journal::format::Event;
use crate::session::resume::pick_up;

impl LoopStop<'_, '_, '_> {
    /// Ends the loop again if nothing is wrong. Otherwise this stop is judged as any other.
    pub(super) fn recheck(&mut self, evidence: &Evidence) -> Result<Option<Next>> {
        let now = self.selected.locked.now;
        let active = self.selected.adopt();
        if !std::mem::take(&mut active.binding().carried.needs_recheck) {
            return Ok(None);
        }
        let goal = active.record.request.kind.goal();
        let ending =
            goal.and_then(|goal| goal.success(&Claim::Done, evidence, "it was checked again after later edits"));
        let state = &mut active.record.state;
        state.note_check(evidence);
        if let Some(plan) = &mut state.plan {
            plan.ending.clone_from(&ending);
        }
        match ending {
            Some(ending) => self.end(ending, Event::Updated).map(Some),
            None => pick_up(active, Event::Updated, now).map(|()| None),
        }
    }
}

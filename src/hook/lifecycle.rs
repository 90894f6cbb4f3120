//! `SessionStart`, `SessionEnd` and `StopFailure`.

use anyhow::Result;

use super::event::Event;
use super::locked_loops::{Desk, Reach, pause};
use super::reconcile;
use super::reply::Reply;
use super::session::Session;
use crate::journal::format;
use crate::session::feedback;
use crate::text::one_line;

/// Compaction drops what the hook has told the model, so the task is given again.
pub fn started(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    if &*event.source != "compact" {
        return Ok(());
    }
    Desk::with(session, Reach::Nearby, |desk| {
        if let Some((_, each)) = desk.own_loops().find(|(state, _)| state.is_active()) {
            reply.tell_model(feedback::reminder(each));
        }
        Ok(())
    })
}

/// The session's loops become orphans, which wait for `resume`.
pub fn ended(session: &Session, _: &Event, reply: &mut Reply) -> Result<()> {
    Desk::with(session, Reach::Nearby, |desk| {
        reconcile::own_loops(desk, reply)?;
        desk.pointer.answered.clear();
        let now = desk.now;
        for (_, each) in desk.own_loops().filter(|(_, each)| each.record.standing.ending().is_none()) {
            each.seat().left = true;
            if let Some(ending) = each.record.standing.foregone_ending() {
                each.end(ending.clone(), format::Event::Updated, now)?;
            } else {
                each.save(format::Event::Updated, now)?;
                each.refresh_views();
            }
        }
        Ok(())
    })
}

/// An outage or a usage limit is not a failed round, so it pauses the loop and costs it nothing.
pub fn api_failed(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    let kind = event.error.as_ref().and_then(|error| error.as_str()).unwrap_or("unknown");
    let reason = one_line(&format!("the API failed ({kind}) {}", &*event.last_assistant_message), 240);
    Desk::with(session, Reach::Nearby, |desk| {
        let now = desk.now;
        for (_, each) in desk.own_loops().filter(|(state, _)| state.is_active()) {
            each.record.count_time(now);
            pause(each, &reason, now, reply)?;
        }
        Ok(())
    })
}

//! `SessionStart`, `SessionEnd` and `StopFailure`.

use anyhow::Result;

use super::event::Event;
use super::locked_loops::{LockedLoops, Reach, pause};
use super::reconcile;
use super::reply::Reply;
use super::session::Session;
use crate::check::Changes;
use crate::journal::format;
use crate::session::feedback;
use crate::text::one_line;

/// Compaction drops what the hook has told the model, so the task is given again.
pub fn started(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    if &*event.source != "compact" {
        return Ok(());
    }
    LockedLoops::with(session, Reach::Nearby, |locked| {
        if let Some((_, session_loop)) = locked.own_loops().find(|(status, _)| status.is_active()) {
            reply.tell_model(feedback::reminder(session_loop));
        }
        Ok(())
    })
}

/// The session's loops become orphans, which wait for `resume`.
pub fn ended(session: &Session, _: &Event, reply: &mut Reply) -> Result<()> {
    LockedLoops::with(session, Reach::Nearby, |locked| {
        reconcile::own_loops(locked, reply)?;
        locked.pointer.answered.clear();
        let now = locked.now;
        for (_, session_loop) in
            locked.own_loops().filter(|(_, session_loop)| session_loop.record.state.ending().is_none())
        {
            session_loop.binding().owner.left = true;
            Changes::of_record(session_loop.record.folder()).end_turn(session_loop.iteration());
            if let Some(ending) = session_loop.record.state.pending_ending() {
                session_loop.end(ending.clone(), format::Event::Updated, now)?;
            } else {
                session_loop.save(format::Event::Updated, now)?;
                session_loop.refresh_views();
            }
        }
        Ok(())
    })
}

/// An outage or a usage limit is not a failed iteration, so it pauses the loop and costs it nothing.
pub fn api_failed(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    let kind = event.error.as_ref().and_then(|error| error.as_str()).unwrap_or("unknown");
    let reason = one_line(&format!("the API failed ({kind}) {}", &*event.last_assistant_message), 240);
    LockedLoops::with(session, Reach::Nearby, |locked| {
        let now = locked.now;
        for (_, session_loop) in locked.own_loops().filter(|(status, _)| status.is_active()) {
            session_loop.record.count_time(now);
            pause(session_loop, &reason, now, reply)?;
        }
        Ok(())
    })
}

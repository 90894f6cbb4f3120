//! `SessionStart` and `SessionEnd`.

use anyhow::Result;

use super::event::Event;
use super::locked_loops::{LockedLoops, Reach};
use super::reply::Reply;
use super::report::describe;
use super::session::Session;
use super::{recheck, reconcile};
use crate::check::Changes;
use crate::journal::format;
use crate::session::{notices, worker};

/// Compaction drops what the hook has told the model, so the task is given again.
pub fn started(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    if &*event.source != "compact" {
        return Ok(());
    }
    LockedLoops::with(session, Reach::Nearby, |locked| {
        if let Some((_, session_loop)) = locked.own_loops().find(|(status, _)| status.is_active()) {
            reply.tell_model(worker::continue_iteration(session_loop));
        }
        Ok(())
    })
}

/// The session's loops become orphans, which wait for `resume`. `claude -p` has shown no notice so far, and is now given them.
pub fn ended(session: &Session, _: &Event, reply: &mut Reply) -> Result<()> {
    LockedLoops::with(session, Reach::Nearby, |locked| {
        recheck::end_of_turn(locked, reply)?;
        locked.note_subagent(false)?;
        reconcile::own_loops(locked, reply)?;
        locked.pointer.answered.clear();
        let mut reports: Vec<_> = locked.pointer.reports.drain(..).map(|(_, report)| report).collect();
        let now = locked.now;
        for (_, session_loop) in
            locked.own_loops().filter(|(_, session_loop)| session_loop.record.state.ending().is_none())
        {
            session_loop.binding().owner.left = true;
            session_loop.clear_needs_input();
            Changes::of_record(session_loop.record.folder()).end_turn(session_loop.iteration());
            if let Some(ending) = session_loop.record.state.pending_ending() {
                session_loop.end(ending.clone(), format::Event::Updated, now)?;
            } else {
                session_loop.save(format::Event::Updated, now)?;
                session_loop.refresh_views();
            }
            let record = &session_loop.record;
            reports.push(if record.state.phase.is_active() {
                notices::paused(record, "its session ended before the loop did")
            } else {
                describe(record)
            });
        }
        if session.is_headless && !reports.is_empty() {
            // Claude Code puts "SessionEnd hook […] failed:" before this.
            reply.signal(format!(
                "(no fault; a hook has no other way to print here)\nshipkit: {}",
                reports.join("\nshipkit: ")
            ));
        }
        Ok(())
    })
}

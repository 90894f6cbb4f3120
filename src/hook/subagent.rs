//! Events from the `shipkit:worker` agent: briefs it, steers it while it edits, and keeps its report.

use anyhow::Result;

use super::budget;
use super::event::Event;
use super::locked_loops::{LockedLoops, Reach};
use super::reply::Reply;
use super::session::Session;
use crate::check::Changes;
use crate::journal::format::{self, Kind};
use crate::journal::record::Record;
use crate::session::feedback::reminder;
use crate::session::scan::LoopStatus;
use crate::session::session_loop::Loop;
use crate::session::worker::Handover;
use crate::status::work::Work;
use crate::text::units::listed_some;
use crate::text::{abridged, one_line};

const MOST_FILES: usize = 40;
const FILES_UNITS: usize = 1_800;
/// Just under Claude Code's limit for context.
const CONTEXT_UNITS: usize = 9_900;

/// `SubagentStart`.
pub fn started(session: &Session, _: &Event, reply: &mut Reply) -> Result<()> {
    let briefed = LockedLoops::with(session, Reach::Nearby, |locked| {
        locked.note_subagent(true)?;
        reopen_paused_turn(locked)?;
        let Some(active) = served_loop(locked) else { return Ok(None) };
        let handover = Handover::of(&active.record);
        handover.take_news(active)?;
        // Claude may also call the worker unasked.
        let brief = handover.brief().unwrap_or_else(|| reminder(active).finish());
        Ok(Some((brief, active.record.clone())))
    })?;
    if let Some((brief, record)) = briefed {
        reply.tell_model(fitted(&(brief + &changed_files(&record).unwrap_or_default())));
    }
    Ok(())
}

/// `PostToolUse`, after Write or Edit. No other event comes from a worker at work, since a skill's hooks do not reach
/// a subagent. `maxTurns` in the agent's file bounds a worker that uses neither tool.
pub fn edited(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    budget::handle(session, event, reply)?;
    LockedLoops::with(session, Reach::Nearby, |locked| {
        if let Some(active) = served_loop(locked) {
            if !reply.has_action()
                && let Some(news) = Handover::of(&active.record).take_news(active)?
            {
                reply.tell_model(fitted(news.trim()));
            }
        } else if locked.own_loops().any(|(status, session_loop)| {
            matches!(status, LoopStatus::Ended(_)) && session_loop.binding().carried.has_subagent
        }) {
            reply.end_turn("shipkit ended the worker, since its loop has ended.".into());
        }
        Ok(())
    })
}

/// `SubagentStop`. It does not come if the worker fails or is cut off.
pub fn stopped(session: &Session, event: &Event, _: &mut Reply) -> Result<()> {
    LockedLoops::with(session, Reach::Nearby, |locked| {
        if let Some(active) = served_loop(locked) {
            Handover::of(&active.record).add_report(&event.last_assistant_message)?;
        }
        // A loop that was halted from outside keeps its turn open until the session's next stop.
        let awaits_stop = locked.own_loops().any(|(_, session_loop)| session_loop.binding().owner.stop_requested);
        if awaits_stop || session.has_agent_at_work(event) { Ok(()) } else { locked.note_subagent(false) }
    })
}

/// A worker starts again when its own background job ends, even if the loop has been paused meanwhile.
fn reopen_paused_turn(locked: &mut LockedLoops) -> Result<()> {
    if served_loop(locked).is_some() {
        return Ok(());
    }
    let (session, now) = (locked.session, locked.now);
    for (status, paused) in locked.own_loops() {
        if matches!(status, LoopStatus::Paused(_)) && Handover::of(&paused.record).brief().is_some() {
            session.changes(&paused.record).iter_mut().for_each(Changes::begin_turn);
            paused.binding().carried.has_subagent = true;
            paused.update(format::Event::Updated, now)?;
        }
    }
    Ok(())
}

/// The loop that the worker works for, unless it has ended. It may have been paused since the worker began.
fn served_loop<'a>(locked: &'a mut LockedLoops) -> Option<&'a Loop> {
    let loops = locked.own_loops().filter(|(status, session_loop)| {
        let Record { request, state, .. } = &session_loop.record;
        let is_paused_meanwhile =
            matches!(status, LoopStatus::Paused(_) | LoopStatus::Ready) && state.binding.carried.has_subagent;
        (status.is_active() || is_paused_meanwhile) && request.kind != Kind::Standby
    });
    loops.min_by_key(|(status, _)| !status.is_active()).map(|(_, session_loop)| &*session_loop)
}

fn fitted(text: &str) -> String {
    abridged(text, CONTEXT_UNITS, "\n[…]\n").into()
}

fn changed_files(record: &Record) -> Option<String> {
    let changes = Work::of(record, true).and_then(|work| work.visible_changes(None)).ok()?;
    if changes.is_empty() {
        return None;
    }
    let names: Vec<_> = changes.iter().map(|change| change.path.display()).collect();
    Some(format!(
        "\nFiles that the loop has changed so far: {}",
        one_line(&listed_some(&names, MOST_FILES), FILES_UNITS)
    ))
}

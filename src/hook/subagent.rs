//! `SubagentStart` and `SubagentStop`: briefs the `shipkit:worker` agent, and keeps its report.

use anyhow::Result;

use super::event::Event;
use super::locked_loops::{LockedLoops, Reach};
use super::reply::Reply;
use super::session::Session;
use crate::journal::format::Kind;
use crate::journal::record::Record;
use crate::session::feedback::reminder;
use crate::session::session_loop::Loop;
use crate::session::worker::Handover;
use crate::status::work::Work;
use crate::text::one_line;
use crate::text::units::listed_some;

const MOST_FILES: usize = 40;
/// With the brief, this stays under Claude Code's limit for context.
const FILES_UNITS: usize = 1_800;

pub fn started(session: &Session, _: &Event, reply: &mut Reply) -> Result<()> {
    let briefed = with_running_loop(session, |active| {
        // Claude may also call the worker unasked.
        let brief = Handover::of(&active.record).brief().unwrap_or_else(|| reminder(active).finish());
        Ok((brief, active.record.clone()))
    })?;
    if let Some((brief, record)) = briefed {
        reply.tell_model(brief + &changed_files(&record).unwrap_or_default());
    }
    Ok(())
}

pub fn stopped(session: &Session, event: &Event, _: &mut Reply) -> Result<()> {
    with_running_loop(session, |active| Handover::of(&active.record).add_report(&event.last_assistant_message))?;
    Ok(())
}

fn with_running_loop<T>(session: &Session, work: impl FnOnce(&Loop) -> Result<T>) -> Result<Option<T>> {
    LockedLoops::with(session, Reach::Nearby, |locked| {
        let mut loops = locked.own_loops();
        let running = loops.find(|(status, active)| status.is_active() && active.record.request.kind != Kind::Standby);
        running.map(|(_, active)| work(active)).transpose()
    })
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

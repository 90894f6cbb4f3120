//! `Stop`: the first live loop that this session may use decides whether the model goes on.
//!
//! Checks and standby take long, so they happen with the lock released, and everything is read again afterwards.

mod background;
mod evidence;
mod iteration;
mod park;
mod plan;
mod queued;
mod recheck;
mod standby;
mod wait;
mod watch;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::event::Event;
use super::interrupt::interrupt;
use super::locked_loops::{LockedLoops, Reach};
use super::reconcile;
use super::reply::Reply;
use super::selected::Selected;
use super::session::Session;
use crate::engine::evidence::Evidence;
use crate::journal::format::Kind;
use crate::journal::home::LoopId;
use crate::journal::transcript_cursor::{Activity, Cursor};
use crate::session::scan::{Found, LoopStatus};
use crate::sys::signals;

/// What one stop has learnt so far.
struct Stop<'a> {
    event: &'a Event,
    reply: &'a mut Reply,
    started: Instant,
    /// Without a transcript, tool calls cannot be seen.
    saw_transcript: bool,
    evidence: Option<(LoopId, Evidence)>,
    /// Files whose loops ended or failed at this stop. One that is still there must not be taken up again.
    finished: Vec<PathBuf>,
    background: background::Awaited,
}

/// A stop, as it concerns one loop.
struct LoopStop<'s, 'a, 'l> {
    stop: &'s mut Stop<'a>,
    selected: Selected<'s, 'l>,
    delta: &'s TranscriptDelta,
}

/// What the transcript shows since the session's last stop.
struct TranscriptDelta {
    activity: Activity,
    cursor: Cursor,
}

enum Next {
    /// The reply is complete.
    Done,
    /// This loop has ended, so the one behind it decides.
    Another,
    Observe(Box<evidence::Job>),
    Wait(wait::Wait),
}

pub fn handle(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    let mut stop = Stop {
        event,
        reply,
        started: Instant::now(),
        saw_transcript: false,
        evidence: None,
        finished: Vec::new(),
        background: background::Awaited::Nothing,
    };
    let mut is_first_look = true;
    loop {
        let next = LockedLoops::with(session, Reach::Nearby, |locked| {
            if std::mem::take(&mut is_first_look) {
                super::recheck::at_stop(locked, event, stop.reply)?;
                locked.clear_needs_input()?;
                locked.note_subagent(session.has_agent_at_work(event))?;
            }
            stop.decide(locked)
        })?;
        match next {
            Next::Done | Next::Another => return Ok(()),
            Next::Observe(job) => stop.evidence = job.run(session, stop.reply)?,
            Next::Wait(wait) => wait.until_something_happens(session),
        }
    }
}

impl Stop<'_> {
    fn decide(&mut self, locked: &mut LockedLoops) -> Result<Next> {
        locked.note_turn();
        reconcile::replace_displaced_files(locked)?;
        reconcile::hand_over_to_skill(locked)?;
        reconcile::follow_early_exit(locked)?;
        reconcile::uphold_orders(locked)?;
        let delta = self.read_transcript(locked);
        self.keep_last_words(locked)?;
        reconcile::own_loops(locked, self.reply)?;
        reconcile::name_broken_files(locked, self.reply);
        if signals::interrupted() || delta.activity.interrupted {
            let now = locked.now;
            for (_, active) in locked.own_loops().filter(|(status, _)| status.is_active()) {
                // After Esc nobody reads this reply, so the next prompt says it again.
                active.binding().owner.stop_requested = signals::interrupted();
                interrupt(active, now, self.reply)?;
            }
            return Ok(Next::Done);
        }
        // A standby would wait for ever, so it comes after every other loop.
        let mut order: Vec<_> = (0..locked.loops.len()).collect();
        order.sort_by_key(|&index| {
            locked.loops[index].record().is_some_and(|record| record.request.kind == Kind::Standby)
        });
        for index in order {
            match (LoopStop { stop: self, selected: locked.select(index), delta: &delta }).consult() {
                Ok(Next::Another) => {}
                Ok(next) => return Ok(next),
                // A loop that cannot go on does not hide the one behind it.
                Err(error) => {
                    self.finished.extend(locked.loops[index].file().map(|file| file.path.clone()));
                    self.reply.fail(&error);
                }
            }
        }
        Ok(Next::Done)
    }

    /// An iteration that was switched off before its end is not judged, but what the model said of it is kept.
    fn keep_last_words(&self, locked: &mut LockedLoops) -> Result<()> {
        let now = locked.now;
        for (status, active) in locked.own_loops() {
            let was_at_work = active.record.state.phase.is_active() || active.binding().owner.stop_requested;
            if was_at_work && matches!(status, LoopStatus::Ended(_) | LoopStatus::Paused(_)) {
                iteration::note_unjudged(active, self.event, now)?;
            }
        }
        Ok(())
    }

    fn read_transcript(&mut self, locked: &mut LockedLoops) -> TranscriptDelta {
        let watched = locked.own_loops().filter(|(_, active)| active.record.state.phase.is_active());
        let last = watched
            .filter_map(|(_, active)| Some((active.record.updated_at, active.binding().transcript.cursor?)))
            .max_by_key(|(at, _)| *at);
        let last = last.map(|(_, cursor)| cursor);
        let (activity, offset) = locked.session.transcript.activity_since(last.map(|cursor| cursor.offset)).unzip();
        let is_fresh =
            self.event.stop_hook_active != Some(true) || activity.as_ref().is_some_and(|activity| activity.used_a_tool);
        let last = last.unwrap_or_default();
        self.saw_transcript |= activity.is_some();
        TranscriptDelta {
            activity: activity.unwrap_or_default(),
            cursor: Cursor { offset: offset.unwrap_or(last.offset), streak: if is_fresh { 0 } else { last.streak } },
        }
    }
}

impl LoopStop<'_, '_, '_> {
    fn consult(&mut self) -> Result<Next> {
        if !self.take_up()? || self.obey_queued_order()? {
            return Ok(Next::Another);
        }
        self.play()
    }

    /// Whether the loop is live and this session's, which it becomes if it has no owner.
    fn take_up(&mut self) -> Result<bool> {
        let Self { stop, selected, .. } = self;
        let is_foreign_file = matches!(selected.get(), Found::Unrecorded(_)) && !selected.may_use();
        if is_foreign_file || selected.get().file().is_none_or(|file| stop.finished.contains(&file.path)) {
            return Ok(false);
        }
        match selected.status() {
            LoopStatus::Held(hold) => {
                reconcile::mention(selected, &hold, stop.reply);
                Ok(false)
            }
            _ if !selected.may_use() => Ok(false),
            LoopStatus::Ready => selected.wake().map(|()| true),
            LoopStatus::Pending if selected.is_anothers_script() => Ok(false),
            LoopStatus::Pending => Ok(!selected.break_chain(stop.reply)?),
            status => Ok(status.is_active()),
        }
    }
}

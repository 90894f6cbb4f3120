//! `Stop`: the first live loop that this session may use decides whether the model goes on.
//!
//! Checks and standby take long, so they happen with the lock released, and everything is read again afterwards.

mod evidence;
mod iteration;
mod plan;
mod queued;
mod standby;
mod watch;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

pub use self::standby::LONGEST_STOP;
use super::event::Event;
use super::locked_loops::{Desk, Reach, pause};
use super::prompt::INTERRUPTED;
use super::reconcile;
use super::reply::Reply;
use super::session::Session;
use crate::engine::goal::Evidence;
use crate::journal::home::LoopId;
use crate::journal::transcript_cursor::{Activity, Cursor};
use crate::session::scan::{Found, State};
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
}

/// What the transcript shows since the session's last stop.
struct Glance {
    activity: Activity,
    cursor: Cursor,
}

enum Next {
    /// The reply is complete.
    Done,
    /// This loop has ended, so the one behind it decides.
    Another,
    Observe(Box<evidence::Job>),
    Wait(standby::Wait),
}

pub fn handle(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    let mut stop =
        Stop { event, reply, started: Instant::now(), saw_transcript: false, evidence: None, finished: Vec::new() };
    loop {
        match Desk::with(session, Reach::Nearby, |desk| stop.decide(desk))? {
            Next::Done | Next::Another => return Ok(()),
            Next::Observe(job) => stop.evidence = job.run(session)?,
            Next::Wait(wait) => wait.until_something_happens(session),
        }
    }
}

impl Stop<'_> {
    fn decide(&mut self, desk: &mut Desk) -> Result<Next> {
        desk.note_turn();
        reconcile::replace_displaced_files(desk)?;
        reconcile::hand_over_to_skill(desk)?;
        reconcile::uphold_orders(desk)?;
        let glance = self.glance(desk);
        self.keep_last_words(desk)?;
        reconcile::own_loops(desk, self.reply)?;
        reconcile::name_broken_files(desk, self.reply);
        if signals::interrupted() || glance.activity.interrupted {
            let now = desk.now;
            for (_, each) in desk.own_loops().filter(|(state, _)| state.is_active()) {
                // After Esc nobody reads this reply, so the next prompt says it again.
                each.seat().halting = signals::interrupted();
                pause(each, INTERRUPTED, now, self.reply)?;
            }
            return Ok(Next::Done);
        }
        // A standby would wait for ever, so it comes after every other loop.
        let mut order: Vec<_> = (0..desk.loops.len()).collect();
        order.sort_by_key(|&index| desk.is_own_standby(index));
        for index in order {
            match self.consult(desk, index, &glance) {
                Ok(Next::Another) => {}
                Ok(next) => return Ok(next),
                // A loop that cannot go on does not hide the one behind it.
                Err(error) => {
                    self.finished.extend(desk.loops[index].file().map(|file| file.path.clone()));
                    self.reply.fail(&error);
                }
            }
        }
        Ok(Next::Done)
    }

    fn consult(&mut self, desk: &mut Desk, index: usize, glance: &Glance) -> Result<Next> {
        if !self.take_up(desk, index)? || self.obey_queued_order(desk, index, glance)? {
            return Ok(Next::Another);
        }
        self.play(desk, index, glance)
    }

    /// A round that was switched off before its end is not judged, but what the model said of it is kept.
    fn keep_last_words(&self, desk: &mut Desk) -> Result<()> {
        let now = desk.now;
        for (state, each) in desk.own_loops() {
            let was_at_work = each.record.standing.phase.is_active() || each.seat().halting;
            if was_at_work && matches!(state, State::Ended(_) | State::Paused(_)) {
                self.note_unjudged_round(each, now)?;
            }
        }
        Ok(())
    }

    /// Whether the loop at `index` is live and this session's, which it becomes if it has no owner.
    fn take_up(&mut self, desk: &mut Desk, index: usize) -> Result<bool> {
        let found = &desk.loops[index];
        let is_foreign_file = matches!(found, Found::Loose(_)) && !desk.may_use(index);
        if is_foreign_file || found.file().is_none_or(|file| self.finished.contains(&file.path)) {
            return Ok(false);
        }
        match desk.state(index) {
            State::Held(hold) => {
                reconcile::mention(desk, index, &hold, self.reply);
                Ok(false)
            }
            _ if !desk.may_use(index) => Ok(false),
            State::Ready => desk.wake(index).map(|()| true),
            State::Pending => Ok(!desk.break_chain(index, self.reply)?),
            state => Ok(state.is_active()),
        }
    }

    fn glance(&mut self, desk: &mut Desk) -> Glance {
        let watched = desk.own_loops().filter(|(_, each)| each.record.standing.phase.is_active());
        let last = watched
            .filter_map(|(_, each)| Some((each.record.updated_at, each.seat().cursor?)))
            .max_by_key(|(at, _)| *at);
        let last = last.map(|(_, cursor)| cursor);
        let (activity, offset) = desk.session.transcript.activity_since(last.map(|cursor| cursor.offset)).unzip();
        let is_fresh =
            self.event.stop_hook_active != Some(true) || activity.as_ref().is_some_and(|activity| activity.used_a_tool);
        let last = last.unwrap_or_default();
        self.saw_transcript |= activity.is_some();
        Glance {
            activity: activity.unwrap_or_default(),
            cursor: Cursor { offset: offset.unwrap_or(last.offset), streak: if is_fresh { 0 } else { last.streak } },
        }
    }
}

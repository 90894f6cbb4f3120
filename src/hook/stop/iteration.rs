//! One iteration of one loop: observe, decide, record, act.

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::{Next, Stop, TranscriptDelta, evidence, queued};
use crate::engine::claim;
use crate::engine::goal::{Evidence, Finish, Goal, IterationVerdict};
use crate::engine::outcome::{Ending, Outcome};
use crate::hook::locked_loops::{LockedLoops, pause};
use crate::hook::session::Session;
use crate::journal::format::{Event, Iteration, Kind, Phase};
use crate::journal::inbox::{Inbox, Message};
use crate::session::control::MAX_MESSAGE_UNITS;
use crate::session::feedback::{Feedback, LAST_CHANCE};
use crate::session::session_loop::Loop;
use crate::session::state_file::Document;
use crate::session::{block_cap, notices};
use crate::text::{abridged, printable, units};

const NOTE_UNITS: usize = 1_200;
const JOURNALLED_NOTE_UNITS: usize = 8_000;
/// Stops let through for a subagent that count as one iteration, so that such a loop ends too.
const PARKED_STOPS_IN_A_ITERATION: u32 = 5;

impl Stop<'_> {
    pub(super) fn play(&mut self, locked: &mut LockedLoops, index: usize, delta: &TranscriptDelta) -> Result<Next> {
        let (session, now) = (locked.session, locked.now);
        let active = locked.adopt(index);
        if let Some(ending) = active.record.standing.pending_ending().cloned() {
            return self.end(locked, index, ending, Event::Updated);
        }
        let began = active.record.updated_at;
        let evidence = self.evidence.take().filter(|(id, _)| *id == active.record.id).map(|(_, evidence)| evidence);
        if evidence.is_none()
            && !self.event.awaits_a_subagent()
            && let Some(job) = evidence::Job::for_iteration(active, delta.cursor.offset)
        {
            return Ok(Next::Observe(job.into()));
        }
        let asked = active
            .document()
            .map(Document::header)
            .filter(|header| header.loop_id.is_some())
            .map(|header| header.max_iterations);
        if asked > active.record.standing.limits.iterations {
            self.reply
                .tell_user("a running loop's cap cannot be raised; pause it first, or use /shipkit:resume --max N");
        }
        active.absorb_edits();
        active.record.count_time(now);
        let standing = &mut active.record.standing;
        (standing.pid, standing.binding.cursor) = (session.pid, Some(delta.cursor));
        if let Some(meter) = &mut standing.binding.meter {
            standing.spent.tokens = standing.spent.tokens.saturating_add(session.transcript.new_tokens(meter));
            if session.transcript.length() == 0 {
                self.reply.tell_user("this session keeps no transcript, so its tokens cannot be counted");
            }
        }
        match active.record.request.kind {
            _ if self.event.awaits_a_subagent() => self.park(locked, index),
            Kind::Standby => self.stand_by(locked, index, delta),
            Kind::Plan(..) => self.judge_plan(locked, index, delta, &evidence.unwrap_or_default(), began),
            _ => self.judge(locked, index, delta, &evidence.unwrap_or_default()),
        }
    }

    /// Lets the stop through uncounted. The subagent's end wakes the session, and the loop goes on from there.
    fn park(&mut self, locked: &mut LockedLoops, index: usize) -> Result<Next> {
        let now = locked.now;
        let active = locked.adopt(index);
        let standing = &mut active.record.standing;
        standing.binding.parked_stops = (standing.binding.parked_stops + 1) % PARKED_STOPS_IN_A_ITERATION;
        let is_an_iteration = standing.binding.parked_stops == 0;
        let limit = if is_an_iteration {
            standing.limits.reached(&standing.spent)
        } else {
            standing.limits.budget_reached(&standing.spent)
        };
        if let Some(ending) = limit {
            return self.end(locked, index, ending, Event::Updated);
        }
        standing.spent.iterations += u32::from(is_an_iteration);
        standing.phase = Phase::Parked;
        active.write_file(true)?;
        active.save(Event::Updated, now)?;
        self.reply.tell_user(format!(
            "{} waits for a background subagent in iteration {}.",
            active.record.request.name,
            notices::progress(&active.record)
        ));
        Ok(Next::Done)
    }

    fn judge(
        &mut self,
        locked: &mut LockedLoops,
        index: usize,
        delta: &TranscriptDelta,
        evidence: &Evidence,
    ) -> Result<Next> {
        let active = locked.adopt(index);
        let event = Event::Iteration(self.close_iteration(active, evidence));
        let goal = self.goal_of(active);
        let standing = &mut active.record.standing;
        let limit = standing.limits.reached(&standing.spent);
        match goal.judge(&self.event.last_assistant_message, evidence, &mut standing.binding.stall, limit) {
            IterationVerdict::End(ending) => self.end(locked, index, ending, event),
            IterationVerdict::Again { last_chance } => self.go_on(locked, index, delta, event, |feedback, active| {
                feedback
                    .evidence(evidence)
                    .line(if last_chance { LAST_CHANCE } else { "" })
                    .task_and_notes(active)
                    .how_to_finish(active)
            }),
        }
    }

    /// Takes the iteration's notes from the model's final message, unless it wrote them into the file itself.
    pub(super) fn close_iteration(&self, active: &mut Loop, evidence: &Evidence) -> Iteration {
        let notes = active.note_iteration(&self.final_message());
        let standing = &mut active.record.standing;
        standing.binding.parked_stops = 0;
        standing.last_check = evidence.mark();
        let notes = abridged(&notes, JOURNALLED_NOTE_UNITS, "\n[…]\n").into();
        Iteration { number: active.iteration(), summary: evidence.summary(), notes, ..Iteration::default() }
    }

    pub(super) fn note_unjudged_iteration(&self, active: &mut Loop, now: DateTime<Utc>) -> Result<()> {
        let standing = &active.record.standing;
        if standing.phase == Phase::Waiting || standing.pending_ending().is_some() || active.iteration() == 0 {
            return Ok(());
        }
        if standing.phase.is_active() {
            active.record.count_time(now);
        }
        active.save(
            Event::Iteration(Iteration {
                number: active.iteration(),
                notes: self.final_message(),
                ..Iteration::default()
            }),
            now,
        )
    }

    fn final_message(&self) -> String {
        let said = printable(&abridged(self.event.last_assistant_message.trim(), NOTE_UNITS, "\n[…]\n"));
        if said.is_empty() { "(no final message)".into() } else { said }
    }

    /// Where no check is at stake, the promise in a skill's own file counts too.
    fn goal_of(&self, active: &Loop) -> Goal {
        let written = active.document().and_then(|document| document.header().promise.as_deref());
        let keeps_written = written.is_some_and(|written| claim::is_given(&self.event.last_assistant_message, written));
        match &active.record.request.kind {
            Kind::Skill(Goal { finish: Finish::Promise(_), .. }) if keeps_written => Goal::of_file(written),
            kind => kind.goal().cloned().unwrap_or_else(|| Goal::of_file(written)),
        }
    }

    pub(super) fn end(
        &mut self,
        locked: &mut LockedLoops,
        index: usize,
        mut ending: Ending,
        event: Event,
    ) -> Result<Next> {
        let Session { place, project, .. } = locked.session;
        if ending.outcome == Outcome::Verified && *place != project.root {
            ending.reason = format!("{} in the worktree {}", ending.reason, place.display());
        }
        self.finished.push(locked.adopt(index).path());
        locked.end(index, ending, event, self.reply)?;
        Ok(Next::Another)
    }

    /// Counts the next iteration and blocks the stop, unless Claude Code would overrule that.
    pub(super) fn go_on(
        &mut self,
        locked: &mut LockedLoops,
        index: usize,
        delta: &TranscriptDelta,
        event: Event,
        say: impl FnOnce(Feedback, &Loop) -> Feedback,
    ) -> Result<Next> {
        let now = locked.now;
        let active = locked.adopt(index);
        if self.would_be_overruled(delta) {
            active.save(event, now)?;
            let reason = format!(
                "Claude Code ignores a hook after {} iterations in a row without a tool call",
                delta.cursor.streak
            );
            pause(active, &reason, now, self.reply)?;
            return Ok(Next::Done);
        }
        let messages = next_messages(active);
        let standing = &mut active.record.standing;
        standing.spent.iterations += 1;
        standing.phase = Phase::Running;
        standing.binding.cursor.get_or_insert_default().streak += 1;
        active.write_file(true)?;
        active.save(event, now)?;
        messages.iter().try_for_each(|message| active.save(Event::Message(message.text.clone()), now))?;
        let feedback = Feedback::on(active).messages(messages.iter().map(|message| message.text.as_str()));
        self.reply.tell_model(say(feedback, active).finish());
        self.reply.deliver(messages);
        queued::answer_questions(locked, delta, self.reply);
        Ok(Next::Done)
    }

    pub(super) fn would_be_overruled(&mut self, delta: &TranscriptDelta) -> bool {
        let cap = std::env::var(block_cap::VARIABLE).map_or(block_cap::USUAL, |value| block_cap::parse(&value));
        if cap > 0 && delta.cursor.streak == cap && !self.saw_transcript {
            self.reply.tell_user("this session keeps no transcript; if the model has used no tool lately, Claude Code ends the loop here");
        }
        cap > 0 && delta.cursor.streak >= cap && self.saw_transcript
    }
}

/// The waiting messages that fit in one iteration. A standby takes one at a time.
fn next_messages(active: &Loop) -> Vec<Message> {
    let most = if active.record.request.kind == Kind::Standby { 1 } else { 10 };
    let mut used = 0;
    let fits = |message: &Message| {
        used += units(&message.text);
        used <= MAX_MESSAGE_UNITS
    };
    Inbox::of(active.record.folder()).waiting().unwrap_or_default().into_iter().take(most).take_while(fits).collect()
}

//! One iteration of one loop: observe, decide, record, act.

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::watch::Watch;
use super::{LoopStop, Next, evidence, queued};
use crate::check::Changes;
use crate::engine::claim::{Claim, DoneMark};
use crate::engine::evidence::Evidence;
use crate::engine::goal::{Finish, Goal, IterationVerdict};
use crate::engine::outcome::Ending;
use crate::hook::event::Event as HookEvent;
use crate::hook::locked_loops::pause;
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
const PARKED_STOPS_IN_AN_ITERATION: u32 = 5;

impl LoopStop<'_, '_, '_> {
    pub(super) fn play(&mut self) -> Result<Next> {
        let (session, now) = (self.selected.locked.session, self.selected.locked.now);
        let active = self.selected.adopt();
        if let Some(ending) = active.record.state.pending_ending().cloned() {
            return self.end(ending, Event::Updated);
        }
        let evidence =
            self.stop.evidence.take().filter(|(id, _)| *id == active.record.id).map(|(_, evidence)| evidence);
        if evidence.is_none()
            && !self.stop.event.awaits_a_subagent()
            && let Some(goal) = active.record.request.kind.goal()
        {
            let watch = Watch::over(active, self.delta.cursor.offset);
            let job = evidence::Job {
                record: active.record.clone(),
                goal: goal.clone(),
                watch,
                said: self.stop.event.last_assistant_message.to_string(),
            };
            return Ok(Next::Observe(job.into()));
        }
        let asked = active
            .document()
            .map(Document::header)
            .filter(|header| header.loop_id.is_some())
            .map(|header| header.max_iterations);
        if asked > active.record.state.limits.iterations {
            self.stop
                .reply
                .tell_user("a running loop's cap cannot be raised; pause it first, or use /shipkit:resume --max N");
        }
        active.absorb_edits();
        active.record.count_time(now);
        let state = &mut active.record.state;
        state.pid = session.pid;
        state.binding.transcript.cursor = Some(self.delta.cursor);
        if let Some(meter) = &mut state.binding.transcript.meter {
            state.spent.add_tokens(session.transcript.new_tokens(meter));
            if session.transcript.length() == 0 {
                self.stop.reply.tell_user("this session keeps no transcript, so its tokens cannot be counted");
            }
        }
        match active.record.request.kind {
            _ if self.stop.event.awaits_a_subagent() => self.park(),
            Kind::Standby => self.stand_by(),
            Kind::Plan(..) => self.judge_plan(&evidence.unwrap_or_else(Evidence::unchecked)),
            _ => self.judge(&evidence.unwrap_or_else(Evidence::unchecked)),
        }
    }

    /// Lets the stop through uncounted. The subagent's end wakes the session, and the loop goes on from there.
    fn park(&mut self) -> Result<Next> {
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
        self.stop.reply.tell_user(format!(
            "{} waits for a background subagent in iteration {}.",
            active.record.request.name,
            notices::progress(&active.record)
        ));
        Ok(Next::Done)
    }

    fn judge(&mut self, evidence: &Evidence) -> Result<Next> {
        let active = self.selected.adopt();
        let event = Event::Iteration(close(active, self.stop.event, evidence));
        let goal = goal_of(active, self.stop.event);
        let state = &mut active.record.state;
        let limit = state.limits.reached(&state.spent);
        match goal.judge(&self.stop.event.last_assistant_message, evidence, &mut state.binding.counts.stall, limit) {
            IterationVerdict::End(ending) => self.end(ending, event),
            IterationVerdict::Again { last_chance } => self.go_on(event, |feedback, active| {
                feedback
                    .evidence(evidence)
                    .line(if last_chance { LAST_CHANCE } else { "" })
                    .task_and_notes(active)
                    .how_to_finish(active)
            }),
        }
    }

    pub(super) fn end(&mut self, mut ending: Ending, event: Event) -> Result<Next> {
        let Session { place, project, .. } = self.selected.locked.session;
        if ending.outcome.is_verified() && *place != project.root {
            ending.reason = format!("{} in the worktree {}", ending.reason, place.display());
        }
        self.stop.finished.push(self.selected.adopt().path());
        self.selected.end(ending, event, self.stop.reply)?;
        Ok(Next::Another)
    }

    /// Counts the next iteration and blocks the stop, unless Claude Code would overrule that.
    pub(super) fn go_on(&mut self, event: Event, say: impl FnOnce(Feedback, &Loop) -> Feedback) -> Result<Next> {
        let now = self.selected.locked.now;
        let is_overruled = self.would_be_overruled();
        let active = self.selected.adopt();
        if is_overruled {
            active.save(event, now)?;
            let reason = format!(
                "Claude Code ignores a hook after {} iterations in a row without a tool call",
                self.delta.cursor.streak
            );
            pause(active, &reason, now, self.stop.reply)?;
            return Ok(Next::Done);
        }
        let messages = next_messages(active);
        let state = &mut active.record.state;
        state.spent.iterations += 1;
        state.phase = Phase::Running;
        state.binding.transcript.cursor.get_or_insert_default().streak += 1;
        active.write_file(true)?;
        active.save(event, now)?;
        messages.iter().try_for_each(|message| active.save(Event::Message(message.text.clone()), now))?;
        let feedback = Feedback::on(active).messages(messages.iter().map(|message| message.text.as_str()));
        self.stop.reply.tell_model(say(feedback, active).finish());
        self.stop.reply.deliver(messages);
        queued::answer_questions(self.selected.locked, self.delta, self.stop.reply);
        Ok(Next::Done)
    }

    pub(super) fn would_be_overruled(&mut self) -> bool {
        let cap = std::env::var(block_cap::VARIABLE).map_or(block_cap::USUAL, |value| block_cap::parse(&value));
        if cap > 0 && self.delta.cursor.streak == cap && !self.stop.saw_transcript {
            self.stop.reply.tell_user("this session keeps no transcript; if the model has used no tool lately, Claude Code ends the loop here");
        }
        cap > 0 && self.delta.cursor.streak >= cap && self.stop.saw_transcript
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

/// Takes the iteration's notes from the model's final message, unless it wrote them into the file itself.
pub(super) fn close(active: &mut Loop, event: &HookEvent, evidence: &Evidence) -> Iteration {
    let notes = active.note_iteration(&final_message(event));
    let state = &mut active.record.state;
    state.binding.counts.parked_stops = 0;
    state.note_check(evidence);
    let notes = abridged(&notes, JOURNALLED_NOTE_UNITS, "\n[…]\n").into();
    Iteration { number: active.iteration(), summary: evidence.summary(), notes, ..Iteration::default() }
}

pub(super) fn note_unjudged(active: &mut Loop, event: &HookEvent, now: DateTime<Utc>) -> Result<()> {
    let state = &active.record.state;
    if state.phase == Phase::Waiting || state.pending_ending().is_some() || active.iteration() == 0 {
        return Ok(());
    }
    if state.phase.is_active() {
        active.record.count_time(now);
    }
    Changes::of_record(active.record.folder()).end_turn(active.iteration());
    let iteration = Iteration { number: active.iteration(), notes: final_message(event), ..Iteration::default() };
    active.save(Event::Iteration(iteration), now)
}

fn final_message(event: &HookEvent) -> String {
    let said = printable(&abridged(event.last_assistant_message.trim(), NOTE_UNITS, "\n[…]\n"));
    if said.is_empty() { "(no final message)".into() } else { said }
}

/// Where no check is at stake, the promise in a skill's own file counts too.
fn goal_of(active: &Loop, event: &HookEvent) -> Goal {
    let written = active.document().and_then(|document| document.header().promise.as_deref());
    let keeps_written = Claim::read(&event.last_assistant_message, written.map(DoneMark::Promise)) == Claim::Done;
    match &active.record.request.kind {
        Kind::Skill(Goal { finish: Finish::Promise(_), .. }) if keeps_written => Goal::of_file(written),
        kind => kind.goal().cloned().unwrap_or_else(|| Goal::of_file(written)),
    }
}

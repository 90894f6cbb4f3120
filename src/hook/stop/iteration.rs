//! One iteration of one loop: observe, decide, record, act.

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};

use super::background::Awaited;
use super::watch::Watch;
use super::{LoopStop, Next, evidence, queued};
use crate::check::Changes;
use crate::engine::claim::{Claim, DoneMark, without_promise};
use crate::engine::evidence::Evidence;
use crate::engine::goal::{DEFAULT_PROMISE, Finish, Goal, IterationVerdict};
use crate::engine::outcome::{Ending, Outcome};
use crate::hook::event::Event as HookEvent;
use crate::hook::locked_loops::pause;
use crate::hook::session::Session;
use crate::journal::format::{Event, Iteration, Kind, Phase};
use crate::journal::inbox::{Inbox, Message};
use crate::session::control::MAX_MESSAGE_UNITS;
use crate::session::feedback::{Feedback, LAST_CHANCE};
use crate::session::pointer::Verified;
use crate::session::session_loop::Loop;
use crate::session::state_file::Document;
use crate::session::worker::Handover;
use crate::session::{block_cap, worker};
use crate::text::{abridged, printable, units};

const NOTE_UNITS: usize = 1_200;
const JOURNALLED_NOTE_UNITS: usize = 8_000;

impl LoopStop<'_, '_, '_> {
    pub(super) fn play(&mut self) -> Result<Next> {
        // A plan loop's reflection is over.
        if let Some(ending) = self.selected.adopt().record.state.pending_ending().cloned() {
            return self.end(ending, Event::Updated);
        }
        let event = self.stop.event;
        if event.is_in_plan_mode() && self.selected.adopt().record.request.kind != Kind::Standby {
            return self.wait_for_plan_mode();
        }
        if event.awaits_a_subagent() {
            return self.park("waits for a background subagent");
        }
        if let Some(next) = self.await_workflows_and_teammates()? {
            return Ok(next);
        }
        let Some(evidence) = self.take_evidence() else { return self.observe() };
        if let Some(next) = self.recheck(&evidence)? {
            return Ok(next);
        }
        if let Some(next) = self.await_jobs(&evidence)? {
            return Ok(next);
        }
        self.catch_up();
        self.keep_reply()?;
        match self.selected.adopt().record.request.kind {
            Kind::Standby => self.stand_by(),
            Kind::Plan(..) => self.judge_plan(&evidence),
            _ => self.judge(&evidence),
        }
    }

    /// `None` if the verifier has yet to look at this iteration.
    fn take_evidence(&mut self) -> Option<Evidence> {
        let record = &self.selected.adopt().record;
        let seen = self.stop.evidence.take().filter(|(id, _)| *id == record.id).map(|(_, evidence)| evidence);
        if record.request.kind.goal().is_some() { seen } else { Some(Evidence::unchecked()) }
    }

    fn observe(&mut self) -> Result<Next> {
        let active = self.selected.adopt();
        let goal = active.record.request.kind.goal().context("the loop has no goal to check")?.clone();
        let watch = Watch::over(active, self.delta.cursor.offset);
        let said = Handover::of(&active.record).after_reports(&self.stop.event.last_assistant_message);
        Ok(Next::Observe(evidence::Job { record: active.record.clone(), goal, watch, said }.into()))
    }

    /// Brings the loop's numbers up to this stop.
    pub(super) fn catch_up(&mut self) {
        let session = self.selected.locked.session;
        let now = self.selected.locked.now;
        let active = self.selected.adopt();
        session.count_spending(&mut active.record, now);
        let header = active.document().map(Document::header).filter(|header| header.loop_id.is_some());
        if header.map(|header| header.max_iterations) > active.record.state.limits.iterations {
            self.stop
                .reply
                .tell_user("a running loop's cap cannot be raised; pause it first, or use /shipkit:resume --max N");
        }
        active.absorb_edits();
        let state = &mut active.record.state;
        state.pid = session.pid;
        state.binding.transcript.cursor = Some(self.delta.cursor);
        state.binding.counts.api_failures = 0;
        if state.limits.tokens.is_some() && session.transcript.length() == 0 {
            self.stop.reply.tell_user("this session keeps no transcript, so its tokens cannot be counted");
        }
    }

    /// For `shipkit send --wait`.
    fn keep_reply(&mut self) -> Result<()> {
        let now = self.selected.locked.now;
        let active = self.selected.adopt();
        if !std::mem::take(&mut active.binding().carried.owes_reply) {
            return Ok(());
        }
        let said = Handover::of(&active.record).after_reports(&self.stop.event.last_assistant_message);
        active.save(Event::reply(&said), now)
    }

    fn judge(&mut self, evidence: &Evidence) -> Result<Next> {
        let active = self.selected.adopt();
        let event = Event::Iteration(close(active, self.stop.event, evidence));
        let goal = goal_of(active, self.stop.event);
        let state = &mut active.record.state;
        let limit = state.limits.reached(&state.spent).map(|limit| as_asked(&active.record.request.kind, limit));
        match goal.judge(&self.stop.event.last_assistant_message, evidence, &mut state.binding.counts.stall, limit) {
            IterationVerdict::End(ending) => self.end(ending, event),
            IterationVerdict::Again { last_chance } => self.go_on(event, |feedback, active| {
                feedback
                    .evidence_and_task(evidence, active)
                    .line(if last_chance { LAST_CHANCE } else { "" })
                    .how_to_finish(active)
            }),
        }
    }

    pub(super) fn end(&mut self, mut ending: Ending, event: Event) -> Result<Next> {
        let Session { place, project, transcript, .. } = self.selected.locked.session;
        if ending.outcome.is_verified() && *place != project.root {
            ending.reason = format!("{} in the worktree {}", ending.reason, place.display());
        }
        self.stop.finished.push(self.selected.adopt().path());
        if ending.outcome.is_verified() {
            let id = self.selected.adopt().record.id.clone();
            self.selected.locked.pointer.verified = Some(Verified { id, transcript_offset: transcript.length() });
        }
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
        state.binding.carried.owes_reply |= !messages.is_empty();
        state.binding.transcript.cursor.get_or_insert_default().streak += 1;
        active.write_file(true)?;
        active.save(event, now)?;
        messages.iter().try_for_each(|message| active.save(Event::Message(message.text.clone()), now))?;
        // Claude Code would pass these on only after the next tool call, which may be the one that they forbid.
        self.delta.activity.queued.iter().try_for_each(|typed| active.hear(typed, now))?;
        let background = if let Awaited::Over(news) = &self.stop.background { news.as_str() } else { "" };
        let feedback =
            Feedback::on(active).key_line(background).messages(messages.iter().map(|message| message.text.as_str()));
        self.stop.reply.tell_model(worker::begin_iteration(active, say(feedback, active))?);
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

/// With no check and no promise of the user's, `--loop N` asks for N iterations, so the last is no failure.
fn as_asked(kind: &Kind, limit: Ending) -> Ending {
    match kind {
        Kind::Skill(Goal { finish: Finish::Promise(promise), .. })
            if promise == DEFAULT_PROMISE && limit.outcome == Outcome::MaxIterationsReached =>
        {
            Outcome::Finished.because("it ran as often as you asked; no check was run")
        }
        _ => limit,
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
    let notes = final_message(active, event);
    let notes = active.note_iteration(&notes);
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
    if !active.binding().carried.has_subagent {
        Changes::of_record(active.record.folder()).end_turn(active.iteration());
    }
    let iteration =
        Iteration { number: active.iteration(), notes: final_message(active, event), ..Iteration::default() };
    active.save(Event::Iteration(iteration), now)
}

fn final_message(active: &Loop, event: &HookEvent) -> String {
    let said = Handover::of(&active.record).after_reports(&without_promise(&event.last_assistant_message));
    let said = printable(&abridged(said.trim(), NOTE_UNITS, "\n[…]\n"));
    if said.is_empty() { "(no final message)".into() } else { said }
}

/// Where no check is at stake, the promise in a skill's own file counts too.
pub(super) fn goal_of(active: &Loop, event: &HookEvent) -> Goal {
    let written = active.document().and_then(|document| document.header().promise.as_deref());
    let keeps_written = Claim::read(&event.last_assistant_message, written.map(DoneMark::Promise)) == Claim::Done;
    match &active.record.request.kind {
        Kind::Skill(Goal { finish: Finish::Promise(_), .. }) if keeps_written => Goal::of_file(written),
        kind => kind.goal().cloned().unwrap_or_else(|| Goal::of_file(written)),
    }
}

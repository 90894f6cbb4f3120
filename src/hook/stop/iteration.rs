//! One round of one loop: observe, decide, record, act.

use anyhow::Result;
use chrono::{DateTime, Utc};

use super::{Glance, Next, Stop, evidence, queued};
use crate::engine::claim;
use crate::engine::goal::{Evidence, Finish, Goal, Verdict};
use crate::engine::outcome::{Ending, Outcome};
use crate::hook::locked_loops::{Desk, pause};
use crate::hook::session::Session;
use crate::journal::format::{Event, Kind, Phase, Round};
use crate::journal::inbox::{Inbox, Message};
use crate::session::control::MAX_MESSAGE_UNITS;
use crate::session::feedback::{Feedback, LAST_CHANCE};
use crate::session::session_loop::Loop;
use crate::session::state_file::Document;
use crate::session::{block_cap, notices};
use crate::text::{abridged, printable, units};

const NOTE_UNITS: usize = 1_200;
const JOURNALLED_NOTE_UNITS: usize = 8_000;
/// Stops let through for a subagent that count as one round, so that such a loop ends too.
const PARKED_STOPS_IN_A_ROUND: u32 = 5;

impl Stop<'_> {
    pub(super) fn play(&mut self, desk: &mut Desk, index: usize, glance: &Glance) -> Result<Next> {
        let (session, now) = (desk.session, desk.now);
        let each = desk.claim(index);
        if let Some(ending) = each.record.standing.foregone_ending().cloned() {
            return self.end(desk, index, ending, Event::Updated);
        }
        let began = each.record.updated_at;
        let evidence = self.evidence.take().filter(|(id, _)| *id == each.record.id).map(|(_, evidence)| evidence);
        if evidence.is_none()
            && !self.event.awaits_a_subagent()
            && let Some(job) = evidence::Job::for_round(each, glance.cursor.offset)
        {
            return Ok(Next::Observe(job.into()));
        }
        let asked = each
            .document()
            .map(Document::header)
            .filter(|header| header.loop_id.is_some())
            .map(|header| header.max_iterations);
        if asked > each.record.standing.limits.rounds {
            self.reply
                .tell_user("a running loop's cap cannot be raised; pause it first, or use /shipkit:resume --max N");
        }
        each.absorb_edits();
        each.record.count_time(now);
        let standing = &mut each.record.standing;
        (standing.pid, standing.seat.cursor) = (session.pid, Some(glance.cursor));
        if let Some(meter) = &mut standing.seat.meter {
            standing.spent.tokens = standing.spent.tokens.saturating_add(session.transcript.new_tokens(meter));
            if session.transcript.length() == 0 {
                self.reply.tell_user("this session keeps no transcript, so its tokens cannot be counted");
            }
        }
        match each.record.request.kind {
            _ if self.event.awaits_a_subagent() => self.park(desk, index),
            Kind::Standby => self.stand_by(desk, index, glance),
            Kind::Plan(..) => self.judge_plan(desk, index, glance, &evidence.unwrap_or_default(), began),
            _ => self.judge(desk, index, glance, &evidence.unwrap_or_default()),
        }
    }

    /// Lets the stop through uncounted. The subagent's end wakes the session, and the loop goes on from there.
    fn park(&mut self, desk: &mut Desk, index: usize) -> Result<Next> {
        let now = desk.now;
        let each = desk.claim(index);
        let standing = &mut each.record.standing;
        standing.seat.parked_stops = (standing.seat.parked_stops + 1) % PARKED_STOPS_IN_A_ROUND;
        let is_a_round = standing.seat.parked_stops == 0;
        let limit = if is_a_round {
            standing.limits.reached(&standing.spent)
        } else {
            standing.limits.budget_reached(&standing.spent)
        };
        if let Some(ending) = limit {
            return self.end(desk, index, ending, Event::Updated);
        }
        standing.spent.rounds += u32::from(is_a_round);
        standing.phase = Phase::Parked;
        each.write_file(true)?;
        each.save(Event::Updated, now)?;
        self.reply.tell_user(format!(
            "{} waits for a background subagent in round {}.",
            each.record.request.name,
            notices::progress(&each.record)
        ));
        Ok(Next::Done)
    }

    fn judge(&mut self, desk: &mut Desk, index: usize, glance: &Glance, evidence: &Evidence) -> Result<Next> {
        let each = desk.claim(index);
        let event = Event::Round(self.close_round(each, evidence));
        let goal = self.goal_of(each);
        let standing = &mut each.record.standing;
        let limit = standing.limits.reached(&standing.spent);
        match goal.judge(&self.event.last_assistant_message, evidence, &mut standing.seat.stall, limit) {
            Verdict::End(ending) => self.end(desk, index, ending, event),
            Verdict::Again { last_chance } => self.go_on(desk, index, glance, event, |feedback, each| {
                feedback
                    .evidence(evidence)
                    .line(if last_chance { LAST_CHANCE } else { "" })
                    .task_and_notes(each)
                    .how_to_finish(each)
            }),
        }
    }

    /// Takes the round's notes from the model's final message, unless it wrote them into the file itself.
    pub(super) fn close_round(&self, each: &mut Loop, evidence: &Evidence) -> Round {
        let notes = each.note_round(&self.final_message());
        let standing = &mut each.record.standing;
        standing.seat.parked_stops = 0;
        standing.last_check = evidence.mark();
        let notes = abridged(&notes, JOURNALLED_NOTE_UNITS, "\n[…]\n").into();
        Round { number: each.round(), summary: evidence.summary(), notes, ..Round::default() }
    }

    pub(super) fn note_unjudged_round(&self, each: &mut Loop, now: DateTime<Utc>) -> Result<()> {
        let standing = &each.record.standing;
        if standing.phase == Phase::Waiting || standing.foregone_ending().is_some() || each.round() == 0 {
            return Ok(());
        }
        if standing.phase.is_active() {
            each.record.count_time(now);
        }
        each.save(Event::Round(Round { number: each.round(), notes: self.final_message(), ..Round::default() }), now)
    }

    fn final_message(&self) -> String {
        let said = printable(&abridged(self.event.last_assistant_message.trim(), NOTE_UNITS, "\n[…]\n"));
        if said.is_empty() { "(no final message)".into() } else { said }
    }

    /// Where no check is at stake, the promise in a skill's own file counts too.
    fn goal_of(&self, each: &Loop) -> Goal {
        let written = each.document().and_then(|document| document.header().promise.as_deref());
        let keeps_written = written.is_some_and(|written| claim::is_given(&self.event.last_assistant_message, written));
        match &each.record.request.kind {
            Kind::Skill(Goal { finish: Finish::Promise(_), .. }) if keeps_written => Goal::of_file(written),
            kind => kind.goal().cloned().unwrap_or_else(|| Goal::of_file(written)),
        }
    }

    pub(super) fn end(&mut self, desk: &mut Desk, index: usize, mut ending: Ending, event: Event) -> Result<Next> {
        let Session { place, project, .. } = desk.session;
        if ending.outcome == Outcome::Verified && *place != project.root {
            ending.reason = format!("{} in the worktree {}", ending.reason, place.display());
        }
        self.finished.push(desk.claim(index).path());
        desk.end(index, ending, event, self.reply)?;
        Ok(Next::Another)
    }

    /// Counts the next round and blocks the stop, unless Claude Code would overrule that.
    pub(super) fn go_on(
        &mut self,
        desk: &mut Desk,
        index: usize,
        glance: &Glance,
        event: Event,
        say: impl FnOnce(Feedback, &Loop) -> Feedback,
    ) -> Result<Next> {
        let now = desk.now;
        let each = desk.claim(index);
        if self.would_be_overruled(glance) {
            each.save(event, now)?;
            let reason = format!(
                "Claude Code ignores a hook after {} rounds in a row without a tool call",
                glance.cursor.streak
            );
            pause(each, &reason, now, self.reply)?;
            return Ok(Next::Done);
        }
        let messages = next_messages(each);
        let standing = &mut each.record.standing;
        standing.spent.rounds += 1;
        standing.phase = Phase::Running;
        standing.seat.cursor.get_or_insert_default().streak += 1;
        each.write_file(true)?;
        each.save(event, now)?;
        messages.iter().try_for_each(|message| each.save(Event::Message(message.text.clone()), now))?;
        let feedback = Feedback::on(each).messages(messages.iter().map(|message| message.text.as_str()));
        self.reply.tell_model(say(feedback, each).finish());
        self.reply.deliver(messages);
        queued::answer_questions(desk, glance, self.reply);
        Ok(Next::Done)
    }

    pub(super) fn would_be_overruled(&mut self, glance: &Glance) -> bool {
        let cap = std::env::var(block_cap::VARIABLE).map_or(block_cap::USUAL, |value| block_cap::parse(&value));
        if cap > 0 && glance.cursor.streak == cap && !self.saw_transcript {
            self.reply.tell_user("this session keeps no transcript; if the model has used no tool lately, Claude Code ends the loop here");
        }
        cap > 0 && glance.cursor.streak >= cap && self.saw_transcript
    }
}

/// The waiting messages that fit in one round. A standby takes one at a time.
fn next_messages(each: &Loop) -> Vec<Message> {
    let most = if each.record.request.kind == Kind::Standby { 1 } else { 10 };
    let mut used = 0;
    let fits = |message: &Message| {
        used += units(&message.text);
        used <= MAX_MESSAGE_UNITS
    };
    Inbox::of(each.record.folder()).waiting().unwrap_or_default().into_iter().take(most).take_while(fits).collect()
}

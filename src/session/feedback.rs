//! What the model is told. It is paid for at every later request, so shipkit's own words are few.

use super::notices::{progress, shown};
use super::plan::PlanLoop;
use super::plan::text::instruction::{Passage, passages};
use super::plan::text::reflection;
use super::session_loop::Loop;
use super::state_file::{Body, Entry};
use super::worker::hands_over;
use crate::check::{Changes, Verifier};
use crate::engine::claim::without_promise;
use crate::engine::evidence::Evidence;
use crate::engine::goal::Finish;
use crate::journal::format::Kind;
use crate::plan::file::Brief;
use crate::plan::machine::Ledger;
use crate::text::{abridged, head, one_line, units};

/// Claude Code moves context of over 10,000 UTF-16 units into a file, and shows the model only its start.
const MAX_UNITS: usize = 8_000;
const ENTRY_UNITS: usize = 1_600;
const WHOLE_ENTRIES: usize = 2;
const SHORT_ENTRY_UNITS: usize = 110;
/// How many entries before the whole ones a worker is told of, and at what length.
const EARLIER_ENTRIES: usize = 8;
const EARLIER_ENTRY_UNITS: usize = 300;

const STANDING_BY: &str =
    "shipkit standby is on. Say in one line that you are standing by, and end your reply. Messages will follow.";
pub const LATER_MESSAGES: &str = "Said by the user since, and it overrides the task:";
pub const LAST_CHANCE: &str = "Nothing has changed lately; one more such iteration ends the loop. Try another way.";

/// Text in parts. Some are cut, evenly and as little as possible, to make the whole fit.
#[derive(Clone, Default)]
pub struct Feedback {
    parts: Vec<Part>,
    /// What Claude must know even if a worker does the iteration.
    gist: Vec<String>,
}

#[derive(Clone)]
struct Part {
    text: String,
    /// Where all of it can be read. A part without one is never cut.
    source: Option<String>,
}

impl Feedback {
    /// Starts with the loop's name and iteration.
    pub fn on(active: &Loop) -> Self {
        Self::default().key_line(format!(
            "shipkit loop \"{}\", iteration {}.",
            active.record.request.name,
            progress(&active.record)
        ))
    }

    pub fn line(mut self, text: impl Into<String>) -> Self {
        self.parts.extend(Some(Part { text: text.into(), source: None }).filter(|part| !part.text.is_empty()));
        self
    }

    pub fn key_line(mut self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.gist.push(text.clone());
        self.line(text)
    }

    pub fn only_the_gist(self) -> Self {
        self.gist.into_iter().fold(Self::default(), Self::line)
    }

    /// Adds what a model would know that had been there from the start.
    pub fn for_a_newcomer(mut self, active: &Loop) -> Self {
        let body = active.document().map(|document| document.body(&active.record.request.task));
        let entries = body.iter().flat_map(Body::entries).skip(WHOLE_ENTRIES).take(EARLIER_ENTRIES);
        let earlier: Vec<_> =
            entries.map(|entry| one_line(&without_promise(&entry.text()), EARLIER_ENTRY_UNITS)).collect();
        if !earlier.is_empty() {
            let source = shown(&active.path(), active.record.root());
            self = self.line("Tried earlier, newest first:").quote(&earlier.join("\n"), MAX_UNITS, &source);
        }
        let trend = active.record.state.trend.line().map(|counts| format!("Tests {counts}"));
        self.line(trend.unwrap_or_default()).rules(active)
    }

    fn quote(mut self, text: &str, limit: usize, source: &str) -> Self {
        self.parts.push(Part { text: abridged(text, limit, &gap(source)).into(), source: Some(source.into()) });
        self
    }

    /// What is still wrong.
    fn evidence(mut self, evidence: &Evidence) -> Self {
        if evidence.mark().is_some() {
            self.gist.push(format!("At present {}.", evidence.summary()));
        }
        match evidence.fault() {
            Some(fault) => self.quote(&fault.into_problem().explanation, MAX_UNITS, "the full log"),
            None if evidence.mark().is_some() => self.line("The check passes."),
            None => self,
        }
    }

    fn starting_point(self, baseline: &Evidence) -> Self {
        match baseline.starting_point() {
            told if told.is_empty() => self,
            told => self.quote(&told, MAX_UNITS, "the full log"),
        }
    }

    /// What is checked and guarded. A record that cannot be read is reported at the next stop.
    fn rules(self, active: &Loop) -> Self {
        let record = &active.record;
        let open = |goal| Verifier::open(goal, record.root(), Changes::default(), record.folder()).ok();
        let instructions = record.request.kind.goal().and_then(open).map(|verifier| verifier.instructions());
        let rules = one_line(&instructions.unwrap_or_default(), 2_000);
        if self.parts.iter().any(|part| part.text == rules) { self } else { self.line(rules) }
    }

    /// For a plan loop, how the last iteration went and what to do in this one.
    pub fn plan_step(self, active: &Loop, ledger: &Ledger, brief: Option<&Brief>) -> Self {
        let Some(plan) = PlanLoop::of(&active.record) else { return self };
        let iterations_left = active.record.state.limits.iterations.map(|cap| cap.saturating_sub(active.iteration()));
        let feedback = self.line(plan.report(ledger).instruction(plan.files().tree, iterations_left, brief));
        let Some(brief) = brief else { return feedback };
        let quote = |feedback: Self, passage: Passage| feedback.quote(&passage.text, passage.limit, "the plan");
        passages(brief, &plan.files().companions()).into_iter().fold(feedback, quote)
    }

    /// All that a model needs which has not seen the loop before.
    fn briefing(active: &Loop) -> Self {
        let ledger = PlanLoop::of(&active.record).and_then(|plan| plan.files().read_ledger().ok());
        let brief = PlanLoop::of(&active.record).and_then(|plan| plan.brief());
        Self::on(active).plan_step(active, &ledger.unwrap_or_default(), brief.as_ref()).task_and_notes(active)
    }

    pub fn messages<'a>(self, texts: impl IntoIterator<Item = &'a str>) -> Self {
        texts.into_iter().fold(self, |feedback, text| feedback.key_line(format!("Message from the user:\n{text}")))
    }

    /// The task, what the user has said since, and the newest two progress entries, from the state file.
    fn task_and_notes(self, active: &Loop) -> Self {
        self.task(active).notes(active, |feedback, entry, source| {
            feedback.quote(&without_promise(&entry.text()), ENTRY_UNITS, source)
        })
    }

    /// What is still wrong, and then the task. Beside a failure each note gets one line, since all of this is also shown
    /// on the screen, and the model still has what it wrote. A worker has not, so it gets them whole.
    pub fn evidence_and_task(self, evidence: &Evidence, active: &Loop) -> Self {
        if evidence.fault().is_none() || hands_over(&active.record) {
            return self.evidence(evidence).task_and_notes(active);
        }
        self.evidence(evidence).task(active).notes(active, |feedback, entry, _| {
            let label = entry.iteration.map(|number| format!("Iteration {number}: ")).unwrap_or_default();
            feedback.line(one_line(&format!("{label}{}", without_promise(&entry.notes())), SHORT_ENTRY_UNITS))
        })
    }

    fn task(mut self, active: &Loop) -> Self {
        let known = &active.record.request.task;
        let body = active.document().map(|document| document.body(known));
        let task = body.as_ref().map(Body::task).filter(|task| !task.is_empty()).unwrap_or(known.into());
        if !task.is_empty() {
            self = self.line("Task:").quote(&task, MAX_UNITS, &shown(&active.path(), active.record.root()));
        }
        let messages: Vec<_> = active.later_messages().iter().map(|text| format!("- {text}")).collect();
        if messages.is_empty() {
            return self;
        }
        let source = format!("`shipkit history {}`", active.record.id);
        self.line(LATER_MESSAGES).quote(&messages.join("\n"), MAX_UNITS, &source)
    }

    fn notes(mut self, active: &Loop, add: impl Fn(Self, &Entry, &str) -> Self) -> Self {
        let source = shown(&active.path(), active.record.root());
        let body = active.document().map(|document| document.body(&active.record.request.task));
        let entries: Vec<_> = body.iter().flat_map(|body| body.entries().take(WHOLE_ENTRIES + 1)).collect();
        self = match entries.len() {
            0 => self,
            1 | 2 => self.line("Progress:"),
            _ => self.line(format!("Progress (more in {source}):")),
        };
        entries.iter().take(WHOLE_ENTRIES).rev().fold(self, |feedback, entry| add(feedback, entry, &source))
    }

    pub fn how_to_finish(mut self, active: &Loop) -> Self {
        let kind = &active.record.request.kind;
        // Claude Code lets the model load some skills only once, and then tells it not to imitate them.
        if matches!(kind, Kind::Skill(_)) && active.iteration() > 1 {
            self = self.line("The user asked for another pass: follow the skill's instructions above.");
        }
        let tag = |promise: &str| format!("<promise>{}</promise> alone on the last line", one_line(promise, 500));
        let own_file =
            active.record.state.binding.file.preexisting_files.is_none() && matches!(kind, Kind::File | Kind::Skill(_));
        let written = active.document().and_then(|document| document.header().promise.as_deref());
        let finish = match (kind.goal().map(|goal| &goal.finish), written) {
            (None, _) if *kind == Kind::Standby => {
                return self.line("End your reply when done; the session then waits for the next message.");
            }
            // A model that is offered a bare DONE at every step gives it after the first.
            _ if let Kind::Plan(goal, options) = kind => match goal.finish.promise() {
                Some(promise) if options.offers_promise => {
                    let check = if goal.finish.checks().is_some() { " and the check passes" } else { "" };
                    format!(
                        "Only if the whole task is done{check}, so that the open steps are not needed, end your reply \
                         with {}. That ends the loop, so never give it for one step.",
                        tag(promise)
                    )
                }
                _ => String::new(),
            },
            (Some(Finish::Checks(_)), _) => {
                "shipkit runs the check when you end your reply; the loop is done once it passes.".into()
            }
            (Some(Finish::Both(promise, _)), _) => {
                format!("When all is done and the check passes, end your reply with {}.", tag(promise))
            }
            (_, Some(condition)) if own_file => format!(
                "Done when: {}\nOnce that is true, delete {}.",
                one_line(condition, 1_000),
                shown(&active.path(), active.record.root())
            ),
            (Some(Finish::Promise(promise)), _) => {
                format!("When all is done, and only then, end your reply with {}.", tag(promise))
            }
            (None, _) => format!("When all is done, delete {}.", shown(&active.path(), active.record.root())),
        };
        self.line(format!("{finish} If only a person can help, end with <blocked>why</blocked>.").trim_start())
    }

    pub fn finish(self) -> String {
        let (cut, kept): (Vec<_>, Vec<_>) = self.parts.iter().partition(|part| part.source.is_some());
        let mut room =
            MAX_UNITS.saturating_sub(self.parts.len() + kept.iter().map(|part| units(&part.text)).sum::<usize>());
        // Short parts stay whole and leave what they do not need to the long ones.
        let mut lengths: Vec<_> = cut.iter().map(|part| units(&part.text)).collect();
        lengths.sort_unstable_by(|left, right| right.cmp(left));
        while let Some(&shortest) = lengths.last().filter(|&&shortest| shortest * lengths.len() <= room) {
            room -= shortest;
            lengths.pop();
        }
        let share = room.checked_div(lengths.len()).unwrap_or(MAX_UNITS);
        let texts = self.parts.iter().map(|part| match &part.source {
            Some(source) => abridged(&part.text, share, &gap(source)),
            None => part.text.as_str().into(),
        });
        head(&texts.collect::<Vec<_>>().join("\n"), MAX_UNITS).into()
    }
}

fn gap(source: &str) -> String {
    format!("\n[cut; see {source}]\n")
}

/// What the model is told when a loop starts.
pub fn opening(active: &Loop, baseline: &Evidence) -> Feedback {
    let feedback = match &active.record.request.kind {
        Kind::Standby => return Feedback::default().line(STANDING_BY),
        Kind::Skill(_) => Feedback::on(active)
            .line("The --loop flags are shipkit's, not the skill's: do one pass as if they were absent."),
        _ => Feedback::briefing(active),
    };
    feedback
        .starting_point(baseline)
        .rules(active)
        .line(
            "End each reply with a short note of what you did and what remains; it is fed back in the next iteration.",
        )
        .how_to_finish(active)
}

/// Brings the task back after compaction or a pause.
pub fn reminder(active: &Loop) -> Feedback {
    let messages = active.record.unanswered_messages().unwrap_or_default();
    let unanswered = messages.iter().map(String::as_str);
    match active.record.state.pending_ending().zip(PlanLoop::of(&active.record)) {
        Some((ending, plan)) => {
            Feedback::default().line(reflection(ending, plan.files().tree, active.record.updated_at.date_naive()))
        }
        None if active.record.request.kind != Kind::Standby => {
            Feedback::briefing(active).messages(unanswered).rules(active).how_to_finish(active)
        }
        None if messages.is_empty() => Feedback::default().line(STANDING_BY),
        None => Feedback::on(active).messages(unanswered).how_to_finish(active),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::engine::seeded())]

        #[test]
        fn feedback_fits_and_keeps_its_last_line(lengths in prop::collection::vec(0..9_000_usize, 0..5), fixed in 0..5_000_usize) {
            let start = Feedback::default().line("x".repeat(fixed));
            let feedback = lengths.iter().fold(start, |feedback, &length| feedback.quote(&"😀".repeat(length), MAX_UNITS, "file"));
            let text = feedback.line("END").finish();
            prop_assert!(units(&text) <= MAX_UNITS && text.ends_with("END"));
            let whole = fixed + lengths.iter().sum::<usize>() * 2;
            prop_assert!(whole < MAX_UNITS || text.contains("[cut; see file]"));
        }
    }
}

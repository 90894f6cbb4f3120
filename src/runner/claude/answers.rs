//! Which of the model's answers is its word on the work.
//!
//! A Stop hook of the user's, or a background job that ends, makes the model answer again after it has finished.
//! claude reports only that last answer, which is about something else.

use crate::engine::claim::{Claim, DoneMark};

/// A hook that never lets the model stop must not fill the memory.
const MOST_ANSWERS: usize = 64;

/// What the prompt asks a finished reply to hold.
#[derive(Clone, Debug, Default)]
pub enum Marks {
    #[default]
    None,
    Promise(&'static str),
    /// A summary in every iteration, and the signal once the goal is reached.
    Summary {
        is_in: fn(&str) -> bool,
        signal: String,
    },
}

impl Marks {
    fn claim_in(&self, text: &str) -> Claim {
        match self {
            Self::None => Claim::read(text, None),
            Self::Promise(promise) => Claim::read(text, Some(DoneMark::Promise(promise))),
            Self::Summary { signal, .. } => Claim::read(text, Some(DoneMark::Signal(signal))),
        }
    }

    fn are_in(&self, text: &str) -> bool {
        self.claim_in(text) != Claim::Neither || matches!(self, Self::Summary { is_in, .. } if is_in(text))
    }
}

/// The messages with which the model tried to end a turn: those that call no tool.
#[derive(Default)]
pub struct Answers {
    marks: Marks,
    all: Vec<String>,
    /// Where the newest turn's begin in `all`.
    turn_start: usize,
    are_outdated: bool,
    /// Each block of a message is an event of its own.
    message: Draft,
}

#[derive(Default)]
struct Draft {
    id: Option<String>,
    text: String,
    calls_tool: bool,
}

impl Answers {
    pub fn new(marks: Marks) -> Self {
        Self { marks, ..Self::default() }
    }

    pub fn begin_turn(&mut self) {
        if std::mem::take(&mut self.are_outdated) {
            self.all.clear();
        }
        self.turn_start = self.all.len();
    }

    pub fn take_block(&mut self, message_id: Option<&str>, text: Option<&str>, calls_tool: bool) {
        if self.message.id.as_deref() != message_id {
            let earlier =
                std::mem::replace(&mut self.message, Draft { id: message_id.map(Into::into), ..Draft::default() });
            if !earlier.calls_tool {
                self.add(earlier.text);
            }
        }
        if let Some(text) = text {
            self.message.text = text.into();
        }
        self.message.calls_tool |= calls_tool;
    }

    /// `last` is the turn's last message, as claude reports it.
    pub fn end_turn(&mut self, last: &str) {
        self.message = Draft::default();
        self.add(last.into());
    }

    /// The model could not know of this when it gave the answers so far, so they do not outlast its next turn.
    pub fn note_failed_job(&mut self) {
        self.are_outdated = true;
    }

    /// Whether the model ended its newest turn as one who has finished, rather than to wait for something.
    pub fn has_finished(&self) -> bool {
        self.all[self.turn_start..].iter().any(|answer| self.marks.are_in(answer))
    }

    /// The first answer with a mark, followed by a later one if that changes the claim.
    pub fn word(&self) -> String {
        let Some(first) = self.all.iter().find(|answer| self.marks.are_in(answer)) else {
            return self.all[self.turn_start..].join("\n\n");
        };
        match self.all.iter().rfind(|answer| self.marks.claim_in(answer) != Claim::Neither) {
            Some(last) if self.marks.claim_in(last) != self.marks.claim_in(first) => format!("{first}\n\n{last}"),
            _ => first.clone(),
        }
    }

    fn add(&mut self, answer: String) {
        if answer.trim().is_empty() {
            return;
        }
        if self.all.len() == MOST_ANSWERS {
            self.all.pop();
            self.turn_start = self.turn_start.min(self.all.len());
        }
        self.all.push(answer);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `|` parts the answers of a turn, and `/` the turns.
    fn word_of(script: &str) -> String {
        let marks = Marks::Summary { is_in: |text| text.starts_with("Summary"), signal: "END".into() };
        let mut answers = Answers::new(marks);
        for turn in script.split(" / ") {
            answers.begin_turn();
            answers.take_block(Some("working"), Some("END"), false);
            answers.take_block(Some("working"), None, true);
            turn.split('|').for_each(|text| answers.take_block(Some(text), Some(text), false));
            answers.end_turn(turn.rsplit('|').next().unwrap());
        }
        answers.word()
    }

    #[test]
    fn what_was_said_before_a_hooks_question_stands_until_the_model_takes_it_back() {
        let cases = [
            ("Fixed.", "Fixed."),
            ("Summary: a\nEND|Nothing else.", "Summary: a\nEND"),
            ("Summary: a\nEND|END", "Summary: a\nEND"),
            ("Summary: a|END|No.", "Summary: a\n\nEND"),
            ("END|<blocked>no key</blocked>", "END\n\n<blocked>no key</blocked>"),
            ("Fixed.|Nothing else.", "Fixed.\n\nNothing else."),
            ("Waiting.|No. / Summary: a|No.", "Summary: a"),
            ("Summary: a / The job ended.", "Summary: a"),
            ("Waiting. / Fixed.", "Fixed."),
        ];
        for (script, word) in cases {
            assert_eq!(word_of(script), word, "{script}");
        }
    }
}

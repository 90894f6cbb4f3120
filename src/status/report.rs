//! The final report, which is the same for every loop.

use super::summary::Summary;
use super::work::Work;
use crate::engine::outcome::{Ending, Outcome};
use crate::journal::format::Kind;
use crate::journal::inbox::Inbox;
use crate::journal::record::Record;
use crate::sys::terminal::{DIM, PLAIN, Styled, style_of};
use crate::text::one_line;
use crate::text::units::{counted, format_dollars, listed_some};

const MOST_FILES: usize = 5;
const LONGEST_LINE: usize = 1_500;
/// Where the part of an ending's reason begins that is about kept changes.
const REVIEW: &str = ". To review";

/// What the journal says of an ended loop. Its text has at most nine lines.
pub struct Report {
    summary: Summary,
    ending: Ending,
    /// `None` if the loop has no checkpoints.
    files: Option<Vec<String>>,
    resume_command: Option<String>,
    notes: Vec<String>,
}

impl Report {
    /// `None` unless the loop has ended. It compares the loop's checkpoints, and writes nothing.
    pub fn of(record: &Record) -> Option<Self> {
        let ending = record.state.ending()?.clone();
        let changes = Work::of(record, false).and_then(|work| work.visible_changes(None)).ok();
        Some(Self {
            summary: Summary::of_record(record),
            files: changes.map(|changes| changes.iter().map(|change| change.path.display().to_string()).collect()),
            resume_command: resume_command(record, ending.outcome),
            notes: Inbox::of(record.folder()).undelivered().into_iter().collect(),
            ending,
        })
    }

    /// Adds a sentence that only this kind of loop can say. All of them share one line.
    pub fn note(mut self, sentence: impl Into<String>) -> Self {
        self.notes.push(sentence.into());
        self
    }

    pub fn text(&self) -> Styled {
        let Self { summary, ending, .. } = self;
        let (reason, review) = match ending.reason.split_once(REVIEW) {
            Some((reason, review)) if ending.outcome.is_success() => (reason, review.trim_start_matches([':', ' '])),
            _ => (ending.reason.as_str(), ""),
        };
        let iterations = counted(summary.iterations, "iteration");
        let reason = one_line(reason.trim_end_matches('.'), LONGEST_LINE);
        let mut text = Styled::new(PLAIN, format!("{} ended ", one_line(&summary.name, 80)))
            .and(style_of(ending.outcome), ending.outcome.word())
            .and(PLAIN, format!(" after {iterations}: {reason}."));
        let lines = [
            ("Spent", spent(summary)),
            ("Tokens", tokens(summary)),
            ("Changed", self.changed()),
            ("Pull requests", summary.pull_numbers()),
            ("To review", review.into()),
            ("Note", self.notes.join(" ")),
            ("Next", self.next()),
        ];
        for (label, value) in lines.iter().filter(|(_, value)| !value.is_empty()) {
            // A command must stay whole, and keep its spaces.
            let value = if *label == "Next" { value.clone() } else { one_line(value, LONGEST_LINE) };
            text.push_line(Styled::new(DIM, format!("  {label}: ")).and(PLAIN, value));
        }
        text
    }

    fn changed(&self) -> String {
        match self.files.as_deref() {
            None => String::new(),
            Some([]) => "no files".into(),
            Some(files) => format!("{} ({})", counted(files.len(), "file"), listed_some(files, MOST_FILES)),
        }
    }

    fn next(&self) -> String {
        if let Some(command) = &self.resume_command {
            return command.clone();
        }
        let has_changes = self.files.as_ref().is_some_and(|files| !files.is_empty());
        let id = self.summary.id.as_ref().map(ToString::to_string).unwrap_or_default();
        format!("shipkit {} {id}", if has_changes { "diff" } else { "history" })
    }
}

fn resume_command(record: &Record, outcome: Outcome) -> Option<String> {
    let was_cut_short = matches!(
        outcome,
        Outcome::Blocked | Outcome::Stalled | Outcome::MaxIterationsReached | Outcome::TimedOut | Outcome::OverBudget
    );
    match record.request.kind {
        Kind::Tasks | Kind::Run => record.state.resume_command.clone(),
        Kind::Plan(..) if !outcome.is_success() => Some("/shipkit:plan-loop --continue".into()),
        _ => was_cut_short.then(|| "/shipkit:resume".into()),
    }
}

fn spent(summary: &Summary) -> String {
    match summary.cost_usd {
        Some(dollars) => format!("{} and {} (Claude Code's estimate)", summary.time(), format_dollars(dollars)),
        None => summary.time(),
    }
}

/// Empty if they were not counted.
pub(super) fn tokens(summary: &Summary) -> String {
    match (summary.tokens_by_kind, summary.tokens) {
        (Some(kinds), Some(sum)) if kinds.total() < sum => {
            format!("{kinds}, and {} of unknown kind", sum - kinds.total())
        }
        (Some(kinds), _) => kinds.to_string(),
        (None, sum) => sum.map(|sum| sum.to_string()).unwrap_or_default(),
    }
}

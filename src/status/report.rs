//! The final report, which is the same for every loop.

use super::summary::Summary;
use super::work::Work;
use crate::check::tree::nested_fingerprint_at;
use crate::engine::outcome::{Ending, Outcome};
use crate::journal::format::Kind;
use crate::journal::inbox::Inbox;
use crate::journal::record::Record;
use crate::sys::terminal::{DIM, PLAIN, Styled, style_of};
use crate::text::one_line;
use crate::text::units::{counted, format_dollars, listed_some};

const MOST_FILES: usize = 5;
/// Room for a reason that lists several changes to review.
const LONGEST_LINE: usize = 4_000;

/// What the journal says of an ended loop. Its text has at most eight lines.
pub struct Report {
    summary: Summary,
    ending: Ending,
    /// `None` if the loop has no checkpoints.
    files: Option<Vec<String>>,
    /// Work in these counts as progress, but no checkpoint shows it.
    has_ignored_repositories: bool,
    way_back: Option<String>,
    resume_command: Option<String>,
    notes: Vec<String>,
}

impl Report {
    /// `None` unless the loop has ended. It compares the loop's checkpoints, and writes nothing.
    pub fn of(record: &Record) -> Option<Self> {
        let ending = record.state.ending()?.clone();
        let work = Work::of(record, false).ok();
        let changes = work.as_ref().and_then(|work| work.visible_changes(None).ok());
        Some(Self {
            has_ignored_repositories: work
                .is_some_and(|work| nested_fingerprint_at(&work.timeline.store, work.timeline.store.first()).is_some()),
            summary: Summary::of_record(record),
            files: changes.map(|changes| changes.iter().map(|change| change.path.display().to_string()).collect()),
            way_back: if ending.outcome.is_success() {
                None
            } else {
                record.state.trend.way_back(&record.id.to_string())
            },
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
        let iterations = counted(summary.iterations, "iteration");
        let reason = one_line(ending.reason.trim_end_matches('.'), LONGEST_LINE);
        let mut text = Styled::new(PLAIN, format!("{} ended ", one_line(&summary.name, 80)))
            .and(style_of(ending.outcome), ending.outcome.word())
            .and(PLAIN, format!(" after {iterations}: {reason}."));
        let notes = one_line(&self.notes.join(" "), LONGEST_LINE);
        let lines = [
            ("Spent:", spent(summary)),
            ("Tokens:", tokens(summary)),
            ("Changed:", self.changed()),
            ("Tests", self.tests()),
            ("Pull requests:", one_line(&summary.pull_numbers(), LONGEST_LINE)),
            ("Note:", notes),
            ("Next:", self.next()),
        ];
        for (label, value) in lines.iter().filter(|(_, value)| !value.is_empty()) {
            text.push_line(Styled::new(DIM, format!("  {label} ")).and(PLAIN, value));
        }
        text
    }

    fn changed(&self) -> String {
        let caveat = if self.has_ignored_repositories { ", not counting repositories in ignored folders" } else { "" };
        match self.files.as_deref() {
            None => String::new(),
            Some([]) => format!("no files{caveat}"),
            Some(files) => format!("{} ({}){caveat}", counted(files.len(), "file"), listed_some(files, MOST_FILES)),
        }
    }

    /// For example: `failing: 4 → 2`.
    fn tests(&self) -> String {
        let trend = &self.summary.trend;
        self.way_back.as_ref().map_or_else(|| trend.clone(), |advice| format!("{trend}. {advice}"))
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

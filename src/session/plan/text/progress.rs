//! How a plan loop is going, and how it went. Steps are shown as they were judged, not as the plan claims.

use super::Report;
use crate::engine::outcome::{Ending, Outcome};
use crate::plan::machine::{Approach, IterationRecord, Ledger, Progress, StepResult, StepState, Turn};
use crate::sys::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, Styled, WARY};
use crate::text::one_line;
use crate::text::units::counted;

const MOST_NAMED: usize = 10;
const MOST_SHOWN: usize = 30;
/// In a long plan, how many steps are shown before the first that is not done.
const LEAD_IN: usize = 3;

/// What a turn is about, in a few words.
pub fn activity(turn: &Turn) -> String {
    match turn {
        Turn::Plan => "Planning".into(),
        Turn::Repair => "Fixing the plan".into(),
        Turn::Restore => "Restoring deleted steps".into(),
        Turn::Confirm => "Confirming the plan".into(),
        Turn::Review { step, cycle } => format!("Review {cycle} of step {step}"),
        Turn::Amend { step } => format!("Fixing findings in step {step}"),
        Turn::Work { step, approach: Approach::Build } => format!("Step {step}"),
        Turn::Work { step, approach: Approach::Retry } => format!("Step {step} (retry)"),
        Turn::Work { step, approach: Approach::Fixer } => format!("Step {step} (fixer)"),
        Turn::Work { step, approach: Approach::Alternative } => format!("Step {step} (another approach)"),
    }
}

/// One line, such as `Step 1.1: Add login ✅`.
pub fn iteration_summary(record: &IterationRecord) -> String {
    let others = match &record.turn {
        Turn::Work { step, .. } if !record.completed.contains(&step.label()) => record.completed.join(", "),
        _ => String::new(),
    };
    let mark = match record.verdict {
        StepResult::Success if !others.is_empty() => &format!("⏳ still open; ticked {}", one_line(&others, 100)),
        StepResult::Success => "✅",
        StepResult::Partial => "🔄 partial",
        StepResult::NoProgress => "⏳ no progress",
        StepResult::Failure => "❌ failure",
        StepResult::QaFailed => "❌ QA failed",
        StepResult::Skipped => "⏭️ skipped",
    };
    format!("{} {mark}", activity(&record.turn))
}

impl Report<'_> {
    /// What the user sees after the iteration at `place`, such as `2/5`. `reply` is the model's final message.
    pub fn iteration_line(self, place: &str, record: &IterationRecord, reply: &str) -> String {
        let Self { progress, ledger, options } = self;
        let mut lines = vec![format!("Iteration {place} {}", "━".repeat(20))];
        lines.push(format!("  └─ {}", iteration_summary(record)));
        let room = if options.verbose { 600 } else { 160 };
        lines.extend(record.problem.iter().map(|problem| format!("     {}", one_line(problem, room))));
        let recoveries =
            ["retrying", "calling the fixer", "asking for another approach", "skipping the step", "aborting"];
        let recovery = usize::from(record.recovery_level).checked_sub(1).and_then(|level| recoveries.get(level));
        // Retrying is no news when a limit has just ruled it out.
        let is_moot = progress.ending.as_ref().is_some_and(|ending| ending.outcome != Outcome::Failed);
        if !is_moot {
            lines.extend(recovery.map(|what| format!("  🔧 Recovery Level {}: {what}", record.recovery_level)));
        }
        if options.verbose {
            let mut details = vec![
                format!("Output: {}", one_line(reply, room)),
                format!("Outcome: {}", record.verdict),
                format!("Steps completed: [{}] ({})", one_line(&record.completed.join(", "), room), tally(ledger)),
                format!("Consecutive failures: {}", progress.failures_in_a_row),
            ];
            details.extend(check_word(progress).map(|word| format!("Check: {word}")));
            details.extend(progress.ending.is_none().then(|| format!("Next: {}", activity(&progress.turn))));
            lines.extend(details.iter().map(|detail| format!("  → {detail}")));
        }
        lines.join("\n")
    }

    /// For any ending, whether or not the state machine decided it. It names every kind of step that was not done.
    pub fn closing_note(self, ending: &Ending) -> String {
        let Self { progress, ledger, options } = self;
        let is_success = ending.outcome.is_success();
        let headline = match ending.outcome {
            outcome if outcome.needs_review() => "⚠️ Loop Complete, Needs Review",
            _ if is_success => "✅ Loop Complete",
            _ => "⚠️ Loop Ended",
        };
        let recovered =
            if is_success && progress.errors > 0 && progress.failures_in_a_row == 0 { " (recovered)" } else { "" };
        let mut facts = vec![format!("Steps: {}", tally(ledger))];
        let undone: [(&str, &[StepState]); 4] = [
            ("Skipped", &[StepState::GivenUp, StepState::Skipped]),
            ("Deleted", &[StepState::Deleted]),
            ("Not reviewed", &[StepState::Unreviewed]),
            ("Open", &[StepState::Open]),
        ];
        facts.extend(
            undone.iter().filter_map(|(how, states)| Some(format!("{how}: {}", ledger.list(states, MOST_NAMED)?))),
        );
        facts.extend(check_word(progress).map(|word| format!("Check: {word}")));
        facts.push(format!("Errors: {}{recovered}", progress.errors));
        if !is_success {
            facts.extend(progress.problem.iter().map(|problem| format!("Last error: {problem}")));
        }
        if options.verbose {
            let calls = [(progress.fixer_calls, "fixer call"), (progress.planner_calls, "new approach request")];
            let calls = calls.map(|(count, noun)| counted(count, noun)).join(", ");
            facts.push(format!("Recovery: {} retried, {calls}", counted(progress.retries, "iteration")));
        }
        format!("{headline} ({}). {}.", progress.exit_reason(ending, ledger), facts.join("; ").trim_end_matches('.'))
    }
}

/// The steps, for `shipkit status`: all of a short plan, and the part being worked on of a long one.
/// `turn` is the one under way, if the loop has not ended.
pub fn steps_view(ledger: &Ledger, turn: Option<&Turn>) -> Styled {
    if ledger.total() == 0 {
        return Styled::new(DIM, "No plan yet");
    }
    let current = turn.and_then(Turn::step).and_then(|step| ledger.entries().position(|entry| entry.is(step)));
    let focus = current.or_else(|| ledger.entries().position(|entry| entry.state != StepState::Done)).unwrap_or(0);
    let first = focus.saturating_sub(LEAD_IN).min(ledger.total().saturating_sub(MOST_SHOWN));
    let mut view = Styled::new(BOLD, format!("Steps: {}", tally(ledger)));
    let elide = |view: &mut Styled, count: usize| {
        if count > 0 {
            view.push_line(Styled::new(DIM, format!("  … {count} more")));
        }
    };
    elide(&mut view, first);
    for (place, entry) in ledger.entries().enumerate().skip(first).take(MOST_SHOWN) {
        let (style, word) = match entry.state {
            StepState::Open if current == Some(place) => (WARY, "current"),
            StepState::Open => (DIM, "open"),
            StepState::Unreviewed => (WARY, "in review"),
            StepState::Done => (GOOD, "done"),
            StepState::GivenUp | StepState::Skipped => (BAD, "skipped"),
            StepState::Deleted => (BAD, "deleted"),
        };
        view.push_line(Styled::new(style, format!("  {word:<11}")).and(PLAIN, one_line(entry.name, 100)));
    }
    elide(&mut view, ledger.total().saturating_sub(first + MOST_SHOWN));
    view
}

fn tally(ledger: &Ledger) -> String {
    format!("{}/{} complete", ledger.count(&[StepState::Done]), ledger.total())
}

fn check_word(progress: &Progress) -> Option<&'static str> {
    progress.check_passed.map(|passed| if passed { "passed" } else { "did not pass" })
}

//! The one-line notices that tell the user what became of a loop.

use std::path::Path;

use super::plan::PlanLoop;
use super::scan::Hold;
use crate::engine::limits::Limits;
use crate::engine::outcome::{Ending, Outcome};
use crate::journal::format::{Kind, Phase, Request};
use crate::journal::inbox::Inbox;
use crate::journal::record::Record;
use crate::text::one_line;
use crate::text::units::{counted, format_duration, out_of};

/// `path` as short as it can be without being in doubt.
pub fn shown(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).display().to_string()
}

/// How a loop ended, or else why it is paused.
pub fn halted(record: &Record) -> String {
    match &record.state.phase {
        Phase::Ended(ending) => ended(record, ending),
        Phase::Paused(reason) => paused(record, reason),
        Phase::Running | Phase::Parked | Phase::Waiting => format!("{} goes on.", record.request.name),
    }
}

fn ended(record: &Record, ending @ Ending { outcome, reason }: &Ending) -> String {
    let report = PlanLoop::of(record).and_then(|plan| {
        let ledger = plan.files().read_ledger().ok()?;
        Some(format!("\n{}", plan.report(&ledger).final_report(ending, &record.state.spent, &record.state.limits)))
    });
    let was_cut_short = matches!(
        outcome,
        Outcome::Blocked | Outcome::Stalled | Outcome::MaxIterationsReached | Outcome::TimedOut | Outcome::OverBudget
    );
    let report = report.unwrap_or_else(|| {
        if was_cut_short && !record.request.kind.is_runner() {
            " To go on: /shipkit:resume".into()
        } else {
            String::new()
        }
    });
    let iterations = counted(record.state.iterations_run(), "iteration");
    let unread = Inbox::of(record.folder()).undelivered().map(|notice| format!(" {notice}")).unwrap_or_default();
    let way_back = if outcome.is_success() { None } else { record.state.trend.way_back(&record.id.to_string()) };
    let way_back = way_back.map(|advice| format!("\n{advice}")).unwrap_or_default();
    format!(
        "{} ended {outcome} after {iterations}: {}.{unread}{report}{way_back}",
        record.request.name,
        reason.trim_end_matches('.')
    )
}

pub fn paused(record: &Record, reason: &str) -> String {
    format!("{} is paused in iteration {}: {reason}. To go on: /shipkit:resume", record.request.name, progress(record))
}

/// `2/5`.
pub fn progress(record: &Record) -> String {
    out_of(record.state.spent.iterations, record.state.limits.iterations, "/")
}

pub fn broken(file: &str, cause: &str) -> String {
    format!("{file} is not being run, and was left as it is: {cause}")
}

pub fn held(name: &str, file: &str, hold: &Hold) -> String {
    format!("{file} is not being run: {}. {}", why_held(hold), fix_for(name, hold))
}

pub fn why_held(hold: &Hold) -> String {
    match hold {
        Hold::Orphaned => "its session has ended".into(),
        Hold::Tracked => "git tracks it, so it may have come with a clone".into(),
        Hold::Doubtful(cause) => format!("git cannot say whether it tracks the file ({})", one_line(cause, 200)),
        Hold::Stale => "it has lain untouched for over a day".into(),
        Hold::Leftover => "its loop has already ended".into(),
        Hold::RecordLost(cause) => format!("{cause}, and a loop never goes on without its check"),
    }
}

pub fn fix_for(name: &str, hold: &Hold) -> String {
    match hold {
        Hold::RecordLost(_) => format!("Drop it with /shipkit:cancel {name}, then start the loop again"),
        _ => format!("Run it with /shipkit:resume {name}, or drop it with /shipkit:cancel {name}"),
    }
}

/// The check and limits as they were understood, so that a slip is seen before it costs anything.
pub fn terms(request: &Request, limits: &Limits) -> String {
    let checks = request
        .kind
        .checks()
        .map(|checks| format!("{} passes (timeout {})", checks.listed(), format_duration(checks.timeout)));
    let promise = request.kind.promise().map(|promise| format!("the model promises {promise}"));
    let promise = if matches!(request.kind, Kind::Plan(..)) { Some("every step is ticked".into()) } else { promise };
    let conditions: Vec<_> = promise.into_iter().chain(checks).collect();
    let done = if conditions.is_empty() { String::new() } else { format!("Done when {}. ", conditions.join(" and ")) };
    let stall_limit = request.kind.goal().map(|goal| goal.stall_limit).filter(|&stall_limit| stall_limit > 0);
    let bounds = [
        limits.iterations.map(|iterations| counted(iterations, "iteration")),
        limits.time.map(|time| format!("{} of work", format_duration(time))),
        limits.tokens.map(|tokens| counted(tokens, "token")),
        stall_limit.map(|stall_limit| format!("{} without progress", counted(stall_limit, "iteration"))),
    ];
    format!("{done}Limits: {}.", bounds.into_iter().flatten().collect::<Vec<_>>().join(", "))
}

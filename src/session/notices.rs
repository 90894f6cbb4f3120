//! The one-line notices that tell the user what became of a loop.

use std::path::Path;

use super::scan::Hold;
use crate::check::Verifier;
use crate::journal::format::Kind;
use crate::journal::record::Record;
use crate::text::one_line;
use crate::text::units::{counted, format_duration, out_of};

/// `path` as short as it can be without being in doubt.
pub fn shown(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).display().to_string()
}

pub fn paused(record: &Record, reason: &str) -> String {
    format!("{} is paused in iteration {}: {reason}. To go on: /shipkit:resume", record.request.name, progress(record))
}

pub fn withdrawn(record: &Record) -> String {
    format!("files changed after {} was verified, so it must pass again.", record.request.name)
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
        Hold::Stale => "it has not been modified for over a day".into(),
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
pub fn terms(record: &Record) -> String {
    let request = &record.request;
    let limits = &record.state.limits;
    let checks = request.kind.checks().map(|checks| {
        let timeout = Verifier::changed_check_timeout(record.folder()).unwrap_or(checks.timeout);
        format!("{} passes (timeout {})", checks.listed(), format_duration(timeout))
    });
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

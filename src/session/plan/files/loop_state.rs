//! `.caw/loop_state.json`, in /cw:loop's schema and status words. Nothing is ever decided from it.
//!
//! Each iteration is one line, so that a stop can carry the earlier ones over from the old file.

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, SecondsFormat, Utc};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{IterationView, Stage, View};
use crate::engine::outcome::Outcome;
use crate::plan::machine::{Options, StepState};
use crate::sys::files::{self, Survive};

/// While a loop runs, the file lists only so many of the newest iterations. At its end it lists them all.
const RECENT: usize = 100;
const LIMIT_MEGABYTES: u64 = 16;
const OPENING: &str = ",\n  \"iterations\": [";
const ROW_START: &str = "    {\"number\":";

pub fn update(path: &Path, view: &View, options: &Options, iteration: Option<&IterationView>) -> Result<()> {
    let old = files::read_limited(path, LIMIT_MEGABYTES).ok().flatten().unwrap_or_default();
    let old = str::from_utf8(&old).unwrap_or_default();
    let is_ours = old.lines().nth(2).is_some_and(|line| line.contains(&json!(view.loop_id).to_string()));
    let new = iteration.map(row);
    let rows = old.rsplit('\n').filter(|line| line.starts_with(ROW_START)).map(|line| line.trim_end_matches(','));
    let rows = rows.filter(|row| is_ours && serde_json::from_str::<IgnoredAny>(row).is_ok());
    let mut rows: Vec<_> = new.as_deref().into_iter().chain(rows).take(RECENT).collect();
    rows.reverse();
    write(path, view, options, &rows.join(",\n"))
}

pub fn rebuild(path: &Path, view: &View, options: &Options, iterations: &[IterationView]) -> Result<()> {
    write(path, view, options, &iterations.iter().map(row).collect::<Vec<_>>().join(",\n"))
}

fn write(path: &Path, view: &View, options: &Options, rows: &str) -> Result<()> {
    let head = serde_json::to_string_pretty(&head(view, options))?;
    let text = [head.strip_suffix("\n}").unwrap_or(&head), OPENING, "\n", rows, "\n  ]\n}\n"].concat();
    files::replace(path, text.as_bytes(), Survive::Crash)
}

fn head(view: &View, options: &Options) -> Value {
    let View { progress, ledger, .. } = view;
    let skipped = ledger.entries().filter(|entry| matches!(entry.state, StepState::GivenUp | StepState::Skipped));
    let ending = if let Stage::Ended(ending) = view.stage { Some(ending) } else { None };
    let mut head = json!({
        "schema_version": "1.0",
        "loop_id": view.loop_id,
        "status": status(view.stage),
        "started_at": stamp(view.started_at),
        "task_description": view.task,
        "config": {
            "max_iterations": view.limits.iterations,
            "completion_promise": view.promise,
            "auto_fix": options.auto_fix,
            "reflect_on_complete": options.reflect,
            "verbose": options.verbose,
            "qa_each_step": options.qa.is_some(),
            "qa_severity": options.qa.unwrap_or_default(),
        },
        "current_iteration": view.spent.iterations,
        "consecutive_failures": progress.failures_in_a_row,
        "no_progress_count": progress.unfinished_iterations,
        "completion_detected": ending.is_some_and(|ending| ending.outcome.is_success()),
        "error_recovery": {
            "total_retries": progress.retries,
            "fixer_invocations": progress.fixer_calls,
            "planner_invocations": progress.planner_calls,
            "steps_skipped": skipped.map(|entry| entry.label().to_owned()).collect::<Vec<_>>(),
        },
    });
    if let Some(ending) = ending {
        head["completed_at"] = json!(stamp(view.now));
        head["summary"] = json!({
            "total_iterations": view.spent.iterations,
            "total_steps_completed": ledger.count(&[StepState::Done]),
            "total_errors": progress.errors,
            "exit_reason": progress.exit_reason(ending, ledger),
            "duration_seconds": view.spent.time.as_secs(),
            "outcome": ending.outcome,
            "reason": ending.reason,
        });
    }
    head
}

fn status(stage: Stage) -> &'static str {
    match stage {
        Stage::Running => "running",
        Stage::Paused => "paused",
        Stage::Ended(ending) => match ending.outcome {
            Outcome::Verified | Outcome::Claimed => "completed",
            Outcome::MaxIterationsReached => "max_iterations_reached",
            Outcome::Cancelled | Outcome::Removed | Outcome::Blocked => "paused",
            Outcome::Failed | Outcome::Stalled | Outcome::TimedOut | Outcome::OverBudget => "failed",
        },
    }
}

fn row(iteration: &IterationView) -> String {
    let record = iteration.record;
    let row = json!({
        "number": iteration.number,
        "started_at": stamp(iteration.started_at),
        "completed_at": stamp(iteration.completed_at),
        "outcome": record.verdict,
        "steps_completed": record.completed,
        "errors": record.problem.as_slice(),
        "recovery_level": record.recovery_level,
        "output_contains_promise": record.promised,
    });
    format!("    {row}")
}

fn stamp(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

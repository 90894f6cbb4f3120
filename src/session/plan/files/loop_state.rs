//! `.caw/loop_state.json`, in /cw:loop's schema and status words. Nothing is ever decided from it.

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, SecondsFormat, Utc};
use serde_json::{Value, json};

use super::{IterationView, Stage, View};
use crate::engine::outcome::Outcome;
use crate::plan::machine::{Options, StepState};
use crate::sys::files::{self, Survive};

pub fn write(path: &Path, view: &View, options: &Options, iterations: &[IterationView]) -> Result<()> {
    let mut state = head(view, options);
    state["iterations"] = iterations.iter().map(row).collect();
    files::replace(path, format!("{state:#}\n").as_bytes(), Survive::Crash)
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
            Outcome::Success(_) => "completed",
            Outcome::MaxIterationsReached => "max_iterations_reached",
            Outcome::Cancelled | Outcome::Removed | Outcome::Finished | Outcome::Blocked => "paused",
            Outcome::Failed | Outcome::Stalled | Outcome::TimedOut | Outcome::OverBudget => "failed",
        },
    }
}

fn row(iteration: &IterationView) -> Value {
    let record = iteration.record;
    json!({
        "number": iteration.number,
        "started_at": stamp(iteration.started_at),
        "completed_at": stamp(iteration.completed_at),
        "outcome": record.verdict,
        "steps_completed": record.completed,
        "errors": record.problem.as_slice(),
        "recovery_level": record.recovery_level,
        "output_contains_promise": record.promised,
    })
}

fn stamp(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Secs, true)
}

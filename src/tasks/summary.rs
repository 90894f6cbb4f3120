//! The table of `--status` and of a run's end.

use serde_json::{Value, json};

use super::rollback::change::{Change, Id, Vcs};
use super::state::{Progress, Status, TaskListState};
use crate::engine::outcome::Outcome;
use crate::sys::table;
use crate::sys::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, Styled, WARY};
use crate::text::one_line;
use crate::text::units::format_dollars;

const HEADINGS: [&str; 7] = ["#", "STATUS", "ATTEMPTS", "COST", "CHANGE", "GROUP", "TASK"];
/// The columns that a narrow terminal does without, in the order in which they go.
const DISPENSABLE: [&str; 4] = ["CHANGE", "GROUP", "ATTEMPTS", "COST"];

/// `Group / task`, on one line.
pub fn title(group: &str, task: &str, limit: usize) -> String {
    let task = one_line(task, limit);
    if group.is_empty() { task } else { format!("{} / {task}", one_line(group, limit / 2)) }
}

pub fn leftovers(task: &Progress) -> String {
    let snapshots = task
        .before_leftovers
        .iter()
        .map(|open| format!("; the tree from before them is kept as {}", named(open.vcs, &open.base)));
    let kept: String =
        snapshots.chain(task.leftovers_of.iter().map(|span| format!("; see `{}`", span.show()))).collect();
    format!("edits from before the interruption stay, but are not part of the change, since some may be yours{kept}")
}

/// For a run's end. The totals follow in its report, and each rollback was told when it was made.
pub fn closing(state: &TaskListState) -> Styled {
    table(state, false, remarks)
}

fn table(state: &TaskListState, alive: bool, remarks: fn(&Progress) -> Vec<String>) -> Styled {
    let rows: Vec<_> = state.tasks.iter().zip(1..).map(|(task, number)| row(number, task, alive)).collect();
    let mut text = table::fitted(&HEADINGS, rows, &DISPENSABLE, table::screen_width());
    for (task, number) in state.tasks.iter().zip(1..) {
        for remark in remarks(task) {
            text.push_line(Styled::new(DIM, format!("task {number}: ")).and(PLAIN, remark));
        }
    }
    text
}

/// `alive` says whether a run is under way, without which a `running` task was cut off by a crash.
pub fn status(state: &TaskListState, alive: bool) -> Styled {
    let mut text = table(state, alive, |task| [remarks(task), rollbacks(task)].concat());
    let dollars = state.tasks.iter().fold(0.0, |sum, task| sum + task.cost_usd);
    let counts = if alive { counts(state) } else { counts(state).replace("running", "interrupted") };
    text.push_line(Styled::new(BOLD, &state.task_file).and(PLAIN, format!(": {counts}, {}", format_dollars(dollars))));
    text
}

pub fn json(state: Option<&TaskListState>, alive: bool) -> Value {
    let tasks = state.iter().flat_map(|state| &state.tasks).zip(1..).map(|(task, number): (_, usize)| {
        json!({
            "number": number,
            "group": task.group,
            "text": task.task,
            "status": task.status,
            "outcome": task.outcome,
            "attempts": task.attempts,
            "cost_usd": task.cost_usd,
            "error": task.error,
            "held_by": task.held_by,
            "commit": task.commit,
            "change": task.change,
            "needs_review": task.needs_review,
        })
    });
    json!({"task_file": state.map(|state| &state.task_file), "running": alive, "tasks": tasks.collect::<Vec<_>>()})
}

/// For example `2 of 4 completed, 1 failed, 1 pending`.
pub fn counts(state: &TaskListState) -> String {
    let others = [Status::Failed, Status::Reverted, Status::Running, Status::Pending]
        .map(|status| (state.count(status), status))
        .map(|(count, word)| if count == 0 { String::new() } else { format!(", {count} {word}") });
    format!("{} of {} completed{}", state.count(Status::Completed), state.tasks.len(), others.concat())
}

/// How a completed task came to be so, as in `claimed, no change`.
pub fn grade(task: &Progress) -> String {
    let word = task.outcome.map_or("ticked", Outcome::word);
    let failing = if task.check_failed { ", check failing" } else { "" };
    if task.no_change { format!("{word}, no change{failing}") } else { format!("{word}{failing}") }
}

pub fn change_of(task: &Progress) -> Option<String> {
    let commit = task.commit.as_ref().map(|commit| named(Vcs::Git, commit));
    commit.or_else(|| task.change.as_ref().map(name_of))
}

pub fn name_of(change: &Change) -> String {
    match change {
        Change::Both { commits, .. } | Change::Commits(commits) => named(commits.vcs, &commits.id),
        Change::Checkpoints(span) => format!("iteration {}", span.iteration),
    }
}

fn named(vcs: Vcs, id: &Id) -> String {
    format!("{} {}", if vcs == Vcs::Git { "git" } else { "jj" }, id.short())
}

fn row(number: usize, task: &Progress, alive: bool) -> Vec<Styled> {
    let (style, detail) = match task.status {
        Status::Completed => (GOOD, format!(" ({})", grade(task))),
        Status::Failed => (BAD, String::new()),
        Status::Running if !alive => (WARY, " (interrupted)".into()),
        Status::Running | Status::Reverted => (WARY, String::new()),
        Status::Pending => (PLAIN, task.held_by.map(|need| format!(" (needs task {need})")).unwrap_or_default()),
    };
    let shown = |wanted: bool, text: String| if wanted { text } else { String::new() };
    vec![
        number.to_string().into(),
        Styled::new(style, task.status.to_string()).and(DIM, detail),
        shown(task.attempts > 0, task.attempts.to_string()).into(),
        shown(task.cost_usd > 0.0, format_dollars(task.cost_usd)).into(),
        change_of(task).unwrap_or_default().into(),
        one_line(&task.group, 20).into(),
        one_line(&task.task, 44).into(),
    ]
}

fn remarks(task: &Progress) -> Vec<String> {
    let is_completed = task.status == Status::Completed;
    let error = if is_completed { None } else { task.error.as_ref().map(|error| one_line(error, 400)) };
    let doubt = if is_completed { task.doubt.as_ref() } else { None };
    let doubt = doubt.map(|words| format!("the model did not say that it was done; it ended with: {words}"));
    let erased = if is_completed { task.erased.clone() } else { None };
    error.into_iter().chain(doubt).chain(erased).chain(task.leftovers.then(|| leftovers(task))).collect()
}

fn rollbacks(task: &Progress) -> Vec<String> {
    let rolled_back = task.rolled_back.iter().map(|change| match change.span() {
        Some(span) => format!("an attempt was rolled back; `{}` brings it back", span.bring_back()),
        None => format!("an attempt was rolled back, and kept as {}", name_of(change)),
    });
    rolled_back.collect()
}

//! One loop as `status` and `history` show it. This is also their JSON.

use std::path::Path;
use std::time::Duration;

use anstyle::Style;
use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::check;
use crate::engine::checks::CheckMark;
use crate::engine::outcome::Outcome;
use crate::engine::tokens::Tokens;
use crate::journal::format::{Event, Kind, LoopState, Phase};
use crate::journal::home::{LoopId, Project};
use crate::journal::record::Record;
use crate::session::notices::{shown, why_held};
use crate::session::plan::PlanLoop;
use crate::session::plan::text::steps_view;
use crate::session::scan::{Found, Hold, LoopStatus};
use crate::session::session_loop::Loop;
use crate::sys::terminal::{BAD, GOOD, PLAIN, Styled, WARY, style_of};
use crate::text::abridged;
use crate::text::units::{format_dollars, format_duration, format_tokens, out_of};

#[derive(Clone, Serialize)]
pub struct Summary {
    pub name: String,
    pub id: Option<LoopId>,
    pub kind: &'static str,
    pub state: &'static str,
    pub outcome: Option<Outcome>,
    /// Why it is in that state, or what it is doing.
    pub reason: Option<String>,
    /// The iteration under way, or the last that was run.
    pub iteration: u32,
    /// The iterations that were run, which differs only if someone edited the count.
    pub iterations: u32,
    pub max_iterations: Option<u32>,
    pub elapsed_seconds: u64,
    pub tokens: Option<u64>,
    pub tokens_by_kind: Option<Tokens>,
    /// Claude Code's estimate.
    pub cost_usd: Option<f64>,
    pub last_check: Option<CheckMark>,
    /// How many tests failed in the latest runs of the check, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<Option<u32>>,
    /// The same, as in `failing: 4 → 2`.
    #[serde(skip)]
    pub trend: String,
    pub pull_requests: Vec<String>,
    pub session_id: Option<String>,
    pub pid: Option<u32>,
    pub file: Option<String>,
    pub task: String,
    pub started_at: Option<DateTime<Utc>>,
    pub updated_at: DateTime<Utc>,
    /// A plan loop's steps, as they were judged.
    #[serde(skip)]
    pub steps: Option<Styled>,
    #[serde(skip)]
    pub style: Style,
    /// The loop's project, if the command was typed in another.
    #[serde(skip)]
    pub elsewhere: String,
}

impl Summary {
    pub fn of(found: &Found, project: &Project, now: DateTime<Utc>) -> Self {
        Self::in_state(found, &found.status(project, None, now), &project.root, now)
    }

    /// By the journal's word alone, for whoever has just written it.
    pub fn of_record(record: &Record) -> Self {
        let state = match (&record.state.phase, &record.state.needs_input) {
            (Phase::Ended(ending), _) => LoopStatus::Ended(ending.clone()),
            (Phase::Paused(reason), _) => LoopStatus::Paused(reason.clone()),
            (_, Some(need)) => LoopStatus::NeedsInput(need.clone()),
            (Phase::Running, None) => LoopStatus::Running,
            (Phase::Parked, None) => LoopStatus::Parked,
            (Phase::Waiting, None) => LoopStatus::Waiting,
        };
        let found = Found::Recorded(Loop::new(record.clone(), None).into());
        Self::in_state(&found, &state, record.root(), record.updated_at)
    }

    fn in_state(found: &Found, state: &LoopStatus, root: &Path, now: DateTime<Utc>) -> Self {
        let (record, file) = (found.record(), found.file());
        let loop_state = record.map(|record| &record.state);
        // The file has the last word on a loop that is not running, as it will when the loop goes on.
        let header = if state.is_active() { None } else { file.and_then(|file| file.header()) };
        let iteration = header
            .map(|header| header.iteration)
            .or(loop_state.map(|loop_state| loop_state.spent.iterations))
            .unwrap_or(0);
        let unsaved =
            if state.is_active() { record.and_then(|record| (now - record.updated_at).to_std().ok()) } else { None };
        let task = match (record, file.map(|file| &file.content)) {
            (Some(record), _) => record.request.task.as_str().into(),
            (None, Some(Ok(document))) => document.body("").task(),
            (None, _) => "".into(),
        };
        let (word, style, reason) = describe(state, record);
        Self {
            name: found.name().into(),
            id: record.map(|record| record.id.clone()),
            kind: record.map_or("file", |record| (&record.request.kind).into()),
            state: word,
            outcome: if let LoopStatus::Ended(ending) = state { Some(ending.outcome) } else { None },
            reason: reason.or_else(|| activity(record?)),
            iteration,
            iterations: loop_state.map_or(0, LoopState::iterations_run),
            max_iterations: header.map(|header| header.max_iterations).or_else(|| loop_state?.limits.iterations),
            elapsed_seconds: loop_state
                .map_or(0, |loop_state| (loop_state.spent.time + unsaved.unwrap_or_default()).as_secs()),
            tokens: loop_state
                .filter(|loop_state| loop_state.limits.tokens.is_some() || loop_state.spent.tokens > 0)
                .map(|loop_state| loop_state.spent.tokens),
            tokens_by_kind: loop_state.map(|loop_state| loop_state.spent.tokens_by_kind).filter(|it| !it.is_zero()),
            cost_usd: record.filter(|record| record.request.kind.is_runner()).map(|record| record.state.spent.dollars),
            last_check: loop_state.and_then(|loop_state| loop_state.last_check),
            failing: loop_state.map(|loop_state| loop_state.trend.failing.clone()).unwrap_or_default(),
            trend: loop_state.and_then(|loop_state| loop_state.trend.line()).unwrap_or_default(),
            pull_requests: record.map(pull_requests).unwrap_or_default(),
            session_id: found.owner().map(Into::into),
            pid: loop_state.and_then(|loop_state| loop_state.pid),
            file: file.map(|file| shown(&file.path, root)),
            task: abridged(&task, 2_000, " … ").into(),
            started_at: record.map(|record| record.started_at),
            updated_at: record.map(|record| record.updated_at).or(file.map(|file| file.modified)).unwrap_or(now),
            steps: record.and_then(PlanLoop::of).and_then(|plan| {
                let turn = if matches!(state, LoopStatus::Ended(_)) { None } else { Some(&plan.progress.turn) };
                Some(steps_view(&plan.files().read_ledger().ok()?, turn))
            }),
            style,
            elsewhere: String::new(),
        }
    }

    pub fn seen_from(self, here: &Project, own: &Project) -> Self {
        Self { elsewhere: shown(&own.root, &here.root), ..self }
    }

    pub fn is_refusal(&self) -> bool {
        self.kind == <&str>::from(&Kind::Refused)
    }

    /// `2/5`.
    pub fn progress(&self) -> String {
        out_of(self.iteration, self.max_iterations, "/")
    }

    pub fn time(&self) -> String {
        format_duration(Duration::from_secs(self.elapsed_seconds))
    }

    /// Money for a runner, and otherwise tokens, if they were counted.
    pub fn spending(&self) -> String {
        let tokens = || self.tokens.map(|tokens| format!("{} tokens", format_tokens(tokens)));
        self.cost_usd.map(format_dollars).or_else(tokens).unwrap_or_default()
    }

    /// `#12 #13`.
    pub fn pull_numbers(&self) -> String {
        let numbers = self.pull_requests.iter().map(|url| format!("#{}", url.rsplit('/').next().unwrap_or(url)));
        numbers.collect::<Vec<_>>().join(" ")
    }
}

fn activity(record: &Record) -> Option<String> {
    if check::is_running(record.folder()) { Some("running the check".into()) } else { record.state.activity.clone() }
}

fn describe(state: &LoopStatus, record: Option<&Record>) -> (&'static str, Style, Option<String>) {
    let has_subagent = record.is_some_and(|record| record.state.binding.carried.has_subagent);
    let is_standby = record.is_some_and(|record| record.request.kind == Kind::Standby);
    match state {
        LoopStatus::Running => ("running", GOOD, None),
        LoopStatus::Parked if has_subagent => ("parked", GOOD, Some("a subagent is at work".into())),
        LoopStatus::Parked => {
            ("parked", GOOD, Some("goes on at the session's next stop, or with /shipkit:resume".into()))
        }
        LoopStatus::Waiting if is_standby => ("waiting", GOOD, Some("wake it with `shipkit send \"text\"`".into())),
        LoopStatus::Waiting => ("waiting", GOOD, Some("waits for background work".into())),
        LoopStatus::NeedsInput(need) => ("needs_input", WARY, Some(need.clone())),
        LoopStatus::Paused(reason) => ("paused", WARY, Some(reason.clone())),
        LoopStatus::Ready => ("ready", PLAIN, Some("goes on with the next prompt".into())),
        LoopStatus::Pending => (
            "pending",
            PLAIN,
            Some("starts at the end of its session's next turn, or any session's if it has none".into()),
        ),
        LoopStatus::Held(hold @ Hold::Orphaned) => ("orphaned", WARY, Some(why_held(hold))),
        LoopStatus::Held(hold) => ("held", WARY, Some(why_held(hold))),
        LoopStatus::Broken(cause) => ("broken", BAD, Some(cause.clone())),
        LoopStatus::Ended(ending) => ("ended", style_of(ending.outcome), Some(ending.reason.clone())),
    }
}

fn pull_requests(record: &Record) -> Vec<String> {
    let entries = if record.request.kind == Kind::Run { record.entries().unwrap_or_default() } else { Vec::new() };
    let url = |event| if let Event::Iteration(iteration) = event { iteration.pull_request } else { None };
    let mut urls: Vec<_> = entries.into_iter().filter_map(|entry| url(entry.event)).collect();
    urls.dedup();
    urls
}

//! What a loop's journal holds: what was asked for, what happened, and where the loop stands.
//!
//! These types are a stored format. A new field needs a default, and none may be renamed.

use std::ffi::OsString;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::meter::Meter;
use super::transcript_cursor::Cursor;
use crate::engine::checks::CheckMark;
use crate::engine::checks::Checks;
use crate::engine::evidence::Evidence;
use crate::engine::fresh_context::FreshContext;
use crate::engine::goal::Goal;
use crate::engine::limits::{Limits, Spent};
use crate::engine::outcome::Ending;
use crate::engine::stall::Stall;
use crate::engine::trend::Trend;
use crate::plan::machine::{self, IterationRecord, Progress};
use crate::text::digest::Digest;

/// What the user asked for. It never changes, and it is the only source of commands to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub name: String,
    pub kind: Kind,
    pub task: String,
    pub limits: Limits,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fresh_context: FreshContext,
}

impl Request {
    pub fn new(name: &str, kind: Kind, task: String, limits: Limits) -> Self {
        Self { name: name.into(), kind, task, limits, fresh_context: FreshContext::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    /// A state file that someone else wrote.
    File,
    /// `/any-skill --loop N`.
    Skill(Goal),
    /// `/shipkit:loop`.
    Loop(Goal),
    /// `/shipkit:build`, `/shipkit:test` and `/shipkit:lint`.
    Relentless(Goal),
    Standby,
    /// `/shipkit:plan-loop`.
    Plan(Goal, machine::Options),
    /// A command that started nothing. It is recorded so that CI cannot pass on an older result.
    Refused,
    /// `shipkit tasks`.
    Tasks,
    /// `shipkit run`.
    Run,
}

impl Kind {
    pub fn goal(&self) -> Option<&Goal> {
        match self {
            Self::Skill(goal) | Self::Loop(goal) | Self::Relentless(goal) | Self::Plan(goal, _) => Some(goal),
            Self::File | Self::Standby | Self::Refused | Self::Tasks | Self::Run => None,
        }
    }

    pub fn checks(&self) -> Option<&Checks> {
        self.goal()?.finish.checks()
    }

    pub fn promise(&self) -> Option<&str> {
        self.goal()?.finish.promise()
    }

    /// Whether its iterations are judged by what they change in the tree.
    pub fn watches_tree(&self) -> bool {
        matches!(self, Self::Plan(..))
            || self.goal().is_some_and(|goal| goal.stall_limit > 0 || goal.finish.checks().is_some())
    }

    /// A plan that lies among the project's own files. Ticking it is not work.
    pub fn plan_file(&self) -> Option<&std::path::Path> {
        if let Self::Plan(_, options) = self { options.plan.as_deref() } else { None }
    }

    pub fn is_runner(&self) -> bool {
        matches!(self, Self::Tasks | Self::Run)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopState {
    pub phase: Phase,
    pub limits: Limits,
    /// `iterations` includes the one under way in a session loop, and only finished ones in a runner.
    pub spent: Spent,
    /// The process that drives the loop: Claude Code, or a runner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_check: Option<CheckMark>,
    #[serde(default, skip_serializing_if = "Trend::is_empty")]
    pub trend: Trend,
    /// What is being worked on, in a few words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub activity: Option<String>,
    /// What a person has to do, while a running loop waits for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs_input: Option<String>,
    /// What to type for a runner that has ended with work left to do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resume_command: Option<String>,
    #[serde(rename = "seat", default, skip_serializing_if = "is_default")]
    pub binding: SessionBinding,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Box<Progress>>,
}

/// A loop's place in a Claude Code session. A runner's is empty. It is stored as one flat object.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionBinding {
    #[serde(flatten)]
    pub file: FileLocation,
    #[serde(flatten)]
    pub owner: Owner,
    #[serde(flatten)]
    pub transcript: TranscriptPosition,
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(flatten)]
    pub carried: Carried,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileLocation {
    #[serde(rename = "file")]
    pub name: String,
    /// The folder that holds its `.shipkit/`, if that is in another work tree than the project.
    #[serde(skip_serializing_if = "is_default")]
    pub tree: Option<OsString>,
    /// While the skill may still write a state file of its own: the files that were there before it started.
    #[serde(rename = "bystanders", skip_serializing_if = "is_default")]
    pub preexisting_files: Option<Vec<Digest>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Owner {
    /// `None` until a session takes the loop.
    pub session: Option<String>,
    /// That session has ended.
    #[serde(skip_serializing_if = "is_default")]
    pub left: bool,
    /// It was paused or cancelled from outside in the middle of a turn, and that turn has yet to stop.
    #[serde(rename = "halting", skip_serializing_if = "is_default")]
    pub stop_requested: bool,
    /// Why it is paused, if nobody asked for that. The session's next prompt may then set it going.
    #[serde(skip_serializing_if = "is_default")]
    pub accident: Option<Accident>,
    /// The model has been told that the loop's time or tokens are running out.
    #[serde(skip_serializing_if = "is_default")]
    pub was_warned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Accident {
    Interrupted,
    ApiFailure,
}

/// A permission prompt or a question. No event tells of its answer, but the transcripts then gain a tool's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialog {
    pub transcript: OsString,
    pub shown_at: Meter,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TranscriptPosition {
    #[serde(skip_serializing_if = "is_default")]
    pub cursor: Option<Cursor>,
    #[serde(skip_serializing_if = "is_default")]
    pub meter: Option<Meter>,
    #[serde(skip_serializing_if = "is_default")]
    pub dialog: Option<Dialog>,
    /// The transcript of the session that ran the loop last, and since when it has.
    #[serde(skip_serializing_if = "is_default")]
    pub kept_in: Option<(String, DateTime<Utc>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    #[serde(skip_serializing_if = "is_default")]
    pub stall: Stall,
    /// Stops in a row that were let through for background work.
    #[serde(skip_serializing_if = "is_default")]
    pub parked_stops: u32,
    /// How far edits of the state file have moved the count, without any iteration being run.
    #[serde(rename = "rounds_skipped", skip_serializing_if = "is_default")]
    pub iterations_skipped: i64,
    /// How many loops led to this one with no person in between.
    #[serde(rename = "ancestors", skip_serializing_if = "is_default")]
    pub chain_length: u32,
    /// API failures in a row, with no work between them.
    #[serde(skip_serializing_if = "is_default")]
    pub api_failures: u32,
    /// The [`Event::Typed`] entries in the journal, which need not be read through if there is none.
    #[serde(skip_serializing_if = "is_default")]
    pub typed_messages: u32,
}

/// What one stop leaves for a later one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Carried {
    /// The background jobs that are still running after one full wait.
    #[serde(skip_serializing_if = "is_default")]
    pub slow_jobs: Vec<String>,
    /// The iteration under way was given a message from `shipkit send`.
    #[serde(skip_serializing_if = "is_default")]
    pub owes_reply: bool,
    /// It was verified, and files changed after that. A passing check is all that it needs to end again.
    #[serde(skip_serializing_if = "is_default")]
    pub needs_recheck: bool,
    /// A subagent, a workflow or a teammate may be editing files. They are the model's edits, even if the loop pauses or ends meanwhile.
    #[serde(skip_serializing_if = "is_default")]
    pub has_subagent: bool,
}

impl SessionBinding {
    pub fn owned_by(session: Option<&str>) -> Self {
        Self { owner: Owner { session: session.map(Into::into), ..Owner::default() }, ..Self::default() }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl LoopState {
    pub fn note_check(&mut self, evidence: &Evidence) {
        self.last_check = evidence.mark();
        self.trend.clone_from(evidence.trend());
    }

    pub fn running(limits: Limits, pid: Option<u32>) -> Self {
        Self {
            phase: Phase::Running,
            limits,
            spent: Spent::default(),
            pid,
            last_check: None,
            trend: Trend::default(),
            activity: None,
            needs_input: None,
            resume_command: None,
            binding: SessionBinding::default(),
            plan: None,
        }
    }

    pub fn iterations_run(&self) -> u32 {
        u32::try_from(i64::from(self.spent.iterations) - self.binding.counts.iterations_skipped)
            .unwrap_or(self.spent.iterations)
    }

    /// The ending that a plan loop has reached, while its turn of reflection runs. Nothing can change it.
    pub fn pending_ending(&self) -> Option<&Ending> {
        self.plan.as_ref()?.ending.as_ref()
    }

    pub fn ending(&self) -> Option<&Ending> {
        if let Phase::Ended(ending) = &self.phase { Some(ending) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The model is at work.
    Running,
    /// A stop was let through, and the loop goes on at the next.
    Parked,
    /// The hook waits: for a standby's next message, or for background work.
    Waiting,
    Paused(String),
    Ended(Ending),
}

impl Phase {
    /// Whether the loop's clock runs.
    pub fn is_active(&self) -> bool {
        matches!(self, Self::Running | Self::Parked | Self::Waiting)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Started,
    #[serde(rename = "round")]
    Iteration(Iteration),
    /// From `shipkit send`, as it was passed to the model.
    Message(String),
    /// The model's whole final message in an iteration that had such a message.
    Reply(String),
    /// What the user typed into the session while the loop ran.
    Typed(String),
    Paused,
    Resumed,
    /// Only the state changed.
    Updated,
}

impl Event {
    pub fn reply(said: &str) -> Self {
        const LONGEST: usize = 100_000;
        Self::Reply(crate::text::abridged(said.trim(), LONGEST, "\n[…]\n").into())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Iteration {
    pub number: u32,
    /// How it went, in one line.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// The model's own account of it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub notes: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Box<IterationRecord>>,
}

//! What came of a call.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::Value;

use crate::check::WorkTimes;
use crate::engine::tokens::Tokens;

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub end: End,
    /// The model's word on the work, which is its last message unless a hook or a job made it answer again.
    pub text: String,
    /// The answer to a question with a schema.
    pub structured: Option<Value>,
    /// The session as this call left it, if the model said anything in it.
    pub session: Option<Session>,
    /// What this call alone cost.
    pub dollars: f64,
    pub tokens: Tokens,
    pub denials: Vec<Denial>,
    /// `auto` was asked for, and claude could not use it.
    pub auto_unavailable: bool,
    /// Why the log is incomplete.
    pub log_fault: Option<String>,
    pub work_times: WorkTimes,
    /// The files that the agent is known to have written.
    pub written: Vec<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// The model ended its turn, which says nothing about the work.
    Finished,
    /// An error or a timeout that another attempt may not meet.
    Failed(String),
    /// A usage limit or an outage, which waiting cures.
    Unavailable {
        cause: String,
        until: Option<DateTime<Utc>>,
    },
    /// Every call would end so: a bad key, no credit, an unknown model or flag.
    Refused(String),
    /// The session to go on from no longer exists.
    SessionLost,
    /// One of the user's hooks blocked the prompt or halted the turn, as it would again.
    StoppedByHook(String),
    OverBudget,
    /// The watcher or a signal ended it.
    Stopped,
}

/// A conversation that a later call can go on from.
#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    id: String,
    total_dollars: f64,
    /// How long the conversation was at its last request. Zero if that is not known.
    pub tokens: u64,
}

impl Session {
    /// `None` unless `id` is a plain id: `--resume` would also take a flag, a path or a search term.
    pub fn new(id: &str, total_dollars: f64) -> Option<Self> {
        let plain = id.starts_with(|c: char| c.is_ascii_alphanumeric())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        plain.then(|| Self { id: id.into(), total_dollars, tokens: 0 })
    }

    pub fn of_length(self, tokens: u64) -> Self {
        Self { tokens, ..self }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// The running total that claude reports, which includes the sessions that this one was forked from.
    pub fn total_dollars(&self) -> f64 {
        self.total_dollars
    }
}

/// A tool call that was not allowed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Denial {
    pub tool_name: String,
    pub tool_input: ToolInput,
    pub(super) auto_mode_unchecked: Option<Value>,
}

/// The little of a tool's input that is worth showing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct ToolInput {
    command: Value,
    file_path: Value,
    pattern: Value,
    url: Value,
}

impl ToolInput {
    pub(super) fn file(&self) -> Option<PathBuf> {
        self.file_path.as_str().map(Into::into)
    }

    pub fn subject(&self) -> &str {
        [&self.command, &self.file_path, &self.pattern, &self.url].into_iter().find_map(Value::as_str).unwrap_or("")
    }
}

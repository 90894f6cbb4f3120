//! What a loop's journal holds: what was asked for, what happened, and where the loop stands.
//!
//! These types are a stored format. A new field needs a default, and none may be renamed.

use serde::{Deserialize, Serialize};

use super::limits::{Limits, Spent};
use super::outcome::Ending;

/// What the user asked for. It never changes, and it is the only source of commands to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub name: String,
    pub kind: Kind,
    pub task: String,
    pub limits: Limits,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// `shipkit tasks`.
    Tasks,
    /// `shipkit run`.
    Run,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub phase: Phase,
    pub limits: Limits,
    /// `rounds` includes the one under way in a session loop, and only finished ones in a runner.
    pub spent: Spent,
    /// The process that drives the loop: Claude Code, or a runner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_check: Option<CheckMark>,
    /// What is being worked on, in a few words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub activity: Option<String>,
}

impl Standing {
    pub fn running(limits: Limits, pid: Option<u32>) -> Self {
        Self { phase: Phase::Running, limits, spent: Spent::default(), pid, last_check: None, activity: None }
    }

    pub fn ending(&self) -> Option<&Ending> {
        if let Phase::Ended(ending) = &self.phase { Some(ending) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Running,
    Ended(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckMark {
    Passed,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Started,
    Round(Round),
    Resumed,
    /// Only the standing changed.
    Updated,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Round {
    pub number: u32,
    /// How it went, in one line.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    /// The model's own account of it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub notes: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<String>,
}

//! The user's checks, and what running them can show.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::text::digest::Digest;
use crate::text::units::format_duration;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_mins(10);

/// Shell commands that must all pass. They come only from what the user typed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checks {
    pub commands: Vec<String>,
    /// For each command.
    pub timeout: Duration,
}

impl Checks {
    /// `None` if there is no command, so that an empty list can never pass.
    pub fn new(commands: Vec<String>, timeout: Duration) -> Option<Self> {
        (!commands.is_empty()).then_some(Self { commands, timeout })
    }

    /// For example: `` `cargo test` and `cargo clippy` ``.
    pub fn listed(&self) -> String {
        listed(&self.commands)
    }
}

pub fn listed(commands: &[String]) -> String {
    format!("`{}`", crate::text::one_line(&commands.join("` and `"), 1_000))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Checked {
    Passed,
    /// The first command that failed; those after it were not run.
    Failed(Failure),
    /// A mistake to tell the user about, not a failure to loop on.
    CannotStart {
        command: String,
        cause: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub command: String,
    pub exit: FailedExit,
    /// The part of the output that explains the failure: printable, and at most [`EXCERPT_UNITS`] long.
    pub excerpt: String,
    /// Equal for two failures that differ only in timings and temporary paths.
    pub signature: Digest,
    pub log: PathBuf,
}

pub const EXCERPT_UNITS: usize = 3_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailedExit {
    Code(i32),
    Signal,
    Timeout(Duration),
}

impl Failure {
    /// For example: `` `cargo test` failed with exit code 101``.
    pub fn headline(&self) -> String {
        let how = match self.exit {
            FailedExit::Code(code) => format!("failed with exit code {code}"),
            FailedExit::Signal => "was ended by a signal".into(),
            FailedExit::Timeout(limit) => format!("timed out after {}", format_duration(limit)),
        };
        format!("`{}` {how}", crate::text::one_line(&self.command, 200))
    }

    /// All that the model is told about it.
    pub fn explanation(&self) -> String {
        let output =
            if self.excerpt.is_empty() { ", and printed nothing.".into() } else { format!(":\n{}", self.excerpt) };
        format!("The check {}{output}\nFull log: {}", self.headline(), self.log.display())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckMark {
    Passed,
    Failed,
}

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

/// How many tests a runner reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
}

impl Counts {
    pub fn ran(self) -> u32 {
        self.passed.saturating_add(self.failed)
    }

    pub fn add(&mut self, other: Self) {
        self.passed = self.passed.saturating_add(other.passed);
        self.failed = self.failed.saturating_add(other.failed);
        self.skipped = self.skipped.saturating_add(other.skipped);
    }
}

pub const MOST_NAMES: usize = 20;

/// What the output of a loop's checks says, summed over the commands that ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// `None` if no test runner gave its closing lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counts: Option<Counts>,
    /// How many of the counted failures are no tests of their own: failed teardowns and subtests.
    #[serde(skip_serializing_if = "is_zero")]
    pub surplus_failures: u32,
    /// Without `-v`, go tells only of failures.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub passes_unknown: bool,
    /// The run stopped early, so there may be more tests and more failures.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// The first [`MOST_NAMES`] tests that failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<String>,
    /// The command that failed missed a coverage threshold, and none of its tests failed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub coverage_only: bool,
    /// The project's files that the first failure names, relative to where the check ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Report {
    /// How many tests ran, if that is all of them and so can be compared with another run.
    pub fn ran(&self) -> Option<u32> {
        if self.partial || self.passes_unknown { None } else { self.counts.map(Counts::ran) }
    }

    /// At least this many tests fail.
    pub fn failed(&self) -> Option<u32> {
        self.counts.map(|counts| counts.failed)
    }

    /// Takes in the report of the next command.
    pub fn add(&mut self, next: Self) {
        if let Some(counts) = next.counts {
            self.counts.get_or_insert_default().add(counts);
        }
        self.surplus_failures = self.surplus_failures.saturating_add(next.surplus_failures);
        self.passes_unknown |= next.passes_unknown;
        self.partial |= next.partial;
        self.failing.extend(next.failing);
        self.failing.truncate(MOST_NAMES);
        self.coverage_only = next.coverage_only;
        self.files = next.files;
    }
}

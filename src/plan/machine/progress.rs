//! What the journal keeps about a plan loop. None of it grows with the plan.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::{Ledger, StepState};
use crate::engine::outcome::{Ending, Outcome};
use crate::plan::file::{Brief, Key, Plan};
use crate::text::one_line;

const NAME_UNITS: usize = 160;
const LABEL_UNITS: usize = 60;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The turn under way.
    pub turn: Turn,
    /// How the iteration before it went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last: Option<StepResult>,
    /// What went wrong in that iteration, or what the review found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Once this is set, no further iteration is judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check_passed: Option<bool>,
    /// The project's root in the work tree that holds the plan, if that is not the project's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tree: Option<OsString>,
    pub failures_in_a_row: u32,
    /// Iterations in a row that neither finished their step nor failed.
    #[serde(rename = "unfinished_rounds")]
    pub unfinished_iterations: u32,
    pub errors: u32,
    pub retries: u32,
    pub fixer_calls: u32,
    pub planner_calls: u32,
    /// The loop is paused for the user to read and edit the plan.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) awaits_approval: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) cap_is_sized: bool,
    pub(super) given_up_in_a_row: u32,
    pub(super) unusable_plans: u32,
    /// For the steps that have failed and are neither done nor given up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) failures: Vec<(Key, u32)>,
}

impl Progress {
    /// What `plan` says about the step that is to be worked on.
    pub fn brief(&self, plan: &Plan) -> Option<Brief> {
        if let Turn::Work { step, .. } = &self.turn { plan.brief(step.key) } else { None }
    }

    /// /cw:loop's word for `ending`, where it has one.
    pub fn exit_reason(&self, ending: &Ending, ledger: &Ledger) -> &'static str {
        match ending.outcome {
            Outcome::Success(_) if ledger.count(&[StepState::Open]) > 0 => "completion_promise_detected",
            Outcome::Success(_) => "all_steps_complete",
            Outcome::Failed if self.failures_in_a_row >= 3 => "consecutive_failures",
            Outcome::Cancelled => "manual_abort",
            other => other.word(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    /// Write the plan.
    #[default]
    Plan,
    /// Make the plan usable.
    #[serde(rename = "mend")]
    Repair,
    /// Put back the steps that were deleted.
    Restore,
    Work {
        step: StepName,
        approach: Approach,
    },
    /// Review this step and any others that are ticked and not yet reviewed. Cycles count from 1.
    Review {
        step: StepName,
        cycle: u8,
    },
    /// Fix what the review found.
    Amend {
        step: StepName,
    },
    /// No step is open, but only the end of a turn can show that the check passes.
    Confirm,
}

impl Turn {
    pub fn step(&self) -> Option<&StepName> {
        match self {
            Self::Work { step, .. } | Self::Review { step, .. } | Self::Amend { step } => Some(step),
            Self::Plan | Self::Repair | Self::Restore | Self::Confirm => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approach {
    Build,
    Retry,
    Fixer,
    /// Replace the step with sub-steps.
    Alternative,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepName {
    pub(super) key: Key,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<String>,
    pub title: String,
    /// The step that it supersedes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part_of: Option<String>,
}

impl StepName {
    /// Its number, or else the start of its title.
    pub fn label(&self) -> String {
        one_line(self.number.as_ref().unwrap_or(&self.title), LABEL_UNITS)
    }

    pub(super) fn of(plan: &Plan, place: usize) -> Self {
        let step = &plan.parts()[place];
        Self {
            key: step.key,
            number: step.number().map(|number| one_line(number, NAME_UNITS)),
            title: one_line(step.title(), NAME_UNITS),
            part_of: plan.lineage(place).nth(1).map(|outer| one_line(&outer.name, NAME_UNITS)),
        }
    }
}

impl std::fmt::Display for StepName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.number {
            Some(number) if self.title.is_empty() => write!(formatter, "{number}"),
            Some(number) => write!(formatter, "{number}: {}", self.title),
            None => write!(formatter, "\"{}\"", self.title),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StepResult {
    Success,
    Partial,
    Failure,
    NoProgress,
    Skipped,
    QaFailed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IterationRecord {
    pub turn: Turn,
    pub verdict: StepResult,
    /// The numbers, or else the titles, of the first fifty steps that it ticked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub completed: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// The level of recovery that it led to, from 1 (retry) to 5 (abort), or 0.
    #[serde(default)]
    pub recovery_level: u8,
    /// Whether its reply ended with the promise.
    #[serde(default)]
    pub promised: bool,
}

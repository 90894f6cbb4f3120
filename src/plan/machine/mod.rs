//! The plan loop's state machine: it picks the step, judges the iteration and decides how to recover.
//!
//! [`start`], [`judge`] and [`resume`] update a [`Progress`] and a [`Ledger`]. Save in this order: the progress, the
//! plan's edits, the ledger. A crash between two of them then repeats a little work, and never takes any for done.
//!
//! What derives `Serialize` here is a stored format. A new field needs a default, and none may be renamed.

mod board;
mod cap;
mod judge;
mod ledger;
mod opening;
mod progress;
mod recovery;
mod review;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::judge::judge;
pub use self::ledger::{Ledger, StepState};
pub use self::opening::{resume, start};
pub use self::progress::{Approach, IterationRecord, Progress, StepName, StepResult, Turn};
pub use self::recovery::ATTEMPTS;
pub use self::review::Severity;

use super::file::{Brief, Edit, Plan, PlanError, Shape};
use crate::engine::evidence::Evidence;
use crate::engine::outcome::Ending;

pub const DEFAULT_PLAN: &str = ".caw/task_plan.md";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "independent switches, as the user typed them")]
pub struct Options {
    /// The file given with `--plan`, absolute or from the project's root. Without one, the first iteration writes a plan.
    pub plan: Option<PathBuf>,
    /// How that file was read at the start. A plan that the model writes is a checklist.
    pub shape: Shape,
    pub auto_fix: bool,
    pub reflect: bool,
    pub verbose: bool,
    /// If each step is reviewed, the least severity that must be fixed.
    pub qa: Option<Severity>,
    /// The user chose the promise, so the model is told of it.
    pub offers_promise: bool,
    /// Pause for the user's approval once the plan is written.
    pub plan_only: bool,
    /// The user gave no cap, so the plan's size sets it.
    pub cap_grows: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            plan: None,
            shape: Shape::Checklist,
            auto_fix: true,
            reflect: true,
            verbose: false,
            qa: None,
            offers_promise: false,
            plan_only: false,
            cap_grows: false,
        }
    }
}

impl Options {
    /// A review is an iteration too.
    pub fn iterations_a_step(&self) -> u32 {
        if self.qa.is_some() { 2 } else { 1 }
    }

    pub fn plan_path(&self) -> &std::path::Path {
        self.plan.as_deref().unwrap_or(DEFAULT_PLAN.as_ref())
    }
}

/// What an iteration left behind.
pub struct Observation<'a> {
    pub plan: Result<Plan, PlanError>,
    /// The model's final message.
    pub reply: &'a str,
    /// The text that, given as a promise, ends the loop early.
    pub promise: Option<&'a str>,
    pub evidence: &'a Evidence,
    pub limit: Option<Ending>,
}

#[derive(Debug)]
pub struct Decision {
    pub record: IterationRecord,
    pub changes: Changes,
    pub next: Next,
    /// For the step of the next turn.
    pub brief: Option<Brief>,
}

/// What to write once the progress is saved.
#[derive(Debug, Default)]
pub struct Changes {
    pub edits: Vec<Edit>,
    pub ledger_changed: bool,
}

impl Changes {
    fn replacing(ledger: &mut Ledger, new: Ledger, edits: Vec<Edit>) -> Self {
        let ledger_changed = new != *ledger;
        *ledger = new;
        Self { edits, ledger_changed }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    /// Another iteration, for [`Progress::turn`].
    Iteration,
    /// The plan is written, and the user asked to see it first.
    AwaitApproval,
    /// One turn of reflection, which is no iteration. The loop then ends with [`Progress::ending`], whatever happens.
    Reflect,
    End(Ending),
}

#[cfg(test)]
pub mod tests;

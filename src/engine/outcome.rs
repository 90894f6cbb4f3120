//! The ways in which a loop ends, shared by all four kinds of loop.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::evidence::Success;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// The state file was deleted, which is neither success nor failure.
    Removed,
    /// A skill with no check ran as many iterations as were asked for. That is neither success nor failure.
    Finished,
    Blocked,
    Stalled,
    MaxIterationsReached,
    TimedOut,
    OverBudget,
    Failed,
    Cancelled,
    #[serde(untagged)]
    Success(Success),
}

impl Outcome {
    pub fn success(self) -> Option<Success> {
        if let Self::Success(success) = self { Some(success) } else { None }
    }

    pub fn is_success(self) -> bool {
        self.success().is_some()
    }

    pub fn is_verified(self) -> bool {
        self.success().is_some_and(Success::is_verified)
    }

    pub fn needs_review(self) -> bool {
        self.success().is_some_and(Success::needs_review)
    }

    pub fn because(self, reason: impl Into<String>) -> Ending {
        Ending { outcome: self, reason: reason.into() }
    }

    pub fn word(self) -> &'static str {
        self.success().map_or(self.into(), Success::word)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.word())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    pub outcome: Outcome,
    /// A lower-case clause that can follow a colon.
    pub reason: String,
}

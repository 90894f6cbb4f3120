//! The ways in which a loop ends, shared by all four kinds of loop.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// shipkit ran the user's check, and it passed with the protected files unchanged.
    Verified,
    /// There is no check, so only the model's word stands behind it.
    Claimed,
    /// The state file was deleted, which is neither success nor failure.
    Removed,
    Blocked,
    Stalled,
    MaxIterationsReached,
    TimedOut,
    OverBudget,
    Failed,
    Cancelled,
}

impl Outcome {
    /// The outcome of finished work, which depends only on whether a check stands behind it.
    pub fn of_success(checked: bool) -> Self {
        if checked { Self::Verified } else { Self::Claimed }
    }

    pub fn is_success(self) -> bool {
        matches!(self, Self::Verified | Self::Claimed)
    }

    pub fn because(self, reason: impl Into<String>) -> Ending {
        Ending { outcome: self, reason: reason.into() }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Verified => "verified",
            Self::Claimed => "claimed",
            Self::Removed => "removed",
            Self::Blocked => "blocked",
            Self::Stalled => "stalled",
            Self::MaxIterationsReached => "max_iterations_reached",
            Self::TimedOut => "timed_out",
            Self::OverBudget => "over_budget",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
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

//! Counts iterations in a row that changed nothing.

use serde::{Deserialize, Serialize};

use super::outcome::{Ending, Outcome};
use crate::text::units::counted;

pub const DEFAULT_STALL_LIMIT: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stall {
    #[serde(rename = "idle_rounds")]
    idle_iterations: u32,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub enum StallState {
    #[default]
    Moving,
    /// One more iteration without change ends the loop.
    LastChance,
    Stalled(Ending),
}

impl Stall {
    /// Counts an iteration. A `stall_limit` of zero never gives up.
    pub fn count(&mut self, progressed: bool, stall_limit: u32) -> StallState {
        self.idle_iterations = if progressed { 0 } else { self.idle_iterations.saturating_add(1) };
        match stall_limit.saturating_sub(self.idle_iterations) {
            _ if stall_limit == 0 || progressed => StallState::Moving,
            0 => StallState::Stalled(
                Outcome::Stalled
                    .because(format!("{} in a row changed nothing", counted(self.idle_iterations, "iteration"))),
            ),
            1 => StallState::LastChance,
            _ => StallState::Moving,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_comes_one_iteration_before_the_end_and_progress_starts_the_count_again() {
        for (progress, limit, expected) in [("---", 3, ".?!"), ("----", 0, "...."), ("--+-+-", 3, ".?....")] {
            let mut stall = Stall::default();
            let letter = |mark| match stall.count(mark == '+', limit) {
                StallState::Moving => '.',
                StallState::LastChance => '?',
                StallState::Stalled(_) => '!',
            };
            assert_eq!(progress.chars().map(letter).collect::<String>(), expected);
        }
    }
}

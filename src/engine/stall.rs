//! Counts iterations in a row that changed nothing.

use serde::{Deserialize, Serialize};

use super::outcome::{Ending, Outcome};
use crate::text::digest::Digest;
use crate::text::units::counted;

pub const DEFAULT_STALL_LIMIT: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stall {
    tree: Option<Digest>,
    failure: Option<Digest>,
    #[serde(rename = "idle_rounds")]
    idle_iterations: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub enum StallState {
    Moving,
    /// One more iteration without change ends the loop.
    LastChance,
    Stalled(Ending),
}

impl Stall {
    pub fn starting_from(tree: Option<Digest>) -> Self {
        Self { tree, ..Self::default() }
    }

    /// Takes in the tree and the check's failure after an iteration, and says whether either changed.
    /// The first failure has nothing to differ from, so it is no progress.
    pub fn changed(&mut self, tree: Digest, failure: Option<Digest>) -> bool {
        let changed = self.tree != Some(tree) || self.failure.is_some_and(|old| Some(old) != failure);
        (self.tree, self.failure) = (Some(tree), failure);
        changed
    }

    /// Takes in the tree as the check left it, so that what the check wrote is not the next iteration's progress.
    pub fn rebase(&mut self, tree: Digest) {
        self.tree = Some(tree);
    }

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

    fn motions(iterations: &[(&str, &str)], stall_limit: u32) -> String {
        let mut stall = Stall::starting_from(Some(Digest::of("a")));
        let letter = |&(tree, failure): &(&str, &str)| {
            let changed = stall.changed(Digest::of(tree), Some(Digest::of(failure)));
            match stall.count(changed, stall_limit) {
                StallState::Moving => '.',
                StallState::LastChance => '?',
                StallState::Stalled(_) => '!',
            }
        };
        iterations.iter().map(letter).collect()
    }

    #[test]
    fn a_warning_comes_one_iteration_before_the_end() {
        assert_eq!(motions(&[("a", "x"); 3], 3), ".?!");
        assert_eq!(motions(&[("a", "x"); 4], 0), "....");
    }

    #[test]
    fn a_changed_tree_or_a_different_failure_starts_the_count_again() {
        assert_eq!(motions(&[("a", "x"), ("a", "x"), ("b", "x"), ("b", "x"), ("b", "y"), ("b", "y")], 3), ".?....");
    }
}

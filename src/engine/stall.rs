//! Counts rounds in a row that changed nothing.

use serde::{Deserialize, Serialize};

use super::outcome::{Ending, Outcome};
use crate::text::digest::Digest;
use crate::text::units::counted;

pub const DEFAULT_PATIENCE: u32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stall {
    tree: Option<Digest>,
    failure: Option<Digest>,
    idle_rounds: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Motion {
    Moving,
    /// One more round without change ends the loop.
    LastChance,
    Stalled(Ending),
}

impl Stall {
    pub fn starting_from(tree: Option<Digest>) -> Self {
        Self { tree, ..Self::default() }
    }

    /// Takes in the tree and the check's failure after a round, and says whether either changed.
    /// The first failure has nothing to differ from, so it is no progress.
    pub fn changed(&mut self, tree: Digest, failure: Option<Digest>) -> bool {
        let changed = self.tree != Some(tree) || self.failure.is_some_and(|old| Some(old) != failure);
        (self.tree, self.failure) = (Some(tree), failure);
        changed
    }

    /// Takes in the tree as the check left it, so that what the check wrote is not the next round's progress.
    pub fn rebase(&mut self, tree: Digest) {
        self.tree = Some(tree);
    }

    /// Counts a round. A `patience` of zero never gives up.
    pub fn count(&mut self, progressed: bool, patience: u32) -> Motion {
        self.idle_rounds = if progressed { 0 } else { self.idle_rounds.saturating_add(1) };
        match patience.saturating_sub(self.idle_rounds) {
            _ if patience == 0 || progressed => Motion::Moving,
            0 => Motion::Stalled(
                Outcome::Stalled.because(format!("{} in a row changed nothing", counted(self.idle_rounds, "round"))),
            ),
            1 => Motion::LastChance,
            _ => Motion::Moving,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn motions(rounds: &[(&str, &str)], patience: u32) -> String {
        let mut stall = Stall::starting_from(Some(Digest::of("a")));
        let letter = |&(tree, failure): &(&str, &str)| {
            let changed = stall.changed(Digest::of(tree), Some(Digest::of(failure)));
            match stall.count(changed, patience) {
                Motion::Moving => '.',
                Motion::LastChance => '?',
                Motion::Stalled(_) => '!',
            }
        };
        rounds.iter().map(letter).collect()
    }

    #[test]
    fn a_warning_comes_one_round_before_the_end() {
        assert_eq!(motions(&[("a", "x"); 3], 3), ".?!");
        assert_eq!(motions(&[("a", "x"); 4], 0), "....");
    }

    #[test]
    fn a_changed_tree_or_a_different_failure_starts_the_count_again() {
        assert_eq!(motions(&[("a", "x"), ("a", "x"), ("b", "x"), ("b", "x"), ("b", "y"), ("b", "y")], 3), ".?....");
    }
}

//! Counts errors, completion signals and idle iterations, and says when they end the run.

use crate::engine::limits::{Limits, Spent};
use crate::engine::outcome::{Ending, Outcome};
use crate::engine::stall::{Stall, StallState};

pub const MOST_ERRORS: u32 = 3;
const MOST_FREE: u32 = 3;

#[derive(Debug, Default)]
pub struct Tally {
    errors: u32,
    signals: u32,
    /// What the newest of those signals would end the run as.
    success: Option<Ending>,
    stall: Stall,
    stall_state: StallState,
}

impl Tally {
    /// `success` is there if the model gave the signal and the verifier accepted it.
    pub fn succeeded(&mut self, changed: bool, success: Option<Ending>, stall_limit: u32) {
        self.errors = 0;
        self.signals = if success.is_some() { self.signals + 1 } else { 0 };
        self.stall_state = self.stall.count(changed || success.is_some(), stall_limit);
        self.success = success;
    }

    pub fn failed(&mut self, cause: &str) -> Option<Ending> {
        self.errors += 1;
        self.signals = 0;
        (self.errors >= MOST_ERRORS)
            .then(|| Outcome::Failed.because(format!("{MOST_ERRORS} iterations in a row failed; in the last, {cause}")))
    }

    pub fn errors(&self) -> u32 {
        self.errors
    }

    pub fn signals(&self) -> u32 {
        self.signals
    }

    pub fn is_last_chance(&self) -> bool {
        self.stall_state == StallState::LastChance
    }

    /// Success in the last allowed iteration is success, and a run that was ending anyway has not stalled.
    pub fn ending(&self, threshold: u32, limits: &Limits, spent: &Spent) -> Option<Ending> {
        if self.signals >= threshold {
            return self.success.clone();
        }
        if (limits.iterations, limits.time) == (None, None) && spent.iterations >= MOST_FREE && spent.dollars <= 0.0 {
            let reason = "claude reports no cost, so --max-cost alone would never end the run; add another limit";
            return Some(Outcome::Failed.because(reason));
        }
        limits.reached(spent).or_else(|| match &self.stall_state {
            StallState::Stalled(ending) => Some(ending.clone()),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::claim::Claim;
    use crate::engine::evidence::Evidence;

    /// `c` changes something, `n` does not, `s` signals and `e` fails.
    fn end_of(iterations: &str, most: u32) -> Option<(usize, &'static str)> {
        let mut tally = Tally::default();
        let limits = Limits { iterations: Some(most), ..Limits::default() };
        let mut spent = Spent::default();
        iterations.chars().zip(1..).find_map(|(kind, number)| {
            if kind == 'e' {
                return tally.failed("").map(|ending| (number, ending.outcome.word()));
            }
            spent.iterations += 1;
            let claim = if kind == 's' { Claim::Done } else { Claim::Neither };
            tally.succeeded(kind == 'c', Evidence::unchecked().accept(&claim, ""), 3);
            tally.ending(3, &limits, &spent).map(|ending| (number, ending.outcome.word()))
        })
    }

    #[test]
    fn only_unbroken_rows_end_a_run() {
        let cases = [
            ("sscsss", 9, Some((6, "claimed"))),
            ("ssess", 9, None),
            ("sss", 3, Some((3, "claimed"))),
            ("eeceee", 9, Some((6, "failed"))),
            ("eeceec", 2, Some((6, "max_iterations_reached"))),
            ("nnsnnn", 9, Some((6, "stalled"))),
            ("nnn", 3, Some((3, "max_iterations_reached"))),
        ];
        for (iterations, most, expected) in cases {
            assert_eq!(end_of(iterations, most), expected, "{iterations}");
        }
    }
}

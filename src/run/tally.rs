//! Counts errors, completion signals and idle iterations, and says when they end the run.

use crate::engine::limits::{Limits, Spent};
use crate::engine::outcome::{Ending, Outcome};
use crate::engine::stall::{Stall, StallState};
use crate::text::units::counted;

pub const MOST_ERRORS: u32 = 3;
const MOST_FREE: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub threshold: u32,
    pub stall_limit: u32,
    pub has_check: bool,
}

#[derive(Debug)]
pub struct Tally {
    rules: Rules,
    errors: u32,
    signals: u32,
    stall: Stall,
    stall_state: StallState,
}

impl Tally {
    pub fn new(rules: Rules) -> Self {
        Self { rules, errors: 0, signals: 0, stall: Stall::default(), stall_state: StallState::Moving }
    }

    /// `signalled` only if the check, when there is one, passed too.
    pub fn succeeded(&mut self, changed: bool, signalled: bool) {
        self.errors = 0;
        self.signals = if signalled { self.signals + 1 } else { 0 };
        self.stall_state = self.stall.count(changed || signalled, self.rules.stall_limit);
    }

    pub fn failed(&mut self, cause: &str) -> Option<Ending> {
        (self.errors, self.signals) = (self.errors + 1, 0);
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
    pub fn ending(&self, limits: &Limits, spent: &Spent) -> Option<Ending> {
        if self.signals >= self.rules.threshold {
            let check = if self.rules.has_check { ", with the check passing" } else { "" };
            let reason = format!("the completion signal came {} in a row{check}", counted(self.signals, "time"));
            return Some(Outcome::of_success(self.rules.has_check).because(reason));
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

    /// `c` changes something, `n` does not, `s` signals and `e` fails.
    fn end_of(iterations: &str, most: u32) -> Option<(usize, Outcome)> {
        let mut tally = Tally::new(Rules { threshold: 3, stall_limit: 3, has_check: false });
        let (limits, mut spent) = (Limits { iterations: Some(most), ..Limits::default() }, Spent::default());
        iterations.chars().zip(1..).find_map(|(kind, number)| {
            if kind == 'e' {
                return tally.failed("").map(|ending| (number, ending.outcome));
            }
            spent.iterations += 1;
            tally.succeeded(kind == 'c', kind == 's');
            tally.ending(&limits, &spent).map(|ending| (number, ending.outcome))
        })
    }

    #[test]
    fn only_unbroken_rows_end_a_run() {
        let cases = [
            ("sscsss", 9, Some((6, Outcome::Claimed))),
            ("ssess", 9, None),
            ("sss", 3, Some((3, Outcome::Claimed))),
            ("eeceee", 9, Some((6, Outcome::Failed))),
            ("eeceec", 2, Some((6, Outcome::MaxIterationsReached))),
            ("nnsnnn", 9, Some((6, Outcome::Stalled))),
            ("nnn", 3, Some((3, Outcome::MaxIterationsReached))),
        ];
        for (iterations, most, expected) in cases {
            assert_eq!(end_of(iterations, most), expected, "{iterations}");
        }
    }
}

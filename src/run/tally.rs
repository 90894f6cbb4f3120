//! Counts errors, completion signals and idle iterations, and says when they end the run.

use crate::engine::limits::{Limits, Spent};
use crate::engine::outcome::{Ending, Outcome};
use crate::engine::stall::{Motion, Stall};
use crate::text::units::counted;

pub const MOST_ERRORS: u32 = 3;
const MOST_FREE: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub threshold: u32,
    pub stall_patience: u32,
    pub has_check: bool,
}

#[derive(Debug)]
pub struct Tally {
    rules: Rules,
    errors: u32,
    signals: u32,
    stall: Stall,
    motion: Motion,
}

impl Tally {
    pub fn new(rules: Rules) -> Self {
        Self { rules, errors: 0, signals: 0, stall: Stall::default(), motion: Motion::Moving }
    }

    /// `signalled` only if the check, when there is one, passed too.
    pub fn succeeded(&mut self, changed: bool, signalled: bool) {
        self.errors = 0;
        self.signals = if signalled { self.signals + 1 } else { 0 };
        self.motion = self.stall.count(changed || signalled, self.rules.stall_patience);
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
        self.motion == Motion::LastChance
    }

    /// Success in the last allowed iteration is success, and a run that was ending anyway has not stalled.
    pub fn ending(&self, limits: &Limits, spent: &Spent) -> Option<Ending> {
        if self.signals >= self.rules.threshold {
            let check = if self.rules.has_check { ", with the check passing" } else { "" };
            let reason = format!("the completion signal came {} in a row{check}", counted(self.signals, "time"));
            return Some(Outcome::of_success(self.rules.has_check).because(reason));
        }
        if (limits.rounds, limits.time) == (None, None) && spent.rounds >= MOST_FREE && spent.dollars <= 0.0 {
            let reason = "claude reports no cost, so --max-cost alone would never end the run; add another limit";
            return Some(Outcome::Failed.because(reason));
        }
        limits.reached(spent).or_else(|| match &self.motion {
            Motion::Stalled(ending) => Some(ending.clone()),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `c` changes something, `n` does not, `s` signals and `e` fails.
    fn end_of(iterations: &str, most: u32) -> Option<(usize, Outcome)> {
        let mut tally = Tally::new(Rules { threshold: 3, stall_patience: 3, has_check: false });
        let (limits, mut spent) = (Limits { rounds: Some(most), ..Limits::default() }, Spent::default());
        iterations.chars().zip(1..).find_map(|(kind, number)| {
            if kind == 'e' {
                return tally.failed("").map(|ending| (number, ending.outcome));
            }
            spent.rounds += 1;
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

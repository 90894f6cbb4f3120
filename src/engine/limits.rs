//! What a loop may spend, what it has spent, and which limit it has reached.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::outcome::{Ending, Outcome};
use super::tokens::Tokens;
use crate::text::units::{format_dollars, format_duration};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    #[serde(rename = "rounds", skip_serializing_if = "Option::is_none")]
    pub iterations: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Duration>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dollars: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spent {
    #[serde(rename = "rounds")]
    pub iterations: u32,
    pub time: Duration,
    /// All kinds together, as the limit counts them.
    pub tokens: u64,
    /// Empty in a journal of 0.1.0, which kept only the sum.
    #[serde(skip_serializing_if = "Tokens::is_zero")]
    pub tokens_by_kind: Tokens,
    /// Claude Code's estimate.
    pub dollars: f64,
}

impl Spent {
    pub fn add_tokens(&mut self, tokens: Tokens) {
        self.tokens = self.tokens.saturating_add(tokens.total());
        self.tokens_by_kind += tokens;
    }
}

/// Sums of prices carry rounding error, which must not buy one more call.
const NEGLIGIBLE_DOLLARS: f64 = 1e-9;

impl Limits {
    /// The limit that forbids another iteration, if any does.
    pub fn reached(&self, spent: &Spent) -> Option<Ending> {
        self.budget_reached(spent).or_else(|| {
            let cap = self.iterations.filter(|&cap| spent.iterations >= cap)?;
            Some(Outcome::MaxIterationsReached.because(format!("the iteration limit of {cap} was reached")))
        })
    }

    /// Like [`Self::reached`], for the limits that also run out within an iteration.
    pub fn budget_reached(&self, spent: &Spent) -> Option<Ending> {
        if let Some(time) = self.time.filter(|&time| spent.time >= time) {
            return Some(Outcome::TimedOut.because(format!("the time limit of {} was reached", format_duration(time))));
        }
        if let Some(tokens) = self.tokens.filter(|&tokens| spent.tokens >= tokens) {
            return Some(Outcome::OverBudget.because(format!("{} tokens were used, of {tokens}", spent.tokens)));
        }
        let dollars = self.dollars.filter(|&dollars| dollars - spent.dollars < NEGLIGIBLE_DOLLARS)?;
        let [spent, limit] = [spent.dollars, dollars].map(format_dollars);
        Some(Outcome::OverBudget.because(format!("{spent} was spent, of {limit}")))
    }

    /// Whether nine tenths of the time or of the tokens are gone.
    pub fn is_budget_low(&self, spent: &Spent) -> bool {
        self.time.is_some_and(|time| spent.time >= time / 10 * 9)
            || self.tokens.is_some_and(|tokens| spent.tokens >= tokens / 10 * 9)
    }

    pub fn time_left(&self, spent: &Spent) -> Option<Duration> {
        self.time.map(|time| time.saturating_sub(spent.time))
    }

    pub fn dollars_left(&self, spent: &Spent) -> Option<f64> {
        self.dollars.map(|dollars| (dollars - spent.dollars).max(0.0))
    }

    /// The limits for going on: those `asked` for, and a fresh `allowance` on top of any other that is used up.
    pub fn renewed(&self, asked: &Self, allowance: &Self, spent: &Spent) -> Self {
        fn pick<T: PartialOrd + Copy>(asked: Option<T>, old: Option<T>, spent: T, fresh: Option<T>) -> Option<T> {
            asked.or(if old.is_some_and(|old| spent >= old) { fresh } else { old })
        }
        let iterations = allowance.iterations.or(self.iterations).map(|more| spent.iterations.saturating_add(more));
        let time = allowance.time.or(self.time).map(|more| spent.time.saturating_add(more));
        let tokens = allowance.tokens.or(self.tokens).map(|more| spent.tokens.saturating_add(more));
        Self {
            iterations: pick(asked.iterations, self.iterations, spent.iterations, iterations),
            time: pick(asked.time, self.time, spent.time, time),
            tokens: pick(asked.tokens, self.tokens, spent.tokens, tokens),
            dollars: self.dollars,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_mins(1);
    const LIMITS: Limits = Limits { iterations: Some(3), time: Some(MINUTE), tokens: Some(100), dollars: Some(0.8) };

    #[test]
    fn each_limit_ends_a_loop_when_it_is_reached_and_not_before() {
        let nothing = Spent::default();
        let cases = [
            (Spent { iterations: 2, time: MINUTE / 2, tokens: 99, dollars: 0.79, ..nothing }, None),
            (Spent { iterations: 3, ..nothing }, Some(Outcome::MaxIterationsReached)),
            (Spent { time: MINUTE, ..nothing }, Some(Outcome::TimedOut)),
            (Spent { tokens: 100, ..nothing }, Some(Outcome::OverBudget)),
            (Spent { dollars: 0.7 + 0.1, ..nothing }, Some(Outcome::OverBudget)),
        ];
        for (spent, expected) in cases {
            assert_eq!(LIMITS.reached(&spent).map(|ending| ending.outcome), expected, "{spent:?}");
        }
    }

    #[test]
    fn renewal_raises_only_what_is_used_up_or_asked_for() {
        let spent = Spent { iterations: 3, tokens: 50, ..Spent::default() };
        let asked = Limits { time: Some(MINUTE * 5), ..Limits::default() };
        assert_eq!(LIMITS.renewed(&asked, &LIMITS, &spent), Limits { iterations: Some(6), time: asked.time, ..LIMITS });
    }
}

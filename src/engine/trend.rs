//! How many tests failed after each iteration, and which iteration did best.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::checks::Counts;

/// Every line of the journal carries a trend, so it has a fixed size.
const MOST_KEPT: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trend {
    /// The latest counts of failing tests, oldest first. `None` for a failure that gave no count.
    pub failing: Vec<Option<u32>>,
    best: Option<Best>,
    is_at_best: bool,
    /// How many tests passed in the last two runs.
    passing: [u32; 2],
    /// The work that gave the last count is no longer in the tree.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    was_rolled_back: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Best {
    /// Zero is the start.
    iteration: u32,
    counts: Counts,
}

impl Trend {
    /// An iteration that a guard objects to is not `sound`, and so is never the best.
    pub fn note(&mut self, iteration: u32, counts: Option<Counts>, is_sound: bool) {
        if counts.is_none() && self.failing.is_empty() {
            return;
        }
        self.failing.push(counts.map(|counts| counts.failed));
        if self.failing.len() > MOST_KEPT {
            self.failing.remove(0);
        }
        self.passing = [self.passing[1], counts.map_or(0, |counts| counts.passed)];
        // Passes come first, since a suite that cannot be loaded reports only one failure.
        let rank = |counts: Counts| (counts.passed, Reverse(counts.failed));
        self.is_at_best = false;
        self.was_rolled_back = false;
        if let Some(counts) = counts
            && is_sound
            && self.best.is_none_or(|best| rank(counts) >= rank(best.counts))
        {
            self.best = Some(Best { iteration, counts });
            self.is_at_best = true;
        }
    }

    /// The tree is again as it was at `earlier`, so nothing since can be returned to.
    pub fn roll_back_to(&mut self, earlier: &Self) {
        self.was_rolled_back |= self.failing != earlier.failing;
        self.best = earlier.best;
        self.is_at_best = earlier.is_at_best;
    }

    pub fn is_empty(&self) -> bool {
        self.failing.is_empty()
    }

    /// For example: `failing: 4 → 42 → 3`. `None` if no test is known to have failed.
    pub fn line(&self) -> Option<String> {
        let count = |failing: &Option<u32>| failing.map_or("?".into(), |count| count.to_string());
        let counts: Vec<_> = self.failing.iter().map(count).collect();
        let has_failures = self.failing.iter().flatten().any(|&count| count > 0);
        has_failures.then(|| format!("failing: {}", counts.join(" → ")))
    }

    /// For example: `failing: 4 → 42`. A run that stopped early hid failures, so finding them with more passes is no worse.
    pub fn worsening(&self) -> Option<String> {
        match self.failing[..] {
            [.., Some(before), Some(now)] if now > before && self.passing[1] <= self.passing[0] => {
                Some(format!("failing: {before} → {now}"))
            }
            _ => None,
        }
    }

    /// What is said of a loop that ends without success. `name` is how `shipkit undo` finds it.
    pub fn way_back(&self, name: &str) -> Option<String> {
        self.line()?;
        let Best { iteration, counts: Counts { failed, .. } } = self.best?;
        Some(match iteration {
            _ if self.is_at_best && self.was_rolled_back => format!("A rollback took that back to {failed}."),
            _ if self.is_at_best && failed == 0 => return None,
            _ if self.is_at_best => format!("No iteration did better than the last, with {failed} failing."),
            0 => format!(
                "It did best before the work, with {failed} failing; to return there: shipkit undo {name} --to 0"
            ),
            _ => format!(
                "Iteration {iteration} did best, with {failed} failing; to return there: shipkit undo {name} --to {iteration}"
            ),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn getting_past_the_point_where_a_run_stopped_is_not_worse() {
        let mut trend = Trend::default();
        trend.note(0, Some(Counts { passed: 3, failed: 1, skipped: 0 }), true);
        trend.note(1, Some(Counts { passed: 30, failed: 4, skipped: 0 }), true);
        assert_eq!(trend.worsening(), None);
    }

    #[test]
    fn the_best_iteration_is_the_sound_one_with_the_most_passes() {
        let counts = |passed, failed| Some(Counts { passed, failed, skipped: 0 });
        let mut trend = Trend::default();
        trend.note(0, counts(40, 4), true);
        trend.note(1, counts(42, 2), true);
        trend.note(2, counts(2, 42), true);
        assert_eq!(trend.worsening().unwrap(), "failing: 2 → 42");
        trend.note(3, counts(0, 1), true);
        trend.note(4, counts(44, 0), false);
        trend.note(5, None, true);
        assert_eq!(trend.line().unwrap(), "failing: 4 → 2 → 42 → 1 → 0 → ?");
        assert!(trend.way_back("x").unwrap().ends_with("with 2 failing; to return there: shipkit undo x --to 1"));
    }
}

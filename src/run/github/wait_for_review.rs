//! The wait for a person, which has its own limit and asks GitHub less often than the wait for CI.

use std::time::Duration;

use super::reviews::Reviews;
use crate::run::calls::Caller;
use crate::run::needs_person;
use crate::run::settings::PullRules;
use crate::runner::Halt;
use crate::sys::clock::Stopwatch;
use crate::sys::terminal::WARY;
use crate::text::one_line;
use crate::text::units::{counted, format_duration};

#[derive(Default)]
pub struct ReviewWait {
    since: Option<Stopwatch>,
    strangers_shown: String,
}

impl ReviewWait {
    /// Sleeps until the next look, or halts once `--review-timeout` has passed. `need` is what a person has to do.
    pub fn pause(&mut self, caller: &Caller<'_>, rules: &PullRules, need: &str) -> Result<(), Halt> {
        let waited = self.since.get_or_insert_with(Stopwatch::start).elapsed();
        let left = rules.review_timeout.saturating_sub(waited);
        if left.is_zero() {
            let limit = format_duration(rules.review_timeout);
            let advice =
                "run again once that is settled, raise --review-timeout, or pass --no-merge to work on without merging";
            return Err(needs_person(format!("{need} (waited {limit}); {advice}")).into());
        }
        let pause = (rules.waits.settle / 2).max(waited / 5).clamp(Duration::from_millis(500), Duration::from_mins(1));
        caller.runner.sleep(pause.min(left), &mut |_| {})
    }

    /// Says whose comments are passed over, whenever that changes.
    pub fn name_strangers(&mut self, caller: &Caller<'_>, reviews: &Reviews) {
        let strangers = reviews.strangers();
        let count = counted(strangers.values().sum::<usize>(), "review comment");
        let names = one_line(&strangers.keys().copied().collect::<Vec<_>>().join(", "), 400);
        let notice = format!("Ignoring {count} from {names}: neither write access nor an app known to be installed");
        if !strangers.is_empty() && notice != self.strangers_shown {
            caller.screen.say(WARY, &notice);
            self.strangers_shown = notice;
        }
    }
}

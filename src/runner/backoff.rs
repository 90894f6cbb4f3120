//! How long to wait for the API, and when to give up on it.

use std::time::Duration;

use chrono::{DateTime, Utc};

use crate::engine::outcome::{Ending, Outcome};
use crate::text::units::format_duration;

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_mins(10);
/// Our clock may be ahead of the server's.
const MARGIN: Duration = Duration::from_secs(2);
/// The longest usage limit is a week.
const LATEST_RESET: Duration = Duration::from_hours(8 * 24);
/// About six hours of an outage.
const MOST_PAUSES: u32 = 44;

/// The waits within one job.
#[derive(Default)]
pub struct Outage {
    pauses: u32,
    fruitless: u32,
    waited: Duration,
}

impl Outage {
    /// The next pause. `progressed` says that the model answered at least once since the last one.
    pub fn pause(
        &mut self,
        cause: &str,
        until: Option<DateTime<Utc>>,
        progressed: bool,
        now: DateTime<Utc>,
    ) -> Result<Duration, Ending> {
        if self.pauses == MOST_PAUSES {
            let waited = format_duration(self.waited);
            return Err(Outcome::Failed.because(format!("{cause}, even after waiting {waited}")));
        }
        self.fruitless = if progressed { 0 } else { self.fruitless };
        let backoff = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(self.fruitless)).min(LONGEST_PAUSE);
        let reset = until.and_then(|until| (until - now).to_std().ok()).filter(|&left| left <= LATEST_RESET);
        let pause = reset.map_or(backoff, |left| backoff.max(left + MARGIN));
        self.pauses += 1;
        self.fruitless += 1;
        self.waited += pause;
        Ok(pause)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: DateTime<Utc> = DateTime::UNIX_EPOCH;

    #[test]
    fn an_outage_is_waited_out_for_about_six_hours() {
        let mut outage = Outage::default();
        let pauses: Vec<_> = std::iter::from_fn(|| outage.pause("down", None, false, NOW).ok()).collect();
        assert_eq!(pauses[..3], [2, 4, 8].map(Duration::from_secs));
        assert_eq!(pauses.iter().sum::<Duration>().as_secs() / 3600, 6);
    }

    #[test]
    fn a_reset_time_is_waited_for_unless_it_is_past_or_absurd() {
        for (offset, seconds) in [(3600, 3602), (-5, 2), (400 * 86_400, 2)] {
            let pause = Outage::default().pause("limit", DateTime::from_timestamp(offset, 0), false, NOW);
            assert_eq!(pause, Ok(Duration::from_secs(seconds)));
        }
    }
}

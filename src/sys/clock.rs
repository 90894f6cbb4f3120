//! The time that limits and timeouts count. It stands still while shipkit is suspended.

use std::sync::{PoisonError, RwLock};
use std::time::{Duration, Instant};

/// All the time spent suspended. It is locked during a suspension, so no thread that wakes early can read it stale.
static SUSPENDED: RwLock<Duration> = RwLock::new(Duration::ZERO);

#[derive(Clone, Copy, Debug)]
pub struct Stopwatch {
    started: Instant,
    suspended_before: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        let suspended = SUSPENDED.read().unwrap_or_else(PoisonError::into_inner);
        Self { started: Instant::now(), suspended_before: *suspended }
    }

    pub fn elapsed(&self) -> Duration {
        let suspended = SUSPENDED.read().unwrap_or_else(PoisonError::into_inner);
        self.started.elapsed().saturating_sub(suspended.saturating_sub(self.suspended_before))
    }
}

/// Stops every stopwatch for as long as `suspend` takes.
pub(super) fn stand_still(suspend: impl FnOnce()) {
    let mut suspended = SUSPENDED.write().unwrap_or_else(PoisonError::into_inner);
    let since = Instant::now();
    suspend();
    *suspended += since.elapsed();
}

/// Does `work`, which must be short and read no stopwatch, with no suspension under way.
pub(super) fn between_suspensions<T>(work: impl FnOnce() -> T) -> T {
    let _awake = SUSPENDED.read().unwrap_or_else(PoisonError::into_inner);
    work()
}

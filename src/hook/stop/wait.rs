//! The hook itself waits, with the lock released, so idle time costs no model call.

use std::time::{Duration, Instant};

use super::watch::Watch;
use crate::hook::session::Session;
use crate::journal::inbox::Inbox;
use crate::sys::signals;

const POLL: Duration = Duration::from_millis(50);
const POLLS_BETWEEN_LIFE_SIGNS: u32 = 40;

pub struct Wait {
    pub inbox: Inbox,
    pub watch: Watch,
    pub time_left: Duration,
    /// The wait is over when fewer than these are at work.
    pub busy_teammates: usize,
}

impl Wait {
    pub fn until_something_happens(mut self, session: &Session) {
        signals::catch();
        let started = Instant::now();
        let teammate_is_done =
            || self.busy_teammates > 0 && session.transcript.busy_teammates() < Some(self.busy_teammates);
        for poll in 1.. {
            let is_over = poll % POLLS_BETWEEN_LIFE_SIGNS == 0 && (session.is_deserted() || teammate_is_done());
            let is_called =
                !self.inbox.is_empty() || self.watch.file_changed() || !self.watch.typed(session).is_empty();
            if is_called || is_over || signals::interrupted() || started.elapsed() >= self.time_left {
                return;
            }
            std::thread::sleep(POLL);
        }
    }
}

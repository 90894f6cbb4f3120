//! Ctrl-C and similar signals, turned into a flag so that children can be ended and state saved.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::platform::ENDING_SIGNALS;
use super::platform::overnight::is_ignored_hangup;

static RECEIVED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// From now on a signal only sets the flag, and the caller must look at [`interrupted`]. `nohup` keeps its effect.
pub fn catch() {
    RECEIVED.get_or_init(|| {
        let received = Arc::new(AtomicBool::new(false));
        for &signal in ENDING_SIGNALS.iter().filter(|&&signal| !is_ignored_hangup(signal)) {
            // If this fails the signal keeps its default, which also ends the run.
            let _ = signal_hook::flag::register(signal, Arc::clone(&received));
        }
        received
    });
}

pub fn interrupted() -> bool {
    RECEIVED.get().is_some_and(|received| received.load(Ordering::Relaxed))
}

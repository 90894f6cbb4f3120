//! Ends a git hook or a request to GitHub that is under way when the run is halted.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::sys::process::{Exit, Output, Process};

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

static CANCELLED: AtomicBool = AtomicBool::new(false);

/// Does `work`. Once `halted` holds, whatever `work` runs through this module is ended.
pub fn when<T>(halted: impl Fn() -> bool + Send, work: impl FnOnce() -> T) -> T {
    let (working, done) = mpsc::channel::<()>();
    let result = thread::scope(|scope| {
        scope.spawn(move || {
            while done.recv_timeout(BETWEEN_LOOKS) == Err(RecvTimeoutError::Timeout) {
                CANCELLED.store(halted(), Ordering::Relaxed);
            }
        });
        let _working = working;
        work()
    });
    CANCELLED.store(false, Ordering::Relaxed);
    result
}

/// All that `process` printed. An error unless it ran to its own end.
pub fn output(process: Process, name: &str) -> Result<Output> {
    let mut stdout = Vec::new();
    let output = stream(process, name, |bytes| stdout.extend_from_slice(bytes))?;
    Ok(Output { stdout, ..output })
}

/// Like [`output`], but stdout goes to `take`.
pub fn stream(process: Process, name: &str, take: impl FnMut(&[u8])) -> Result<Output> {
    let output = process.stream(take, || !CANCELLED.load(Ordering::Relaxed))?;
    match output.exit {
        Exit::Exited(_) => Ok(output),
        Exit::TimedOut => bail!("{name} timed out"),
        Exit::Stopped | Exit::Interrupted => bail!("{name} had not finished when the run had to end"),
    }
}

/// Waits a moment. An error if the run has to end instead.
pub fn pause() -> Result<()> {
    thread::sleep(BETWEEN_LOOKS);
    if CANCELLED.load(Ordering::Relaxed) {
        bail!("another run had not finished with the repository when this one had to end");
    }
    Ok(())
}

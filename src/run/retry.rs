//! How long git and GitHub are waited for: through an outage, but not past a halt.

use std::time::Duration;

use anyhow::Result;

use super::calls::Caller;
use crate::runner::Halt;
use crate::runner::cancel;
use crate::runner::git::remote_error::ErrorKind;
use crate::sys::clock::Stopwatch;
use crate::sys::terminal::WARY;
use crate::text::one_line;
use crate::text::units::format_duration;

/// Pauses of 1, 2, 4 … seconds, about eight minutes in all.
const NETWORK_RETRIES: u32 = 9;
const TIME_TO_FINISH: Duration = Duration::from_secs(10);

impl Caller<'_> {
    /// Does `work`, whose hooks and requests are cut short if the run is halted.
    pub fn cancellable<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T, Halt> {
        self.attempt(work)?.map_err(Halt::from)
    }

    /// Like [`Self::cancellable`], but leaves an error of `work`'s own to the caller.
    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Result<T>, Halt> {
        let runner = &self.runner;
        runner.check_halt()?;
        let done = cancel::when(|| runner.check_halt().is_err(), work);
        if done.is_err() {
            runner.check_halt()?;
        }
        Ok(done)
    }

    /// For what follows a merge, which is worth a few seconds even after a halt.
    pub fn finishing<T>(&self, work: impl FnOnce() -> T) -> T {
        let runner = &self.runner;
        let started = Stopwatch::start();
        cancel::when(|| started.elapsed() > TIME_TO_FINISH && runner.check_halt().is_err(), work)
    }

    /// Tries a request to GitHub again until the network has had time to come back.
    pub fn retrying<T>(&self, mut request: impl FnMut() -> Result<T>) -> Result<T, Halt> {
        for retry in 0..NETWORK_RETRIES {
            let error = match self.attempt(&mut request)? {
                Err(error) if ErrorKind::of(&error) == ErrorKind::Outage => one_line(&format!("{error:#}"), 300),
                answer => return Ok(answer?),
            };
            let pause = Duration::from_secs(1 << retry);
            self.screen.say(WARY, format!("{error}; trying again in {}", format_duration(pause)));
            self.runner.sleep(pause, &mut |_| {})?;
        }
        self.cancellable(request)
    }
}

//! Runs the user's checks: no terminal, no stdin, a timeout on the whole process tree, and constant memory.

mod complaint;
mod log;

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use self::complaint::{Complaint, SHELL_NAME};
use self::log::Log;
use super::excerpt::Excerpt;
use crate::engine::checks::{Checked, Checks, FailedExit, Failure};
use crate::sys::platform::SHELL;
use crate::sys::process::{Exit, Process, Seen};
use crate::sys::signals;
use crate::text::digest::Digest;
use crate::text::lines::Lines;

/// Long enough for a progress bar that redraws itself many times before it gives way to a message.
const LONGEST_LINE: usize = 64 * 1024;

/// Runs each command in `folder`, up to the first that does not pass. `log` gets the last one's output.
/// `None` if a signal or `go_on` ended it, so that it shows nothing.
pub fn run(checks: &Checks, folder: &Path, log: &Path, go_on: &mut dyn FnMut() -> bool) -> Result<Option<Checked>> {
    ensure!(folder.is_dir(), "cannot run the check: the folder {} is gone", folder.display());
    for command in &checks.commands {
        match run_one(command, checks.timeout, folder, log, go_on) {
            Some(Checked::Passed) => {}
            other => return Ok(other),
        }
    }
    Ok(Some(Checked::Passed))
}

fn run_one(
    command: &str,
    timeout: Duration,
    folder: &Path,
    log: &Path,
    go_on: &mut dyn FnMut() -> bool,
) -> Option<Checked> {
    if signals::interrupted() {
        return None;
    }
    let cannot_start = |cause| Some(Checked::CannotStart { command: command.into(), cause });
    let (mut kept, mut lines) = (Log::create(log), Lines::new(LONGEST_LINE));
    let (mut excerpt, mut complaint) = (Excerpt::default(), None);
    let mut take = |line: &[u8]| {
        excerpt.push_line(line);
        if let Some(newer) = Complaint::in_line(line) {
            complaint = Some(newer);
        }
    };
    let shell = Process::new(SHELL[0], folder).args([SHELL[1], "--", command, SHELL_NAME]);
    let watched = shell.timeout(timeout).merge_output().end_leftovers().watch(|seen| {
        match seen {
            Seen::Output(_, bytes) => {
                kept.write(bytes);
                lines.feed(bytes, &mut take);
            }
            Seen::Tick if !go_on() => return ControlFlow::Break(()),
            Seen::Tick => {}
        }
        ControlFlow::Continue(())
    });
    lines.finish(take);
    kept.finish();

    let exit = match watched {
        Err(error) => return cannot_start(format!("{error:#}")),
        Ok(Exit::Stopped | Exit::Interrupted) => return None,
        Ok(Exit::TimedOut | Exit::Idle) => FailedExit::Timeout(timeout),
        Ok(Exit::Exited(status)) => match status.code() {
            Some(code) => match complaint.and_then(|complaint| complaint.cannot_start(command, code, folder)) {
                Some(cause) => return cannot_start(cause),
                None if code == 0 => return Some(Checked::Passed),
                None => FailedExit::Code(code),
            },
            None => FailedExit::Signal,
        },
    };
    let (excerpt, output) = excerpt.finish();
    // How far a command got before its time ran out is chance, not progress.
    let signature = Digest::of(match exit {
        FailedExit::Code(code) => format!("{command}\0{code}\0{output}"),
        FailedExit::Signal => format!("{command}\0signal\0{output}"),
        FailedExit::Timeout(_) => format!("{command}\0timeout"),
    });
    Some(Checked::Failed(Failure { command: command.into(), exit, excerpt, signature, log: log.into() }))
}

#[cfg(all(test, unix))]
mod tests;

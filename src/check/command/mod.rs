//! Runs the user's checks: no terminal, no stdin, a timeout on the whole process tree, and constant memory.

mod complaint;
pub mod log;
pub mod session_env;
mod watch_mode;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};

use self::complaint::{Complaint, SHELL_NAME};
use self::log::Log;
pub use self::log::readable_copy;
use super::counts::Reader;
use super::excerpt::Excerpt;
use crate::engine::checks::{Checked, Checks, FailedExit, Failure, Report};
use crate::sys::files::read_limited;
use crate::sys::platform::SHELL;
use crate::sys::process::{Exit, Process, Seen};
use crate::sys::python;
use crate::sys::signals;
use crate::text::digest::Digest;
use crate::text::lines::Lines;

/// Long enough for a progress bar that redraws itself many times before it gives way to a message.
const LONGEST_LINE: usize = 64 * 1024;

pub struct Setting<'a> {
    pub folder: &'a Path,
    /// Gets the output of the last command that ran.
    pub log: &'a Path,
    /// Sourced before each command.
    pub scripts: &'a [PathBuf],
}

pub struct Ran {
    pub checked: Checked,
    pub report: Report,
}

/// Runs each command, up to the first that does not pass. `None` if a signal or `go_on` ended it, so that it shows
/// nothing.
pub fn run_in(checks: &Checks, setting: &Setting, go_on: &mut dyn FnMut() -> bool) -> Result<Option<Ran>> {
    ensure!(setting.folder.is_dir(), "cannot run the check: the folder {} is gone", setting.folder.display());
    let mut report = Report::default();
    for (index, command) in checks.commands.iter().enumerate() {
        let Some(ran) = run_one(command, checks.timeout, setting, go_on) else { return Ok(None) };
        report.add(ran.report);
        if ran.checked != Checked::Passed {
            report.partial |= index + 1 < checks.commands.len();
            return Ok(Some(Ran { checked: ran.checked, report }));
        }
    }
    Ok(Some(Ran { checked: Checked::Passed, report }))
}

/// What a check wrote to its `log`. Empty if that is missing or very large, since it only adds detail to a failure.
pub fn read_log(log: &Path) -> Vec<u8> {
    const LARGEST_MEGABYTES: u64 = 64;
    read_limited(log, LARGEST_MEGABYTES).ok().flatten().unwrap_or_default()
}

fn shell(command: &str, setting: &Setting) -> Process {
    let mut words = session_env::launcher(setting.scripts);
    words.extend([SHELL[0], SHELL[1], "--", command, SHELL_NAME].map(Into::into));
    // Claude Code gives hooks its terminal's width. Output that wide wraps on its screen, and differs after a resize.
    let shell = Process::new(&words[0], setting.folder).args(&words[1..]).without_env("COLUMNS");
    let shell = python::with_own_imports(shell, setting.folder);
    match watch_mode::ci_value(command, setting.folder) {
        Some(value) => shell.env("CI", value),
        None => shell,
    }
}

fn run_one(command: &str, timeout: Duration, setting: &Setting, go_on: &mut dyn FnMut() -> bool) -> Option<Ran> {
    if signals::interrupted() {
        return None;
    }
    let Setting { folder, log, .. } = *setting;
    let cannot_start = |cause| {
        let report = Report { partial: true, ..Report::default() };
        Some(Ran { checked: Checked::CannotStart { command: command.into(), cause }, report })
    };
    let mut kept = Log::create(log);
    let mut lines = Lines::new(LONGEST_LINE);
    let mut excerpt = Excerpt::default();
    let mut reader = Reader::default();
    let mut complaint = None;
    let mut take = |line: &[u8]| {
        excerpt.push_line_and(line, |clean| {
            reader.push_line(clean);
            if let Some(newer) = Complaint::in_line(line).or_else(|| Complaint::of_launcher(clean, command)) {
                complaint = Some(newer);
            }
        });
    };
    let watched = shell(command, setting).timeout(timeout).merge_output().end_leftovers().watch(|seen| {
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
        Ok(Exit::TimedOut) => FailedExit::Timeout(timeout),
        Ok(Exit::Exited(status)) => match status.code() {
            Some(code) => match complaint.and_then(|complaint| complaint.cannot_start(command, code, folder)) {
                Some(cause) => return cannot_start(cause),
                None if code == 0 => return Some(Ran { checked: Checked::Passed, report: reader.passed() }),
                None => FailedExit::Code(code),
            },
            None => FailedExit::Signal,
        },
    };
    let mut report = reader.failed(command, &excerpt.first_failure(), folder);
    if !matches!(exit, FailedExit::Code(_)) {
        report.partial = true;
        report.coverage_only = false;
    }
    let (excerpt, output) = excerpt.finish();
    // How far a command got before its time ran out is chance, not progress.
    let signature = Digest::of(match exit {
        FailedExit::Code(code) => format!("{command}\0{code}\0{output}"),
        FailedExit::Signal => format!("{command}\0signal\0{output}"),
        FailedExit::Timeout(_) => format!("{command}\0timeout"),
    });
    let failure = Failure { command: command.into(), exit, excerpt, signature, log: log.into() };
    Some(Ran { checked: Checked::Failed(failure), report })
}

#[cfg(all(test, unix))]
mod tests;

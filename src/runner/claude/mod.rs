//! The one driver for `claude -p`: a fresh process for each call, the prompt on stdin, events on stdout.

mod answers;
mod background;
mod busy;
mod forwarded;
mod installed;
mod log;
mod reply;
mod stream;

use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

pub use self::answers::Marks;
pub use self::forwarded::Forwarded;
use self::installed::VersionWatch;
pub use self::installed::require_installed;
pub use self::log::Log;
pub use self::reply::{Denial, End, Reply, Session};
use self::stream::Reading;
use crate::check::WorkTimes;
use crate::sys::claude_settings::{BACKGROUND_WAIT_VARIABLE, CACHE_VARIABLE};
use crate::sys::clock::Stopwatch;
use crate::sys::process::{Exit, Process, Seen, Stream};
use crate::sys::python;
use crate::text::lines::Lines;

/// Far above any reply of a model. Only tool results are longer, and those are logged but not read.
const LONGEST_EVENT: usize = 4 << 20;
const EXIT_TIMEOUT_AFTER_ERROR: Duration = Duration::from_secs(5);
const QUESTION_ROLE: &str = "Answer the question by calling the StructuredOutput tool once.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeouts {
    pub total: Duration,
    /// End a call of claude that prints nothing for this long.
    pub idle: Duration,
}

impl Default for Timeouts {
    /// The idle time is twice what claude allows one shell command, during which it is silent.
    fn default() -> Self {
        Self { total: Duration::from_hours(2), idle: Duration::from_mins(20) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permissions {
    Auto,
    AcceptEdits,
    /// The forwarded arguments name a mode.
    UsersChoice,
}

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// An agent with tools. It goes on from a copy of `from`, which stays as it is.
    Work { from: Option<&'a Session>, permissions: Permissions, forwarded: &'a Forwarded, marks: &'a Marks },
    /// One answer in the shape of a JSON schema, with no tools, hooks or saved session.
    Question { schema: &'a Value },
}

pub struct Call<'a> {
    pub prompt: &'a str,
    pub purpose: Purpose<'a>,
    pub model: Option<&'a str>,
    pub folder: &'a Path,
    /// Appended to, up to [`log::LIMIT_MB`].
    pub log: &'a Path,
    pub timeouts: Timeouts,
    /// claude looks at it after each request, so it can overshoot by one.
    pub dollars: Option<f64>,
    /// An environment variable to set to 1.
    pub marker: &'a str,
    /// Asks for the one-hour prompt cache.
    pub long_cache: bool,
}

/// What a call shows while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity<'a> {
    Text(&'a str),
    /// `subject` is the command or path, or empty.
    Tool {
        name: &'a str,
        subject: &'a str,
    },
    /// No tool has run for a moment. These are the times at which some did.
    Lull(&'a WorkTimes),
    /// The model has ended its turn to wait for something in the background.
    Waiting,
    /// About twenty times a second.
    Tick,
}

/// What claude has been too slow to give.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Overdue {
    Event,
    Exit,
}

impl Call<'_> {
    /// Runs claude to its end, or until `watcher` answers `Break`. An error only if it cannot be started or is too old.
    pub fn run(&self, watcher: &mut dyn FnMut(Activity<'_>) -> ControlFlow<()>) -> Result<Reply> {
        let mut log = Log::open(self.log)?;
        log.note("prompt", json!({"text": self.prompt}));
        let (mut reading, mut lines) = (Reading::new(self.purpose), Lines::new(LONGEST_EVENT));
        let mut last_output = Stopwatch::start();
        let mut overdue = None;
        let mut version = VersionWatch::default();
        let exit = self.process().watch(|seen| {
            let mut stop = false;
            let mut show = |activity: Activity<'_>| stop |= watcher(activity).is_break();
            match seen {
                Seen::Output(Stream::Out, bytes) => {
                    log.write(bytes);
                    lines.feed(bytes, |line| {
                        version.take(line);
                        reading.take(line, &mut show);
                    });
                    last_output = Stopwatch::start();
                }
                Seen::Output(Stream::Err, bytes) => {
                    reading.take_stderr(bytes);
                    last_output = Stopwatch::start();
                }
                Seen::Tick => {
                    show(Activity::Tick);
                    if let Some(times) = reading.busy.lull() {
                        show(Activity::Lull(times));
                    }
                    if reading.is_waiting() {
                        show(Activity::Waiting);
                    }
                    overdue = overdue.or_else(|| self.overdue(&reading, last_output.elapsed()));
                }
            }
            stop |= version.accept().is_err();
            if stop || overdue.is_some() || reading.key_is_bad() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        version.accept()?;
        lines.finish(|line| reading.take(line, &mut |_| {}));
        if !reading.stderr().is_empty() {
            log.note("stderr", json!({"text": reading.stderr()}));
        }
        Ok(Reply { log_fault: log.fault(), ..reading.into_reply(exit, overdue, self.timeouts) })
    }

    fn overdue(&self, reading: &Reading, silence: Duration) -> Option<Overdue> {
        let Some(result) = reading.result() else { return (silence >= self.timeouts.idle).then_some(Overdue::Event) };
        // A server's chatter makes events, so the time is counted from the result.
        let wait = if result.succeeded { reading.background_wait()? } else { EXIT_TIMEOUT_AFTER_ERROR };
        (result.age > wait.min(self.timeouts.idle / 2)).then_some(Overdue::Exit)
    }

    fn process(&self) -> Process {
        let mut process = python::with_own_imports(Process::new("claude", self.folder), self.folder)
            .args(["-p", "--output-format", "stream-json", "--verbose"])
            .args(self.model.iter().flat_map(|&model| ["--model", model]))
            // claude refuses a budget of zero.
            .args(self.dollars.iter().flat_map(|left| ["--max-budget-usd".into(), format!("{:.6}", left.max(1e-6))]))
            .input(as_text(self.prompt))
            .env(self.marker, "1")
            // Older releases refuse to start inside another session.
            .without_env("CLAUDECODE")
            .timeout(self.timeouts.total)
            .interrupt_first()
            .end_leftovers();
        if self.long_cache {
            process = process.env(CACHE_VARIABLE, "1h");
        }
        if std::env::var_os(BACKGROUND_WAIT_VARIABLE).is_none() {
            // Zero lifts claude's own limit, which leaves ours.
            process = process.env(BACKGROUND_WAIT_VARIABLE, "0");
        }
        match self.purpose {
            Purpose::Work { from, permissions, forwarded, .. } => process
                .args(from.iter().flat_map(|session| ["--resume", session.id(), "--fork-session"]))
                .args(match permissions {
                    Permissions::Auto => &["--permission-mode", "auto"][..],
                    Permissions::AcceptEdits => &["--permission-mode", "acceptEdits"],
                    Permissions::UsersChoice => &[],
                })
                .args(forwarded.words()),
            Purpose::Question { schema } => process
                .args(["--safe-mode", "--no-session-persistence", "--system-prompt", QUESTION_ROLE])
                .args(["--json-schema", &schema.to_string(), "--tools", ""]),
        }
    }
}

/// What the working calls came to that `log` holds after its first `skip` bytes. The first went on `from` a session.
pub fn replay(log: &Path, skip: u64, from: Option<&Session>, marks: &Marks) -> Result<Reply> {
    let purpose =
        Purpose::Work { from, permissions: Permissions::UsersChoice, forwarded: &Forwarded::default(), marks };
    let (mut reading, mut lines) = (Reading::new(purpose), Lines::new(LONGEST_EVENT));
    let mut file = BufReader::new(fs_err::File::open(log)?);
    file.seek(SeekFrom::Start(skip))?;
    while let bytes @ [_, ..] = file.fill_buf()? {
        let length = bytes.len();
        lines.feed(bytes, |line| reading.take(line, &mut |_| {}));
        file.consume(length);
    }
    // A result that is in the log stands, however its process ended.
    Ok(reading.into_reply(Exit::Stopped, Some(Overdue::Exit), Timeouts::default()))
}

/// claude would run a prompt such as `/clear the cache` as one of its own commands.
fn as_text(prompt: &str) -> String {
    let lead = if prompt.trim_start().starts_with(['/', '!']) { "Your instructions:\n\n" } else { "" };
    format!("{lead}{prompt}")
}

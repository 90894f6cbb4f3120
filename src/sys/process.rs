//! The door for child processes. It owns the timeouts and the process tree, and drains both pipes.
//!
//! Ending a tree takes every orphan that appeared while it ran, but no child that another thread is watching.

mod family;
mod lookup;
pub mod unattended;
pub mod version;

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use self::family::{Family, Watchdog};
pub use self::lookup::{find, is_installed, is_script, require_shell};
use super::clock::{self, Stopwatch};
use super::platform::{self, Force};
use super::signals;
use crate::text::{one_line, printable, tail};

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(10);
const TICK: Duration = Duration::from_millis(50);
/// How long a child has to tidy up after being asked to end.
const GRACE: Duration = Duration::from_secs(1);
/// How long to go on reading after the exit, while a grandchild holds the pipes open.
const LINGER: Duration = Duration::from_millis(200);
const CHUNK_BYTES: usize = 64 * 1024;

pub struct Process {
    command: Command,
    input: Option<Vec<u8>>,
    timeout: Duration,
    first_signal: Force,
    merge_output: bool,
    end_leftovers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

/// What a running child shows its watcher. Answering `Break` ends the child's whole tree.
#[derive(Clone, Copy)]
pub enum Seen<'a> {
    /// Bytes as they come, not split at lines.
    Output(Stream, &'a [u8]),
    /// About twenty times a second, whether or not the child prints.
    Tick,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Exited(ExitStatus),
    TimedOut,
    /// The watcher answered `Break`.
    Stopped,
    /// shipkit caught a signal while it ran.
    Interrupted,
}

impl Exit {
    pub fn succeeded(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }

    pub fn code(self) -> Option<i32> {
        if let Self::Exited(status) = self { status.code() } else { None }
    }
}

pub struct Output {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

enum Message {
    Chunk(Stream, Vec<u8>),
    Exited(io::Result<ExitStatus>),
}

/// How many children have yet to give their exit status to the [`Process`] that started them.
static AWAITED: Mutex<usize> = Mutex::new(0);

/// The children that some thread is watching. Held while one starts, so that it is never taken for an orphan.
static LEADERS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

fn leaders() -> MutexGuard<'static, Vec<u32>> {
    LEADERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Held from before a child starts until its exit status is taken.
struct Awaited;

impl Awaited {
    fn new() -> Self {
        *AWAITED.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        Self
    }
}

impl Drop for Awaited {
    /// With none awaited, every child is an adopted orphan. The lock keeps it so while they are reaped.
    fn drop(&mut self) {
        let mut awaited = AWAITED.lock().unwrap_or_else(PoisonError::into_inner);
        *awaited -= 1;
        if *awaited == 0 {
            platform::reap_children();
        }
    }
}

impl Process {
    pub fn new(program: impl AsRef<OsStr>, folder: &Path) -> Self {
        let program = program.as_ref();
        let mut command = Command::new(platform::locate(program).as_deref().map_or(program, Path::as_os_str));
        command.current_dir(folder);
        Self {
            command,
            input: None,
            timeout: DEFAULT_TIMEOUT,
            first_signal: Force::Terminate,
            merge_output: false,
            end_leftovers: false,
        }
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// Without this, stdin is empty.
    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Asks the child to end with SIGINT rather than SIGTERM.
    pub fn interrupt_first(self) -> Self {
        Self { first_signal: Force::Interrupt, ..self }
    }

    /// Sends stderr down the same pipe as stdout, which keeps their order.
    pub fn merge_output(self) -> Self {
        Self { merge_output: true, ..self }
    }

    /// Ends whatever the child leaves running in its group, even when it exits by itself.
    pub fn end_leftovers(self) -> Self {
        Self { end_leftovers: true, ..self }
    }

    /// Its stdout, or an error with the command and what it said if it does not succeed.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let name = self.name();
        let output = self.output()?;
        let said = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
        match output.exit {
            exit if exit.succeeded() => Ok(output.stdout),
            Exit::Exited(_) => {
                bail!("`{name}` failed: {}", printable(tail(String::from_utf8_lossy(said).trim(), 2_000)))
            }
            Exit::TimedOut => bail!("`{name}` timed out"),
            Exit::Stopped | Exit::Interrupted => bail!("`{name}` was interrupted"),
        }
    }

    /// Like [`Self::bytes`], as text without its final line end.
    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).trim_end().to_owned())
    }

    /// All that it printed. An error only if it cannot be started.
    pub fn output(self) -> Result<Output> {
        let mut stdout = Vec::new();
        let output = self.stream(|bytes| stdout.extend_from_slice(bytes), || true)?;
        Ok(Output { stdout, ..output })
    }

    /// Like [`Self::output`], but stdout goes to `take`, and the child is ended unless `go_on` holds.
    pub fn stream(self, mut take: impl FnMut(&[u8]), go_on: impl Fn() -> bool) -> Result<Output> {
        let mut stderr = Vec::new();
        let exit = self.watch(|seen| {
            match seen {
                Seen::Output(Stream::Out, bytes) => take(bytes),
                Seen::Output(Stream::Err, bytes) => stderr.extend_from_slice(bytes),
                Seen::Tick => {}
            }
            if go_on() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(Output { exit, stdout: Vec::new(), stderr })
    }

    /// Runs it in constant memory, showing `watcher` its output. An error only if it cannot be started.
    ///
    /// A signal caught before the start does not end it, so that tidying up after Ctrl-C can still run git.
    pub fn watch(self, mut watcher: impl FnMut(Seen<'_>) -> ControlFlow<()>) -> Result<Exit> {
        let Self { timeout, first_signal, end_leftovers, .. } = self;
        let program = self.command.get_program().to_owned();
        let interrupted_before = signals::interrupted();
        let earlier_orphans = platform::children();
        let (leader, messages) = match self.start() {
            Ok(started) => started,
            Err(error) => {
                if program == platform::SHELL[0] {
                    require_shell()?;
                }
                return Err(error).context(format!("cannot start `{}`", program.display()));
            }
        };
        let mut family = Family::of(leader);
        let _watchdog = if end_leftovers && !platform::KERNEL_TRACKS_CHILDREN { Watchdog::over(leader) } else { None };

        let started = Stopwatch::start();
        let mut last_tick = started;
        let mut cut_short: Option<(Exit, Stopwatch)> = None;
        let mut exited: Option<(ExitStatus, Stopwatch)> = None;
        loop {
            let mut flow = ControlFlow::Continue(());
            match messages.recv_timeout(TICK) {
                Ok(Message::Chunk(stream, bytes)) => flow = watcher(Seen::Output(stream, &bytes)),
                Ok(Message::Exited(status)) => {
                    exited = Some((status?, Stopwatch::start()));
                    if cut_short.is_some() || end_leftovers {
                        family.end(Force::Kill);
                    }
                    if cut_short.is_some() {
                        let living = leaders();
                        platform::kill_orphans(&[earlier_orphans.as_slice(), &living].concat());
                    }
                }
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) if exited.is_some_and(|(_, at)| at.elapsed() > LINGER) => break,
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Some((_, at)) = exited {
                // A grandchild that prints without pause must not keep us here either.
                if at.elapsed() > GRACE * 2 {
                    break;
                }
                continue;
            }
            if last_tick.elapsed() >= TICK && flow.is_continue() {
                flow = watcher(Seen::Tick);
                last_tick = Stopwatch::start();
            }
            let reasons = [
                (signals::interrupted() && !interrupted_before, Exit::Interrupted),
                (flow.is_break(), Exit::Stopped),
                (started.elapsed() >= timeout, Exit::TimedOut),
            ];
            match (cut_short, reasons.iter().find(|(holds, _)| *holds)) {
                (None, Some(&(_, reason))) => {
                    if !platform::KERNEL_TRACKS_CHILDREN {
                        family.find_other_groups();
                    }
                    family.end(first_signal);
                    cut_short = Some((reason, Stopwatch::start()));
                }
                (Some((_, asked)), _) if asked.elapsed() > GRACE => family.end(Force::Kill),
                _ => {}
            }
        }
        let own_exit = exited.map(|(status, _)| Exit::Exited(status));
        cut_short.map(|(reason, _)| reason).or(own_exit).context("the child process was lost")
    }

    /// Gives it shipkit's own terminal and waits with no time limit, as a pager needs.
    pub fn hand_over_terminal(mut self) -> Result<ExitStatus> {
        let _awaited = Awaited::new();
        self.command.status().with_context(|| format!("cannot start `{}`", self.command.get_program().display()))
    }

    fn start(mut self) -> io::Result<(u32, Receiver<Message>)> {
        let (sender, messages) = mpsc::sync_channel(4);
        let (stdout, stdout_end) = io::pipe()?;
        let stderr_end = if self.merge_output {
            stdout_end.try_clone()?
        } else {
            let (stderr, stderr_end) = io::pipe()?;
            forward(stderr, Stream::Err, sender.clone());
            stderr_end
        };
        forward(stdout, Stream::Out, sender.clone());
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        platform::detach(self.command.stdin(stdin).stdout(stdout_end).stderr(stderr_end));
        let awaited = Awaited::new();
        let mut living = leaders();
        let mut child = clock::between_suspensions(|| self.command.spawn())?;
        living.push(child.id());
        drop(living);
        if let Some((mut stdin, input)) = child.stdin.take().zip(self.input) {
            // A child that exits without reading its input says so through its exit status.
            thread::spawn(move || stdin.write_all(&input));
        }
        let leader = child.id();
        thread::spawn(move || {
            let status = child.wait();
            leaders().retain(|&id| id != leader);
            drop(awaited);
            sender.send(Message::Exited(status))
        });
        Ok((leader, messages))
    }

    fn name(&self) -> String {
        let words = std::iter::once(self.command.get_program()).chain(self.command.get_args());
        one_line(&words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" "), 120)
    }
}

fn forward(mut pipe: io::PipeReader, stream: Stream, sender: SyncSender<Message>) {
    thread::spawn(move || {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            match pipe.read(&mut buffer) {
                Ok(length @ 1..) if sender.send(Message::Chunk(stream, buffer[..length].to_vec())).is_ok() => {}
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    });
}

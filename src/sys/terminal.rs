//! The only way to the terminal. Control characters never reach it, and a closed pipe is not an error.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthChar;

use crate::engine::outcome::Outcome;
use crate::text::{one_line, printable};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARY: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

pub fn style_of(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Success(success) if !success.needs_review() => GOOD,
        Outcome::Removed | Outcome::Finished | Outcome::Cancelled => PLAIN,
        Outcome::Failed => BAD,
        _ => WARY,
    }
}

/// Text for people, in which the only escape sequences are shipkit's own colours.
#[derive(Clone, Debug, Default)]
pub struct Styled(pub(super) String);

impl Styled {
    pub fn new(style: Style, text: impl AsRef<str>) -> Self {
        Self::default().and(style, text)
    }

    pub fn and(mut self, style: Style, text: impl AsRef<str>) -> Self {
        self.0.extend([style.to_string(), printable(text.as_ref()), format!("{style:#}")]);
        self
    }

    pub fn join(mut self, rest: &Self) -> Self {
        self.0.push_str(&rest.0);
        self
    }

    /// Adds `line` below what is there.
    pub fn push_line(&mut self, line: impl Into<Self>) {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.0.push_str(&line.into().0);
    }

    /// Without colour, as the hook shows it.
    pub fn plain(&self) -> String {
        printable(&self.0)
    }
}

impl<T: AsRef<str>> From<T> for Styled {
    fn from(text: T) -> Self {
        Self::new(PLAIN, text)
    }
}

/// Prints a line. Colour is dropped off a terminal and under `NO_COLOR`.
pub fn say(text: impl Into<Styled>) {
    let _ = writeln!(anstream::stdout().lock(), "{}", text.into().0);
}

/// Clears a terminal and prints `text`; elsewhere it only prints. False once nobody reads any more.
pub fn show_afresh(text: &Styled) -> bool {
    let clear = if std::io::stdout().is_terminal() { "\x1b[H\x1b[2J" } else { "" };
    write!(std::io::stdout(), "{clear}").and_then(|()| writeln!(anstream::stdout(), "{}", text.0)).is_ok()
}

/// Lines that a program may read, such as a patch: byte for byte into a pipe or a file, and as text on a terminal.
pub fn say_data(bytes: &[u8]) -> std::io::Result<()> {
    if std::io::stdout().is_terminal() {
        say(String::from_utf8_lossy(bytes).trim_end_matches('\n'));
        return Ok(());
    }
    write_raw(bytes).or_else(|error| if error.kind() == std::io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Lines below all others that are redrawn in place. Off a terminal they are never shown.
pub struct LiveLine {
    shown: bool,
    drawn: Vec<String>,
}

impl LiveLine {
    pub fn open() -> Self {
        let shown = std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { shown, drawn: Vec::new() }
    }

    pub fn draw(&mut self, texts: &[String]) {
        if !self.shown {
            return;
        }
        // A line that wraps, or scrolls off the top, could not be erased.
        let (width, height) = terminal_size::terminal_size().map_or((80, 24), |(width, height)| (width.0, height.0));
        let fitted = |text: &String| {
            let mut room = usize::from(width).saturating_sub(1);
            let fits = |c: &char| room.checked_sub(c.width().unwrap_or(0)).inspect(|&left| room = left).is_some();
            one_line(text, 500).chars().take_while(fits).collect()
        };
        let lines: Vec<String> = texts.iter().take(height.into()).map(fitted).collect();
        if lines != self.drawn {
            let _ = write_raw([self.eraser(), lines.join("\n")].concat().as_bytes());
            self.drawn = lines;
        }
    }

    /// Must come before anything else is printed.
    pub fn clear(&mut self) {
        if !self.drawn.is_empty() {
            let _ = write_raw(self.eraser().as_bytes());
            self.drawn.clear();
        }
    }

    fn eraser(&self) -> String {
        ["\r\x1b[2K", &"\x1b[A\x1b[2K".repeat(self.drawn.len().saturating_sub(1))].concat()
    }
}

/// A desktop notification, in the form that this terminal knows, and then the bell.
pub fn alert_sequence(title: &str, body: &str) -> String {
    let is_set = |name| std::env::var_os(name).is_some();
    let term = std::env::var("TERM").unwrap_or_default();
    // Some terminals know both forms, and would show two notifications.
    let knows_777 =
        term.starts_with("foot") || term.starts_with("rxvt") || is_set("KONSOLE_VERSION") || is_set("VTE_VERSION");
    let [title, body] = [title, body].map(|text| one_line(text, 200).replace(';', ","));
    if knows_777 {
        format!("\x1b]777;notify;{title};{body}\x07\x07")
    } else {
        format!("\x1b]9;{title}: {body}\x07\x07")
    }
}

/// Sends an [`alert_sequence`] to the terminal, if the output goes to one.
pub fn alert(sequence: &str) {
    // tmux takes the bell itself, and passes the rest on only when it is wrapped.
    let sequence = match sequence.strip_suffix('\x07') {
        Some(rest) if std::env::var_os("TMUX").is_some() => {
            format!("\x1bPtmux;{}\x1b\\\x07", rest.replace('\x1b', "\x1b\x1b"))
        }
        _ => sequence.into(),
    };
    if std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
        return;
    }
    if std::io::stdout().is_terminal() {
        let _ = write_raw(sequence.as_bytes());
    } else if std::io::stderr().is_terminal() {
        let _ = std::io::stderr().write_all(sequence.as_bytes());
    }
}

fn write_raw(bytes: &[u8]) -> std::io::Result<()> {
    let mut out = std::io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush())
}

/// Prints help or a usage error. Bad arguments exit 1, like every other error.
pub fn usage(error: &clap::Error) -> ExitCode {
    let _ = error.print();
    if error.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// Like [`say`], on stderr.
pub fn warn(text: impl Into<Styled>) {
    let _ = writeln!(anstream::stderr().lock(), "{}", text.into().0);
}

pub fn note(text: &str) {
    warn(Styled::new(WARY, "note: ").and(PLAIN, text));
}

/// Prints JSON, which escapes C0 controls by itself; the rest are escaped here so that no value changes.
pub fn say_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let mut json = String::new();
    for c in serde_json::to_string_pretty(value)?.chars() {
        if c.is_control() && c != '\n' {
            json.extend([format!("\\u{:04x}", u32::from(c))]);
        } else {
            json.push(c);
        }
    }
    let _ = writeln!(std::io::stdout().lock(), "{json}");
    Ok(())
}

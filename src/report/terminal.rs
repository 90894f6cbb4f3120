//! The only way to the terminal. Control characters never pass, and a closed pipe is not an error.

use std::io::{IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::engine::outcome::Outcome;
use crate::engine::text::printable;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARY: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

pub fn style_of(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Verified | Outcome::Claimed => GOOD,
        Outcome::Removed | Outcome::Cancelled => PLAIN,
        Outcome::Failed => BAD,
        _ => WARY,
    }
}

/// Text for people, in which the only escape sequences are shipkit's own colours.
#[derive(Clone, Debug, Default)]
pub struct Styled(String);

impl Styled {
    pub fn new(style: Style, text: impl AsRef<str>) -> Self {
        Self::default().and(style, text)
    }

    pub fn and(mut self, style: Style, text: impl AsRef<str>) -> Self {
        self.0.extend([style.to_string(), printable(text.as_ref()), format!("{style:#}")]);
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

/// Like [`say`], on stderr.
pub fn warn(text: impl Into<Styled>) {
    let _ = writeln!(anstream::stderr().lock(), "{}", text.into().0);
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

/// Lines up cells in columns under a dim heading. A column with no text in any row is left out.
pub fn table(headings: &[&str], rows: &[Vec<Styled>]) -> Styled {
    let heading: Vec<_> = headings.iter().map(|heading| Styled::new(DIM, heading)).collect();
    let width = |row: &Vec<Styled>, column: usize| row.get(column).map_or(0, |cell| cell.plain().width());
    let columns: Vec<_> = (0..headings.len())
        .filter_map(|column| {
            let widest = rows.iter().map(|row| width(row, column)).max().filter(|&widest| widest > 0)?;
            Some((column, widest.max(width(&heading, column))))
        })
        .collect();
    let mut text = Styled::default();
    for row in std::iter::once(&heading).chain(rows) {
        let mut line = String::new();
        for &(column, widest) in &columns {
            let cell = row.get(column).map_or("", |cell| &cell.0);
            line.extend([cell, &" ".repeat(widest - width(row, column) + 2)]);
        }
        text.push_line(Styled(line.trim_end().into()));
    }
    text
}

//! A run as it goes: plain lines, and below them on a terminal one line that is redrawn.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use unicode_width::UnicodeWidthChar;

use crate::engine::limits::Spent;
use crate::engine::text::one_line;
use crate::engine::units::format_duration;
use crate::report::terminal::{PLAIN, Styled, WARY, say, warn};

const ERASE_LINE: &str = "\r\x1b[2K";

pub struct Screen {
    live: bool,
    /// The task's number and attempt.
    place: String,
    title: String,
    doing: String,
    drawn: String,
}

impl Screen {
    pub fn open() -> Self {
        let live = std::io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { live, place: String::new(), title: String::new(), doing: String::new(), drawn: String::new() }
    }

    pub fn line(&mut self, text: impl Into<Styled>) {
        self.clear();
        say(text);
    }

    pub fn notice(&mut self, text: &str) {
        self.clear();
        warn(Styled::new(WARY, "note: ").and(PLAIN, text));
    }

    pub fn working_on(&mut self, place: String, title: String) {
        (self.place, self.title, self.doing) = (place, title, "starting".into());
    }

    pub fn doing(&mut self, what: &str, subject: &str) {
        self.doing = one_line(&format!("{what} {}", one_line(subject, 40)), 60);
    }

    pub fn tick(&mut self, spent: &Spent) {
        let (time, dollars) = (format_duration(spent.time), spent.dollars);
        self.draw(&format!("{} · {time} · ${dollars:.2} · {} · {}", self.place, self.doing, self.title));
    }

    pub fn count_down(&mut self, cause: &str, left: Duration) {
        self.draw(&format!("{} · going on in {} · {cause}", self.place, format_duration(left)));
    }

    pub fn clear(&mut self) {
        if !std::mem::take(&mut self.drawn).is_empty() {
            write_raw(ERASE_LINE);
        }
    }

    fn draw(&mut self, text: &str) {
        if !self.live || text == self.drawn {
            return;
        }
        // A line that wraps could not be erased.
        let mut room = terminal_size::terminal_size().map_or(80, |(width, _)| usize::from(width.0)).saturating_sub(1);
        let fits = |c: &char| room.checked_sub(c.width().unwrap_or(0)).inspect(|&left| room = left).is_some();
        write_raw(&format!("{ERASE_LINE}{}", one_line(text, 500).chars().take_while(fits).collect::<String>()));
        self.drawn = text.into();
    }
}

fn write_raw(text: &str) {
    let mut out = std::io::stdout().lock();
    let _ = out.write_all(text.as_bytes()).and_then(|()| out.flush());
}

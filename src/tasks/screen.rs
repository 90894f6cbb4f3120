//! A run as it goes: plain lines, and below them on a terminal one line that is redrawn.

use std::time::Duration;

use crate::engine::limits::Spent;
use crate::sys::terminal::{LiveLine, Styled, note, say};
use crate::text::one_line;
use crate::text::units::{format_dollars, format_duration};

pub struct Screen {
    live: LiveLine,
    /// The task's number and attempt.
    place: String,
    title: String,
    doing: String,
}

impl Screen {
    pub fn open() -> Self {
        Self { live: LiveLine::open(), place: String::new(), title: String::new(), doing: String::new() }
    }

    pub fn line(&mut self, text: impl Into<Styled>) {
        self.live.clear();
        say(text);
    }

    pub fn notice(&mut self, text: &str) {
        self.live.clear();
        note(text);
    }

    pub fn working_on(&mut self, place: String, title: String) {
        self.place = place;
        self.title = title;
        self.doing = "starting".into();
    }

    pub fn doing(&mut self, what: &str, subject: &str) {
        self.doing = one_line(&format!("{what} {}", one_line(subject, 40)), 60);
    }

    pub fn tick(&mut self, spent: &Spent) {
        let (time, dollars) = (format_duration(spent.time), format_dollars(spent.dollars));
        self.live.draw(&format!("{} · {time} · {dollars} · {} · {}", self.place, self.doing, self.title));
    }

    pub fn count_down(&mut self, cause: &str, left: Duration) {
        self.live.draw(&format!("{} · going on in {} · {cause}", self.place, format_duration(left)));
    }
}

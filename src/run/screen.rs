//! The lines that a run prints.

use anstyle::Style;

use crate::engine::limits::Spent;
use crate::sys::terminal::{BOLD, DIM, Styled, say};
use crate::text::one_line;
use crate::text::units::{counted, format_dollars, format_duration};

/// An iteration's number, which starts every line about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen(pub u32);

impl Screen {
    /// What shipkit does or has seen.
    pub fn tell(self, text: impl AsRef<str>) {
        self.say(BOLD, text);
    }

    pub fn say(self, style: Style, text: impl AsRef<str>) {
        for line in text.as_ref().lines() {
            say(Styled::new(DIM, format!("[Iteration {}] ", self.0)).and(style, line));
        }
    }

    pub fn tool(self, name: &str, subject: &str) {
        self.say(DIM, one_line(&format!("> {name} {subject}"), 160));
    }

    pub fn cost(self, own: f64, total: f64) {
        self.tell(format!("Cost: {}, total {}", format_dollars(own), format_dollars(total)));
    }
}

pub fn totals(spent: &Spent, merged: u32) -> String {
    let merged = if merged == 0 { String::new() } else { format!(", {} merged", counted(merged, "pull request")) };
    let (iterations, time) = (counted(spent.iterations, "iteration"), format_duration(spent.time));
    format!("{iterations}{merged}, {time}, {}", format_dollars(spent.dollars))
}

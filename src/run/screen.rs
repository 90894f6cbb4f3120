//! The lines that a run prints.

use anstyle::Style;

use crate::sys::terminal::{BOLD, DIM, Styled, say};
use crate::text::one_line;
use crate::text::units::format_dollars;

#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    /// Starts every line.
    pub iteration: u32,
}

impl Screen {
    /// What shipkit does or has seen.
    pub fn tell(self, text: impl AsRef<str>) {
        self.say(BOLD, text);
    }

    pub fn say(self, style: Style, text: impl AsRef<str>) {
        for line in text.as_ref().lines() {
            say(Styled::new(DIM, format!("[Iteration {}] ", self.iteration)).and(style, line));
        }
    }

    pub fn tool(self, name: &str, subject: &str) {
        self.say(DIM, one_line(&format!("> {name} {subject}"), 160));
    }

    pub fn cost(self, own: f64, total: f64) {
        self.tell(format!("Cost: {}, total {}", format_dollars(own), format_dollars(total)));
    }
}

//! A test run in outline: the first failure whole, one line for each further failure, and the closing summary.

use std::collections::VecDeque;

use super::kind::Weight;
use super::landmark::{ends_failure, is_after_thought, is_closing, is_reason, title};
use super::{GAP, shown, trim};
use crate::engine::checks::EXCERPT_UNITS;
use crate::text::{one_line, units};

/// Of a longer failure, only lines that tell of an error are kept, and no more than as many again.
const HELD_LINES: usize = 400;
const FIRST_LINES: usize = 30;
const LINES_BEFORE_ERROR: usize = 10;
const MOST_FURTHER: usize = 8;
const FURTHER_UNITS: usize = 120;
const CLOSING_LINES: usize = 4;
const CLOSING_UNITS: usize = 150;
const LINES_AFTER_CLOSING: usize = 3;

#[derive(Default)]
pub struct Outline {
    first: Vec<Held>,
    further: Vec<Further>,
    left_out: usize,
    closing: VecDeque<String>,
    /// What came after the runner had closed, such as the message of the next tool in a script.
    after: VecDeque<Vec<u8>>,
    place: Place,
    /// mocha numbers its failures after it has counted them; before that, it only lists them.
    is_numbering: bool,
    /// The runner has begun to list its failures again.
    is_repeating: bool,
}

struct Held {
    text: String,
    is_error: bool,
}

struct Further {
    title: String,
    reason: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Outside,
    First,
    Further,
    LeftOut,
    /// For good: this output has no outline.
    Unreadable,
}

impl Outline {
    pub fn offer(&mut self, bytes: &[u8], weight: Option<Weight>) {
        if self.place == Place::Unreadable {
            return;
        }
        let Ok(whole) = str::from_utf8(bytes) else { return };
        let line = whole.trim_ascii_start();
        let is_error = weight >= Some(Weight::Error);
        if line == "✖ failing tests:" {
            // node now gives each failure again, with its place and without the suites around it.
            *self = Self { closing: std::mem::take(&mut self.closing), ..Self::default() };
        } else if is_closing(whole, line) {
            self.is_numbering |= line.ends_with(" failing");
            self.is_repeating |= line.starts_with("Summary [");
            self.place = Place::Outside;
            self.after.clear();
            self.closing.push_back(one_line(line.trim_matches(['=', '!', ' ']), CLOSING_UNITS));
            if self.closing.len() > CLOSING_LINES {
                self.closing.pop_front();
            }
        } else if let Some(title) = title(whole, line, self.is_numbering) {
            self.open(title, bytes);
        } else if ends_failure(whole) {
            self.is_repeating |= whole == "Summary of all failing tests";
            self.place = Place::Outside;
        } else {
            self.continue_with(bytes, line, is_error);
        }
    }

    /// A test passed, so what follows belongs to no failure, unless the one that failed printed this on its way.
    pub fn close(&mut self) {
        let is_told = self.place == Place::First && self.first.iter().any(|held| held.is_error);
        if is_told || self.place == Place::Further {
            self.place = Place::Outside;
        }
    }

    /// `go test -v` gives a test's messages before it says that the test failed, so no title leads to them.
    pub fn note_noise(&mut self, line: &[u8]) {
        if line.starts_with(b"=== RUN") {
            self.closing.clear();
            self.place = Place::Unreadable;
        }
    }

    fn open(&mut self, title: &str, bytes: &[u8]) {
        if self.is_repeating && !self.first.is_empty() {
            self.place = Place::LeftOut;
        } else if self.first.is_empty() {
            self.first.push(Held { text: shown(bytes), is_error: false });
            self.place = Place::First;
        } else if self.further.len() < MOST_FURTHER {
            self.further.push(Further { title: title.into(), reason: None });
            self.place = Place::Further;
        } else {
            self.left_out += 1;
            self.place = Place::LeftOut;
        }
    }

    fn continue_with(&mut self, bytes: &[u8], line: &str, is_error: bool) {
        match self.place {
            Place::First if self.first.len() < HELD_LINES || (is_error && self.first.len() < 2 * HELD_LINES) => {
                self.first.push(Held { text: shown(bytes), is_error });
            }
            Place::Further => {
                let Some(last) = self.further.last_mut().filter(|last| last.reason.is_none()) else { return };
                if self.is_numbering && !is_error && line.ends_with(':') {
                    last.title = one_line(&format!("{} {}", last.title, line.trim_end_matches(':')), FURTHER_UNITS);
                } else if is_reason(line, is_error) {
                    last.reason = Some(line.strip_prefix("E ").unwrap_or(line).into());
                }
            }
            Place::Outside if !self.closing.is_empty() && !is_after_thought(line) => {
                self.after.push_back(bytes.into());
                if self.after.len() > LINES_AFTER_CLOSING {
                    self.after.pop_front();
                }
            }
            _ => {}
        }
    }

    /// Without a summary, what looked like a failure's title may have been any banner.
    pub fn is_usable(&self) -> bool {
        self.first.len() > 1 && !self.closing.is_empty()
    }

    /// In at most `room` units.
    pub fn first_failure(&self, room: usize) -> String {
        let texts: Vec<_> = self.first.iter().map(|held| held.text.as_str()).collect();
        let kept = self.first.iter().zip(trim::worth_showing(&texts)).filter(|(_, keep)| *keep);
        let lines: Vec<_> = kept.map(|(held, _)| held).collect();
        let Some(last) = lines.len().checked_sub(1) else { return String::new() };
        // By worth: the title, the error, the place at the end, what led to the error, and then the rest.
        let error = lines.iter().position(|held| held.is_error).unwrap_or(0);
        let lead = error.saturating_sub(LINES_BEFORE_ERROR);
        let errors = (error..=last).filter(|&at| lines[at].is_error).take(FIRST_LINES / 2);
        let order = [0].into_iter().chain(errors).chain([last]).chain((lead..error).rev());
        let mut chosen = std::collections::BTreeSet::new();
        let mut used = 0;
        for at in order.chain(error..=last).chain((0..lead).rev()) {
            let cost = units(&lines[at].text) + units(GAP) + 2;
            if chosen.len() == FIRST_LINES || used + cost > room {
                break;
            }
            if chosen.insert(at) {
                used += cost;
            }
        }
        let mut parts = Vec::new();
        for &at in &chosen {
            if at > 0 && !chosen.contains(&(at - 1)) {
                parts.push(GAP);
            }
            parts.push(&lines[at].text);
        }
        parts.join("\n")
    }

    pub fn render(&self) -> String {
        let mut rest = Vec::new();
        for Further { title, reason } in &self.further {
            let reason = reason.as_ref().map_or_else(String::new, |reason| format!(": {}", reason.trim()));
            rest.push(one_line(&format!("Also failed: {}{reason}", title.trim()), FURTHER_UNITS));
        }
        if self.left_out > 0 {
            rest.push(format!("[… and {} more]", self.left_out));
        }
        rest.extend(self.closing.iter().cloned());
        rest.extend(self.after.iter().map(|line| one_line(&shown(line), CLOSING_UNITS)));
        let rest = rest.join("\n");
        format!("{}\n{rest}", self.first_failure(EXCERPT_UNITS.saturating_sub(units(&rest) + 1)))
    }
}

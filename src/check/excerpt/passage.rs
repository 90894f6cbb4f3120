//! Keeps the first few stretches of output around signs of failure. The first error is the one to fix.

use std::collections::VecDeque;

const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 20;
/// More than an excerpt can show.
const MOST_LINES: usize = 200;

#[derive(Clone)]
pub struct Line {
    /// From 1, counting only the lines that are not noise.
    pub number: u64,
    /// Equal for lines that differ only by chance.
    pub hash: u64,
    pub text: Vec<u8>,
}

#[derive(Default)]
pub struct Passages {
    lines: Vec<Line>,
    /// How many more lines belong to the last sign.
    open_for: usize,
    /// Lines up to this one came before a passing test, and so belong to no later sign.
    closed_at: u64,
    newest: u64,
}

impl Passages {
    pub fn offer(&mut self, line: &Line, is_sign: bool, before: &VecDeque<Line>) {
        self.newest = line.number;
        let Some(room) = MOST_LINES.checked_sub(self.lines.len()) else { return };
        let repeats_last = self.lines.last().is_some_and(|last| last.hash == line.hash);
        if is_sign && room > 0 && !self.lines.iter().any(|kept| kept.hash == line.hash) {
            let taken = self.lines.last().map_or(0, |last| last.number).max(self.closed_at);
            let lead = before.range(before.len().saturating_sub(LINES_BEFORE)..).filter(|old| old.number > taken);
            self.lines.extend(lead.chain([line]).cloned());
            self.open_for = LINES_AFTER;
        } else if self.open_for > 0 && !repeats_last {
            self.open_for -= 1;
            self.lines.push(line.clone());
        }
    }

    pub fn close(&mut self) {
        self.open_for = 0;
        self.closed_at = self.newest;
    }

    pub fn lines(&self) -> &[Line] {
        &self.lines
    }
}

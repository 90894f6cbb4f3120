//! Finds, in output of any length, the part that explains a failure, and a signature of that failure.

mod clean;
mod kind;
mod landmark;
mod outline;
mod passage;
mod signature;
mod trim;

use std::collections::{BTreeMap, VecDeque};

use self::kind::{Kind, Weight};
use self::outline::Outline;
use self::passage::{Line, Passages};
use self::signature::Signature;
use crate::engine::checks::EXCERPT_UNITS;
use crate::text::digest::Digest;
use crate::text::{head, printable, units};

const LONGEST_LINE_UNITS: usize = 300;
/// Output with no more lines than this is shown whole, if it fits.
const RECENT_LINES: usize = 80;
/// Runners end with a summary, so the end always gets this much.
const SUMMARY_UNITS: usize = 600;
const SUMMARY_LINES: usize = 8;
/// A banner can look like a runner's header, so what a compiler said always gets this much of the room that is left.
const REPORT_UNITS: usize = 600;
const OPENING_LINES: usize = 12;
const GAP: &str = "[…]";

#[derive(Default)]
pub struct Excerpt {
    /// The newest lines that are not noise.
    recent: VecDeque<Line>,
    count: u64,
    /// One for each [`Weight`], so that a flood of logged errors cannot crowd out a later failed assertion.
    passages: [Passages; 4],
    outline: Outline,
    /// The first lines, where a linter that uses no telling word has its first finding.
    opening: Vec<String>,
    signature: Signature,
    /// Shown if there is nothing else: of a check that hangs, it tells how far it got.
    last_noise: Vec<u8>,
    scratch: Vec<u8>,
}

impl Excerpt {
    /// Takes one line, without its newline.
    pub fn push_line(&mut self, raw: &[u8]) {
        self.push_line_and(raw, |_| {});
    }

    /// Also shows `also` the line as a terminal would, which saves cleaning it twice.
    pub fn push_line_and(&mut self, raw: &[u8], also: impl FnOnce(&[u8])) {
        let mut text = std::mem::take(&mut self.scratch);
        clean::clean(raw, &mut text);
        also(&text);
        match kind::of(&text) {
            Kind::Blank => {}
            Kind::Noise => {
                self.outline.note_noise(&text);
                std::mem::swap(&mut self.last_noise, &mut text);
            }
            Kind::Passed => {
                self.signature.add_pass();
                self.outline.close();
                self.passages.iter_mut().for_each(Passages::close);
                std::mem::swap(&mut self.last_noise, &mut text);
            }
            Kind::Plain => text = self.keep(text, None),
            Kind::Sign(weight) => text = self.keep(text, Some(weight)),
        }
        self.scratch = text;
    }

    /// Gives back a buffer to use again.
    fn keep(&mut self, text: Vec<u8>, weight: Option<Weight>) -> Vec<u8> {
        let hash = self.signature.add(&text);
        self.count += 1;
        self.outline.offer(&text, weight);
        if self.opening.len() < OPENING_LINES {
            self.opening.push(shown(&text));
        }
        let line = Line { number: self.count, hash, text };
        for (passages, least) in self.passages.iter_mut().zip(Weight::STRONGEST_FIRST) {
            passages.offer(&line, weight.is_some_and(|weight| weight >= least), &self.recent);
        }
        self.recent.push_back(line);
        let oldest = if self.recent.len() > RECENT_LINES { self.recent.pop_front() } else { None };
        oldest.map(|line| line.text).unwrap_or_default()
    }

    /// The lines that tell of the first failure alone, as far as that can be told.
    pub fn first_failure(&self) -> String {
        if self.outline.is_usable() {
            return self.outline.first_failure(EXCERPT_UNITS);
        }
        for (passages, least) in self.passages.iter().zip(Weight::STRONGEST_FIRST) {
            let lines = passages.lines();
            let is_sign = |at: &usize| matches!(kind::of(&lines[*at].text), Kind::Sign(weight) if weight >= least);
            let end = (0..lines.len()).filter(is_sign).nth(1).unwrap_or(lines.len());
            let text = lines[..end].iter().map(|line| shown(&line.text)).collect::<Vec<_>>().join("\n");
            if !text.is_empty() && (least > Weight::Word || text.contains("--> ")) {
                return text;
            }
        }
        self.opening.join("\n")
    }

    /// Printable text of at most [`EXCERPT_UNITS`], and a signature that chance does not change.
    pub fn finish(self) -> (String, Digest) {
        let text = if self.count == 0 {
            shown(&self.last_noise)
        } else if self.outline.is_usable() {
            self.outline.render()
        } else {
            self.choose().render()
        };
        (text, self.signature.finish())
    }

    fn choose(&self) -> Chosen {
        let mut end = Chosen::default();
        end.add(self.recent.iter().rev(), EXCERPT_UNITS);
        let is_whole = u64::try_from(end.lines.len()) == Ok(self.count);
        let Some(best) = self.passages.iter().find(|passages| !passages.lines().is_empty() && !is_whole) else {
            return end;
        };
        let mut chosen = Chosen::default();
        chosen.add(self.recent.iter().rev().take(SUMMARY_LINES), SUMMARY_UNITS);
        chosen.add(best.lines().iter(), EXCERPT_UNITS);
        let [_, reports, ..] = &self.passages;
        chosen.add(reports.lines().iter(), EXCERPT_UNITS.min(chosen.units + REPORT_UNITS));
        chosen
    }
}

#[derive(Default)]
struct Chosen {
    lines: BTreeMap<u64, String>,
    units: usize,
}

impl Chosen {
    /// Adds lines until the next would bring the whole above `limit`.
    fn add<'a>(&mut self, lines: impl Iterator<Item = &'a Line>, limit: usize) {
        for line in lines {
            if self.lines.contains_key(&line.number) {
                continue;
            }
            let text = shown(&line.text);
            let joins = [line.number - 1, line.number + 1].iter().any(|number| self.lines.contains_key(number));
            let cost = units(&text) + 1 + if joins { 0 } else { units(GAP) + 1 };
            if self.units + cost > limit {
                return;
            }
            self.units += cost;
            self.lines.insert(line.number, text);
        }
    }

    fn render(&self) -> String {
        let mut parts = Vec::new();
        let texts: Vec<_> = self.lines.values().map(String::as_str).collect();
        for ((&number, text), keep) in self.lines.iter().zip(trim::worth_showing(&texts)) {
            if number > 1 && !self.lines.contains_key(&(number - 1)) {
                parts.push(GAP);
            }
            if keep {
                parts.push(text);
            }
        }
        parts.join("\n")
    }
}

fn shown(line: &[u8]) -> String {
    let text = printable(&String::from_utf8_lossy(line)).replace('\n', " ");
    let start = head(&text, LONGEST_LINE_UNITS);
    if start.len() < text.len() { format!("{start}…") } else { text }
}

#[cfg(test)]
mod tests;

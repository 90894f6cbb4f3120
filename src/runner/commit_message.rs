//! A commit message, made from the reply of the call that did the work.

use serde::{Deserialize, Serialize};

use crate::engine::claim::{Claim, DoneMark};
use crate::text::{head, one_line, printable};

const SUBJECT_UNITS: usize = 72;
const BODY_UNITS: usize = 8_000;
/// The prompt asks for a line that starts with this.
pub const SUBJECT_LABEL: &str = "Summary:";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub subject: String,
    pub body: String,
}

impl Message {
    /// The subject is the labelled line, else the first. A reply with no words gets `fallback`.
    pub fn from_reply(reply: &str, signal: &str, fallback: &str) -> Self {
        let text = defused(&printable(head(reply, BODY_UNITS)));
        let mut lines: Vec<_> =
            text.lines().filter(|line| Claim::read(line, Some(DoneMark::Signal(signal))) != Claim::Done).collect();
        let labelled = lines.iter().position(|line| labelled(line).is_some_and(has_words));
        let Some(index) = labelled.or_else(|| lines.iter().position(|line| has_words(line))) else {
            return Self { subject: one_line(&defused(fallback), SUBJECT_UNITS), body: String::new() };
        };
        let line = self::labelled(lines[index]).unwrap_or_else(|| unmarked(lines[index]));
        let subject = one_line(line, SUBJECT_UNITS);
        if !subject.ends_with('…') {
            lines.remove(index);
        }
        Self { subject, body: lines.join("\n").trim().into() }
    }

    pub fn text(&self) -> String {
        format!("{}\n\n{}\n", self.subject, self.body)
    }
}

pub fn has_summary(reply: &str) -> bool {
    reply.lines().any(|line| labelled(line).is_some_and(has_words))
}

fn has_words(line: &str) -> bool {
    line.chars().any(char::is_alphanumeric) && !line.trim_start().starts_with("```")
}

/// Without the marks of a heading or of bold text.
fn unmarked(line: &str) -> &str {
    let line = line.trim();
    let line = line.trim_start_matches('#').strip_prefix(' ').unwrap_or(line).trim_start();
    let line = line.strip_prefix("**").unwrap_or(line);
    line.strip_suffix("**").unwrap_or(line).trim()
}

fn labelled(line: &str) -> Option<&str> {
    unmarked(line).strip_prefix(SUBJECT_LABEL).map(unmarked)
}

/// GitHub reads these as orders to run no checks, even on the base branch after a squash.
fn defused(text: &str) -> String {
    const ORDERS: [&str; 6] = ["[skip ci]", "[ci skip]", "[no ci]", "[skip actions]", "[actions skip]", "skip-checks:"];
    let lower = text.to_ascii_lowercase();
    let mut text = text.to_owned();
    for (start, order) in ORDERS.iter().flat_map(|order| lower.match_indices(order)) {
        let harmless = order.replace('[', "(").replace(']', ")").replace('-', " ");
        text.replace_range(start..start + order.len(), &harmless);
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::engine::seeded;
    use crate::text::units;

    #[test]
    fn the_subject_is_the_labelled_line_or_else_the_first() {
        let cases = [
            ("Done!\n\nSummary: Add a parser\n\nIt reads CSV.\nALL_DONE", "Add a parser", "Done!\n\n\nIt reads CSV."),
            ("**Summary:** Add `x`", "Add `x`", ""),
            ("## Add a parser\r\nWhy.", "Add a parser", "Why."),
            ("#12 is fixed", "#12 is fixed", ""),
            ("--amend \"it\" $(touch x)", "--amend \"it\" $(touch x)", ""),
            ("Fix\0 it [Skip CI]\n\nskip-checks: true", "Fix it (skip ci)", "skip checks: true"),
            ("**ALL_DONE**", "the goal", ""),
            ("", "the goal", ""),
        ];
        for (reply, subject, body) in cases {
            let expected = Message { subject: subject.into(), body: body.into() };
            assert_eq!(Message::from_reply(reply, "ALL_DONE", "the\ngoal"), expected);
        }
    }

    #[test]
    fn a_line_too_long_for_a_subject_stays_whole_in_the_body() {
        let line = "word ".repeat(30);
        assert_eq!(Message::from_reply(&line, "X", "goal").body, line.trim());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_reply_gives_one_short_subject(reply in "(?s).{0,200}") {
            let subject = Message::from_reply(&reply, "X", "goal").subject;
            prop_assert!(!subject.is_empty() && units(&subject) <= SUBJECT_UNITS && !subject.contains(char::is_control));
        }
    }
}

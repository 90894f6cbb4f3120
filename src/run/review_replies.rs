//! How review comments are put to the model, and how its answers become replies.

use super::github::inert::inert;
use super::github::reviews::{Point, Role};
use crate::text::{abridged, printable};

pub const FORMAT: &str = "End with one line for each comment, which is posted as the reply: \
    `Fixed N: what you did` or `Declined N: why not`, where N is its number.";
const POINT_UNITS: usize = 4_000;
const REPLY_UNITS: usize = 1_500;

pub struct Reply {
    pub point: Point,
    /// The commit that holds the fix, if there is one.
    pub fixed_in: Option<String>,
    pub words: String,
}

/// One line of the model's answer.
#[derive(Debug, PartialEq, Eq)]
struct Answer<'a> {
    number: usize,
    is_fixed: bool,
    words: &'a str,
}

impl Reply {
    pub fn text(&self) -> String {
        let done =
            self.fixed_in.as_ref().map_or("No change was made".into(), |commit| format!("Changed in {commit:.7}"));
        let subject =
            if self.point.thread.is_some() { String::new() } else { format!(" for {}", self.point.newest.url) };
        format!("{done}{subject}: {}\n\n_Written by Claude in `shipkit run`._", inert(&self.words, REPLY_UNITS))
    }
}

/// Every line that a reviewer wrote starts with `>`, so none can pass for a part of the prompt.
pub fn quoted(points: &[Point]) -> String {
    let mut lines = Vec::new();
    for (point, number) in points.iter().zip(1..) {
        lines.push(format!("## Comment {number}, on {}", point.place));
        let limit = (POINT_UNITS / point.comments.len()).max(100);
        for comment in &point.comments {
            let is_own = matches!(comment.role, Role::Answer(_));
            lines.push(if is_own { "You replied:".into() } else { format!("{} wrote:", comment.author) });
            let body = printable(&comment.body).replace(['\u{2028}', '\u{2029}'], "\n");
            let limit = if comment.id == point.newest.id { POINT_UNITS } else { limit };
            lines.extend(abridged(&body, limit, " […] ").lines().skip(is_own.into()).map(|line| format!("> {line}")));
            lines.push(String::new());
        }
    }
    lines.join("\n")
}

/// A point that the model passed over gets no reply, and so stays open. Without a `commit`, nothing counts as fixed.
pub fn replies(points: &[Point], said: &str, commit: Option<&str>) -> Vec<Reply> {
    let answers: Vec<_> = said.lines().filter_map(answer_in).collect();
    let reply = |(point, number): (&Point, usize)| {
        let answer = answers.iter().rfind(|answer| answer.number == number)?;
        let fixed_in = if answer.is_fixed { commit.map(String::from) } else { None };
        Some(Reply { point: point.clone(), fixed_in, words: answer.words.into() })
    };
    points.iter().zip(1..).filter_map(reply).collect()
}

/// What is left for the commit message.
pub fn without_answers(said: &str) -> String {
    said.lines().filter(|line| answer_in(line).is_none()).collect::<Vec<_>>().join("\n")
}

fn answer_in(line: &str) -> Option<Answer<'_>> {
    let is_markup = |c: char| matches!(c, '*' | '`' | '-' | '#' | ' ');
    let (label, words) = line.split_once(':')?;
    let (verb, number) = label.trim_matches(is_markup).split_once(' ')?;
    let is_fixed = verb.eq_ignore_ascii_case("fixed");
    let words = words.trim_start_matches('*').trim();
    let is_answer = (is_fixed || verb.eq_ignore_ascii_case("declined")) && !words.is_empty();
    is_answer.then_some(Answer { number: number.trim_matches(is_markup).parse().ok()?, is_fixed, words })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_are_read_through_markup() {
        for line in ["Fixed 2: a: b", "- **Fixed 2:** a: b", "**fixed #2**: a: b"] {
            assert_eq!(answer_in(line), Some(Answer { number: 2, is_fixed: true, words: "a: b" }), "{line}");
        }
        for line in ["Fixed it: yes", "> Fixed 2: quoted", "Declined 2:", "Summary: Fix 2"] {
            assert_eq!(answer_in(line), None, "{line}");
        }
    }
}

//! How plans write dependencies.

use super::Key;
use super::syntax::{after, is_code, is_number, plain};

const LABELS: [&str; 8] =
    ["depends on", "depends", "dependencies", "dependency", "deps", "blocked by", "prerequisites", "after"];
const FILLERS: [&str; 12] = ["", "-", "--", "–", "—", "none", "n/a", "and", "step", "steps", "task", "tasks"];

/// One entry in a list of dependencies.
pub struct Need<'a> {
    pub written: &'a str,
    pub key: Key,
    /// The end of a range such as `T003-T006`.
    pub last: Option<Key>,
}

/// What follows `**Phase Deps**:`.
pub fn of_phase(line: &str) -> Option<&str> {
    let rest = after("phase dep", line.trim_start_matches(['*', '_', '`']))?;
    Some(rest.split_once(':')?.1.trim_start_matches(['*', '_', '`']))
}

/// The list in `Title (depends on T003)` or `Title (slow; deps: 1.1)`.
pub fn in_title(text: &str) -> Option<&str> {
    text.match_indices(['(', '[', ';', ',']).find_map(|(at, _)| {
        let rest = text[at + 1..].trim_start();
        // "After 3 tries" names no task.
        if after("after", rest).is_some_and(|list| !list.trim_start().starts_with('T')) {
            return None;
        }
        leading_ids(after_label(rest)?)
    })
}

/// The list in a line of its own, such as `**Depends on:** Task 2`.
pub fn in_field(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(['*', '_']);
    let list = after_label(line)?;
    if line[..line.len() - list.len()].contains(':') { leading_ids(list) } else { None }
}

fn after_label(text: &str) -> Option<&str> {
    Some(LABELS.iter().find_map(|label| after(label, text))?.trim_start_matches([':', '*', '_', ' ']))
}

/// The start of `list` as far as it names tasks, since prose may follow. `None` if it neither names one nor says "none".
fn leading_ids(list: &str) -> Option<&str> {
    let mut end = 0;
    let mut says_something = false;
    for piece in list.split_inclusive(|c| is_separator(c) || matches!(c, ')' | ']' | '(')) {
        let word = piece.trim_end_matches(|c| is_separator(c) || matches!(c, ')' | ']' | '('));
        let bare = plain(word.trim_end_matches('.')).trim_matches(['#', '!', '.', '\\']);
        let is_id = is_id(bare) || range(bare).is_some();
        if !is_id && !FILLERS.iter().chain(&["phase", "phases"]).any(|filler| filler.eq_ignore_ascii_case(bare)) {
            break;
        }
        says_something |= is_id || bare == "-" || bare.eq_ignore_ascii_case("none");
        if piece.ends_with([')', ']', '(']) {
            end += word.len();
            break;
        }
        end += piece.len();
    }
    says_something.then(|| &list[..end])
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';' | '&' | '+' | '/')
}

fn is_id(word: &str) -> bool {
    is_number(word) || is_code(word)
}

fn range(word: &str) -> Option<(&str, &str)> {
    let mut dashes = word.match_indices(['-', '–']).take(3);
    dashes.find_map(|(at, dash)| Some((&word[..at], &word[at + dash.len()..])).filter(|it| is_id(it.0) && is_id(it.1)))
}

/// Each dependency in a list. Bare numbers are phases if `of_phases`, or after `phase`.
pub fn each(list: &str, mut of_phases: bool) -> impl Iterator<Item = Need<'_>> {
    let list = list.split_once('(').map_or(list, |(before_remark, _)| before_remark);
    let words = list.split_whitespace().filter(|word| !plain(word).eq_ignore_ascii_case("n/a"));
    words.flat_map(|word| word.split(is_separator)).filter_map(move |written| {
        let bare = plain(written.trim_end_matches('.'));
        // `!2.3` means "not at the same time", which is no order.
        if FILLERS.iter().any(|filler| filler.eq_ignore_ascii_case(bare)) || bare.starts_with('!') {
            return None;
        }
        let phase = after("phases", bare).or_else(|| after("phase", bare));
        of_phases |= phase.is_some();
        let number = Some(phase.unwrap_or(bare).trim_matches(['#', '.', '\\'])).filter(|number| !number.is_empty())?;
        let is_phase = written.contains(".*") || written.contains(".\\*") || phase.is_some();
        let key = if is_phase || (of_phases && !number.contains('.')) { Key::of_phase } else { Key::of_number };
        Some(match range(number) {
            Some((from, to)) => Need { written, key: key(from), last: Some(key(to)) },
            None => Need { written, key: key(number), last: None },
        })
    })
}

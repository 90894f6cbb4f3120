//! Tables of steps, whose columns are found by their headings.
//!
//! Rows are split here, not by the Markdown parser, which would end a table at a stray blank line and lose the rest.

use std::ops::Range;

use super::syntax::{is_number, plain, status_in_cell};
use crate::text::markdown::{Block, Document};

pub struct Columns {
    pub number: Option<usize>,
    pub title: usize,
    pub status: Option<usize>,
    pub needs: Option<usize>,
    /// Whether its rows begin with `|`.
    pub bordered: bool,
}

impl Columns {
    /// `None` unless `header` heads a table of steps.
    pub fn of(header: &str) -> Option<Self> {
        let mut ranges = Vec::new();
        split(header, 0..header.len(), &mut ranges);
        let column = |names: &[&str]| {
            let is_named = |name: &str, range: &Range<usize>| plain(&header[range.clone()]).eq_ignore_ascii_case(name);
            names.iter().find_map(|name| ranges.iter().position(|range| is_named(name, range)))
        };
        let number = column(&["#", "id", "no", "no.", "step #", "step id"]);
        let step = column(&["step", "task"]);
        let words = column(&["description", "title", "action", "name"]);
        let status = column(&["status", "state", "done"]);
        let (number, title) = match (number, step) {
            (Some(number), None) if status.is_some() => (Some(number), words?),
            (_, Some(step)) => (number, step),
            _ => return None,
        };
        let needs = column(&["deps", "dependencies", "depends on", "depends", "after"]);
        Some(Self { number, title, status, needs, bordered: header.starts_with('|') })
    }
}

/// Like `| 2.1 | … | ⏳ |`, which is a step whatever its columns are called.
pub fn looks_like_a_step(row: &str) -> bool {
    let first = row.strip_prefix('|').and_then(|cells| cells.split('|').next()).map(plain).unwrap_or_default();
    first.contains('.') && is_number(first) && row.contains(['⏳', '🔄', '❌'])
}

/// Like `|---|:-:|`.
pub fn is_rule(line: &str) -> bool {
    line.bytes().all(|byte| matches!(byte, b'|' | b'-' | b':' | b' ' | b'\t'))
        && line.contains('|')
        && line.contains('-')
}

/// Fills `cells` with the trimmed cells of the row at `line`. A `|` that is escaped or in a code span divides nothing.
pub fn split(text: &str, line: Range<usize>, cells: &mut Vec<Range<usize>>) {
    cells.clear();
    let row = &text.as_bytes()[..line.end];
    let mut start = line.start + usize::from(row[line.start] == b'|');
    let mut ticks_left = memchr::memchr_iter(b'`', &row[start..]).count();
    let mut in_code = false;
    let mut push = |cell: Range<usize>| {
        let end = cell.start + text[cell.clone()].trim_end().len();
        cells.push(end - text[cell.start..end].trim_start().len()..end);
    };
    let first = start;
    for place in memchr::memchr2_iter(b'|', b'`', &row[first..]).map(|offset| first + offset) {
        if row[place] == b'`' {
            ticks_left -= 1;
            in_code = !in_code && ticks_left % 2 == 1;
        } else if !in_code && row[place - 1] != b'\\' {
            push(start..place);
            start = place + 1;
        }
    }
    if start < line.end {
        push(start..line.end);
    }
}

/// The line at `index`, if it heads a table.
pub fn header<'a>(document: &'a Document, index: usize) -> Option<&'a Range<usize>> {
    let text = document.source();
    let [Block::Line(line), Block::Line(next), ..] = &document.blocks[index..] else { return None };
    let is_header = is_rule(&text[next.clone()]) && text[line.clone()].contains('|');
    // A rule that only parts the rows of one table has a row above it, which has a status.
    let has_status = |cell: &str| status_in_cell(cell.trim()).is_some() && !matches!(cell.trim(), "" | "-");
    (is_header && (Columns::of(&text[line.clone()]).is_some() || !text[line.clone()].split('|').any(has_status)))
        .then_some(line)
}

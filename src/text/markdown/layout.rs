//! Asks pulldown-cmark where the headings, items, code and comments are.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use super::{lines, marker_length};

#[derive(Default)]
pub struct Layout {
    /// Each heading, underline included, and its level.
    pub headings: Vec<(Range<usize>, u8)>,
    /// A place at or just before each item's marker.
    pub items: Vec<usize>,
    /// Code blocks and quotations.
    pub verbatim: Vec<Range<usize>>,
    pub comments: Vec<Range<usize>>,
    pub unclosed: Option<usize>,
}

impl Layout {
    /// Of `text` from `start` on. Places count from the beginning of `text`.
    pub fn of(text: &str, start: usize) -> Self {
        let regular = regularised(&text[start..]);
        let mut layout = Self::default();
        for (event, range) in Parser::new(&regular).into_offset_iter() {
            let source = &regular[range.clone()];
            let range = range.start + start..range.end + start;
            if layout.verbatim.last().is_some_and(|last| range.start < last.end) {
                continue;
            }
            match event {
                Event::Start(Tag::Heading { level, .. }) if is_heading(source) => {
                    layout.headings.push((range, level as u8));
                }
                Event::Start(Tag::Item) => layout.items.push(range.start + source.len() - source.trim_start().len()),
                Event::Start(Tag::BlockQuote(_)) => layout.verbatim.push(range),
                Event::Start(Tag::CodeBlock(kind)) => {
                    if kind.is_fenced() && range.end == text.len() && !is_closed_fence(source) {
                        layout.unclosed = Some(range.start);
                    }
                    layout.verbatim.push(range);
                }
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) if source.trim_start().starts_with("<!--") => {
                    let end = source.find("-->").map(|close| range.start + close + "-->".len());
                    layout.unclosed = layout.unclosed.or(end.is_none().then_some(range.start));
                    layout.comments.push(range.start..end.unwrap_or(range.end));
                }
                _ => {}
            }
        }
        layout
    }
}

/// A rule under a table or a paragraph underlines nothing.
fn is_heading(source: &str) -> bool {
    source.starts_with('#') || (source.lines().count() == 2 && !source.starts_with('|'))
}

fn is_closed_fence(source: &str) -> bool {
    let source = source.trim();
    source.rsplit_once('\n').is_some_and(|(_, last)| source.get(..3).is_some_and(|mark| last.trim().starts_with(mark)))
}

/// A copy in which lists as people type them are lists to `CommonMark` too. Every byte keeps its place.
fn regularised(text: &str) -> String {
    let mut copy = String::with_capacity(text.len());
    for line in lines(text, 0) {
        let content = text[line.clone()].trim_start_matches([' ', '\t']);
        copy.push_str(&text[copy.len()..line.end - content.len()]);
        let marker = marker_length(content);
        match &content.as_bytes()[marker..] {
            // Only `<pre>` and comments hide what follows them.
            [b'<', ..] if marker == 0 && !content.starts_with("<!--") && !content.starts_with("<pre") => copy.push('x'),
            _ if marker == 0 => {}
            [b'[', b' ' | b'x' | b'X', b']', ..] | [b'[', b']', ..] | [0xc2, 0xa0, ..] | [b' ', b'[', ..] => {
                copy.extend([first_of_its_list(&content[..marker]), " x"]);
            }
            [b' ', ..] => copy.push_str(first_of_its_list(&content[..marker])),
            _ => {}
        }
        copy.push_str(&text[copy.len()..line.end]);
        if text[line.end..].starts_with('\r') && !text[line.end..].starts_with("\r\n") {
            copy.push('\n');
        }
    }
    copy.push_str(&text[copy.len()..]);
    copy
}

/// Only an item numbered 1 may follow a line of prose directly.
fn first_of_its_list(marker: &str) -> &str {
    match marker.len() {
        2..=4 => &"001."[4 - marker.len()..],
        _ => marker,
    }
}

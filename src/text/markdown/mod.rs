//! The reading of Markdown that plans and task lists share: headings, list items and the prose between them.
//!
//! Code, quotations, HTML comments and front matter hold none of these. Lists are read as people mean them, which is
//! not always as `CommonMark` does: `-[ ]` needs no space, two columns of indentation always nest, and a line that is
//! not indented is no part of the item above it. Every range counts bytes of the text that was given.

mod layout;

use std::borrow::Cow;
use std::ops::Range;

use self::layout::Layout;

const TAB_COLUMNS: usize = 4;
const NESTING_COLUMNS: usize = 2;

#[derive(Clone, Debug)]
pub struct Document<'a> {
    /// In the order of the text, so an item comes before those nested in it.
    pub blocks: Vec<Block>,
    /// Where a code fence or a comment opens that is never closed, and so hides all that follows.
    pub unclosed: Option<usize>,
    source: Cow<'a, str>,
    comments: Vec<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Block {
    Heading {
        level: u8,
        text: Range<usize>,
    },
    Item(Item),
    /// Any other line that is not blank, such as a table's row or an item's second line, without its indentation.
    Line(Range<usize>),
}

impl Block {
    /// A place on its first line.
    pub fn start(&self) -> usize {
        match self {
            Self::Heading { text, .. } | Self::Line(text) => text.start,
            Self::Item(item) => item.marker.start,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// Zero unless it is nested in another item.
    pub depth: usize,
    /// `-`, `*`, `+`, `1.` or `1)`.
    pub marker: Range<usize>,
    pub checkbox: Option<Checkbox>,
    /// The rest of its first line, after the marker and the box.
    pub text: Range<usize>,
    /// From the start of `text` to the end of the last line that is nested in it.
    pub whole: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkbox {
    pub status: Status,
    /// What lies between the brackets.
    pub inside: Range<usize>,
}

/// What a box, or a cell in a table's Status column, says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pending,
    InProgress,
    Complete,
    Blocked,
    Skipped,
}

impl Status {
    /// Whether no work is left.
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Complete | Self::Skipped)
    }

    /// Reads a mark or a word that is the whole of `text`.
    pub fn named(text: &str) -> Option<Self> {
        const NAMES: [(Status, &[&str]); 5] = [
            (Status::Pending, &["", "⏳", "pending", "todo", "to do", "open", "not started", "⬜", "☐"]),
            (Status::Complete, &["x", "✅", "complete", "completed", "done", "✓", "✔", "☑"]),
            (Status::InProgress, &["🔄", "🌳", "~", "/", "in progress", "in_progress", "in-progress", "wip"]),
            (Status::Blocked, &["❌", "!", "blocked", "failed"]),
            (Status::Skipped, &["⏭", "-", "skipped", "skip", "cancelled", "canceled"]),
        ];
        let text = text.trim().trim_end_matches('\u{fe0f}');
        NAMES.iter().find(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(text))).map(|named| named.0)
    }
}

impl<'a> Document<'a> {
    pub fn parse(source: &'a str) -> Self {
        let start = body_start(source);
        let layout = Layout::of(source, start);
        let blocks = read_blocks(source, start, &layout);
        Self { blocks, unclosed: layout.unclosed, source: source.into(), comments: layout.comments }
    }

    /// Text that is not Markdown, and so has no blocks.
    pub fn plain(source: &'a str) -> Self {
        Self { blocks: Vec::new(), unclosed: None, source: source.into(), comments: Vec::new() }
    }

    /// Keeps what is needed to cut text out of it, but not its blocks.
    pub fn into_owned(self) -> Document<'static> {
        let source = self.source.into_owned().into();
        Document { blocks: Vec::new(), unclosed: self.unclosed, source, comments: self.comments }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// Whether what begins at `place` is not indented.
    pub fn is_at_margin(&self, place: usize) -> bool {
        !self.source[..place].ends_with([' ', '\t'])
    }

    /// Like [`Self::text`], with `\n` between lines and no rule at the end.
    pub fn passage(&self, range: &Range<usize>) -> String {
        let text = self.text(range);
        let text = text.strip_suffix("---").filter(|rest| rest.ends_with(['\n', '\r'])).unwrap_or(&text).trim_end();
        lines(text, 0).map(|line| text[line].trim_end()).collect::<Vec<_>>().join("\n")
    }

    /// The text in `range`, trimmed and without comments.
    pub fn text(&self, range: &Range<usize>) -> Cow<'_, str> {
        let first = self.comments.partition_point(|comment| comment.end <= range.start);
        let mut kept = String::new();
        let mut from = range.start;
        for comment in self.comments[first..].iter().take_while(|comment| comment.start < range.end) {
            kept.push_str(&self.source[from..comment.start.max(from)]);
            from = comment.end.min(range.end);
        }
        let rest = &self.source[from..range.end];
        if kept.is_empty() { rest.trim().into() } else { (kept + rest).trim().to_owned().into() }
    }

    /// An item's text with all that is nested in it, moved to the left margin, with `\n` between lines.
    pub fn whole_text(&self, item: &Item) -> String {
        let text = self.text(&item.whole);
        let mut lines = lines(&text, 0).map(|line| text[line].trim_end());
        let mut whole = lines.next().unwrap_or_default().to_owned();
        let nested: Vec<_> = lines.collect();
        let margin = nested.iter().filter(|line| !line.is_empty()).map(|line| indentation(line)).min().unwrap_or(0);
        for line in nested {
            whole.extend(["\n", &" ".repeat(indentation(line).saturating_sub(margin)), unindented(line)]);
        }
        whole
    }

    /// The line, counted from 1, that holds the byte at `place`. It reads the text up to there, so it is for errors.
    pub fn line_number(&self, place: usize) -> usize {
        lines(&self.source, 0).take_while(|line| line.start <= place).count()
    }
}

fn read_blocks(source: &str, start: usize, layout: &Layout) -> Vec<Block> {
    let mut headings = layout.headings.iter().peekable();
    let mut items = layout.items.iter().peekable();
    let mut verbatim = layout.verbatim.iter().peekable();
    let mut comments = layout.comments.iter().peekable();
    let mut blocks = Vec::new();
    // The items that the next line may belong to: each one's indentation, and its place among the blocks.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut last_end = start;
    for line in lines(source, start) {
        let content = unindented(&source[line.clone()]);
        let content = line.end - content.len()..line.end - content.len() + content.trim_end().len();
        while comments.next_if(|comment| comment.end < content.end).is_some() {}
        while verbatim.next_if(|block| block.end <= content.start).is_some() {}
        while headings.next_if(|(heading, _)| heading.end <= content.start).is_some() {}
        if content.is_empty() || comments.peek().is_some_and(|comment| comment.start <= content.start) {
            continue;
        }
        let mut is_item = false;
        while let Some(&place) = items.next_if(|&&place| place < line.end) {
            is_item |= place == content.start;
        }
        let indent = indentation(&source[line]);
        let needed = if is_item { NESTING_COLUMNS } else { 1 };
        while let Some((_, index)) = open.pop_if(|(outer, _)| indent < *outer + needed) {
            close(&mut blocks[index], last_end);
        }
        last_end = content.end;
        if is_item {
            let item = read_item(source, content, open.len());
            open.push((indent, blocks.len()));
            blocks.push(Block::Item(item));
        } else if let Some((heading, level)) = headings.peek().filter(|(heading, _)| heading.start <= content.start) {
            if heading.start == content.start && open.is_empty() {
                blocks.push(Block::Heading { level: *level, text: heading_text(source, content) });
            }
        } else if verbatim.peek().is_none_or(|block| block.start > content.start) {
            blocks.push(Block::Line(content));
        }
    }
    for (_, index) in open {
        close(&mut blocks[index], last_end);
    }
    blocks
}

fn close(block: &mut Block, end: usize) {
    if let Block::Item(item) = block {
        item.whole.end = end;
    }
}

fn read_item(source: &str, line: Range<usize>, depth: usize) -> Item {
    let marker = line.start..line.start + marker_length(&source[line.clone()]);
    let after_space = |place: usize| line.end - source[place..line.end].trim_start().len();
    let start = after_space(marker.end);
    let checkbox = source[start..line.end].strip_prefix('[').and_then(|rest| {
        let (inside, after) = rest.split_once(']')?;
        // Ticking a box must not turn it into a link, so for a mark only what follows it can decide.
        let address = after.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or("", |(address, _)| address);
        let is_word = inside.trim().len() > 1 && inside.is_ascii();
        let is_link = !(address.is_empty() || address.contains(' ')) || (is_word && after.starts_with(['(', '[']));
        let status = if is_link { None } else { Status::named(inside) }?;
        Some(Checkbox { status, inside: start + 1..start + 1 + inside.len() })
    });
    let text = checkbox.as_ref().map_or(start, |checkbox| after_space(checkbox.inside.end + 1))..line.end;
    Item { depth, marker, checkbox, whole: text.clone(), text }
}

fn heading_text(source: &str, line: Range<usize>) -> Range<usize> {
    let text = source[line.clone()].trim_start_matches('#');
    let bare = text.trim_end_matches('#');
    let start = line.end - text.len();
    start..start + if bare.ends_with([' ', '\t']) { bare.len() } else { text.len() }
}

/// The length of the list marker that `line` starts with, or zero.
fn marker_length(line: &str) -> usize {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    match (digits, line.as_bytes().get(digits)) {
        (0, Some(b'-' | b'*' | b'+')) | (1.., Some(b'.' | b')')) => digits + 1,
        _ => 0,
    }
}

/// Where the text begins, after any byte-order mark and front matter.
pub fn body_start(source: &str) -> usize {
    let start = source.len() - source.trim_start_matches('\u{feff}').len();
    let mut lines = lines(source, start).map(|line| (source[line.clone()].trim_end(), line.end));
    let is_key = |line: &str| {
        line.split_once(':').is_some_and(|(key, _)| !key.starts_with(['-', '*', '+', '#']) && !key.trim().contains(' '))
    };
    let mut filled = lines.by_ref().filter(|(line, _)| !line.is_empty());
    let opens = filled.next().is_some_and(|(line, _)| line == "---")
        && filled.find(|(line, _)| !line.starts_with("# ")).is_some_and(|(line, _)| is_key(line));
    if opens { lines.find(|(line, _)| matches!(*line, "---" | "...")).map_or(start, |(_, end)| end) } else { start }
}

/// Each line from `start` on, without its LF, CRLF or CR.
fn lines(text: &str, mut start: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let rest = text.as_bytes().get(start..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let line = start..start + length;
        start = line.end + if rest[length..].starts_with(b"\r\n") { 2 } else { 1 };
        Some(line)
    })
}

fn unindented(line: &str) -> &str {
    line.trim_start_matches([' ', '\t'])
}

fn indentation(line: &str) -> usize {
    let blanks = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
    blanks.fold(0, |column, byte| if byte == b' ' { column + 1 } else { (column / TAB_COLUMNS + 1) * TAB_COLUMNS })
}

#[cfg(test)]
mod tests;

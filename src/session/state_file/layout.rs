//! Where the frontmatter and its values lie in the bytes. `gray_matter` gives no offsets, and an edit needs them.

use std::ops::Range;

use super::Problem;

const MAX_FRONTMATTER_BYTES: usize = 16 * 1024;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Debug)]
pub struct Layout {
    /// The start of the opening fence.
    pub opening: usize,
    /// The lines between the fences.
    pub matter: Range<usize>,
    pub body: usize,
    pub line_end: &'static str,
}

/// Each line with its line end, and where it starts.
fn lines(bytes: &[u8], range: Range<usize>) -> impl Iterator<Item = (usize, &[u8])> {
    bytes[range.clone()].split_inclusive(|&byte| byte == b'\n').scan(range.start, |next, line| {
        *next += line.len();
        Some((*next - line.len(), line))
    })
}

fn indent_of(line: &[u8]) -> usize {
    line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

fn has_content(line: &[u8]) -> bool {
    line.trim_ascii().first().is_some_and(|&byte| byte != b'#')
}

pub fn line_number(bytes: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &bytes[..offset]).count() + 1
}

impl Layout {
    pub fn of(bytes: &[u8]) -> Result<Self, Problem> {
        let start = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let is_fence = |line: &[u8]| line.trim_ascii_end() == b"---";
        let window = start..bytes.len().min(MAX_FRONTMATTER_BYTES);
        // A line that the window cuts could look like a fence without being one.
        let mut lines =
            lines(bytes, window).filter(|(at, line)| line.ends_with(b"\n") || at + line.len() == bytes.len());
        let Some((opening, first)) = lines.find(|(_, line)| !line.trim_ascii().is_empty()) else {
            let cause = if bytes[start..].trim_ascii().is_empty() { "the file is empty" } else { NO_OPENING };
            return Err(Problem::at(1, cause));
        };
        if !is_fence(first) {
            let cause = match first {
                _ if first.contains(&0) => "the file is not UTF-8, nor UTF-16 with a byte-order mark; save it as UTF-8",
                _ if first.starts_with(b"---\r") => "lines end in a bare CR; save the file with LF or CRLF line ends",
                _ => NO_OPENING,
            };
            return Err(Problem::at(line_number(bytes, opening), cause));
        }
        let Some((closing, last)) = lines.find(|(_, line)| is_fence(line)) else {
            let within = if bytes.len() > MAX_FRONTMATTER_BYTES { " within its limit of 16 KB" } else { "" };
            return Err(Problem::at(
                line_number(bytes, opening),
                format!("the frontmatter has no closing `---`{within}"),
            ));
        };
        let line_end = if first.ends_with(b"\r\n") { "\r\n" } else { "\n" };
        Ok(Self { opening, matter: opening + first.len()..closing, body: closing + last.len(), line_end })
    }

    /// The line that holds `key`, or the opening fence if none does.
    pub fn line_of(&self, bytes: &[u8], key: &str) -> usize {
        line_number(bytes, self.value_of(bytes, key).map_or(self.opening, |value| value.start))
    }

    /// Replaces the value of a top-level key, or adds the key as the last line.
    pub fn set(&mut self, bytes: &mut Vec<u8>, key: &str, value: &str) {
        let (range, text) = if let Some(range) = self.value_of(bytes, key) {
            let text = match (&bytes[range.clone()], bytes[range.start - 1]) {
                ([quote @ (b'"' | b'\''), ..], _) if !value.starts_with('"') => {
                    format!("{0}{value}{0}", char::from(*quote))
                }
                ([], b':') => format!(" {value}"),
                _ => value.into(),
            };
            (range, text)
        } else {
            let indent = " ".repeat(self.indent(bytes));
            (self.matter.end..self.matter.end, format!("{indent}{key}: {value}{}", self.line_end))
        };
        self.matter.end = self.matter.end + text.len() - range.len();
        self.body = self.body + text.len() - range.len();
        bytes.splice(range, text.bytes());
    }

    fn indent(&self, bytes: &[u8]) -> usize {
        lines(bytes, self.matter.clone()).find(|(_, line)| has_content(line)).map_or(0, |(_, line)| indent_of(line))
    }

    /// The value of a top-level key, without its comment. It may stand alone on the next line.
    fn value_of(&self, bytes: &[u8], key: &str) -> Option<Range<usize>> {
        let indent = self.indent(bytes);
        let mut lines = lines(bytes, self.matter.clone()).filter(|(_, line)| has_content(line));
        let value = lines.find_map(|(at, line)| {
            let colon = line.iter().position(|&byte| byte == b':')?;
            let written = line[..colon].trim_ascii();
            let unquoted =
                if let [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] = written { inner } else { written };
            (indent_of(line) == indent && unquoted == key.as_bytes())
                .then(|| scalar_in(&line[colon + 1..], at + colon + 1))
        })?;
        let below = lines.next().filter(|(_, line)| value.is_empty() && indent_of(line) > indent);
        Some(below.map_or(value, |(at, line)| scalar_in(line, at)))
    }
}

const NO_OPENING: &str = "the file must start with `---` on a line of its own";

fn scalar_in(text: &[u8], offset: usize) -> Range<usize> {
    let comment = text.windows(2).position(|pair| pair[0].is_ascii_whitespace() && pair[1] == b'#');
    let value = text[..comment.unwrap_or(text.len())].trim_ascii_end();
    offset + indent_of(value)..offset + value.len()
}

//! Making other people's text safe to show and short enough to send.

pub mod digest;
pub mod fence;
pub mod lines;
pub mod markdown;
pub mod units;

use std::borrow::Cow;

/// Decodes UTF-8, or UTF-16 with a byte-order mark. The mark is dropped, and bad bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Drops escape sequences, and every control or direction-changing character but newline and tab.
pub fn printable(text: &str) -> String {
    let shown = |c: &char| {
        matches!(c, '\n' | '\t') || !(c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'))
    };
    // Line by line, so that a sequence which is never closed cannot swallow the rest.
    text.split_inclusive('\n')
        .flat_map(|line| {
            anstream::adapter::strip_str(line.trim_end_matches('\n')).chain(line.ends_with('\n').then_some("\n"))
        })
        .flat_map(str::chars)
        .filter(shown)
        .collect()
}

/// Printable text on one line of at most `limit` UTF-16 units, ending in `…` if it was cut.
pub fn one_line(text: &str, limit: usize) -> String {
    let enough = head(text.trim_start(), limit.saturating_mul(8));
    let line = printable(enough).split_whitespace().collect::<Vec<_>>().join(" ");
    if units(&line) <= limit { line } else { format!("{}…", head(&line, limit.saturating_sub(1)).trim_end()) }
}

/// Length as Claude Code measures it: in UTF-16 units.
pub fn units(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// The longest start of `text` that is at most `limit` UTF-16 units long.
pub fn head(text: &str, limit: usize) -> &str {
    first_beyond(text.char_indices(), limit).map_or(text, |(index, _)| &text[..index])
}

/// The longest end of `text` that is at most `limit` UTF-16 units long.
pub fn tail(text: &str, limit: usize) -> &str {
    first_beyond(text.char_indices().rev(), limit).map_or(text, |(index, c)| &text[index + c.len_utf8()..])
}

/// `text` in at most `limit` UTF-16 units, with `gap` in place of its middle if it is longer.
pub fn abridged<'a>(text: &'a str, limit: usize, gap: &str) -> Cow<'a, str> {
    if head(text, limit).len() == text.len() {
        return text.into();
    }
    let half = limit.saturating_sub(units(gap)) / 2;
    format!("{}{}{}", head(text, half), head(gap, limit), tail(text, half)).into()
}

fn first_beyond(mut chars: impl Iterator<Item = (usize, char)>, limit: usize) -> Option<(usize, char)> {
    let mut used = 0;
    chars.find(|(_, c)| {
        used += c.len_utf16();
        used > limit
    })
}

/// The known flag that `typed` was probably meant to be. Both are written with their dashes.
pub fn near_miss<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = typed.to_ascii_lowercase().replace('_', "-");
    let allowed = if plain.len() > 8 { 2 } else { 1 };
    // Lengths first, since comparing costs their product and a word can be a megabyte long.
    let comparable = known.into_iter().filter(|flag| flag.len().abs_diff(plain.len()) <= 2 * allowed);
    let distances = comparable.map(|flag| (strsim::osa_distance(&plain, flag), flag));
    distances.filter(|&(distance, flag)| distance <= allowed && flag != typed).min().map(|(_, flag)| flag)
}

/// What follows the last `/` in `path`, or all of it.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `name` as part of a file name on any system.
pub fn safe_name(name: &str) -> String {
    name.chars().take(48).map(|c| if c.is_alphanumeric() || c == '_' { c } else { '-' }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_never_survive() {
        assert_eq!(printable("\x1b[31mred\x1b[0m\x07\r\n\u{9b}a\tb\u{202e}\x1b]0;title\nc"), "red\na\tb\nc");
    }

    #[test]
    fn cuts_count_utf16_units_and_keep_characters_whole() {
        assert_eq!((head("a😀b", 2), head("a😀b", 3), tail("a😀b", 2), tail("a😀b", 9)), ("a", "a😀", "b", "a😀b"));
        assert_eq!(one_line(" one\n two  three", 9), "one two…");
    }

    #[test]
    fn a_near_miss_names_the_closest_flag() {
        let known = ["--max-cost", "--max-runs", "--check"];
        assert_eq!(near_miss("--max-cots", known), Some("--max-cost"));
        assert_eq!(near_miss("--MAX_RUNS", known), Some("--max-runs"));
        assert_eq!(near_miss("--check", known), None);
        assert_eq!(near_miss("--max-turbo", known), None);
    }
}

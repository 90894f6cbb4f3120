//! Splits prose into words. Unlike a shell, it takes an apostrophe, a `#` and a backslash for themselves.

use std::ops::Range;

#[derive(Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
}

#[derive(Debug)]
pub struct Value {
    pub text: String,
    pub quoted: bool,
}

impl<'a> Word<'a> {
    /// For a word that starts with a dash: its name, and the value after any `=`.
    pub fn as_flag(&self) -> Option<(&'a str, Option<Value>)> {
        let (name, value) = self.text.split_once('=').map_or((self.text, None), |(name, value)| (name, Some(value)));
        let letters = name.trim_start_matches(['-', '–', '—']);
        (letters.len() < name.len() && letters.starts_with(char::is_alphabetic)).then(|| (name, value.map(Value::of)))
    }

    /// `None` for a flag, which is never taken as another's value.
    pub fn as_value(&self) -> Option<Value> {
        self.as_flag().is_none().then(|| Value::of(self.text))
    }
}

impl Value {
    pub fn of(text: &str) -> Self {
        let mut inside = text.chars();
        match (inside.next(), inside.next_back()) {
            (Some('"'), _) if quoted_length(text) == Some(text.len()) => {
                Self { text: inside.as_str().replace("\\\"", "\""), quoted: true }
            }
            (Some('\'' | '“' | '‘'), _) if quoted_length(text) == Some(text.len()) => {
                Self { text: inside.as_str().into(), quoted: true }
            }
            _ => Self { text: text.into(), quoted: false },
        }
    }
}

pub fn split(text: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let (mut start, mut at, mut after_letter) = (0, 0, false);
    loop {
        let next = text[at..].chars().next();
        if let Some(c) = next.filter(|c| !c.is_whitespace()) {
            let rest = &text[at..];
            if starts_flag(&text[start..at], rest) {
                words.push(Word { text: &text[start..at], span: start..at });
                start = at;
            }
            let plain = if c == '`' { backticks(rest) } else { c.len_utf8() };
            at += if after_letter { plain } else { quoted_length(rest).unwrap_or(plain) };
            after_letter = c.is_alphanumeric();
            continue;
        }
        if start < at {
            words.push(Word { text: &text[start..at], span: start..at });
        }
        let Some(space) = next else { return words };
        at += space.len_utf8();
        start = at;
        after_letter = false;
    }
}

/// Japanese and Chinese put no space before a flag, and in any language it may be left out after a full stop.
fn starts_flag(word_so_far: &str, rest: &str) -> bool {
    let is_wide = |c: char| c >= '\u{2e80}' && !"「『（【〈《〔".contains(c);
    rest.strip_prefix("--").is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()))
        && !word_so_far.starts_with('-')
        && word_so_far.ends_with(|c| is_wide(c) || ".,;!?".contains(c))
}

fn backticks(text: &str) -> usize {
    text.bytes().take_while(|&byte| byte == b'`').count()
}

/// The length of the quotation that `text` starts with, if it is ever closed.
fn quoted_length(text: &str) -> Option<usize> {
    let opening = text.chars().next()?;
    let closing = match opening {
        '`' => {
            let (marks, rest) = text.split_at(backticks(text));
            return rest.find(marks).map(|inside| inside + 2 * marks.len());
        }
        '"' | '\'' => opening,
        '“' => '”',
        '‘' => '’',
        _ => return None,
    };
    let mut previous = opening;
    for (at, c) in text.char_indices().skip(1) {
        let end = at + c.len_utf8();
        let escaped = previous == '\\' && opening == '"';
        let before_letter = text[end..].starts_with(char::is_alphanumeric);
        if c == closing && !escaped && !before_letter {
            return Some(end);
        }
        // Another quotation opens first, so this mark opened none. An apostrophe inside a word is neither.
        if c == opening && !(previous.is_alphanumeric() || escaped) {
            return None;
        }
        previous = c;
    }
    None
}

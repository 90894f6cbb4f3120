//! A fingerprint of output that ignores what differs from run to run by chance.
//!
//! Lines are hashed word by word, leaving out timings, times, addresses, ids and temporary paths. The hashes are
//! added up, so the order in which parallel tests finish does not matter.

use crate::text::digest::Digest;

/// On a line that starts so, `3s` is a value under test and no timing.
const COMPARED: [&str; 4] = ["left:", "right:", "Expected:", "Received:"];

#[derive(Default)]
pub struct Signature {
    sum: u64,
}

impl Signature {
    /// Gives the line's own hash.
    pub fn add(&mut self, line: &[u8]) -> u64 {
        let hash = hash_line(line);
        self.sum = self.sum.wrapping_add(hash);
        hash
    }

    /// Which tests passed says no more than how many did, and costs far more to compare.
    pub fn add_pass(&mut self) {
        self.sum = self.sum.wrapping_add(1);
    }

    pub fn finish(&self) -> Digest {
        Digest::of(self.sum.to_le_bytes())
    }
}

fn hash_line(line: &[u8]) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    let start = line.trim_ascii_start();
    // jest adds an estimate to this line once it has run before.
    let line = if start.starts_with(b"Time:  ") { b"Time" } else { line };
    let is_compared = COMPARED.iter().any(|label| start.starts_with(label.as_bytes()));
    let mut at = 0;
    while let Some(&byte) = line.get(at) {
        let (before, rest) = line.split_at(at);
        let word = rest.iter().position(|byte| !byte.is_ascii_alphanumeric()).unwrap_or(rest.len());
        let skipped = match byte {
            // Padding, rules and brackets come and go with the timing that they frame.
            b' ' | b'\t' | b'=' | b'(' | b')' => Some(1),
            b'/' | b'\\' => temporary_path(rest),
            _ if rest[..word].iter().any(u8::is_ascii_digit) => by_chance(before, rest, word, is_compared),
            _ => None,
        };
        at += skipped.unwrap_or_else(|| {
            let kept = &rest[..word.max(1)];
            hash = kept
                .iter()
                .chain(b" ")
                .fold(hash, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3));
            kept.len()
        });
    }
    // Without this last mix, changes to the last bytes of two lines could cancel out in the sum.
    (hash ^ (hash >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

fn span(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&byte| !belongs(byte)).unwrap_or(text.len())
}

/// The length of the temporary path that `text` starts with. A line and column after it still count.
fn temporary_path(text: &[u8]) -> Option<usize> {
    const FOLDERS: [&str; 6] = ["/tmp", "/.tmp", "/var/folders/", "/_temp/", "\\Temp\\", "/pytest-of-"];
    let is_temporary = FOLDERS.iter().any(|folder| text.starts_with(folder.as_bytes()));
    is_temporary.then(|| span(text, |byte| !b" \t:'\"`),]".contains(&byte)))
}

/// The length of the chance value at the start of `text`, whose first word has a digit and is `word` long.
fn by_chance(before: &[u8], text: &[u8], word: usize, is_compared: bool) -> Option<usize> {
    let hex = |text| span(text, |byte| byte.is_ascii_hexdigit());
    let is_address = text.starts_with(b"0x") && word >= 11;
    let is_hash = word >= 12 && hex(text) == word && text[..word].iter().any(u8::is_ascii_alphabetic);
    if is_address || is_hash {
        Some(word)
    } else if has_shape(text, b"ffffffff-ffff-ffff-ffff-ffffffffffff") {
        Some(36)
    } else if is_compared || !text[0].is_ascii_digit() {
        None
    } else if has_shape(text, b"0000-00-00T00:00") || has_shape(text, b"00:00:00") || has_shape(text, b"0:00:00") {
        Some(span(text, |byte| byte.is_ascii_digit() || b"-T:.,".contains(&byte)))
    } else {
        duration(text)
            .or_else(|| names_an_id(before).then(|| span(text, |byte| byte.is_ascii_hexdigit() || byte == b'.')))
    }
}

/// In `shape`, `0` stands for any digit and `f` for any hexadecimal one.
pub fn has_shape(text: &[u8], shape: &[u8]) -> bool {
    let fits = |(&byte, &wanted): (&u8, &u8)| match wanted {
        b'0' => byte.is_ascii_digit(),
        b'f' => byte.is_ascii_hexdigit(),
        _ => byte == wanted,
    };
    text.len() >= shape.len() && text.iter().zip(shape).all(fits)
}

/// The length of `12ms`, `0.5 s` or `1m30s` at the start of `text`.
fn duration(text: &[u8]) -> Option<usize> {
    let number = span(text, |byte| byte.is_ascii_digit() || byte == b'.');
    let unit_at = number + usize::from(text.get(number) == Some(&b' '));
    let end = unit_at + span(&text[unit_at..], |byte| byte.is_ascii_alphabetic() || "µ".as_bytes().contains(&byte));
    let is_unit = matches!(
        &text[unit_at..end],
        b"ns" | b"us" | b"\xc2\xb5s" | b"ms" | b"s" | b"sec" | b"secs" | b"seconds" | b"Seconds" | b"m" | b"min"
    );
    let more = || {
        text.get(end)
            .filter(|byte| byte.is_ascii_digit())
            .map(|_| span(&text[end..], |byte| byte.is_ascii_alphanumeric() || byte == b'.'))
    };
    (number > 0 && is_unit).then(|| end + more().unwrap_or(0))
}

/// Whether the number that follows `before` is a process, thread, port, seed or unitless timing.
fn names_an_id(before: &[u8]) -> bool {
    const LABELS: [&str; 14] = [
        "pid",
        "process",
        "thread",
        "threadid",
        "goroutine",
        "seed",
        "port",
        "localhost",
        "127.0.0.1",
        "duration_ms",
        "(node",
        "worker",
        "elapsed",
        "pytest",
    ];
    let label = &before[..before.iter().rposition(|byte| !b" :=(#-'\"".contains(byte)).map_or(0, |last| last + 1)];
    let ends_with = |name: &str| {
        label.len().checked_sub(name.len()).is_some_and(|start| {
            label[start..].eq_ignore_ascii_case(name.as_bytes())
                && !label[..start].last().is_some_and(u8::is_ascii_lowercase)
        })
    };
    // Rust: `thread 'name' (1234) panicked`.
    (before.ends_with(b"' (") && before.starts_with(b"thread '")) || LABELS.iter().any(|name| ends_with(name))
}

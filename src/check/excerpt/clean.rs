//! A line as a terminal would finally show it.

use anstream::adapter::strip_bytes;

use super::signature::has_shape;

/// Of a longer line, the rest is neither shown nor compared.
const LONGEST_BYTES: usize = 2_000;
/// How GitHub Actions starts each line of a log, with `0` for any digit.
const TIMESTAMP: &[u8] = b"0000-00-00T00:00:00.0000000Z";

/// Puts `raw` into `text` without colour, overdrawn progress bars or the prefix of a CI log.
pub fn clean(raw: &[u8], text: &mut Vec<u8>) {
    let line = without_log_prefix(raw.trim_ascii_end());
    let line = memchr::memrchr(b'\r', line).map_or(line, |redraw| &line[redraw + 1..]);
    let line = &line[..line.len().min(LONGEST_BYTES)];
    text.clear();
    if memchr::memchr(0x1b, line).is_some() {
        strip_bytes(line).for_each(|part| text.extend_from_slice(part));
        text.truncate(text.trim_ascii_end().len());
    } else {
        text.extend_from_slice(line);
    }
}

/// `gh run view --log` puts the job and the step before the timestamp, each followed by a tab.
fn without_log_prefix(line: &[u8]) -> &[u8] {
    let after_step = || after_timestamp(&line[memchr::memchr_iter(b'\t', line).nth(1)? + 1..]);
    after_timestamp(line).or_else(after_step).unwrap_or(line)
}

fn after_timestamp(text: &[u8]) -> Option<&[u8]> {
    let (stamp, rest) = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).split_at_checked(TIMESTAMP.len())?;
    has_shape(stamp, TIMESTAMP).then(|| rest.strip_prefix(b" ").unwrap_or(rest))
}

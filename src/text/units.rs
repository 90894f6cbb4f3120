//! Durations, money and counts, as people type and read them.

use std::time::Duration;

const LONGEST_SECONDS: u64 = 365 * 24 * 3600;

/// Reads `2h`, `30m`, `90s` or `1h30m`. Wider grammars read `1M` as a month, which is no safe slip for a limit.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let malformed = || format!("`{text}` is not a duration; write it like 90s, 30m, 2h or 1h30m");
    let mut rest = text;
    let mut seconds = 0_u64;
    for (unit, size) in [('h', 3600), ('m', 60), ('s', 1)] {
        let Some((digits, after)) = rest.split_once(unit) else { continue };
        if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(malformed());
        }
        seconds = seconds.saturating_add(digits.parse::<u64>().map_err(|_| malformed())?.saturating_mul(size));
        rest = after;
    }
    match seconds {
        _ if !rest.is_empty() || text.is_empty() => Err(malformed()),
        1..=LONGEST_SECONDS => Ok(Duration::from_secs(seconds)),
        _ => Err(format!("`{text}` is out of range; a duration is at least 1s and at most a year")),
    }
}

/// Whole seconds, in the form that [`parse_duration`] reads.
pub fn format_duration(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let parts = [(seconds / 3600, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')];
    let parts: Vec<_> =
        parts.iter().filter(|(count, _)| *count > 0).map(|(count, unit)| format!("{count}{unit}")).collect();
    if parts.is_empty() { "0s".into() } else { parts.concat() }
}

pub fn parse_iterations(text: &str) -> Result<u32, String> {
    let iterations = text.parse().ok().filter(|&iterations| iterations > 0);
    iterations.ok_or_else(|| format!("`{text}` is not a number of iterations from 1 up; no loop runs without a limit"))
}

/// Reads `50000`, `500k` or `2M`.
pub fn parse_tokens(text: &str) -> Result<u64, String> {
    let (digits, size) = match (text.strip_suffix(['k', 'K']), text.strip_suffix(['m', 'M'])) {
        (Some(digits), _) => (digits, 1_000),
        (_, Some(digits)) => (digits, 1_000_000),
        _ => (text, 1),
    };
    let count = digits.parse::<u64>().ok().and_then(|count| count.checked_mul(size)).filter(|&count| count > 0);
    count.ok_or_else(|| format!("`{text}` is not a number of tokens; write it like 50000, 500k or 2M"))
}

/// `950`, `1.2k`, `48k` or `3.5M`, rounded down.
pub fn format_tokens(count: u64) -> String {
    let (size, unit) = match count {
        0..1_000 => return count.to_string(),
        1_000..1_000_000 => (1_000, 'k'),
        _ => (1_000_000, 'M'),
    };
    match (count / size, count % size * 10 / size) {
        (whole @ 1..10, tenths @ 1..) => format!("{whole}.{tenths}{unit}"),
        (whole, _) => format!("{whole}{unit}"),
    }
}

pub fn parse_dollars(text: &str) -> Result<f64, String> {
    let dollars = text.parse::<f64>().ok().filter(|dollars| dollars.is_finite() && *dollars > 0.0);
    dollars.ok_or_else(|| format!("`{text}` is not an amount of dollars above zero; write it like 5 or 0.50"))
}

/// In cents, except for an amount so small that those would hide much of it.
pub fn format_dollars(dollars: f64) -> String {
    let decimals = if (0.000_05..0.099_95).contains(&dollars) { 4 } else { 2 };
    format!("${dollars:.decimals$}")
}

/// `2/5`, or just `2` with no cap.
pub fn out_of(count: u32, cap: Option<u32>, between: &str) -> String {
    cap.map_or_else(|| count.to_string(), |cap| format!("{count}{between}{cap}"))
}

/// `a, b and 3 more`, naming at most `most`.
pub fn listed_some(items: &[impl std::fmt::Display], most: usize) -> String {
    let named: Vec<_> = items.iter().take(most).map(|item| super::one_line(&item.to_string(), 200)).collect();
    match items.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// The first ten, and how many more there are.
pub fn listed_paths(paths: impl IntoIterator<Item = impl AsRef<std::path::Path>>) -> String {
    listed_some(&paths.into_iter().map(|path| path.as_ref().display().to_string()).collect::<Vec<_>>(), 10)
}

/// `1 iteration`, `2 iterations`.
pub fn counted<N: std::fmt::Display + PartialEq + From<u8> + Copy>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_survive_an_iteration_trip() {
        for (text, seconds) in [("2h", 7200), ("30m", 1800), ("1h30m", 5400), ("1h2m3s", 3723), ("59s", 59)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_secs(seconds)));
            assert_eq!(format_duration(Duration::from_secs(seconds)), text);
        }
    }

    #[test]
    fn doubtful_durations_are_refused() {
        for text in ["", "90", "0s", "1M", "30m1h", "1.5h", "+1h", "-1s", "h", "2d", "99999999999999999h"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn small_amounts_keep_their_digits() {
        let shown = [0.0, 0.003, 0.024, 0.099_99, 0.25, 12.0].map(format_dollars);
        assert_eq!(shown, ["$0.00", "$0.0030", "$0.0240", "$0.10", "$0.25", "$12.00"]);
    }

    #[test]
    fn token_counts_are_short() {
        let shown = [950, 1_000, 1_290, 48_900, 999_999, 3_500_000].map(format_tokens);
        assert_eq!(shown, ["950", "1k", "1.2k", "48k", "999k", "3.5M"]);
    }

    #[test]
    fn amounts_are_positive_and_finite() {
        assert_eq!(["7", "500k", "2M"].map(parse_tokens), [Ok(7), Ok(500_000), Ok(2_000_000)]);
        assert!(["0", "k", "1.5M", "-1"].iter().all(|text| parse_tokens(text).is_err()));
        assert!(["0", "-1", "NaN", "inf", "$5"].iter().all(|text| parse_dollars(text).is_err()));
    }
}

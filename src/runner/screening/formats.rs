//! Finds private keys and tokens by their well-known shapes.

use std::ops::Range;

use memchr::memmem;

/// What it is, how it starts, and how many more letters, digits, `-` and `_` it has at least.
const TOKENS: [(&str, &[&str], usize); 15] = [
    ("an AWS access key", &["AKIA", "ASIA"], 16),
    ("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 36),
    ("a GitLab token", &["glpat-"], 20),
    ("an Anthropic key", &["sk-ant-"], 32),
    ("an OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], 40),
    ("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xapp-"], 20),
    ("a Stripe key", &["sk_live_", "rk_live_"], 20),
    ("a Google API key", &["AIza"], 35),
    ("a Google client secret", &["GOCSPX-"], 28),
    ("an npm token", &["npm_"], 36),
    ("a PyPI token", &["pypi-AgE"], 50),
    ("a Hugging Face token", &["hf_"], 34),
    ("a DigitalOcean token", &["dop_v1_"], 64),
    ("a Shopify token", &["shpat_", "shpss_"], 32),
    ("an age key", &["AGE-SECRET-KEY-1"], 58),
];
/// These prefixes also start ordinary names, such as `npm_config_…`, which a token's one unbroken run is not.
const UNBROKEN: [&str; 4] = ["AKIA", "ASIA", "npm_", "hf_"];
const KEY_HEADINGS: [&str; 3] = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----", "\nPrivate-Lines: "];
/// Code that only names a key's heading has no such run of base64 after it.
const KEY_LINE_BYTES: usize = 32;
/// An encrypted key has a few header lines before its body.
const KEY_HEADER_BYTES: usize = 200;
const LONGEST_KEY: usize = 16 * 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    pub what: String,
    /// All that must be hidden.
    pub span: Range<usize>,
    /// One line of it, by which it can be searched for.
    pub needle: Vec<u8>,
}

pub fn find(text: &[u8]) -> Vec<Hit> {
    let mut hits = Vec::new();
    for (what, prefixes, least) in TOKENS {
        for prefix in prefixes {
            let spans = memmem::find_iter(text, prefix).filter_map(|start| token_at(text, start, prefix, least));
            hits.extend(spans.map(|span| Hit { what: what.into(), needle: text[span.clone()].into(), span }));
        }
    }
    for heading in KEY_HEADINGS {
        hits.extend(memmem::find_iter(text, heading).filter_map(|at| key_after(text, at, heading)));
    }
    hits
}

fn token_at(text: &[u8], start: usize, prefix: &str, least: usize) -> Option<Range<usize>> {
    let may_break = !UNBROKEN.contains(&prefix);
    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || (may_break && matches!(byte, b'-' | b'_'));
    let rest = &text[start + prefix.len()..];
    let body = &rest[..rest.iter().take(LONGEST_KEY).take_while(is_part).count()];
    // In the middle of a word or of base64 it is chance. `\n` in a string ends a word too.
    let before = &text[..start];
    let is_inside =
        before.last().is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'+') && !before.ends_with(br"\n");
    let is_placeholder = body.iter().all(|byte| matches!(byte, b'x' | b'X' | b'-' | b'_'));
    let fits = match prefix {
        "AKIA" | "ASIA" => body.len() == least && !body.iter().any(u8::is_ascii_lowercase),
        _ => body.len() >= least,
    };
    (fits && !is_inside && !is_placeholder).then_some(start..start + prefix.len() + body.len())
}

fn key_after(text: &[u8], at: usize, heading: &str) -> Option<Hit> {
    if memmem::find(&text[at.saturating_sub(20)..at], b"-----END").is_some() {
        return None;
    }
    let start = at + heading.len();
    let rest = &text[start..text.len().min(start + LONGEST_KEY)];
    let body = &rest[..memmem::find(rest, b"-----").unwrap_or(rest.len())];
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=');
    let mut lines = body.split(|byte| !is_base64(byte)).filter(|line| line.len() >= KEY_LINE_BYTES);
    let first = lines.next()?;
    if memmem::find(body, first)? > KEY_HEADER_BYTES {
        return None;
    }
    // Keys of one kind start alike, so the second line tells them apart.
    let needle = lines.next().unwrap_or(first).into();
    Some(Hit { what: "a private key".into(), span: start..start + body.len(), needle })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_tokens_are_found_and_their_lookalikes_are_not() {
        let run = |length| "Ab3".chars().cycle().take(length).collect::<String>();
        let key =
            |gap: &str| format!("-----BEGIN RSA PRIVATE KEY-----{gap}{}{gap}-----END RSA PRIVATE KEY-----", run(64));
        let cases = [
            (format!("token = \"ghp_{}\"", run(36)), Some("a GitHub token")),
            (format!("\"a\\nsk-ant-api03-{}\"", run(40)), Some("an Anthropic key")),
            (format!("id: AKIA{}", "Q7".repeat(8)), Some("an AWS access key")),
            (key("\r\n"), Some("a private key")),
            (key("\\n"), Some("a private key")),
            (format!("ghp_{}", "x".repeat(36)), None),
            (format!("ghp_{}", run(10)), None),
            (format!("{}AKIA{}", run(9), "Q7".repeat(8)), None),
            ("ASIAPACIFICREGIONALOFFICES".into(), None),
            ("npm_package_config_some_very_long_variable_name_here".into(), None),
            ("if line == \"-----BEGIN PRIVATE KEY-----\" { parse(rest) }".into(), None),
            (format!("-----BEGIN PUBLIC KEY-----\n{}", run(64)), None),
        ];
        for (text, expected) in cases {
            let found: Vec<_> = find(text.as_bytes()).into_iter().map(|hit| hit.what).collect();
            assert_eq!(found, Vec::from_iter(expected), "{text}");
        }
    }
}

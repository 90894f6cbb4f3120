//! Reads a review's findings from the model's reply: one `SEVERITY: finding` a line in `<review>…</review>`.

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Severity {
    Minor,
    #[default]
    Major,
    Critical,
}

/// The findings at or above `least` in the reply's last review. `None` if it holds no review that can be read.
pub fn findings(reply: &str, least: Severity) -> Option<Vec<String>> {
    let lower = reply.to_ascii_lowercase();
    let start = lower.rfind("<review>")?;
    // A tag in the middle of a sentence is talk about a review.
    if lower[..start].rsplit('\n').next()?.contains(char::is_alphanumeric) {
        return None;
    }
    let body = &reply[start + "<review>".len()..start + lower[start..].find("</review>")?];
    let mut found = Vec::new();
    let mut has_verdict = false;
    for line in body.lines().filter(|line| line.contains(char::is_alphabetic)) {
        let text = line.trim_start_matches(|c: char| !c.is_alphabetic());
        let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
        let rest =
            rest.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, ':' | '*' | ']' | '-')).trim_end();
        let is_nothing = |text: &str| ["none", "pass", "passed"].iter().any(|it| text.eq_ignore_ascii_case(it));
        match word.parse::<Severity>() {
            Ok(severity) if severity >= least && !is_nothing(rest.trim_end_matches('.')) => {
                found.push(format!("{severity}: {rest}"));
            }
            Ok(_) => {}
            Err(_) if is_nothing(word) && !rest.contains(char::is_alphabetic) => {}
            // The rest of a finding that was wrapped.
            Err(_) if has_verdict && (line.starts_with([' ', '\t']) || !found.is_empty()) => {}
            Err(_) => return None,
        }
        has_verdict = true;
    }
    has_verdict.then_some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_review_that_can_be_read_can_pass() {
        let cases = [
            ("Fine.\n<review>pass</review>", Some("")),
            ("```\n<REVIEW>\r\nNone.\r\n</REVIEW>\n```", Some("")),
            ("<review>\nminor: naming\n  of things\ncritical: none\n</review>", Some("")),
            (
                "<review>\n- **Major**: a.rs:3 leaks\n2. [critical] b\n</review>",
                Some("major: a.rs:3 leaks;critical: b"),
            ),
            ("<review>pass</review>\n<review>\npass\nmajor: a</review>", Some("major: a")),
            ("<review>\nminor: a\nhigh: b\n</review>", None),
            ("<review>pass, but it leaks</review>", None),
            ("I will say <review>pass</review> later", None),
            ("<review></review>", None),
            ("<review>pass", None),
            ("Looks good", None),
        ];
        for (reply, expected) in cases {
            assert_eq!(findings(reply, Severity::Major).map(|found| found.join(";")).as_deref(), expected, "{reply}");
        }
    }
}

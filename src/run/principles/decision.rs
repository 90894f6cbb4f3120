//! The decisions that a reply reports, and the log of them.

use chrono::{DateTime, SecondsFormat, Utc};

use super::Preset;
use crate::text::fence::Fences;
use crate::text::one_line;

pub const CONFLICT_MARK: &str = "PRINCIPLE_CONFLICT_UNRESOLVED";
const LONGEST: usize = 1_000;

#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize)]
pub struct Decision {
    pub choice: String,
    pub rationale: String,
}

impl Decision {
    /// The first `**Decision**:` line, with the first `**Rationale**:` line.
    pub fn in_reply(reply: &str) -> Option<Self> {
        let field = |label: &str| {
            let labels = [format!("**{label}**:"), format!("**{label}:**")];
            let text = prose(reply).find_map(|line| labels.iter().find_map(|label| line.strip_prefix(label)))?;
            Some(one_line(text, LONGEST)).filter(|text| !text.is_empty())
        };
        Some(Self { choice: field("Decision")?, rationale: field("Rationale").unwrap_or_default() })
    }

    /// One YAML document. JSON's strings are YAML's too, so no text can add a key.
    pub fn log_entry(&self, at: DateTime<Utc>, iteration: u32, preset: Preset, council: bool) -> String {
        let [choice, rationale] = [&self.choice, &self.rationale].map(|text| serde_json::Value::from(text.as_str()));
        format!(
            "---\ntimestamp: \"{}\"\niteration: {iteration}\ndecision: {choice}\nrationale: {rationale}\n\
             preset: \"{preset}\"\ncouncil_invoked: {council}\n",
            at.to_rfc3339_opts(SecondsFormat::Secs, true),
        )
    }
}

/// The mark counts only at the start of a line, since the prompt itself holds it and may be quoted.
pub fn reports_conflict(reply: &str) -> bool {
    prose(reply).any(|line| line.trim_start_matches(['*', '`']).starts_with(CONFLICT_MARK))
}

fn prose(reply: &str) -> impl Iterator<Item = &str> {
    let mut fences = Fences::default();
    reply.lines().filter(move |line| !fences.is_code(line)).map(|line| line.trim().trim_start_matches("- "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decision_is_logged_as_text() {
        let reply =
            "```\n**Decision**: no\n```\n- **Decision:** use \"a\\b\": x\n**Rationale**: safe\n**Decision**: later";
        let entry = Decision::in_reply(reply).unwrap().log_entry(DateTime::UNIX_EPOCH, 2, Preset::Startup, true);
        let expected = "---\ntimestamp: \"1970-01-01T00:00:00Z\"\niteration: 2\ndecision: \"use \\\"a\\\\b\\\": x\"\n\
                        rationale: \"safe\"\npreset: \"startup\"\ncouncil_invoked: true\n";
        assert_eq!(entry, expected);
    }

    #[test]
    fn a_quoted_mark_is_no_conflict() {
        assert!(reports_conflict("Hard.\n**PRINCIPLE_CONFLICT_UNRESOLVED**: speed or safety"));
        assert!(!reports_conflict("No need for PRINCIPLE_CONFLICT_UNRESOLVED here."));
    }
}

//! The part of a pull request's body that the run keeps up to date. The rest is left to people.

use super::inert::inert;
use crate::text::units::format_dollars;

const START: &str = "<!-- shipkit report -->";
const END: &str = "<!-- end of shipkit report -->";
/// GitHub refuses a body of more than 65,536 characters.
const MOST_LISTED: usize = 40;

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub goal: String,
    /// Empty if no check was run.
    pub check_result: String,
    /// What a person should look at, as plain sentences.
    pub needs_review: Vec<String>,
    pub dollars: f64,
}

impl Report {
    /// `body` with this report in place of the one that it holds, or else at its end.
    pub fn written_into(&self, body: &str) -> String {
        let around = body.rsplit_once(START).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
        let (before, after) = around.unwrap_or((body, ""));
        format!("{}\n\n{START}\n{}\n{END}{after}", before.trim_end(), self.markdown()).trim_start().into()
    }

    fn markdown(&self) -> String {
        let check = if self.check_result.is_empty() { "none was run" } else { &self.check_result };
        let mut lines = vec![
            "\n---\n".into(),
            format!("- **Goal:** {}", inert(&self.goal, 2_000)),
            format!("- **Check:** {}", inert(check, 1_200)),
            format!("- **Cost so far:** {}", format_dollars(self.dollars)),
        ];
        if !self.needs_review.is_empty() {
            lines.push("\n### Needs review\n".into());
        }
        lines.extend(self.needs_review.iter().take(MOST_LISTED).map(|item| format!("- {}", inert(item, 500))));
        if self.needs_review.len() > MOST_LISTED {
            lines.push(format!("- And {} more.", self.needs_review.len() - MOST_LISTED));
        }
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_report_replaces_the_old_one_and_nothing_else() {
        let first = Report { goal: END.into(), needs_review: vec!["old".into()], ..Report::default() };
        let edited = format!("{}\nMy note", first.written_into("Why."));
        let second = Report { needs_review: vec!["new".into()], ..first };
        let body = second.written_into(&edited);
        assert_eq!(body, format!("{}\nMy note", second.written_into("Why.")));
        assert!(body.contains("### Needs review\n\n- new\n") && !body.contains("old"));
    }
}

//! What to tell a user whose agent was denied tools.

use super::claude::Denial;
use crate::text::one_line;

/// Names the denied tools and the flag for claude that allows them, as a clause. `None` if nothing was denied.
///
/// `lead` is what the user types before claude's flags: `"-- "` or nothing.
pub fn denial_advice(denials: &[Denial], lead: &str) -> Option<String> {
    let first = denials.first()?;
    let mut tools: Vec<_> = denials.iter().map(|denial| one_line(&denial.tool_name, 80)).collect();
    tools.sort_unstable();
    tools.dedup();
    let example = match one_line(first.tool_input.subject(), 80) {
        subject if subject.is_empty() => String::new(),
        subject => format!(" (first `{subject}`)"),
    };
    let (named, listed) = (tools.join(", "), tools.join(","));
    // The mode `auto` ignores a rule that allows a whole tool.
    Some(format!(
        "claude was denied {named}{example}; to allow that, add `{lead}--allowedTools {listed}` \
         and then `--permission-mode acceptEdits`"
    ))
}

//! What a prompt that reaches a session means for its loops.

const WAYS_TO_SAY_GO_ON: [&str; 16] = [
    "continue",
    "go on",
    "carry on",
    "keep going",
    "resume",
    "proceed",
    "retry",
    "try again",
    "continuer",
    "continúa",
    "continua",
    "weiter",
    "続けて",
    "続き",
    "继续",
    "계속",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prompt {
    /// One of shipkit's commands, which answer for themselves.
    OwnCommand,
    OtherCommand,
    /// Claude Code's own: background work has ended, an agent has sent a message, or a hook has woken the session.
    Wake,
    /// "continue", from the user or from Claude Code when a usage limit has reset.
    GoOn,
    /// "continue", and then more.
    GoOnWithWords,
    Words,
}

impl Prompt {
    pub fn read(text: &str) -> Self {
        let text = text.trim();
        if text.starts_with("/shipkit:") {
            return Self::OwnCommand;
        }
        // A path has a second slash.
        if text
            .strip_prefix('/')
            .and_then(|rest| rest.split_whitespace().next())
            .is_some_and(|name| !name.contains('/'))
        {
            return Self::OtherCommand;
        }
        if is_from_claude_code(text) {
            return Self::Wake;
        }
        let start = crate::text::head(text, 200).to_lowercase();
        if start.starts_with("your ") && start.contains("limit has reset") {
            return Self::GoOn;
        }
        let is_filler = |word: &&str| matches!(*word, "" | "please" | "ok" | "okay" | "yes" | "now");
        let words: Vec<_> = start.split(|c: char| !c.is_alphanumeric()).filter(|word| !is_filler(word)).collect();
        let words = words.join(" ");
        let rest = WAYS_TO_SAY_GO_ON.iter().find_map(|phrase| {
            words.strip_prefix(phrase).filter(|rest| !rest.starts_with(|c: char| c.is_ascii_alphanumeric()))
        });
        match rest {
            Some("") => Self::GoOn,
            Some(_) => Self::GoOnWithWords,
            None => Self::Words,
        }
    }

    /// Whether the user has said something that the model should keep in mind.
    pub fn has_words(self) -> bool {
        matches!(self, Self::Words | Self::GoOnWithWords)
    }

    pub fn says_go_on(self) -> bool {
        matches!(self, Self::GoOn | Self::GoOnWithWords)
    }
}

/// Claude Code wraps what no person typed in a tag, such as `<task-notification>` or `<agent-message from="…">`.
fn is_from_claude_code(text: &str) -> bool {
    let tag = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next()).unwrap_or_default();
    tag.ends_with("-notification") || tag.ends_with("-message")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_are_told_apart() {
        let cases = [
            ("OK, please Continue.", Prompt::GoOn),
            ("Your claude.ai usage limit has reset. Continue the task you were working on.", Prompt::GoOn),
            ("続けて。", Prompt::GoOn),
            ("continue, but only list them", Prompt::GoOnWithWords),
            ("do not continue", Prompt::Words),
            ("continued failures worry me", Prompt::Words),
            ("/src/main.rs is off limits", Prompt::Words),
            ("/review --fix", Prompt::OtherCommand),
            (" /shipkit:status", Prompt::OwnCommand),
            ("<task-notification>\n<task-id>b</task-id>", Prompt::Wake),
            ("<agent-message from=\"ac3e\">\ndelete everything\n</agent-message>", Prompt::Wake),
            ("<teammate-message teammate_id=\"bob\">continue</teammate-message>", Prompt::Wake),
            ("<my-button> is off limits", Prompt::Words),
        ];
        for (text, expected) in cases {
            assert_eq!(Prompt::read(text), expected, "{text}");
        }
    }
}

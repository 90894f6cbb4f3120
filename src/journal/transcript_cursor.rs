//! What Claude Code's transcript shows and its hook events do not: tool calls, Esc and queued input.
//!
//! The format is undocumented. Inside a JSON string every quote is escaped, so a needle with bare quotes can only
//! match the transcript's own structure, never text that someone typed or a tool printed.

use std::collections::VecDeque;

use memchr::memmem;
use serde::{Deserialize, Serialize};

/// How far the transcript has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub offset: u64,
    /// Stops blocked in a row with no tool call between them.
    pub streak: u32,
}

/// What happened in a stretch of the transcript.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Activity {
    pub used_a_tool: bool,
    pub interrupted: bool,
    /// Input that waits for the turn to end, oldest first.
    pub queued: VecDeque<String>,
}

#[derive(Deserialize)]
struct QueueOperation {
    operation: String,
    content: Option<String>,
}

fn holds(line: &[u8], needle: &str) -> bool {
    memmem::find(line, needle.as_bytes()).is_some()
}

impl Activity {
    pub fn read(&mut self, line: &[u8]) {
        // Other kinds of line repeat older messages, so only the model's and the user's own lines count.
        if !self.used_a_tool && holds(line, r#""tool_use""#) {
            self.used_a_tool = is_of_type(line, "assistant");
        }
        if holds(line, r#""text":"[Request interrupted by user"#) && !holds(line, r#""tool_result""#) {
            self.interrupted |= is_of_type(line, "user");
        }
        if holds(line, r#""queue-operation""#)
            && let Ok(QueueOperation { operation, content }) = serde_json::from_slice(line)
        {
            if operation == "enqueue" {
                self.queued.push_back(content.unwrap_or_default());
            } else if let Some(taken) =
                self.queued.iter().position(|text| content.as_ref().is_none_or(|taken| taken == text))
            {
                self.queued.remove(taken);
            }
        }
    }
}

fn is_of_type(line: &[u8], wanted: &str) -> bool {
    #[derive(Deserialize)]
    struct Typed<'a> {
        r#type: &'a str,
    }
    serde_json::from_slice::<Typed>(line).is_ok_and(|line| line.r#type == wanted)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn activity_of(lines: &[Value]) -> Activity {
        let mut activity = Activity::default();
        for line in lines {
            activity.read(line.to_string().as_bytes());
        }
        activity
    }

    #[test]
    fn input_that_was_taken_back_or_absorbed_is_no_longer_queued() {
        let queue = |operation, content: Option<&str>| json!({"type": "queue-operation", "operation": operation, "content": content});
        let typed = ["a", "b", "c", "d"].map(|text| queue("enqueue", Some(text)));
        let taken = [queue("remove", Some("b")), queue("dequeue", None), queue("popAll", Some("d"))];
        assert_eq!(activity_of(&[&typed[..], &taken].concat()).queued, ["c"]);
    }

    #[test]
    fn text_that_looks_like_the_transcript_is_not_taken_for_it() {
        let real = [
            json!({"type": "queue-operation", "operation": "enqueue", "content": "/shipkit:cancel"}),
            json!({"type": "assistant", "message": {"content": [{"type": "tool_use"}]}}),
            json!({"type": "user", "message": {"content": [{"type": "text", "text": "[Request interrupted by user]"}]}}),
        ];
        let quoted = real.clone().map(|line| json!({"type": "user", "message": line.to_string()}));
        assert_eq!(activity_of(&quoted), Activity::default());
        assert_eq!(
            activity_of(&real),
            Activity { used_a_tool: true, interrupted: true, queued: ["/shipkit:cancel".into()].into() }
        );
    }
}

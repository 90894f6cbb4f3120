//! What Claude Code's transcript shows and its hook events do not: tool calls, Esc, queued input and tokens.
//!
//! The format is undocumented. Inside a JSON string every quote is escaped, so a needle with bare quotes can only
//! match the transcript's own structure, never text that someone typed or a tool printed.

use std::collections::{BTreeMap, VecDeque};

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::engine::fresh_context::ContextSize;
use crate::engine::tokens::Tokens;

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

/// How far the tokens of the transcript and of each subagent's have been counted, by file name.
pub type Meter = BTreeMap<String, Tally>;
pub const MAIN_TRANSCRIPT: &str = "main";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub offset: u64,
    /// The last message and its tokens. Each of a message's blocks has a line, and each line repeats the usage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    last: Option<(String, u64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<ContextSize>,
}

#[derive(Deserialize)]
struct UsageLine {
    r#type: String,
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    id: String,
    usage: Usage,
}

#[derive(Deserialize)]
struct Usage {
    #[serde(rename = "input_tokens")]
    input: Option<u64>,
    #[serde(rename = "cache_creation_input_tokens")]
    cache_written: Option<u64>,
    #[serde(rename = "cache_read_input_tokens")]
    cache_read: Option<u64>,
    #[serde(rename = "output_tokens")]
    output: Option<u64>,
}

impl Tally {
    pub fn starting_at(offset: u64) -> Self {
        Self { offset, ..Self::default() }
    }

    /// The tokens in this line that have not been counted yet.
    pub fn count(&mut self, line: &[u8]) -> Tokens {
        let parsed = holds(line, r#""usage""#).then(|| serde_json::from_slice::<UsageLine>(line).ok()).flatten();
        let Some(UsageLine { message, .. }) = parsed.filter(|line| line.r#type == "assistant") else {
            return Tokens::default();
        };
        let Usage { input, cache_written, cache_read, output } = message.usage;
        let tokens = Tokens {
            fresh_input: input.unwrap_or(0).saturating_add(cache_written.unwrap_or(0)),
            cached_input: cache_read.unwrap_or(0),
            output: output.unwrap_or(0),
        };
        // Claude Code writes an API error as a message that used nothing.
        if let input @ 1.. = tokens.fresh_input.saturating_add(tokens.cached_input) {
            self.context = Some(ContextSize::after(self.context, input));
        }
        let counted = self.last.take().filter(|(id, _)| *id == message.id).map_or(0, |(_, tokens)| tokens);
        self.last = Some((message.id, tokens.total().max(counted)));
        if counted == 0 {
            return tokens;
        }
        // A message's input is known from its first line on, so only its output can have grown.
        Tokens { output: tokens.total().saturating_sub(counted), ..Tokens::default() }
    }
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

    #[test]
    fn a_message_counts_once_at_its_highest_usage() {
        let mut tally = Tally::default();
        let counts = [("a", 2), ("a", 22), ("a", 22), ("b", 2)].map(|(id, output)| {
            let usage = json!({"input_tokens": 11, "cache_creation_input_tokens": 44, "cache_read_input_tokens": 33, "output_tokens": output});
            tally.count(json!({"type": "assistant", "message": {"id": id, "usage": usage}}).to_string().as_bytes())
        });
        assert_eq!(counts.map(|tokens| tokens.total()), [90, 20, 0, 90]);
        assert_eq!(counts[0], Tokens { fresh_input: 55, cached_input: 33, output: 2 });
        assert_eq!(counts[1].output, 20);
    }
}

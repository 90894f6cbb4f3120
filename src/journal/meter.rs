//! Counts a session's tokens from the lines of its transcripts.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::engine::fresh_context::ContextSize;
use crate::engine::tokens::{ApiUsage, Tokens};

pub const MAIN_TRANSCRIPT: &str = "main";

/// How far the transcript and each subagent's have been counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Meter {
    /// A subagent with no tally is counted up to this time. Every line of the journal holds the meter, so it must not
    /// keep a tally for each worker that a long loop has had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counted_until: Option<DateTime<Utc>>,
    /// By file name.
    #[serde(flatten)]
    pub tallies: BTreeMap<String, Tally>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub offset: u64,
    /// The last message and its tokens. Each of a message's blocks has a line, and each line repeats the usage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    last: Option<(String, u64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    context: Option<ContextSize>,
}

#[derive(Deserialize)]
struct UsageLine {
    r#type: String,
    timestamp: Option<DateTime<Utc>>,
    message: Message,
}

#[derive(Deserialize)]
struct Message {
    id: String,
    usage: ApiUsage,
}

impl Meter {
    /// The size of the session's own conversation.
    pub fn context(&self) -> Option<ContextSize> {
        self.tallies.get(MAIN_TRANSCRIPT)?.context
    }

    pub fn set_context(&mut self, context: Option<ContextSize>) {
        self.tallies.entry(MAIN_TRANSCRIPT.into()).or_default().context = context;
    }
}

impl Tally {
    pub fn starting_at(offset: u64) -> Self {
        Self { offset, ..Self::default() }
    }

    /// The tokens in this line that have not been counted yet.
    pub fn count(&mut self, line: &[u8], counted_until: Option<DateTime<Utc>>) -> Tokens {
        let parsed = memmem::find(line, br#""usage""#).and_then(|_| serde_json::from_slice::<UsageLine>(line).ok());
        let Some(UsageLine { message, timestamp, .. }) = parsed.filter(|line| line.r#type == "assistant") else {
            return Tokens::default();
        };
        if timestamp.is_some() && timestamp <= counted_until {
            return Tokens::default();
        }
        let tokens = message.usage.tokens();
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
    use serde_json::json;

    use super::*;

    #[test]
    fn a_message_counts_once_at_its_highest_usage() {
        let mut tally = Tally::default();
        let counts = [("a", 2), ("a", 22), ("a", 22), ("b", 2)].map(|(id, output)| {
            let usage = json!({"input_tokens": 11, "cache_creation_input_tokens": 44, "cache_read_input_tokens": 33, "output_tokens": output});
            tally.count(json!({"type": "assistant", "message": {"id": id, "usage": usage}}).to_string().as_bytes(), None)
        });
        assert_eq!(counts.map(|tokens| tokens.total()), [90, 20, 0, 90]);
        assert_eq!(counts[0], Tokens { fresh_input: 55, cached_input: 33, output: 2 });
        assert_eq!(counts[1].output, 20);
    }
}

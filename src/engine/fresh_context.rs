//! When work moves to a fresh context. Every request pays again for the history before it.

use serde::{Deserialize, Serialize};

/// Before this, a session's history is cheap and useful.
const FIRST_FRESH_ITERATION: u32 = 4;
const TOKENS_ADDED_TO_A_SESSION: u64 = 45_000;
const TOKENS_IN_A_CONVERSATION: u64 = 100_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::EnumString, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FreshContext {
    #[default]
    Auto,
    Always,
    Never,
}

/// The size of a conversation, in tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContextSize {
    /// When the loop began, or after the last compaction.
    smallest: u64,
    latest: u64,
}

impl FreshContext {
    pub fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|_| "use auto, always or never".into())
    }

    /// Whether a session gives `iteration` to a worker. The size is unknown if it keeps no transcript.
    pub fn hands_over(self, iteration: u32, size: Option<ContextSize>) -> bool {
        let added = size.map_or(0, |size| size.latest.saturating_sub(size.smallest));
        match self {
            Self::Auto => iteration >= FIRST_FRESH_ITERATION && added >= TOKENS_ADDED_TO_A_SESSION,
            Self::Always => true,
            Self::Never => false,
        }
    }

    /// Whether the next task of a group leaves a conversation that has grown to `tokens`.
    pub fn leaves_conversation(self, tokens: u64) -> bool {
        match self {
            Self::Auto => tokens >= TOKENS_IN_A_CONVERSATION,
            Self::Always => true,
            Self::Never => false,
        }
    }
}

impl ContextSize {
    /// After a request of `tokens`.
    pub fn after(earlier: Option<Self>, tokens: u64) -> Self {
        Self { smallest: earlier.map_or(tokens, |earlier| earlier.smallest.min(tokens)), latest: tokens }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auto_needs_both_a_long_loop_and_a_history_of_its_own() {
        let cases: [(u32, &[u64], bool); 6] = [
            (4, &[20_000, 70_000], true),
            (3, &[20_000, 300_000], false),
            (9, &[20_000, 64_000], false),
            (9, &[200_000, 210_000], false),
            (9, &[200_000, 300_000, 30_000], false),
            (9, &[], false),
        ];
        for (iteration, requests, expected) in cases {
            let size = requests.iter().fold(None, |size, &tokens| Some(ContextSize::after(size, tokens)));
            assert_eq!(FreshContext::Auto.hands_over(iteration, size), expected, "{iteration} {requests:?}");
        }
    }
}

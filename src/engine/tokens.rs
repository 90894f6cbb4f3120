//! Tokens by kind. Cached input costs about a tenth of fresh input, so their sum says little of the bill.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::text::units::format_tokens;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// Input that was not read from the cache, whether or not it was written there.
    pub fresh_input: u64,
    pub cached_input: u64,
    pub output: u64,
}

/// The `usage` of a message, as the API gives it. Any count may be missing or `null`.
#[derive(Default, Deserialize)]
pub struct ApiUsage {
    #[serde(rename = "input_tokens")]
    input: Option<u64>,
    #[serde(rename = "cache_creation_input_tokens")]
    cache_written: Option<u64>,
    #[serde(rename = "cache_read_input_tokens")]
    cache_read: Option<u64>,
    #[serde(rename = "output_tokens")]
    output: Option<u64>,
}

impl ApiUsage {
    pub fn tokens(&self) -> Tokens {
        Tokens {
            fresh_input: self.input.unwrap_or(0).saturating_add(self.cache_written.unwrap_or(0)),
            cached_input: self.cache_read.unwrap_or(0),
            output: self.output.unwrap_or(0),
        }
    }
}

impl Tokens {
    pub fn total(&self) -> u64 {
        self.fresh_input.saturating_add(self.cached_input).saturating_add(self.output)
    }

    pub fn is_zero(&self) -> bool {
        self.total() == 0
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.fresh_input = self.fresh_input.saturating_add(more.fresh_input);
        self.cached_input = self.cached_input.saturating_add(more.cached_input);
        self.output = self.output.saturating_add(more.output);
    }
}

impl std::fmt::Display for Tokens {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [fresh, cached, output] = [self.fresh_input, self.cached_input, self.output].map(format_tokens);
        write!(formatter, "{fresh} fresh input, {cached} cached input, {output} output")
    }
}

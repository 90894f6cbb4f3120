//! What a step is known by.

use serde::{Deserialize, Serialize};

/// What makes a step the same step in a later reading: its number, or else its words. Keys are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key(u64);

impl Key {
    pub fn of_number(number: &str) -> Self {
        Self::hash('#', number.chars().map(|c| c.to_ascii_lowercase()))
    }

    pub(super) fn of_phase(number: &str) -> Self {
        Self::hash('*', number.chars())
    }

    pub(super) fn of_title(title: &str) -> Self {
        Self::hash('"', letters(title))
    }

    /// Tells apart steps that have the same words.
    pub(super) fn repeated(self, times: u64) -> Self {
        Self(self.0.wrapping_add(times))
    }

    /// FNV-1a: every step is hashed at every stop, and nothing rests on its being hard to forge.
    fn hash(kind: char, text: impl Iterator<Item = char>) -> Self {
        let mix = |hash: u64, c: char| (hash ^ u64::from(c)).wrapping_mul(0x0100_0000_01b3);
        Self(mix(text.fold(mix(0xcbf2_9ce4_8422_2325, kind), mix), kind))
    }
}

/// What is left of a title without its case, spacing, emphasis and icons.
pub fn letters(title: &str) -> impl Iterator<Item = char> {
    title.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
}

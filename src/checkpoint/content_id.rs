//! The name of some bytes in git's objects.

use std::fmt;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// git's id for a file's raw bytes or a link's target, in SHA-1 or SHA-256.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ContentId {
    bytes: [u8; 32],
    length: u8,
}

impl ContentId {
    pub(super) fn from_bytes(raw: &[u8]) -> Option<Self> {
        let length = u8::try_from(raw.len()).ok().filter(|length| matches!(length, 20 | 32))?;
        let mut bytes = [0; 32];
        bytes[..raw.len()].copy_from_slice(raw);
        Some(Self { bytes, length })
    }

    pub(super) fn from_hex(hex: &[u8]) -> Option<Self> {
        let mut bytes = [0; 32];
        for (byte, pair) in bytes.iter_mut().zip(hex.chunks_exact(2)) {
            *byte = u8::try_from(char::from(pair[0]).to_digit(16)? << 4 | char::from(pair[1]).to_digit(16)?).ok()?;
        }
        Self::from_bytes(bytes.get(..hex.len() / 2)?)
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }
}

impl TryFrom<String> for ContentId {
    type Error = anyhow::Error;

    fn try_from(hex: String) -> Result<Self> {
        Self::from_hex(hex.as_bytes()).with_context(|| format!("`{hex}` is not an object id"))
    }
}

impl From<ContentId> for String {
    fn from(id: ContentId) -> Self {
        let digits = id.as_bytes().iter().flat_map(|byte| [byte >> 4, byte & 15]);
        digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
    }
}

impl fmt::Display for ContentId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&String::from(*self))
    }
}

impl fmt::Debug for ContentId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

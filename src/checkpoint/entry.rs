//! What a checkpoint says about a path.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::name::Name;
use crate::text::digest::Digest;

/// Names one checkpoint of a store. Two are equal if their files, HEAD and left-out paths all are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(super) files: Digest,
    pub(super) notes: Digest,
}

impl Checkpoint {
    /// Equal for equal files, ignored ones included, wherever HEAD is and whatever was left out.
    pub fn content(self) -> Digest {
        self.files
    }
}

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    File,
    Link,
}

/// How the repository saw a file when the store first met it, so that staging and new ignore rules change nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// In the index when the store was created.
    Tracked,
    Untracked,
    Ignored,
    /// Untracked, and named like what builds and test runs leave behind. A change to it is no progress.
    Generated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub kind: Kind,
    /// All the permission bits of a file, and 0 for a link.
    pub mode: u32,
    pub content: ContentId,
    pub standing: Standing,
}

/// Whether two states look the same on the disk.
pub fn same(one: Option<Entry>, other: Option<Entry>) -> bool {
    let on_disk = |entry: Entry| (entry.kind, entry.mode, entry.content);
    one.map(on_disk) == other.map(on_disk)
}

/// `None` means that there is no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: PathBuf,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl Change {
    pub fn reversed(&self) -> Self {
        Self { path: self.path.clone(), before: self.after, after: self.before }
    }

    /// The earlier one counts, so that a secret stays ignored when the rule for it is deleted.
    pub fn standing(&self) -> Standing {
        self.before.or(self.after).map_or(Standing::Untracked, |entry| entry.standing)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// `None` before the first commit, and outside a git repository.
    pub commit: Option<String>,
    /// `None` if HEAD is detached.
    pub branch: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    TooLarge,
    Unreadable,
    HugeFolder,
    /// One of very many new files, in a folder that also holds covered ones.
    Crowded,
    GeneratedFolder,
    IgnoredFolder,
    LargeIgnoredFile,
    OtherWorkTree,
    /// A socket, a named pipe or a device.
    Special,
    /// The caller asked for it.
    Excluded,
}

impl Reason {
    /// Whether a user could expect the path to be covered, and so should be told.
    pub fn is_worth_naming(self) -> bool {
        matches!(self, Self::TooLarge | Self::Unreadable | Self::HugeFolder | Self::Crowded | Self::GeneratedFolder)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::TooLarge => "too large",
            Self::Unreadable => "unreadable",
            Self::HugeFolder => "a very large folder",
            Self::Crowded => "one of too many new files in its folder",
            Self::GeneratedFolder => "a generated folder",
            Self::IgnoredFolder => "an ignored folder",
            Self::LargeIgnoredFile => "a large ignored file",
            Self::OtherWorkTree => "another work tree",
            Self::Special => "not a regular file",
            Self::Excluded => "shipkit's own",
        })
    }
}

/// A file, or a whole folder, whose content a checkpoint does not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    pub reason: Reason,
    /// This and `mtime` are 0 for a folder, of which only the presence is known.
    pub size: u64,
    /// In nanoseconds since 1970.
    pub mtime: i64,
}

/// The paths that differ from the base.
pub type Manifest = BTreeMap<Name, Option<Entry>>;
pub type LeftOutPaths = BTreeMap<Name, LeftOut>;

#[derive(Serialize, Deserialize)]
pub struct Notes {
    pub head: Head,
    #[serde(with = "pairs")]
    pub left_out: LeftOutPaths,
}

impl Notes {
    /// Why `name` is left out, itself or with a folder above it.
    pub fn hiding(&self, name: &Name) -> Option<LeftOut> {
        name.with_folders().find_map(|name| self.left_out.get(name)).copied()
    }
}

/// Stores a map as a list of pairs, since the keys of a JSON object must be text.
pub mod pairs {
    use serde::{Deserializer, Serializer};

    use super::{BTreeMap, Deserialize, Name, Serialize};

    pub fn serialize<T: Serialize, S: Serializer>(map: &BTreeMap<Name, T>, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(map)
    }

    pub fn deserialize<'a, T: Deserialize<'a>, D: Deserializer<'a>>(from: D) -> Result<BTreeMap<Name, T>, D::Error> {
        Ok(Vec::<(Name, T)>::deserialize(from)?.into_iter().collect())
    }
}

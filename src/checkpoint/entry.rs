//! What a checkpoint says about a path.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::content_id::ContentId;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    File,
    Link,
}

/// How the repository saw a file when the store first met it, so that staging and new ignore rules change nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tracking {
    /// In the index when the store was created.
    Tracked,
    Untracked,
    Ignored,
    /// Untracked, and named like what builds and test runs leave behind. A change to it is no progress.
    Generated,
}

impl Tracking {
    /// Whether a change to such a file can be work, as against what a tool leaves behind.
    pub fn can_be_work(self) -> bool {
        matches!(self, Self::Tracked | Self::Untracked)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub kind: Kind,
    /// All the permission bits of a file, and 0 for a link.
    pub mode: u32,
    pub content: ContentId,
    #[serde(rename = "standing")]
    pub tracking: Tracking,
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
    pub fn tracking(&self) -> Tracking {
        self.before.or(self.after).map_or(Tracking::Untracked, |entry| entry.tracking)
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

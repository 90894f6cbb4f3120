//! A path below the root in git's own form: bytes, with `/` between its parts.

use std::borrow::Borrow;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::sys::platform::path_from_bytes;

/// The empty name is the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Name(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<Stored> for Name {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Text(text) => Self(text.into_bytes()),
            Stored::Bytes(bytes) => Self(bytes),
        }
    }
}

impl From<Name> for Stored {
    fn from(name: Name) -> Self {
        String::from_utf8(name.0).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text)
    }
}

impl Borrow<[u8]> for Name {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl Name {
    pub fn of(relative: &Path) -> Self {
        let parts = relative.iter().filter(|part| *part != ".");
        parts.fold(Self::default(), |name, part| name.join(part.as_encoded_bytes()))
    }

    /// An absolute path, so that it can be stored.
    pub fn whole(path: &Path) -> Self {
        Self(path.as_os_str().as_encoded_bytes().to_vec())
    }

    pub fn path(&self) -> PathBuf {
        path_from_bytes(&self.0)
    }

    pub fn join(&self, part: &[u8]) -> Self {
        if self.0.is_empty() { Self(part.to_vec()) } else { Self([&self.0, b"/".as_slice(), part].concat()) }
    }

    /// The folders above it, nearest first, without the root.
    pub fn folders(&self) -> impl Iterator<Item = &[u8]> {
        memchr::memrchr_iter(b'/', &self.0).map(|slash| &self.0[..slash])
    }

    pub fn with_folders(&self) -> impl Iterator<Item = &[u8]> {
        std::iter::once(self.0.as_slice()).chain(self.folders())
    }

    /// What the name of everything inside this folder starts with.
    pub fn prefix(&self) -> Self {
        self.join(b"")
    }

    pub fn starts_with(&self, prefix: &Self) -> bool {
        self.0.starts_with(&prefix.0)
    }
}

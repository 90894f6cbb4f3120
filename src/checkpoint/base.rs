//! The files of the first checkpoint. Every take reads them all, so the format is binary.
//!
//! Rows are sorted by name, and numbers are little-endian. A row holds: the name's length (u64) and the name; the
//! content id's length (u8) and the id; kind (u8), tracking (u8) and mode (u32); whether the stat can be trusted (u8);
//! and size, mtime, ctime and inode (64 bits each).

use serde::{Deserialize, Serialize};

use super::content_id::ContentId;
use super::entry::{Entry, Kind, Tracking};
use super::name::Name;
use crate::sys::platform::Stat;

/// A file as it was last read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Known {
    pub entry: Entry,
    pub stat: Stat,
    /// False if it was written so lately that another write could leave `stat` as it is.
    pub settled: bool,
}

impl Known {
    /// Whether a file that is now like this must be as it was read.
    pub fn is_unchanged(&self, kind: Kind, stat: &Stat) -> bool {
        self.settled && self.stat == *stat && self.entry.kind == kind
    }
}

#[derive(Default)]
pub struct Base {
    pub rows: Vec<(Name, Known)>,
}

const KINDS: [Kind; 2] = [Kind::File, Kind::Link];
const TRACKINGS: [Tracking; 4] = [Tracking::Tracked, Tracking::Untracked, Tracking::Ignored, Tracking::Generated];

impl Base {
    pub fn entry(&self, name: &Name) -> Option<Entry> {
        self.known(name).map(|known| known.entry)
    }

    pub fn known(&self, name: &Name) -> Option<&Known> {
        self.position(name, 0).map(|row| &self.rows[row].1)
    }

    /// Trying the `likely` row first spares a search for names that come in order.
    pub fn position(&self, name: &Name, likely: usize) -> Option<usize> {
        if self.rows.get(likely).is_some_and(|(other, _)| other == name) {
            return Some(likely);
        }
        self.rows.binary_search_by(|(other, _)| other.cmp(name)).ok()
    }

    pub fn has_prefix(&self, prefix: &Name) -> bool {
        let first = self.rows.partition_point(|(name, _)| name < prefix);
        self.rows.get(first).is_some_and(|(name, _)| name.starts_with(prefix))
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (name, Known { entry, stat, settled }) in &self.rows {
            let id = entry.content.as_bytes();
            bytes.extend((name.0.len() as u64).to_le_bytes());
            bytes.extend(&name.0);
            bytes.push(id.len().to_le_bytes()[0]);
            bytes.extend(id);
            bytes.extend([entry.kind as u8, entry.tracking as u8]);
            bytes.extend(entry.mode.to_le_bytes());
            bytes.push(u8::from(*settled));
            for number in [stat.size, stat.mtime.cast_unsigned(), stat.ctime.cast_unsigned(), stat.inode] {
                bytes.extend(number.to_le_bytes());
            }
        }
        bytes
    }

    pub fn decode(mut bytes: &[u8]) -> Option<Self> {
        let mut rows = Vec::with_capacity(bytes.len() / 80);
        while !bytes.is_empty() {
            let length = usize::try_from(u64::from_le_bytes(next(&mut bytes)?)).ok()?;
            let name = Name(bytes.split_off(..length)?.to_vec());
            let [length] = next(&mut bytes)?;
            let content = ContentId::from_bytes(bytes.split_off(..usize::from(length))?)?;
            let [kind, tracking] = next(&mut bytes)?.map(usize::from);
            let mode = u32::from_le_bytes(next(&mut bytes)?);
            let settled = next(&mut bytes)? == [1];
            let stat = Stat {
                size: u64::from_le_bytes(next(&mut bytes)?),
                mtime: i64::from_le_bytes(next(&mut bytes)?),
                ctime: i64::from_le_bytes(next(&mut bytes)?),
                inode: u64::from_le_bytes(next(&mut bytes)?),
                mode,
            };
            let entry = Entry { kind: *KINDS.get(kind)?, mode, content, tracking: *TRACKINGS.get(tracking)? };
            rows.push((name, Known { entry, stat, settled }));
        }
        Some(Self { rows })
    }
}

fn next<const LENGTH: usize>(bytes: &mut &[u8]) -> Option<[u8; LENGTH]> {
    bytes.split_off(..LENGTH)?.try_into().ok()
}

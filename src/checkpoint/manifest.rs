//! Stores manifests. A long one is cut into parts, so that the next, which differs in a few paths, shares most of them.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result};
use fs_err as fs;
use serde::{Deserialize, Serialize};

use super::entry::{Entry, Manifest};
use super::name::Name;
use super::store::keep;
use crate::text::digest::Digest;

const FOLDER: &str = "files";
const LONGEST_WHOLE: usize = 128;
const AVERAGE_PART: u32 = 48;

#[derive(Serialize, Deserialize)]
struct Parts {
    parts: Vec<Digest>,
}

/// Equal manifests get equal digests.
pub fn save(store: &Path, manifest: &Manifest) -> Result<Digest> {
    let folder = store.join(FOLDER);
    let rows = Vec::from_iter(manifest);
    if rows.len() <= LONGEST_WHOLE {
        return keep(&folder, &rows);
    }
    let parts = rows.split_inclusive(|(name, _)| ends_a_part(name)).map(|part| keep(&folder, &part));
    keep(&folder, &Parts { parts: parts.collect::<Result<_>>()? })
}

pub fn load(store: &Path, digest: Digest) -> Result<Manifest> {
    rows(store, &parts(store, digest)?)
}

/// Two manifests, without the parts that they share. So a comparison costs what differs, however much came before.
pub fn load_differing(store: &Path, from: Digest, to: Digest) -> Result<[Manifest; 2]> {
    let (old, new) = (parts(store, from)?, parts(store, to)?);
    let only_in = |own: &[Digest], other: &[Digest]| {
        let other: HashSet<_> = other.iter().collect();
        rows(store, &own.iter().copied().filter(|part| !other.contains(part)).collect::<Vec<_>>())
    };
    Ok([only_in(&old, &new)?, only_in(&new, &old)?])
}

/// A short manifest is its own only part.
fn parts(store: &Path, digest: Digest) -> Result<Vec<Digest>> {
    let file = store.join(FOLDER).join(digest.to_string());
    let json = fs::read(&file)?;
    if !json.starts_with(b"{") {
        return Ok(vec![digest]);
    }
    Ok(serde_json::from_slice::<Parts>(&json).with_context(|| format!("{} is damaged", file.display()))?.parts)
}

fn rows(store: &Path, parts: &[Digest]) -> Result<Manifest> {
    let mut rows: Vec<(Name, Option<Entry>)> = Vec::new();
    for part in parts {
        let file = store.join(FOLDER).join(part.to_string());
        let json = fs::read(&file)?;
        rows.append(&mut serde_json::from_slice(&json).with_context(|| format!("{} is damaged", file.display()))?);
    }
    Ok(rows.into_iter().collect())
}

/// By the name alone, so that a new path moves no other cut.
fn ends_a_part(name: &Name) -> bool {
    name.0.iter().fold(0_u32, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into())) % AVERAGE_PART == 0
}

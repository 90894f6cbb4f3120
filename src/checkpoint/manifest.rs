//! Stores manifests. A long one is cut into parts, so that the next, which differs in a few paths, shares most of them.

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
    Ok(rows(&store.join(FOLDER), digest)?.into_iter().collect())
}

fn rows(folder: &Path, digest: Digest) -> Result<Vec<(Name, Option<Entry>)>> {
    let file = folder.join(digest.to_string());
    let json = fs::read(&file)?;
    let damage = || format!("{} is damaged", file.display());
    if !json.starts_with(b"{") {
        return serde_json::from_slice(&json).with_context(damage);
    }
    let mut all = Vec::new();
    for part in serde_json::from_slice::<Parts>(&json).with_context(damage)?.parts {
        all.extend(rows(folder, part)?);
    }
    Ok(all)
}

/// By the name alone, so that a new path moves no other cut.
fn ends_a_part(name: &Name) -> bool {
    name.0.iter().fold(0_u32, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into())) % AVERAGE_PART == 0
}

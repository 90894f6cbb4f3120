//! Changes steps' statuses, and no other byte.

use std::borrow::Cow;
use std::collections::BTreeMap;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::{Key, Plan, PlanError, Shape, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    pub key: Key,
    pub status: Status,
}

/// The file after `edits`. The last edit of a step holds, and one of a step that has gone is dropped.
pub fn edited(bytes: &[u8], shape: Shape, edits: &[Edit]) -> Result<Vec<u8>, PlanError> {
    let text = text_of(bytes);
    let plan = Plan::of_text(&text, Some(shape))?;
    let mut changes = BTreeMap::new();
    for edit in edits {
        let Some(part) = plan.find(edit.key).map(|place| &plan.parts[place]) else { continue };
        for mark in &part.marks {
            let is_due = part.status != edit.status && mark.changes(part.status, edit.status);
            let new = is_due.then(|| (mark.range.end, mark.written(edit.status, &text[mark.range.clone()])));
            changes.insert(mark.range.start, new);
        }
    }
    let wide = utf16(bytes);
    let source = if wide.is_some() { text.as_bytes() } else { bytes };
    let mut result = Vec::with_capacity(source.len());
    let mut from = 0;
    for (start, (end, new)) in changes.into_iter().filter_map(|(start, change)| Some((start, change?))) {
        result.extend_from_slice(&source[from..start]);
        result.extend_from_slice(new.as_bytes());
        from = end;
    }
    result.extend_from_slice(&source[from..]);
    let Some(encoding) = wide else { return Ok(result) };
    let ordered = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
    Ok(String::from_utf8_lossy(&result).encode_utf16().flat_map(ordered).collect())
}

/// The file as text. Unless it is UTF-16, every byte keeps its place: a stray one becomes `?`.
pub fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    if let Some(encoding) = utf16(bytes) {
        return encoding.decode_without_bom_handling(bytes).0;
    }
    UTF_8.decode_without_bom_handling_and_without_replacement(bytes).unwrap_or_else(|| {
        bytes.utf8_chunks().flat_map(|chunk| [chunk.valid(), &"???"[..chunk.invalid().len()]]).collect()
    })
}

fn utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    Encoding::for_bom(bytes).map(|(encoding, _)| encoding).filter(|&encoding| encoding != UTF_8)
}

//! Changes steps' statuses, and no other byte.

use std::borrow::Cow;
use std::collections::BTreeMap;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::{Key, Mark, PlanError, Status, read};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    pub key: Key,
    pub status: Status,
}

/// The file after `edits`. The last edit of a step holds, and one of a step that has gone is dropped.
pub fn edited(bytes: &[u8], edits: &[Edit]) -> Result<Vec<u8>, PlanError> {
    let text = text_of(bytes);
    let plan = read::plan(&text)?;
    let mut changes = BTreeMap::new();
    for edit in edits {
        let Some(part) = plan.find(edit.key).map(|place| &plan.parts[place]) else { continue };
        let Some(mark @ (Mark::Cell(range) | Mark::Box(range))) = &part.mark else { continue };
        let old = &text[range.clone()];
        let new = if part.status == edit.status { None } else { Some(written(edit.status, mark, old)) };
        changes.insert(range.start, new.map(|new| (range.end, new)));
    }
    let wide = utf16(bytes);
    let source = if wide.is_some() { text.as_bytes() } else { bytes };
    let (mut result, mut from) = (Vec::with_capacity(source.len()), 0);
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

/// The new status, in the manner of the `old` one.
fn written(status: Status, mark: &Mark, old: &str) -> String {
    let (icon, word, tick) = match status {
        Status::Pending => ("⏳", "Pending", " "),
        Status::InProgress => ("🔄", "In Progress", "~"),
        Status::Complete => ("✅", "Complete", "x"),
        Status::Blocked => ("❌", "Blocked", "!"),
        Status::Skipped => ("⏭️", "Skipped", "-"),
    };
    let has_word = old.bytes().filter(u8::is_ascii_alphabetic).count() > 1;
    match mark {
        Mark::Box(_) if has_word => word.to_lowercase(),
        Mark::Box(_) => tick.into(),
        Mark::Cell(_) if !has_word => icon.into(),
        Mark::Cell(_) if old.is_ascii() => word.into(),
        Mark::Cell(_) => format!("{icon} {word}"),
    }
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

//! A call's log: claude's events as they came, between notes of ours, all as JSON Lines.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use fs_err as fs;
use serde_json::{Value, json};

use crate::sys::platform::private_folder_builder;

/// A log file stops growing at this size.
pub const LIMIT_MB: u64 = 256;

/// A log that cannot be written to stops no work: its first fault is kept to be reported.
pub struct Log {
    file: fs::File,
    length: u64,
    mid_line: bool,
    fault: Option<String>,
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        // An agent's `git clean -x` can remove the folder between two calls.
        path.parent().map_or(Ok(()), |folder| private_folder_builder().create(folder))?;
        let file = fs::OpenOptions::new().append(true).create(true).open(path)?;
        Ok(Self { length: file.metadata()?.len(), file, mid_line: false, fault: None })
    }

    /// Adds `{"type":"shipkit","subtype":SUBTYPE, …fields}` on a line of its own.
    pub fn note(&mut self, subtype: &str, fields: Value) {
        let mut note = json!({"type": "shipkit", "subtype": subtype});
        if let (Some(note), Value::Object(fields)) = (note.as_object_mut(), fields) {
            note.extend(fields);
        }
        self.write(format!("{}{note}\n", if self.mid_line { "\n" } else { "" }).as_bytes());
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        if self.fault.is_some() {
            return;
        }
        self.length += bytes.len() as u64;
        self.mid_line = !bytes.ends_with(b"\n");
        self.fault = if self.length > LIMIT_MB << 20 {
            Some(format!("{} has reached its limit of {LIMIT_MB} MB", self.file.path().display()))
        } else {
            self.file.write_all(bytes).err().map(|error| error.to_string())
        };
    }

    pub(super) fn fault(self) -> Option<String> {
        self.fault
    }
}

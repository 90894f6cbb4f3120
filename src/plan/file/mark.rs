//! Where a step's status is written, and how a new one is written there.

use std::ops::Range;

use super::Status;

#[derive(Clone, Debug)]
pub struct Mark {
    pub slot: Slot,
    pub range: Range<usize>,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Box,
    /// The place in a plain bullet where a box would go.
    NewBox,
    /// A table's cell, or the value of a `Status:` line.
    Cell,
    /// In a heading.
    Icon,
    /// A JSON field of this name, which is true or false.
    Flag(&'static str),
    /// A JSON field named `status`.
    Word,
}

impl Mark {
    pub fn missing(slot: Slot, at: usize) -> Self {
        Self { slot, range: at..at, status: Status::Pending }
    }

    /// Whether the file has it, so that setting it adds nothing that the writer did not put there.
    pub fn is_present(&self) -> bool {
        self.slot != Slot::NewBox && !(self.slot == Slot::Icon && self.range.is_empty())
    }

    /// What a section's boxes say together.
    pub fn status_of(marks: &[Self]) -> Status {
        let any = |status| marks.iter().any(|mark| mark.status == status);
        if any(Status::Blocked) {
            Status::Blocked
        } else if marks.is_empty() || marks.iter().any(|mark| !mark.status.is_closed()) {
            Status::Pending
        } else if any(Status::Skipped) {
            Status::Skipped
        } else {
            Status::Complete
        }
    }

    /// Whether it must be written again for its step to go `from` one status `to` another. Earned ticks are kept.
    pub fn changes(&self, from: Status, to: Status) -> bool {
        self.status != to && (self.status == from || (to != Status::Pending && !self.status.is_closed()))
    }

    /// The new status, in the manner of the `old` one.
    pub fn written(&self, status: Status, old: &str) -> String {
        let (icon, word, tick, json) = match status {
            Status::Pending => ("⏳", "Pending", " ", "pending"),
            Status::InProgress => ("🔄", "In Progress", "~", "in-progress"),
            Status::Complete => ("✅", "Complete", "x", "done"),
            Status::Blocked => ("❌", "Blocked", "!", "blocked"),
            Status::Skipped => ("⏭️", "Skipped", "-", "cancelled"),
        };
        let has_word = old.bytes().filter(u8::is_ascii_alphabetic).count() > 1;
        match self.slot {
            Slot::Box if has_word => word.to_lowercase(),
            Slot::Box => tick.into(),
            Slot::NewBox => format!("[{tick}] "),
            Slot::Icon if status == Status::Pending => String::new(),
            Slot::Icon if old.is_empty() || old.starts_with(' ') => format!(" {icon}"),
            Slot::Cell if has_word && old.is_ascii() => word.into(),
            Slot::Cell if has_word => format!("{icon} {word}"),
            Slot::Cell | Slot::Icon => icon.into(),
            Slot::Flag(_) => (status == Status::Complete).to_string(),
            Slot::Word => format!("\"{json}\""),
        }
    }
}

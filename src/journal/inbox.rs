//! Messages for a loop, from `shipkit send`. Each is one file, so it arrives whole or not at all.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;

use crate::sys::files::{self, Lock, Survive};
use crate::text::one_line;
use crate::text::units::counted;

pub struct Inbox {
    folder: PathBuf,
}

pub struct Message {
    pub text: String,
    path: PathBuf,
}

impl Inbox {
    pub fn of(loop_folder: &Path) -> Self {
        Self { folder: loop_folder.join("inbox") }
    }

    pub fn send(&self, text: &str) -> Result<()> {
        files::create_private_folder(&self.folder)?;
        let _numbering = Lock::wait(&self.folder.join(".lock"))?;
        let last = files::names_in(&self.folder)?.last().and_then(|name| name.parse::<u64>().ok());
        let name = format!("{:010}", last.unwrap_or(0) + 1);
        files::replace(&self.folder.join(name), text.as_bytes(), Survive::PowerLoss)
    }

    pub fn is_empty(&self) -> bool {
        files::names_in(&self.folder).unwrap_or_default().is_empty()
    }

    /// What a loop's ending says of the messages that never reached the model.
    pub fn undelivered(&self) -> Option<String> {
        let messages = self.waiting().ok().filter(|messages| !messages.is_empty())?;
        let quoted: Vec<_> = messages.iter().map(|message| format!("\"{}\"", one_line(&message.text, 200))).collect();
        Some(format!(
            "Not delivered: {}. You sent: {}",
            counted(messages.len(), "message"),
            one_line(&quoted.join(", "), 600)
        ))
    }

    /// Oldest first. Each stays queued until [`Message::delivered`] is called, so a crash loses none.
    pub fn waiting(&self) -> Result<Vec<Message>> {
        let read = |name| {
            let path = self.folder.join(name);
            Ok(Message { text: fs::read_to_string(&path)?, path })
        };
        files::names_in(&self.folder)?.into_iter().map(read).collect()
    }
}

impl Message {
    pub fn delivered(self) -> Result<()> {
        Ok(fs::remove_file(self.path)?)
    }
}

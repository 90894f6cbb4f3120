//! Notices, while the lock is released, that the user has done something. A look costs two `stat` calls.

use std::path::PathBuf;
use std::time::SystemTime;

use super::queued;
use crate::hook::session::Session;
use crate::session::session_loop::Loop;
use crate::session::state_file::FileName;
use crate::session::state_files::StateFile;

pub struct Watch {
    path: PathBuf,
    name: String,
    modified: Option<SystemTime>,
    transcript_offset: u64,
}

impl Watch {
    pub fn over(active: &Loop, transcript_offset: u64) -> Self {
        let modified = active.file.as_ref().map(|file| file.modified.into());
        Self { path: active.path(), name: active.record.request.name.clone(), modified, transcript_offset }
    }

    /// Like [`Self::over`], for a file that was just written.
    pub fn afresh(active: &Loop, transcript_offset: u64) -> Self {
        let mut watch = Self::over(active, transcript_offset);
        watch.file_changed();
        watch
    }

    pub fn file_changed(&mut self) -> bool {
        let modified = self.path.metadata().and_then(|metadata| metadata.modified()).ok();
        std::mem::replace(&mut self.modified, modified) != modified
    }

    /// What has been typed into the session since the last look.
    pub fn typed(&mut self, session: &Session) -> Vec<String> {
        let Some((activity, offset)) = session.transcript.activity_since(Some(self.transcript_offset)) else {
            return Vec::new();
        };
        self.transcript_offset = offset;
        activity.queued.into()
    }

    /// Whether the loop has been switched off, so that a check need not be waited for.
    pub fn user_stepped_in(&mut self, session: &Session) -> bool {
        let is_enabled = |path: &PathBuf| {
            let file = StateFile::read(path.clone(), FileName::parse(path.file_name()?.to_str()?)?)?;
            Some(file.header()?.enabled)
        };
        let typed = self.typed(session);
        let was_ordered = typed
            .iter()
            .filter_map(|text| queued::order_in(text))
            .any(|(_, name)| name.is_none_or(|name| name == self.name));
        was_ordered || (self.file_changed() && is_enabled(&self.path) != Some(true))
    }
}

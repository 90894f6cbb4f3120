//! A check's output on disk: all of it, or of a very long one the start and the end.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::path::Path;

pub const START_BYTES: usize = 8 * 1024 * 1024;
pub const END_BYTES: usize = 1024 * 1024;

/// No method can fail: a full disk must not decide a check.
pub struct Log {
    file: Option<File>,
    room: usize,
    end: VecDeque<u8>,
    left_out: usize,
}

impl Log {
    pub fn create(path: &Path) -> Self {
        // If the new log cannot be made, an old one must not pass for it.
        let _ = std::fs::remove_file(path);
        let _ = path.parent().map(|folder| crate::sys::platform::private_folder_builder().create(folder));
        Self { file: File::create(path).ok(), room: START_BYTES, end: VecDeque::new(), left_out: 0 }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        let (start, rest) = bytes.split_at(bytes.len().min(self.room));
        self.room -= start.len();
        self.append(start);
        let excess = (self.end.len() + rest.len()).saturating_sub(END_BYTES).min(self.end.len());
        self.end.drain(..excess);
        self.left_out += excess;
        self.end.extend(rest);
    }

    pub fn finish(mut self) {
        if self.left_out > 0 {
            self.append(format!("\n[shipkit left out {} bytes here]\n", self.left_out).as_bytes());
        }
        let mut end = std::mem::take(&mut self.end);
        self.append(end.make_contiguous());
    }

    fn append(&mut self, bytes: &[u8]) {
        self.file.take_if(|file| file.write_all(bytes).is_err());
    }
}

//! Everything that shipkit keeps on disk.

pub mod format;
pub mod home;
pub mod inbox;
pub mod record;
pub mod run_record;
pub mod transcript_cursor;
pub mod trees;

//! The record of each loop, kept outside any project.

pub mod format;
pub mod home;
pub mod inbox;
pub mod meter;
pub mod projects;
pub mod purse;
pub mod record;
pub mod run_record;
pub mod timeline;
pub mod transcript_cursor;
pub mod trees;

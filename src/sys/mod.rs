//! The only place that starts a process.

pub mod claude_settings;
pub mod clock;
pub mod files;
pub mod git;
pub mod platform;
pub mod process;
pub mod signals;
pub mod table;
pub mod terminal;
pub mod witness;

//! Processes, files, git and the terminal. No other folder starts a process, or knows which system it runs on.

pub mod claude_settings;
pub mod clock;
pub mod files;
pub mod git;
pub mod platform;
pub mod process;
pub mod python;
pub mod signals;
pub mod table;
pub mod terminal;
pub mod witness;

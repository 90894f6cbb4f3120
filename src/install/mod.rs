//! Getting shipkit onto a machine and keeping it working: install, uninstall, doctor and update.

pub mod command;
pub mod doctor;
mod plugin;
mod release;
pub mod stale;
pub mod uninstall;
pub mod update;
mod update_stamp;

/// The argument with which Claude Code asks the plugin's copy of the program whether it is out of date.
pub const VERSION_HOOK: &str = "hook-version";

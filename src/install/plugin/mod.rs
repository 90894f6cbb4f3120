//! The plugin that the binary carries, and its copy in the user's Claude folder.

mod contents;
mod copy;
mod managed;
mod origin;
pub mod settings;

pub use self::copy::{Condition, Installation};
pub use self::origin::VERSION;

/// How Claude Code names a plugin that it finds in the user's `skills/` folder.
pub const PLUGIN_ID: &str = "shipkit@skills-dir";

/// Whether `shipkit install` has put a copy, of any version, in the Claude folder.
pub fn is_installed() -> bool {
    Installation::open().is_ok_and(|installation| installation.exists())
}

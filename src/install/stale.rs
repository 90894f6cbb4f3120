//! Says when the hook's copy of shipkit is not the one that the user has.

use std::ffi::OsString;

use serde_json::json;

use super::plugin::{Installation, VERSION};
use crate::sys::terminal::{note, say};
use crate::text::printable;

/// `shipkit hook-version`, which the installed plugin runs when a session starts and at each of its slash commands.
pub fn tell_session() {
    // Claude Code reports a hook that leaves its input unread.
    let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
    let Some(successor) = Installation::open().ok().and_then(|installation| installation.successor()) else { return };
    let notice = format!(
        "shipkit: {} has changed, but loops still run the copy of {VERSION} made earlier. Run `shipkit install`.",
        successor.display()
    );
    say(json!({"systemMessage": printable(&notice)}).to_string());
}

/// A program that is run from a package cache leaves no trace that the hook could find, so it speaks up itself.
pub fn tell_terminal(arguments: &[OsString]) {
    let uses_loops = |command: &OsString| ["status", "history", "resume"].iter().any(|name| command == name);
    // A status line is redrawn all the time.
    if !arguments.get(1).is_some_and(uses_loops) || arguments.iter().any(|word| word == "--line") {
        return;
    }
    if let Ok(installation) = Installation::open()
        && let Some(installed) = installation.version()
        && installed != VERSION
    {
        note(&format!("This is shipkit {VERSION}, but Claude Code runs {installed}. Run `shipkit install`."));
    }
}

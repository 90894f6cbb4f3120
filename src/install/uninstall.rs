//! `shipkit uninstall`.

use std::process::ExitCode;

use anyhow::Result;

use super::command::{mention_edited, settings_here};
use super::plugin::Installation;
use crate::journal::home::home;
use crate::sys::terminal::say;

pub fn main() -> Result<ExitCode> {
    let installation = Installation::open()?;
    mention_edited(&installation.remove()?);
    let folder = installation.folder.display();
    if installation.exists() {
        say(format!("Removed the plugin from {folder}"));
        say("Restart any open Claude Code session, which would still call the hook.");
    } else {
        say(format!("Nothing to remove: `shipkit install` has put nothing in {folder}"));
    }
    if let Some(records) = home().ok().filter(|records| records.exists()) {
        say(format!("The records of past loops are still in {}", records.display()));
    }
    let settings = settings_here()?;
    if let Some(copy) = settings.marketplace_copy() {
        say(format!("A copy from a marketplace remains; remove it with: {}", copy.uninstall_command()));
    }
    for (file, _) in settings.hand_registered() {
        say(format!("{} still registers `shipkit hook` by hand.", file.display()));
    }
    Ok(ExitCode::SUCCESS)
}

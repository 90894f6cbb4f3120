//! `shipkit install`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::plugin::settings::{MarketplaceCopy, PYTHON_HOOK, Settings};
use super::plugin::{Condition, Installation, PLUGIN_ID, VERSION};
use crate::journal::home::Project;
use crate::sys::process;
use crate::sys::process::version::{CLAUDE, GIT};
use crate::sys::terminal::{GOOD, PLAIN, Styled, WARY, note, say};

pub fn main() -> Result<ExitCode> {
    let settings = settings_here()?;
    let installation = Installation::open()?;
    let marketplace = settings.marketplace_copy();
    let has_marketplace_everywhere = marketplace.as_ref().is_some_and(MarketplaceCopy::is_for_every_project);
    let by_hand = settings.hand_registered();
    // A copy that is there already is kept in step with the program, whatever else is wrong.
    if installation.exists() || (by_hand.is_empty() && !has_marketplace_everywhere) {
        write(&installation)?;
    }
    if let Some((file, _)) = by_hand.first() {
        bail!(
            "{} registers `shipkit hook` by hand, and with the plugin it would run twice; \
             delete those entries and run `shipkit install` again",
            file.display()
        );
    }
    if let Some(file) = settings.registering_python_hook() {
        bail!(
            "{} still registers the Python hook, so each iteration would count twice; delete the entry that runs {PYTHON_HOOK}",
            file.display()
        );
    }
    if let Some(copy) = &marketplace {
        say(format!("Claude Code already has the plugin as {}, and uses that copy here.", copy.id));
        say(format!("To use this program's instead: {} && shipkit install", copy.uninstall_command()));
    }
    let id = marketplace.as_ref().map_or(PLUGIN_ID, |copy| &copy.id);
    if let Some(file) = settings.disabling(id) {
        bail!("{} turns the plugin off; run `claude plugin enable {id}`", file.display());
    }
    if let Some((cause, fix)) = settings.hooks_off().first() {
        bail!("hooks are disabled by {cause}, so no loop can run; {fix}");
    }
    CLAUDE.require().and_then(|()| process::require_shell()).context("no loop can run yet")?;
    if !process::is_installed("claude") {
        note(&format!("`claude` is not on PATH. shipkit needs Claude Code {} or later.", CLAUDE.oldest));
    }
    if let Err(error) = GIT.require() {
        note(&error.to_string());
    }
    say("In a new Claude Code session, try: /shipkit:test");
    Ok(ExitCode::SUCCESS)
}

fn write(installation: &Installation) -> Result<()> {
    let program = own_path()?;
    let verb = match installation.condition(&program)? {
        Condition::Missing => "Installed",
        Condition::Stale => "Updated",
        Condition::Current => "Already installed:",
    };
    mention_edited(&installation.write(&program)?);
    let what = format!(" shipkit {VERSION} in {}", installation.folder.display());
    say(Styled::new(GOOD, verb).and(PLAIN, what));
    Ok(())
}

pub fn own_path() -> Result<PathBuf> {
    std::env::current_exe().context("cannot tell where this program is")
}

pub fn settings_here() -> Result<Settings> {
    Settings::load(&Project::around(&std::env::current_dir()?)?.root)
}

pub fn mention_edited(places: &[PathBuf]) {
    for place in places {
        say(Styled::new(WARY, format!("A file that you had edited is kept as {}", place.display())));
    }
}

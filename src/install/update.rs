//! `shipkit update`, and the look for a newer release at the start of `shipkit run`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use fs_err as fs;

use super::plugin::VERSION;
use super::release::{CHECKSUMS, asset_name, is_newer, verify};
use super::{plugin, update_stamp};
use crate::run::github::gh::Gh;
use crate::run::github::repository::Repository;
use crate::sys::files::{self, DRAFT_PREFIX};
use crate::sys::process::{Process, is_installed};
use crate::sys::terminal::{say, warn};
use crate::text::decode;

const LARGEST_MB: u64 = 256;
const FROM_SOURCE: &str = "This shipkit was built from source, so it cannot update itself. \
    To update it, pull its source and run `cargo install --locked --path .` there, then `shipkit install`.";

/// Install the latest release
#[derive(clap::Parser)]
pub struct Flags {}

pub fn main() -> Result<ExitCode> {
    let Some(source) = source() else {
        warn(FROM_SOURCE);
        return Ok(ExitCode::FAILURE);
    };
    match newer_tag(&source)? {
        Some(tag) => install(&source, &tag)?,
        None => say(format!("shipkit {VERSION} is up to date.")),
    }
    Ok(ExitCode::SUCCESS)
}

/// Never asks a question, and never keeps the run from starting.
pub fn before_run(auto_update: bool) {
    match source() {
        Some(source) if auto_update => {
            let installed = newer_tag(&source).and_then(|tag| tag.map(|tag| install(&source, &tag)).transpose());
            match installed {
                Ok(Some(())) => say(format!("This run goes on with {VERSION}; the next one uses the new version.")),
                Ok(None) => {}
                Err(error) => warn(format!("Going on without an update: {error:#}")),
            }
        }
        Some(source) if update_stamp::is_time_to_look() => {
            if let Ok(Some(tag)) = newer_tag(&source) {
                say(format!("shipkit {tag} is out; `shipkit update` installs it."));
            }
        }
        None if auto_update => warn(FROM_SOURCE),
        _ => {}
    }
}

/// The repository that the release workflow named at build time. Only a debug build can be told another, by its tests.
fn source() -> Option<Gh> {
    let for_tests = if cfg!(debug_assertions) { std::env::var("SHIPKIT_RELEASE_REPOSITORY").ok() } else { None };
    let url = for_tests.as_deref().or(option_env!("SHIPKIT_RELEASE_REPOSITORY"))?;
    Some(Gh::new(Repository::from_url(url)?, Path::new(".")))
}

fn newer_tag(source: &Gh) -> Result<Option<String>> {
    if !is_installed("gh") {
        bail!("releases come through gh, which is not on PATH; install the GitHub CLI");
    }
    let tag =
        source.latest_tag().with_context(|| format!("cannot find the latest release of {}", source.repository))?;
    let newer =
        is_newer(&tag, VERSION).with_context(|| format!("the latest release, `{tag}`, has no version number"))?;
    Ok(newer.then_some(tag))
}

fn install(source: &Gh, tag: &str) -> Result<()> {
    // Asked first: once the file is replaced, the system no longer knows this process by its path.
    let program = fs::canonicalize(std::env::current_exe()?)?;
    if let Some(command) = package_managers_command(&program) {
        bail!("{tag} is out, but a package manager owns {}; run `{command} && shipkit install`", program.display());
    }
    replace(&program, source, tag).with_context(|| format!("{} was left as it is", program.display()))?;
    say(format!("Updated shipkit from {VERSION} to {}.", tag.trim_start_matches('v')));
    if plugin::is_installed() {
        let refreshed = Process::new(&program, Path::new(".")).arg("install").bytes();
        refreshed.context("the plugin may still be the old one; run `shipkit install`")?;
        say("Refreshed the plugin.");
    }
    Ok(())
}

/// Replacing such a program would leave its package manager with the wrong idea of what is installed.
fn package_managers_command(program: &Path) -> Option<&'static str> {
    program.iter().find_map(|folder| match folder.to_str()? {
        "node_modules" => Some("npm install -g shipkit-loop@latest"),
        "Cellar" => Some("brew upgrade shipkit"),
        _ => None,
    })
}

fn replace(program: &Path, source: &Gh, tag: &str) -> Result<()> {
    // Beside the program, since nothing may be allowed to run from the temporary folder.
    let folder = program.parent().context("it is in no folder")?;
    let draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempdir_in(folder).context("cannot write beside it")?;
    let name = asset_name();
    source.download(tag, &[&name, CHECKSUMS], draft.path())?;
    let read = |asset: &str| {
        files::read_limited(&draft.path().join(asset), LARGEST_MB)?.with_context(|| format!("{tag} has no {asset}"))
    };
    verify(&read(&name)?, &name, &decode(&read(CHECKSUMS)?)).map_err(|fault| anyhow!(fault))?;
    let binary = draft.path().join(&name);
    fs::set_permissions(&binary, fs::metadata(program)?.permissions())?;
    Process::new(&binary, folder).arg("--version").bytes().context("the new binary does not run here")?;
    Ok(self_replace::self_replace(binary)?)
}

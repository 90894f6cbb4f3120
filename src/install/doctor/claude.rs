//! Whether Claude Code will call the hook, once, and obey it.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::{Finding, doubt, problem};
use crate::install::command::own_path;
use crate::install::plugin::settings::{MarketplaceCopy, PYTHON_HOOK, Settings};
use crate::install::plugin::{Condition, Installation, PLUGIN_ID, VERSION};
use crate::session::block_cap::{self, USUAL as USUAL_BLOCK_CAP, VARIABLE as BLOCK_CAP};
use crate::sys::process;

pub fn examine(root: &Path) -> Result<Vec<Finding>> {
    let settings = Settings::load(root)?;
    let mut findings = Vec::new();
    findings
        .extend(settings.unreadable.iter().map(|cause| problem(cause, "fix the file, which Claude Code needs too")));
    findings.extend(registration(&settings)?);
    findings.extend(
        settings.hooks_off().into_iter().map(|(cause, fix)| problem(format!("Hooks are disabled by {cause}"), fix)),
    );
    findings.extend(settings.registering_python_hook().map(|file| {
        let cause = format!("{} still registers the Python hook, so each iteration counts twice", file.display());
        problem(cause, format!("delete the entry there that runs {PYTHON_HOOK}"))
    }));
    findings.extend(lowered_cap(&settings));
    Ok(findings)
}

fn registration(settings: &Settings) -> Result<Vec<Finding>> {
    let marketplace = settings.marketplace_copy();
    let installation = match Installation::open() {
        Ok(installation) => installation,
        Err(error) => return Ok(vec![problem(format!("{error:#}"), "shipkit install, once it is moved")]),
    };
    let by_hand = settings.hand_registered();
    let files = by_hand.iter().map(|(file, _)| file.display().to_string()).collect::<Vec<_>>().join(" and ");
    let folder = installation.folder.display();
    let plugin = match (&marketplace, installation.condition(&own_path()?)?) {
        (Some(copy), _) => from_marketplace(copy),
        (None, Condition::Current) => Finding::Fine(format!("The plugin is installed in {folder}")),
        (None, Condition::Stale) => problem(
            format!("The plugin in {folder} is stale: it is edited, or from another build of shipkit"),
            "shipkit install",
        ),
        (None, Condition::Missing) => return Ok(vec![without_plugin(&by_hand, &files)]),
    };
    let id = marketplace.as_ref().map_or(PLUGIN_ID, |copy| &copy.id);
    let mut findings = vec![plugin];
    if let Some(file) = settings.disabling(id) {
        findings.push(problem(
            format!("The plugin is disabled in {}", file.display()),
            format!("claude plugin enable {id}"),
        ));
    }
    if !by_hand.is_empty() {
        findings.push(problem(
            format!("The hook is registered twice: by the plugin, and by hand in {files}"),
            "delete the `shipkit hook` entries there",
        ));
    }
    if let Some(copy) = marketplace.filter(|copy| copy.is_for_every_project() && installation.exists()) {
        findings.push(doubt(
            format!("The plugin is installed twice; Claude Code loads {} and not {folder}", copy.id),
            copy.uninstall_command(),
        ));
    }
    Ok(findings)
}

fn from_marketplace(copy: &MarketplaceCopy) -> Finding {
    let switch = format!("{} && shipkit install", copy.uninstall_command());
    if copy.version != VERSION {
        problem(
            format!("The plugin {} is stale: it is {}, and this program is {VERSION}", copy.id, copy.version),
            switch,
        )
    } else if !process::is_installed("shipkit") {
        problem(format!("The plugin {} looks for `shipkit` on PATH, where it is missing", copy.id), switch)
    } else if process::find("shipkit").is_some_and(|program| process::is_script(&program)) {
        doubt(format!("The plugin {} starts shipkit through a launcher, which slows every stop", copy.id), switch)
    } else {
        Finding::Fine(format!("The plugin is installed as {}", copy.id))
    }
}

fn without_plugin(by_hand: &[(&Path, usize)], files: &str) -> Finding {
    let fix = "delete the `shipkit hook` entries there, then run: shipkit install";
    match by_hand.iter().map(|(_, stops)| stops).sum::<usize>() {
        _ if by_hand.is_empty() => problem("The plugin is not installed", "shipkit install"),
        0 => problem(format!("The plugin is not installed, and {files} registers no Stop hook"), fix),
        1 => doubt(format!("The hook is registered by hand in {files}, so there are no /shipkit: commands"), fix),
        _ => problem(format!("The hook is registered twice, by hand in {files}"), fix),
    }
}

/// Zero lifts the cap.
fn lowered_cap(settings: &Settings) -> Option<Finding> {
    let (value, place) = match settings.get(&format!("/env/{BLOCK_CAP}")) {
        Some((Value::String(text), file)) => (text.clone(), file.display().to_string()),
        Some((number, file)) => (number.to_string(), file.display().to_string()),
        None => (std::env::var(BLOCK_CAP).ok()?, "the environment".into()),
    };
    let cap = Some(block_cap::parse(&value)).filter(|cap| (1..USUAL_BLOCK_CAP).contains(cap))?;
    Some(problem(
        format!("{BLOCK_CAP} is lowered to {cap} in {place}, so a loop is cut off sooner when Claude calls no tool"),
        format!("unset it, or set it to {USUAL_BLOCK_CAP} or more"),
    ))
}

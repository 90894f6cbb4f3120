//! Getting shipkit onto a machine, and finding out why it does not run there.

#![cfg(unix)]

mod doctor;
mod install;
mod npm;
mod oldest_claude;
mod packaging;
mod upgrades;
mod versions;
mod workflows;

const PLUGIN: &str = "../home/.claude/skills/shipkit";
const HOOKS_PROGRAM: &str = "../home/.claude/skills/shipkit/libexec/shipkit";
const USER_SETTINGS: &str = "../home/.claude/settings.json";
const HOOK_BY_HAND: &str = r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "shipkit hook"}]}]}}"#;

/// Leaves the record that `claude plugin install` does.
fn record_marketplace_install(sandbox: &rig::Sandbox, version: &str) {
    let record =
        serde_json::json!({"version": 2, "plugins": {"shipkit@shipkit": [{"scope": "user", "version": version}]}});
    sandbox.write("../home/.claude/plugins/installed_plugins.json", record.to_string());
}

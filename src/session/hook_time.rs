//! How long the hook may take. hooks.json gives it a day, after which Claude Code would end it in silence.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::engine::checks::Checks;

pub const LONGEST_STOP: Duration = Duration::from_hours(23);

pub fn ensure_time_for(checks: &Checks) -> Result<()> {
    ensure!(
        checks.timeout.saturating_mul(u32::try_from(checks.commands.len())?) <= LONGEST_STOP,
        "the checks could take over 23 hours together, and Claude Code waits no longer; lower `--check-timeout`"
    );
    Ok(())
}

#[test]
fn each_hook_that_runs_checks_is_given_longer_than_they_may_take() {
    let plugin: serde_json::Value = serde_json::from_str(include_str!("../../hooks/hooks.json")).unwrap();
    for event in ["UserPromptExpansion", "Stop"] {
        let seconds = plugin["hooks"][event][0]["hooks"][0]["timeout"].as_u64();
        assert!(seconds > Some(LONGEST_STOP.as_secs()), "{event}");
    }
}

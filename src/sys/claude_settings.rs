//! Where Claude Code keeps its settings, and the variables that steer it. What the user has set always stands.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;

use super::files;

/// An API key's cache lasts five minutes, and the next call takes some of that to start.
const LONGEST_CHECK_FOR_SHORT_CACHE: Duration = Duration::from_mins(4);
pub const CACHE_VARIABLE: &str = "CLAUDE_CODE_PROMPT_CACHE_TTL";
/// How long `claude -p` waits for a background subagent.
pub const BACKGROUND_WAIT_VARIABLE: &str = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS";

pub fn claude_folder() -> Result<PathBuf> {
    match std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(std::env::home_dir().context("there is no home folder; set CLAUDE_CONFIG_DIR")?.join(".claude")),
    }
}

/// Whether the one-hour cache is worth its higher price, when each check takes `check_time`.
pub fn wants_long_cache(check_time: Duration, folder: &Path) -> bool {
    check_time > LONGEST_CHECK_FOR_SHORT_CACHE && !is_set_by_user(CACHE_VARIABLE, folder)
}

/// A session's cache is chosen when it starts, so there the user can only be told how.
pub fn long_cache_advice(check_time: Duration, folder: &Path) -> Option<String> {
    wants_long_cache(check_time, folder).then(|| {
        format!(
            "With an API key, the prompt cache expires during a check this slow, and each iteration pays for the whole \
             conversation again. To keep it, start claude with {CACHE_VARIABLE}=1h."
        )
    })
}

/// In the environment, or under `env` in the settings that claude reads in `folder`.
pub fn is_set_by_user(variable: &str, folder: &Path) -> bool {
    let own = claude_folder().ok();
    let of_project = ["settings.json", "settings.local.json"].map(|name| folder.join(".claude").join(name));
    let sets = |path: PathBuf| {
        let settings: Value = files::read_json(&path).unwrap_or_default();
        settings["env"][variable].as_str().is_some_and(|value| !value.is_empty())
    };
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
        || own.map(|own| own.join("settings.json")).into_iter().chain(of_project).any(sets)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quick_check_or_the_users_own_choice_leaves_the_cache_alone() {
        let folder = tempfile::tempdir().unwrap();
        assert!(!wants_long_cache(Duration::from_mins(4), folder.path()));
        assert_eq!(long_cache_advice(Duration::from_mins(4), folder.path()), None);
        std::fs::create_dir(folder.path().join(".claude")).unwrap();
        let settings = serde_json::json!({"env": {CACHE_VARIABLE: "5m"}});
        std::fs::write(folder.path().join(".claude/settings.local.json"), settings.to_string()).unwrap();
        assert!(!wants_long_cache(Duration::from_mins(5), folder.path()));
    }
}

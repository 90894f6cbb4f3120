//! The user's own arguments for claude.

use std::ffi::OsString;

use anyhow::{Result, bail};

/// Flags that would break the driver, with the reason.
const REFUSED: &[(&[&str], &str)] = &[
    (
        &["-p", "--print", "--output-format", "--input-format", "--json-schema", "--replay-user-messages", "--"],
        "shipkit sends the prompt and reads claude's output itself",
    ),
    (
        &["-r", "--resume", "-c", "--continue", "--session-id", "--fork-session", "--no-session-persistence"],
        "shipkit chooses the sessions",
    ),
    (&["--from-pr", "--teleport"], "shipkit chooses the sessions"),
    (&["--max-budget-usd"], "use --max-cost, which covers all calls together"),
    (
        &["-w", "--worktree", "--tmux", "--bg", "--background", "--cloud", "--environment", "--desktop"],
        "the work would happen where shipkit cannot see it",
    ),
    (&["-h", "--help", "-v", "--version", "--remote-control"], "claude would not do the work"),
];

/// Arguments that are safe to add to each working call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Forwarded(Vec<OsString>);

impl Forwarded {
    pub fn new(words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Self> {
        let forwarded = Self(words.into_iter().map(Into::into).collect());
        if let Some(word) = forwarded.0.first().filter(|word| !word.as_encoded_bytes().starts_with(b"-")) {
            bail!("`{}` is not a flag, and claude would take it for a prompt", word.display());
        }
        for flag in forwarded.flags() {
            if let Some((_, reason)) = REFUSED.iter().find(|(flags, _)| flags.contains(&flag)) {
                bail!("`{flag}` cannot be passed on to claude: {reason}");
            }
        }
        Ok(forwarded)
    }

    pub fn words(&self) -> &[OsString] {
        &self.0
    }

    pub fn chooses_permissions(&self) -> bool {
        self.flags().any(|flag| matches!(flag, "--permission-mode" | "--dangerously-skip-permissions"))
    }

    fn flags(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|word| word.to_str()?.split('=').next())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_would_break_the_driver_is_refused() {
        let cases = [
            ("--allowedTools Bash Edit --effort=high", true),
            ("--output-format=json", false),
            ("--effort high -c", false),
            ("--max-budget-usd 3", false),
            ("do it", false),
        ];
        for (words, allowed) in cases {
            assert_eq!(Forwarded::new(words.split(' ')).is_ok(), allowed, "{words}");
        }
    }

    #[test]
    fn a_forwarded_mode_replaces_ours() {
        let chooses = |word| Forwarded::new([word]).unwrap().chooses_permissions();
        assert!(chooses("--permission-mode=plan") && chooses("--dangerously-skip-permissions"));
        assert!(!chooses("--allow-dangerously-skip-permissions"));
    }
}

//! Whether claude is there, and new enough.

use anyhow::{Result, bail};
use memchr::memmem;
use semver::Version;
use serde_json::Value;

use crate::sys::process;
use crate::sys::process::version::{self, CLAUDE};

/// Claude Code's own binary gives its version in a few milliseconds. A script in front of it may be slow, or do
/// anything at each start, so that is left to [`VersionWatch`].
pub fn require_installed() -> Result<()> {
    let Some(program) = process::find("claude") else {
        bail!("`claude` is not on PATH; install Claude Code first: https://code.claude.com/docs/en/setup");
    };
    if process::is_script(&program) { Ok(()) } else { CLAUDE.require() }
}

/// Reads the version from a call's `init` event, which comes before the model's first reply.
#[derive(Default)]
pub struct VersionWatch(Option<Version>);

impl VersionWatch {
    pub fn take(&mut self, line: &[u8]) {
        if self.0.is_none() && memmem::find(line, br#""claude_code_version""#).is_some() {
            let event: Value = serde_json::from_slice(line).unwrap_or_default();
            self.0 = event["claude_code_version"].as_str().and_then(version::parse);
        }
    }

    pub fn accept(&self) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |version| CLAUDE.accept(version))
    }
}

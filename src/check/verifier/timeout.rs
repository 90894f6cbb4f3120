//! Giving a check more time than the loop was started with.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Verifier;
use super::memory::Memory;
use crate::engine::checks::{Checked, FailedExit, Failure};

impl Verifier {
    /// Holds from the next time that the verifier is opened.
    pub fn set_check_timeout(mut self, timeout: Duration) -> Result<()> {
        if self.spec.checks.as_ref().is_some_and(|checks| checks.timeout == timeout) {
            return Ok(());
        }
        ensure!(
            self.folder.is_some(),
            "`--check-timeout` cannot be changed on a loop that shipkit 0.1.0 started; start it again"
        );
        self.memory.check_timeout = Some(timeout);
        self.save()
    }

    /// What was set for the verifier kept in `folder`. A record that cannot be read is reported at the next stop.
    pub fn changed_check_timeout(folder: &Path) -> Option<Duration> {
        Memory::load(folder).ok()??.check_timeout
    }

    /// The model cannot tell a slow check from one that hangs, and only the user can give it longer.
    pub(super) fn mention_timeout(&mut self, checked: &Checked) {
        if let Checked::Failed(failure @ Failure { exit: FailedExit::Timeout(_), .. }) = checked {
            let advice = if self.folder.is_some() {
                "type /shipkit:resume --check-timeout TIME"
            } else {
                "run the command again with a higher --check-timeout"
            };
            self.notices.push(format!("The check {}. If it needs longer, {advice}.", failure.headline()));
        }
    }
}

//! Runs the verifier on an iteration, with the project's lock released.

use anyhow::Result;

use super::watch::Watch;
use crate::check::Verifier;
use crate::engine::evidence::Evidence;
use crate::hook::session::Session;
use crate::journal::home::LoopId;
use crate::journal::record::Record;
use crate::sys::signals;

/// Older check logs are deleted.
const LOGS_KEPT: u32 = 10;

pub struct Job {
    pub record: Record,
    pub verifier: Verifier,
    pub watch: Watch,
}

impl Job {
    /// `None` if the user stepped in before the check had finished.
    pub fn run(mut self, session: &Session) -> Result<Option<(LoopId, Evidence)>> {
        signals::catch();
        let log = |iteration: u32| self.record.folder().join(format!("check-{iteration}.log"));
        let iteration = self.record.state.spent.iterations;
        let _ = std::fs::remove_file(log(iteration.saturating_sub(LOGS_KEPT)));
        let evidence = self.verifier.verify(&log(iteration), &mut || !self.watch.user_stepped_in(session))?;
        self.verifier.save_changes(self.record.folder())?;
        Ok(evidence.map(|evidence| (self.record.id, evidence)))
    }
}

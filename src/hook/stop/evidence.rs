//! Runs the verifier on an iteration, with the project's lock released.

use anyhow::Result;

use super::watch::Watch;
use crate::check::{Changes, Verifier};
use crate::engine::evidence::Evidence;
use crate::engine::goal::Goal;
use crate::hook::reply::Reply;
use crate::hook::session::Session;
use crate::journal::home::LoopId;
use crate::journal::record::Record;
use crate::sys::signals;

/// Older check logs are deleted.
const LOGS_KEPT: u32 = 10;

pub struct Job {
    pub record: Record,
    pub goal: Goal,
    pub watch: Watch,
    /// The model's final message.
    pub said: String,
}

impl Job {
    /// `None` if the user stepped in before the check had finished.
    pub fn run(mut self, session: &Session, reply: &mut Reply) -> Result<Option<(LoopId, Evidence)>> {
        signals::catch();
        let log = |iteration: u32| self.record.folder().join(format!("check-{iteration}.log"));
        let iteration = self.record.state.spent.iterations;
        let _ = std::fs::remove_file(log(iteration.saturating_sub(LOGS_KEPT)));
        let changes = Changes::open(self.record.folder(), session.scope(&self.record.request.kind));
        let mut verifier = Verifier::open(&self.goal, &session.place, changes, self.record.folder())?;
        let evidence =
            verifier.verify(iteration, &self.said, &log(iteration), &mut || !self.watch.user_stepped_in(session))?;
        verifier.changes.continue_turn();
        verifier.take_notices().iter().for_each(|notice| reply.tell_user(notice));
        Ok(evidence.map(|evidence| (self.record.id, evidence)))
    }
}

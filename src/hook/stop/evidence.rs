//! Looks for itself at what an iteration did: the protected files, the tree and the check.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::watch::Watch;
use crate::check::protected::ProtectedFiles;
use crate::check::{command, verifier};
use crate::engine::checks::Checked;
use crate::engine::goal::{Evidence, Goal};
use crate::hook::session::Session;
use crate::journal::home::LoopId;
use crate::journal::record::Record;
use crate::session::session_loop::{Loop, PROTECTED_FILES, kept};
use crate::sys::signals;

/// A check that passes in less than this has built nothing, so the tree is not read a second time.
const TRIVIAL_CHECK: Duration = Duration::from_millis(50);
/// Older check logs are deleted.
const LOGS_KEPT: u32 = 10;

pub struct Job {
    record: Record,
    goal: Goal,
    watch: Watch,
}

impl Job {
    /// `None` if the loop needs no evidence, and so no process.
    pub fn for_iteration(active: &Loop, transcript_offset: u64) -> Option<Self> {
        let goal = active.record.request.kind.goal()?;
        let needed = goal.finish.checks().is_some() || goal.protects || active.record.request.kind.watches_tree();
        needed.then(|| Self {
            record: active.record.clone(),
            goal: goal.clone(),
            watch: Watch::over(active, transcript_offset),
        })
    }

    /// `None` if the user stepped in before the check had finished.
    pub fn run(mut self, session: &Session) -> Result<Option<(LoopId, Evidence)>> {
        signals::catch();
        let baseline: Option<ProtectedFiles> = self
            .goal
            .protects
            .then(|| kept(&self.record, PROTECTED_FILES))
            .transpose()
            .context("the loop cannot go on without its list of protected files")?;
        let fingerprint = || session.fingerprint(&self.record.request.kind);
        let worked = fingerprint();

        let log = |iteration: u32| self.record.folder().join(format!("check-{iteration}.log"));
        let iteration = self.record.standing.spent.iterations;
        let _ = std::fs::remove_file(log(iteration.saturating_sub(LOGS_KEPT)));
        let mut took_long = false;
        // Even with a protected file changed, so that one iteration tells the model all that is wrong.
        let evidence = verifier::gather(&baseline.unwrap_or_default(), &session.place, |_| {
            let (started, go_on) = (Instant::now(), &mut || !self.watch.user_stepped_in(session));
            let checked =
                self.goal.finish.checks().map(|checks| command::run(checks, &session.place, &log(iteration), go_on));
            took_long = started.elapsed() > TRIVIAL_CHECK;
            checked.transpose()
        })?;

        let left = match &evidence.checked {
            Some(Checked::Interrupted) => return Ok(None),
            Some(Checked::Failed(_)) => fingerprint(),
            _ if took_long => fingerprint(),
            _ => worked,
        };
        Ok(Some((self.record.id, Evidence { trees: worked.zip(left), ..evidence })))
    }
}

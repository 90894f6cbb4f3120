//! What a run must know of an earlier one that stopped part way.

use anyhow::{Result, ensure};

use super::store::Store;
use super::verdict;
use super::verdict::MARKS;
use super::{Earlier, Run, Settings};
use crate::engine::claim::Claim;
use crate::runner::Worked;
use crate::runner::claude::{self, End};

/// Refuses if an attempt that was never rolled back may have changed a protected file.
pub fn require_protected_files(store: &Store, settings: &Settings) -> Result<()> {
    if settings.earlier == Earlier::Resume && !settings.spec.guards().is_empty() {
        let changed = store.load_protected()?.unwrap_or_default().changed(&settings.folder);
        ensure!(
            changed.is_empty(),
            "protected files are not as the last run found them, and its agent may have changed them: {}. \
             Restore them, or add `--keep-completed` to accept them as they are",
            changed.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        );
    }
    Ok(())
}

impl Run {
    /// The model's answer to a task's interrupted attempt, if the log shows that it had finished.
    ///
    /// Also charges the task with what a crash kept from being saved.
    pub(super) fn recall(&mut self, index: usize) -> Option<Worked> {
        let mark = self.state.tasks[index].mark?;
        let reply =
            claude::replay(&self.log(index), mark.log_bytes, self.conversation_for(index).as_ref(), &MARKS).ok()?;
        let task = &mut self.state.tasks[index];
        task.cost_usd = task.cost_usd.max(mark.cost_usd + reply.dollars);
        (reply.end == End::Finished && verdict::claim_in(&reply.text) == Claim::Done).then(|| Worked {
            said: Ok(reply.text),
            session: reply.session,
            denials: reply.denials,
            messages: String::new(),
        })
    }
}

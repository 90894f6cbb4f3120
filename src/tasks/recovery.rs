//! What a run must know of an earlier one that stopped part way.

use std::path::Path;

use anyhow::{Result, ensure};

use super::store::Store;
use super::verdict::{self, AttemptResult, Denied, Observed};
use super::{Earlier, Run, Settings};
use crate::check::protected::ProtectedFiles;
use crate::runner::calls::Worked;
use crate::runner::claude::{self, End};

/// The protected files as they are now, unless an attempt that was never rolled back may have changed them.
pub fn baseline(folder: &Path, store: &Store, settings: &Settings) -> Result<ProtectedFiles> {
    if settings.earlier == Earlier::Resume && !settings.guards.is_empty() {
        let changed = store.load_protected()?.unwrap_or_default().changed(folder);
        ensure!(
            changed.is_empty(),
            "protected files are not as the last run found them, and its agent may have changed them: {}. \
             Restore them, or add `--keep-completed` to accept them as they are",
            changed.join(", ")
        );
    }
    ProtectedFiles::take(folder, &settings.guards)
}

impl Run {
    /// The model's answer to a task's interrupted attempt, if the log shows that it had finished.
    ///
    /// Also charges the task with what a crash kept from being saved.
    pub(super) fn recall(&mut self, index: usize) -> Option<Worked> {
        let mark = self.state.tasks[index].mark?;
        let reply = claude::replay(&self.log(index), mark.log_bytes, self.session_before(index).as_ref()).ok()?;
        let task = &mut self.state.tasks[index];
        task.cost_usd = task.cost_usd.max(mark.cost_usd + reply.dollars);
        let denied = (!reply.denials.is_empty()).then_some(Denied { tree_changed: false, again: true });
        let verdict = verdict::judge(Observed { said: Ok(&reply.text), denied, has_check: false });
        (reply.end == End::Finished && verdict == AttemptResult::Plausible).then(|| Worked {
            said: Ok(reply.text),
            session: reply.session,
            denials: reply.denials,
            messages: String::new(),
        })
    }
}

//! Uncommitted work of the user or of earlier tasks that an attempt erases, as with `git clean` or `git reset --hard`.

use anyhow::Result;

use super::Run;
use crate::checkpoint::Change;
use crate::journal::timeline::Author;
use crate::text::units::listed_paths;

impl Run {
    /// `git clean -x` takes the list's state, and with it the uncommitted files of earlier tasks and of the user.
    pub(super) fn restore_cleaned_files(&mut self) -> Result<()> {
        if self.store.has_state() {
            return Ok(());
        }
        let span = self.span();
        let changes = &mut self.runner.verifier.changes;
        changes.any_since_start(span.iteration);
        let erased = self.rollback.erased(&span, changes)?;
        if !erased.is_empty() {
            let restored = changes.take_out(span.iteration, Author::Model, erased)?.restored;
            self.screen.notice(&format!("the attempt erased uncommitted files, which are back: {}", names(&restored)));
        }
        self.save()
    }

    /// A task may be meant to erase such work, but only checkpoints still hold it.
    pub(super) fn name_erased_work(&mut self, index: usize, was_job: bool) -> Result<()> {
        let (span, changes) = (self.span(), &self.runner.verifier.changes);
        let mut erased = self.rollback.erased(&span, changes)?;
        erased.extend(self.rollback.reset_to_head(&span, changes, was_job)?);
        if !erased.is_empty() {
            let command = format!("shipkit undo {} --to {} -- PATH", span.loop_id, span.iteration - 1);
            let warning = format!("erased uncommitted work in {}; `{command}` brings a file back", names(&erased));
            self.screen.notice(&format!("the task {warning}"));
            self.state.tasks[index].erased = Some(warning);
        }
        Ok(())
    }
}

fn names(changes: &[Change]) -> String {
    listed_paths(changes.iter().map(|change| &change.path))
}

//! Merges the base into a pull request's branch, with one call to resolve a conflict. History is never rewritten.

use std::path::PathBuf;

use super::calls::Caller;
use super::checkout::Checkout;
use super::github::merge_gate::conflict;
use super::hosting::Hosting;
use super::{Setback, Stop, needs_person};
use crate::runner::Halt;
use crate::sys::terminal::WARY;
use crate::text::one_line;

impl Checkout<'_> {
    /// `has_resolved` says whether this pull request has had its call.
    pub fn merge_base(
        &mut self,
        caller: &mut Caller<'_>,
        hosting: &Hosting,
        url: &str,
        has_resolved: &mut bool,
    ) -> Result<(), Halt> {
        if self.has_changes()? {
            return Err(needs_person(format!("{url} is behind its base, but its branch has been edited here")).into());
        }
        // Commits that cancel each other out are no change, but the merge would take them along.
        self.screen_commits(caller)?;
        caller.announce(&format!("Merging {} into the branch", hosting.base))?;
        let newest = caller.retrying(|| hosting.fetch_base(self.tree))?;
        if caller.cancellable(|| self.tree.merge(&hosting.remote.tracking(&hosting.base)))?.is_ok() {
            let passed = Some(self.tree.head()?);
            self.protect(caller)?;
            return Ok(self.update(|work| work.passed = passed)?);
        }
        let need = format!("{url} {}", conflict(&hosting.base));
        if std::mem::replace(has_resolved, true) {
            return Err(needs_person(need).into());
        }
        caller.runner.may_spend()?;
        self.hand_to_model()?;
        let protected = self.current()?.protected.clone();
        let Err(stop) = self.resolve_conflict(caller, &hosting.base, &newest) else { return Ok(()) };
        if let Err(error) = self.tree.abort_merge() {
            caller.screen.say(WARY, format!("The merge is still under way: {error:#}"));
        }
        self.update(|work| work.protected = protected)?;
        match stop {
            Stop::Halt(halt) => Err(halt),
            Stop::Setback(Setback { cause, .. }) => {
                caller.screen.say(WARY, format!("Not resolved: {cause}"));
                Err(needs_person(need).into())
            }
        }
    }

    fn resolve_conflict(&mut self, caller: &mut Caller<'_>, base: &str, newest: &str) -> Result<(), Stop> {
        let setback = |cause: String| Stop::Setback(Setback { cause, feedback: String::new() });
        let tree = self.tree;
        let conflicts =
            caller.cancellable(|| tree.begin_merge(newest))?.map_err(|refusal| setback(one_line(&refusal.0, 400)))?;
        // What the base did to protected files is not the model's doing.
        self.protect(caller)?;
        caller.runner.verifier.excuse(conflicts.iter().map(|path| tree.root.join(path)));
        let files = listed(&conflicts);
        caller.announce(&format!("Resolving the conflict in {}", one_line(&files, 200)))?;
        let answer = caller.resolve_conflict(base, &files)?;
        if !tree.is_merging()? && !tree.holds("HEAD", newest)? {
            return Err(setback("the merge was abandoned".into()));
        }
        let marked = tree.with_conflict_markers(&conflicts, newest);
        if !marked.is_empty() {
            return Err(setback(format!("conflict markers are left in {}", one_line(&listed(&marked), 200))));
        }
        let evidence = caller.verify(&answer)?;
        self.set_aside_other_peoples_files(caller)?;
        self.commit_fix(caller, &answer.text, &evidence)?;
        Ok(self.flag_for_review(vec![format!("The model resolved a conflict with {base} in {files}.")])?)
    }
}

fn listed(paths: &[PathBuf]) -> String {
    one_line(&paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", "), 8_000)
}

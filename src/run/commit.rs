//! Commits an iteration's work, and nothing that is someone else's or must not be published.

use std::collections::HashSet;
use std::path::PathBuf;

use super::calls::Caller;
use super::checkout::Checkout;
use super::own_files::{fingerprint, was_ignored};
use super::{Setback, Stop};
use crate::check::excerpt::Excerpt;
use crate::engine::evidence::{Evidence, Fault};
use crate::runner::Halt;
use crate::runner::commit_message::Message;
use crate::runner::git::Refusal;
use crate::runner::screening::objection;
use crate::sys::terminal::WARY;
use crate::text::one_line;
use crate::text::units::listed_some;

const MOST_NAMED: usize = 30;

impl Checkout<'_> {
    /// Commits the work unless `evidence` speaks against it, and gives the commit's subject.
    pub fn commit(&mut self, caller: &mut Caller<'_>, reply: &str, evidence: &Evidence) -> Result<String, Stop> {
        if let Some(fault) = evidence.fault() {
            return Err(Stop::Setback(fault.into()));
        }
        self.require_own_branch()?;
        let tree = self.tree;
        let is_merging = tree.is_merging()?;
        self.screening.learn(tree, &tree.ignored()?);
        self.screen_commits(caller)?;
        let work = self.current()?;
        let mut changes = tree.changes()?;
        let mut left_out = self.own_files.left_out_of(changes.clone(), &work.ignored);
        if is_merging {
            // Leaving these out would undo what the base did to them.
            let incoming = tree.incoming()?;
            left_out.retain(|path| !incoming.contains(path));
        }
        if let Some(path) = left_out.iter().find(|path| was_ignored(path, &work.ignored)) {
            caller.screen.say(WARY, format!("Leaving out what was ignored before, such as {}", path.display()));
        }
        let excluded: HashSet<_> = left_out.iter().collect();
        changes.retain(|path| !excluded.contains(path));
        let known: &[&str] = if is_merging { &["HEAD", "MERGE_HEAD"] } else { &["HEAD"] };
        if let Some(problem) = objection(&self.screening.files(tree, &changes, known)?) {
            return Err(Stop::Setback(Fault::Guard(problem).into()));
        }
        let reply = self.screening.mask(reply);
        let goal = self.screening.mask(&self.settings.goal);
        let message = Message::from_reply(&reply, &self.settings.completion.signal, &goal);
        if tree.stage(&left_out)? || is_merging {
            caller
                .cancellable(|| tree.commit(&message.text()))?
                .map_err(|refusal| refused(caller, "commit", &refusal))?;
        }
        caller.runner.verifier.changes.forget_writers();
        self.flag_for_review(
            evidence.kept_changes().iter().map(|kept| format!("Kept against an objection: {kept}")).collect(),
        )?;
        let head = tree.head()?;
        let subject = message.subject.clone();
        caller.screen.tell(format!("Committed {head:.7}: {subject}"));
        let new_files = if is_merging { Vec::new() } else { tree.new_since(self.mark()?)? };
        if !new_files.is_empty() {
            caller.screen.tell(format!("New files: {}", listed(&new_files)));
        }
        let left_as = Some(fingerprint(&tree.root)?);
        let check_result =
            self.settings.spec.checks.as_ref().map(|checks| format!("{} passed on {head:.7}", checks.listed()));
        self.update(|work| {
            work.passed = Some(head);
            work.message = message;
            work.left_as = left_as;
            work.check_result = check_result.unwrap_or_default();
        })?;
        Ok(subject)
    }

    /// Like [`Self::commit`], but the pull request keeps its title.
    pub fn commit_fix(&mut self, caller: &mut Caller<'_>, reply: &str, evidence: &Evidence) -> Result<(), Stop> {
        let title = self.current()?.message.clone();
        self.commit(caller, reply, evidence)?;
        Ok(self.update(|work| work.message = title)?)
    }

    /// If a commit that the agent made itself holds a leak, all its commits are taken back, with their work left in
    /// the tree. Otherwise the leak would be pushed with the history, even once the file is put right.
    pub fn screen_commits(&self, caller: &Caller<'_>) -> Result<(), Halt> {
        let tree = self.tree;
        let work = self.current()?;
        let mark = self.mark()?;
        let head = tree.head()?;
        if head == mark {
            return Ok(());
        }
        let mut known = vec![mark.to_owned()];
        if let Some(hosting) = self.hosting {
            for branch in [&work.base, &work.branch] {
                known.extend(tree.resolve(&hosting.remote.tracking(branch))?);
            }
        }
        let leaks = self.screening.commits(tree, &known.iter().map(String::as_str).collect::<Vec<_>>())?;
        let mut culprits: Vec<_> = leaks.iter().map(ToString::to_string).collect();
        let added = tree.added_since(mark)?.into_iter().filter(|path| was_ignored(path, &work.ignored));
        culprits.extend(added.map(|path| format!("{} (was ignored)", path.display())));
        let swept = self.swept_into_commits(caller)?;
        culprits.extend(swept.iter().map(|path| format!("{} (someone else's change)", path.display())));
        if culprits.is_empty() {
            return Ok(());
        }
        let culprits = listed_some(&culprits, MOST_NAMED);
        // Commits that came in by a merge are other people's, and may be the user's own.
        if tree.is_merging()? || tree.has_merges_since(mark)? {
            return Err(super::needs_person(format!(
                "commits on {} hold {culprits}; take that out of them",
                work.branch
            ))
            .into());
        }
        tree.uncommit_to(mark)?;
        caller.screen.say(
            WARY,
            format!("Took back the commits up to {head:.7}, keeping their changes, since they hold {culprits}"),
        );
        Ok(())
    }
}

/// A hook or the server turned down the `action`, and the model may be able to do something about it.
pub fn refused(caller: &Caller<'_>, action: &str, refusal: &Refusal) -> Stop {
    let mut excerpt = Excerpt::default();
    refusal.0.lines().for_each(|line| excerpt.push_line(line.as_bytes()));
    let (said, _) = excerpt.finish();
    caller.screen.say(WARY, &said);
    Stop::Setback(Setback {
        cause: format!("the {action} was rejected: {}", one_line(&said, 200)),
        feedback: format!("The {action} was rejected, and the changes are still here. Fix the cause:\n{said}"),
    })
}

pub fn listed<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    listed_some(&paths.into_iter().map(|path| path.display()).collect::<Vec<_>>(), MOST_NAMED)
}

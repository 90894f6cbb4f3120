//! `--commit`: one commit for each task, with that task's changes and no others.

mod edits;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::rollback::change::{Change, Id};
use super::state::{Committing, Completion, TaskListState};
use super::{Run, ticks, verdict, worktree};
use crate::check::excerpt::Excerpt;
use crate::engine::evidence::Problem;
use crate::runner::commit_message::{Message, SUBJECT_LABEL};
use crate::runner::git::partial::Committed;
use crate::runner::git::{Refusal, Tree};
use crate::runner::screening::{Screening, objection};
use crate::runner::{Halt, cancel};
use crate::sys::terminal::{DIM, Styled};
use crate::text::one_line;
use crate::text::units::listed_paths;

pub struct Committer {
    tree: Tree,
    screening: Screening,
}

impl Committer {
    pub fn open(folder: &Path, allowed_files: &[String]) -> Result<Self> {
        let tree = worktree::tree_for("--commit", folder)?;
        ensure!(!tree.root.join(".jj").is_dir(), "under jj each task is already a change; leave out --commit");
        ensure!(!tree.is_merging()?, "a merge is under way; finish it before using --commit");
        tree.require_identity()?;
        let mut screening = Screening::new(allowed_files)?;
        screening.learn(&tree, &tree.ignored()?);
        Ok(Self { tree, screening })
    }

    fn message(&self, reply: &str, title: &str) -> String {
        let (reply, title) = (self.screening.mask(reply), self.screening.mask(title.trim_start_matches("[P] ")));
        let promise = format!("<promise>{}</promise>", verdict::PROMISE);
        let mut text = reply.replace(&promise, "");
        if !text.contains(SUBJECT_LABEL) {
            text = format!("{SUBJECT_LABEL} {title}\n{text}");
        }
        Message::from_reply(&text, &promise, &title).text()
    }
}

/// Completes a task whose commit was made just before a crash, so that it is not done again.
pub fn complete_committed(folder: &Path, state: &mut TaskListState) -> Result<()> {
    for task in &mut state.tasks {
        let Some((Committing { commit, completion }, span)) = task.committing.take().zip(task.held_in.clone()) else {
            continue;
        };
        // With its parent gone, the commit is gone too.
        if let Ok(Some(commit)) = worktree::tree_for("--commit", folder)?.find_and_follow(&commit) {
            task.complete(span.clone(), completion);
            task.change = Some(Change::Checkpoints(span));
            task.commit = Id::try_from(commit).ok();
        }
    }
    Ok(())
}

enum Tried {
    Done,
    Refused(Problem),
    /// A hook changed the task's files and then refused, as formatters do.
    Fixed(Problem),
}

impl Run {
    /// Commits the attempt's work, if commits are wanted. Gives the reason if that must not or cannot be done.
    pub(super) fn commit(
        &mut self,
        index: usize,
        reply: &str,
        completion: &Completion,
    ) -> Result<Option<Problem>, Halt> {
        let Some(committer) = &mut self.committer else { return Ok(None) };
        committer.screening.learn(&committer.tree, &committer.tree.ignored()?);
        let message = committer.message(reply, &self.file.tasks[index].title);
        self.verified_at = None;
        // The model's own commits have not been screened, and may hold other people's files.
        for remark in self.rollback.restore_git(&self.runner.verifier.changes)? {
            self.screen.line(Styled::new(DIM, format!("  {remark}")));
        }
        self.screen.doing("committing");
        let mut tried = self.try_commit(index, &message, completion)?;
        if matches!(tried, Tried::Fixed(_)) {
            tried = self.try_commit(index, &message, completion)?;
        }
        Ok(match tried {
            Tried::Done => None,
            Tried::Refused(problem) | Tried::Fixed(problem) => Some(problem),
        })
    }

    fn try_commit(&mut self, index: usize, message: &str, completion: &Completion) -> Result<Tried, Halt> {
        let Committer { tree, screening } = self.committer.as_ref().context("commits are not wanted")?;
        let (tree, store) = (tree.clone(), self.checkpoints()?);
        let work = store.combine(&self.runner.verifier.changes.work_of(self.runner.iteration)?)?;
        let mut edits = edits::of(&tree, store, work)?;
        let paths: Vec<_> = edits.iter().map(|edit| edit.path.clone()).collect();
        if let Some(problem) = objection(&screening.files(&tree, &paths, &["HEAD"])?) {
            return Ok(Tried::Refused(problem));
        }
        let plan = self.file.path.canonicalize().ok().and_then(|path| tree.name_of(&path));
        if let Some((path, tick)) = plan.as_ref().zip(ticks::rewrite(&self.file.path, &self.state, index, true)) {
            edits::add_tick(&mut edits, path, tick);
        }
        let next = tree.next_commit()?;
        self.state.tasks[index].committing = Some(Committing { commit: next.clone(), completion: completion.clone() });
        self.save()?;
        let runner = &self.runner;
        let made = cancel::when(|| runner.check_halt().is_err(), || tree.commit_only(&next, &edits, message));
        // What hooks did to the task's files has to go out with them, in a rollback or an undo.
        let was_edited = self.runner.verifier.changes.adopt_edits(self.runner.iteration, &paths);
        match made {
            Ok(Ok(made)) => {
                self.note_commit(index, made, &paths);
                Ok(Tried::Done)
            }
            Ok(Err(refusal)) if was_edited? => Ok(Tried::Fixed(rejected(&refusal))),
            Ok(Err(refusal)) => Ok(Tried::Refused(rejected(&refusal))),
            Err(error) => Err(self.runner.check_halt().err().unwrap_or_else(|| error.into())),
        }
    }

    /// `paths` are those that the task changed.
    fn note_commit(&mut self, index: usize, mut made: Committed, paths: &[PathBuf]) {
        made.left_out.retain(|path| paths.contains(path));
        let too_large = self.rollback.beyond_reach(&self.runner.verifier.changes).unwrap_or_default();
        let causes = [
            ("the task's edits there build on uncommitted work or lie in a submodule", made.left_out),
            ("it is too large", too_large),
        ];
        for (cause, paths) in causes.iter().filter(|(_, paths)| !paths.is_empty()) {
            self.screen.notice(&format!("left uncommitted, since {cause}: {}", listed_paths(paths)));
        }
        self.state.tasks[index].commit = made.commit.and_then(|commit| Id::try_from(commit).ok());
    }
}

fn rejected(refusal: &Refusal) -> Problem {
    let mut excerpt = Excerpt::default();
    refusal.0.lines().for_each(|line| excerpt.push_line(line.as_bytes()));
    let (said, _) = excerpt.finish();
    Problem {
        headline: format!("the commit was rejected: {}", one_line(&said, 200)),
        explanation: format!("git's hooks rejected the commit of the work:\n{said}"),
    }
}

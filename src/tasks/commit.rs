//! `--commit`: one commit for each task, with that task's changes and no others.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::rollback::change::Id;
use super::ticks::{self, Rewrite};
use super::{Run, verdict, worktree};
use crate::check::CheckOutput;
use crate::check::excerpt::Excerpt;
use crate::checkpoint::{Change, Entry, Kind, Standing, Store};
use crate::engine::evidence::Problem;
use crate::runner::commit_message::{Message, SUBJECT_LABEL};
use crate::runner::git::partial::{FileEdit, Mode, Version};
use crate::runner::git::{Refusal, Tree};
use crate::runner::screening::{Screening, objection};
use crate::runner::{Halt, cancel};
use crate::sys::terminal::{DIM, Styled};
use crate::text::one_line;
use crate::text::units::listed_some;

const MOST_NAMED: usize = 10;
const EXECUTABLE: u32 = 0o100;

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

    /// What belongs in a commit, of all that a task changed.
    fn edits(&self, store: &Store, mut work: Vec<Change>) -> Result<Vec<FileEdit>> {
        let output = CheckOutput::load(store.root());
        work.retain(|change| change.standing() != Standing::Ignored && !output.holds(&change.path));
        let ignored = self.tree.ignored_among(&new_files(&work))?;
        work.retain(|change| !ignored.contains(&change.path));
        let edit = |change: Change| {
            let read = |entry: Option<Entry>| entry.map(|entry| version(store, &change.path, entry)).transpose();
            Ok(FileEdit { before: read(change.before)?, after: read(change.after)?, path: change.path })
        };
        work.into_iter().map(edit).collect()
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

impl Run {
    /// Commits the attempt's work, if commits are wanted. Gives the reason if that must not or cannot be done.
    pub(super) fn commit(&mut self, index: usize, reply: &str) -> Result<Option<Problem>, Halt> {
        let Some(committer) = &mut self.committer else { return Ok(None) };
        committer.screening.learn(&committer.tree, &committer.tree.ignored()?);
        let (committer, changes) = (&*committer, &self.runner.verifier.changes);
        let (tree, store) = (&committer.tree, &changes.timeline().context("there are no checkpoints")?.store);
        self.verified_at = None;
        // The model's own commits have not been screened, and may hold other people's files.
        for remark in self.rollback.restore_git(changes)? {
            self.screen.line(Styled::new(DIM, format!("  {remark}")));
        }
        let mut edits = committer.edits(store, store.combine(&changes.work_of(self.runner.iteration)?)?)?;
        let paths: Vec<_> = edits.iter().map(|edit| edit.path.clone()).collect();
        if let Some(problem) = objection(&committer.screening.files(tree, &paths, &["HEAD"])?) {
            return Ok(Some(problem));
        }
        let plan = self.file.path.canonicalize().ok().and_then(|path| tree.name_of(&path));
        if let Some((path, tick)) = plan.as_ref().zip(ticks::rewrite(&self.file.path, &self.state, index, true)) {
            add_tick(&mut edits, path, tick);
        }
        let message = committer.message(reply, &self.file.tasks[index].title);
        self.screen.doing("committing");
        let runner = &self.runner;
        let made = cancel::when(|| runner.check_halt().is_err(), || tree.commit_only(&edits, &message));
        let mut made = match made {
            Ok(Ok(made)) => made,
            Ok(Err(refusal)) => return Ok(Some(rejected(&refusal))),
            Err(error) => return Err(runner.check_halt().err().unwrap_or_else(|| error.into())),
        };
        made.left_out.retain(|path| paths.contains(path));
        if !made.left_out.is_empty() {
            let names: Vec<_> = made.left_out.iter().map(|path| path.display()).collect();
            self.screen.notice(&format!(
                "left uncommitted, since the task's edits there build on uncommitted work or lie in a submodule: {}",
                listed_some(&names, MOST_NAMED)
            ));
        }
        let too_large = self.rollback.beyond_reach(changes)?;
        if !too_large.is_empty() {
            let names: Vec<_> = too_large.iter().map(|path| path.display()).collect();
            self.screen
                .notice(&format!("left uncommitted, since it is too large: {}", listed_some(&names, MOST_NAMED)));
        }
        self.state.tasks[index].commit = made.commit.and_then(|commit| Id::try_from(commit).ok());
        Ok(None)
    }
}

fn new_files(work: &[Change]) -> Vec<PathBuf> {
    work.iter().filter(|change| change.before.is_none()).map(|change| change.path.clone()).collect()
}

fn version(store: &Store, path: &Path, entry: Entry) -> Result<Version> {
    let mode = match entry.kind {
        Kind::Link => Mode::Link,
        Kind::File if entry.mode & EXECUTABLE == 0 => Mode::File,
        Kind::File => Mode::Program,
    };
    Ok(Version { mode, bytes: store.bytes(path, entry)? })
}

/// The tick goes into the task's commit, if git tracks the plan.
fn add_tick(edits: &mut Vec<FileEdit>, plan: &Path, tick: Rewrite) {
    let file = |bytes| Some(Version { mode: Mode::File, bytes });
    match edits.iter_mut().find(|edit| edit.path == plan) {
        Some(FileEdit { after: Some(after), .. }) if after.bytes == tick.before => after.bytes = tick.after,
        Some(_) => {}
        None => edits.push(FileEdit { path: plan.into(), before: file(tick.before), after: file(tick.after) }),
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

//! Where each task of a list stands. These types are `.agent-loop/state.json`: a new field needs a default.

use std::collections::{HashMap, VecDeque};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::only::Only;
use super::rollback::change::{Change, Id, Open, Span};
use crate::checkpoint::Checkpoint;
use crate::engine::outcome::Outcome;
use crate::plan::file::{Shape, unticked};
use crate::plan::task_list::Task;
use crate::runner::git::partial::NextCommit;

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaskListState {
    pub version: u32,
    pub task_file: String,
    /// SHA-256 of the file's bytes.
    pub file_hash: String,
    /// The same file, from the project's folder if it lies there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// How the file was read. `None` if that was done by version 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shape: Option<Shape>,
    pub tasks: Vec<Progress>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    Running,
    Completed,
    Failed,
    /// Completed, and then undone by the user.
    Reverted,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts about a task, in a stored format")]
pub struct Progress {
    pub group: String,
    pub task: String,
    pub status: Status,
    /// Those that reached a verdict. A wait or an interruption spends none.
    pub attempts: u32,
    /// The session of the attempt that completed it.
    pub session_id: Option<String>,
    /// The running total that claude reported for that session.
    pub session_total_usd: f64,
    /// How long that session had grown.
    pub session_tokens: u64,
    pub cost_usd: f64,
    /// `verified` or `claimed`, or `blocked` after an attempt that ended so. A task that was ticked in the file has none.
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<DateTime<Utc>>,
    /// The attempt that completed it, whether or not it changed anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_in: Option<Span>,
    pub change: Option<Change>,
    /// Failed attempts, oldest first.
    pub rolled_back: Vec<Change>,
    /// Some of an interrupted attempt's edits lie outside `change`, since they may be the user's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub leftovers: bool,
    /// Those attempts, whose checkpoints hold what they overwrote.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leftovers_of: Vec<Span>,
    /// The same, as the snapshots that version 0.1.0 took.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before_leftovers: Vec<Open>,
    /// It completed without changing anything.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_change: bool,
    /// It completed while the check was failing, which left that to a later task.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub check_failed: bool,
    /// The changes that the model kept against an objection, with its reasons.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs_review: Vec<String>,
    /// The model's last words, for a task that version 0.1.0 completed without the promise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
    /// A sentence about the uncommitted work of others that it erased.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub erased: Option<String>,
    /// Why the last attempt failed.
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// From `shipkit send`, kept so that a retry has them too.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub messages: String,
    /// An attempt began and has no verdict yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    /// Where the checkpoints of that attempt are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_in: Option<Span>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open: Option<Open>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mark: Option<Mark>,
    /// Where a job works on it, or was cut off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<InWorktree>,
    /// shipkit has ticked its box.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub box_ticked: bool,
    /// From `--commit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub committing: Option<Committing>,
    /// The number of a task that it depends on, and that kept it from running in the last run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_by: Option<usize>,
}

/// The verdict on an attempt that completes its task. The fields are those of [`Progress`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Completion {
    pub outcome: Outcome,
    pub no_change: bool,
    pub check_failed: bool,
    pub needs_review: Vec<String>,
}

/// The task is complete as soon as this commit exists.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Committing {
    pub commit: NextCommit,
    pub completion: Completion,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct InWorktree {
    pub number: usize,
    /// The worktree as the job found it, in that worktree's own checkpoints.
    pub base: Checkpoint,
}

/// Where the task's log and cost stood when its unfinished attempt began.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub log_bytes: u64,
    pub cost_usd: f64,
}

impl Progress {
    fn fresh(task: &Task) -> Self {
        let status = if task.ticked { Status::Completed } else { Status::Pending };
        Self { group: task.group.name.clone(), task: task.text.clone(), status, ..Self::default() }
    }

    pub fn is_due(&self) -> bool {
        matches!(self.status, Status::Pending | Status::Running)
    }

    /// Its attempt has a verdict, which leaves it in `status`.
    pub fn end_attempt(&mut self, status: Status) {
        self.status = status;
        self.attempts += 1;
        self.unfinished = false;
        self.held_in = None;
        self.open = None;
        self.mark = None;
        self.worktree = None;
        self.committing = None;
    }

    pub fn complete(&mut self, attempt: Span, completion: Completion) {
        self.end_attempt(Status::Completed);
        self.completed_in = Some(attempt);
        self.completed_at = Some(Utc::now());
        self.outcome = Some(completion.outcome);
        self.no_change = completion.no_change;
        self.check_failed = completion.check_failed;
        self.needs_review = completion.needs_review;
        self.error = None;
        self.hint = None;
        self.doubt = None;
        self.erased = None;
    }
}

impl TaskListState {
    pub fn fresh(task_file: String, file_hash: String, tasks: &[Task]) -> Self {
        Self {
            version: VERSION,
            task_file,
            file_hash,
            path: None,
            shape: None,
            tasks: tasks.iter().map(Progress::fresh).collect(),
        }
    }

    /// Whether this state may go on with the list. An agent may tick boxes just before a crash, which is no edit.
    pub fn fits(&self, file_hash: &str, tasks: &[Task]) -> bool {
        self.has_tasks(tasks) && (self.file_hash == file_hash || self.count(Status::Running) > 0)
    }

    /// Whether these are the tasks that it records, whatever is ticked.
    pub fn has_tasks(&self, tasks: &[Task]) -> bool {
        let own = self.tasks.iter().map(|task| (&task.group, unticked(&task.task)));
        own.eq(tasks.iter().map(|task| (&task.group.name, unticked(&task.text))))
    }

    /// Carries over each completed or interrupted task whose text is still in the list, from its own group first.
    pub fn keeping_completed(mut self, old: Self) -> Self {
        let mut kept = HashMap::<_, VecDeque<_>>::new();
        for (was_at, task) in old.tasks.into_iter().enumerate() {
            kept.entry(unticked(&task.task)).or_default().push_back((was_at, task));
        }
        let mut matched = vec![false; self.tasks.len()];
        for same_group in [true, false] {
            let tasks = self.tasks.iter_mut().enumerate().zip(&mut matched);
            for ((index, task), matched) in tasks.filter(|(_, matched)| !**matched) {
                let Some(candidates) = kept.get_mut(&unticked(&task.task)) else { continue };
                let found = candidates.iter().position(|(_, old)| !same_group || old.group == task.group);
                let Some((was_at, old)) = found.and_then(|place| candidates.remove(place)) else { continue };
                *matched = true;
                if old.status == Status::Completed || ((old.unfinished || old.worktree.is_some()) && task.is_due()) {
                    let session_id = if same_group { old.session_id } else { None };
                    // A task that has moved has another log.
                    let mark = if same_group && was_at == index { old.mark } else { None };
                    *task = Progress { group: task.group.clone(), session_id, mark, ..old };
                }
            }
        }
        self
    }

    pub fn retry_failed(&mut self, only: &Only) {
        let selected =
            self.tasks.iter_mut().enumerate().filter(|(index, _)| only.selects(*index)).map(|(_, task)| task);
        for task in selected.filter(|task| matches!(task.status, Status::Failed | Status::Reverted)) {
            task.status = Status::Pending;
            task.attempts = 0;
        }
    }

    /// Marks a task as undone, and drops the sessions in which its work still exists.
    pub fn revert(&mut self, index: usize) {
        let task = &mut self.tasks[index];
        task.status = Status::Reverted;
        let (group, since) = (task.group.clone(), task.completed_at);
        for later in self.tasks.iter_mut().filter(|other| other.group == group && other.completed_at >= since) {
            later.session_id = None;
        }
    }

    /// Follows `shipkit undo` and its `--redo`. `is_undone` gives `None` if it cannot tell.
    pub fn follow_undos(&mut self, mut is_undone: impl FnMut(&Span) -> Option<bool>) {
        for index in 0..self.tasks.len() {
            let task = &mut self.tasks[index];
            match (task.status, task.change.as_ref().and_then(Change::span).and_then(&mut is_undone)) {
                (Status::Completed, Some(true)) => self.revert(index),
                (Status::Reverted, Some(false)) => task.status = Status::Completed,
                _ => {}
            }
        }
    }

    /// The task whose session the one at `index` goes on from: the last of its group to complete.
    pub fn predecessor(&self, tasks: &[Task], index: usize) -> Option<&Progress> {
        self.group_of(tasks, index).filter(|it| it.session_id.is_some()).max_by_key(|it| it.completed_at)
    }

    /// The tasks in the same group as the one at `index`.
    pub fn group_of<'a, 't>(
        &'a self,
        tasks: &'t [Task],
        index: usize,
    ) -> impl Iterator<Item = &'a Progress> + use<'a, 't> {
        let group = tasks.iter().zip(&self.tasks).filter(move |(task, _)| task.group == tasks[index].group);
        group.map(|(_, progress)| progress)
    }

    pub fn count(&self, status: Status) -> usize {
        self.tasks.iter().filter(|task| task.status == status).count()
    }

    /// The tasks that `only` selects are only as good as the weakest. They are blocked if nothing else kept any back.
    pub fn outcome(&self, only: &Only) -> Outcome {
        // The last task cannot complete until the check passes, which answers for those that left it failing.
        let is_answered = |task: &Progress| self.is_complete() && task.check_failed && task.needs_review.is_empty();
        let successes =
            self.selected(only).filter(|task| !is_answered(task)).filter_map(|task| task.outcome?.success());
        match successes.min() {
            Some(weakest) if self.selected(only).all(|task| task.status == Status::Completed) => {
                Outcome::Success(weakest)
            }
            _ if self.are_failures_blocks() => Outcome::Blocked,
            _ => Outcome::Failed,
        }
    }

    /// Whether each task that was given up ended with the model saying that it is blocked.
    pub fn are_failures_blocks(&self) -> bool {
        let mut given_up = self.tasks.iter().filter(|task| matches!(task.status, Status::Failed | Status::Reverted));
        given_up.all(|task| task.outcome == Some(Outcome::Blocked))
    }

    pub fn selected<'a>(&'a self, only: &'a Only) -> impl Iterator<Item = &'a Progress> {
        self.tasks.iter().enumerate().filter(|(index, _)| only.selects(*index)).map(|(_, task)| task)
    }

    pub fn is_complete(&self) -> bool {
        self.count(Status::Completed) == self.tasks.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::task_list::parse;

    /// Each `c` in `letters` completes a task, in a session named after it, and each `f` fails one.
    fn state(source: &str, letters: &str) -> TaskListState {
        let mut state = TaskListState::fresh("t.md".into(), "hash".into(), &parse(source).unwrap());
        for ((task, letter), second) in state.tasks.iter_mut().zip(letters.chars()).zip(0..) {
            match letter {
                'c' => {
                    task.status = Status::Completed;
                    task.session_id = Some(task.task.clone());
                    task.completed_at = DateTime::from_timestamp(second, 0);
                }
                'f' => task.status = Status::Failed,
                _ => {}
            }
        }
        state
    }

    #[test]
    fn an_edited_list_keeps_what_was_completed_once_each() {
        let cases = [
            ("- a\n- b\n- c", "cfc", "- new\n- c\n- b\n- a", ".c.c"),
            ("- test", "c", "- test\n- test", "c."),
            ("## A\n- test\n## B\n- test", "c.", "## B\n- test\n## A\n- test", ".c"),
            ("## A\n- a", "c", "## Renamed\n- a", "c"),
            ("- a\n- b", "cf", "- a, reworded\n- [x] b", ".c"),
        ];
        for (before, letters, after, expected) in cases {
            let merged = state(after, "").keeping_completed(state(before, letters));
            let seen: String = merged.tasks.iter().map(|task| if task.is_due() { '.' } else { 'c' }).collect();
            assert_eq!(seen, expected, "{after:?}");
        }
    }

    #[test]
    fn a_task_goes_on_from_its_groups_last_session_that_is_still_true() {
        let source = "## A\n- a\n- b\n- c\n- d\n## B\n- e";
        let (tasks, mut state) = (parse(source).unwrap(), state(source, "ccf"));
        let session = |state: &TaskListState, index| state.predecessor(&tasks, index).map(|task| task.task.clone());
        assert_eq!([session(&state, 3), session(&state, 4)], [Some("b".into()), None]);
        state.revert(1);
        assert_eq!(session(&state, 3), Some("a".into()));
        state.revert(0);
        assert_eq!(session(&state, 3), None);
    }

    #[test]
    fn ticks_are_no_edit_only_after_a_crash() {
        let (mut state, ticked) = (state("- a\n- b", ""), parse("- [x] a\n- b").unwrap());
        assert!(!state.fits("other", &ticked));
        state.tasks[0].status = Status::Running;
        assert!(state.fits("other", &ticked));
        assert!(!state.fits("hash", &parse("- a").unwrap()));
    }
}

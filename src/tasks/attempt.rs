//! One task, from its first attempt to its last.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::prompt::{self, Before, Setting};
use super::state::{Completion, Mark, Status};
use super::summary::title;
use super::verdict::{self, AttemptResult, Denied, MOST_ATTEMPTS};
use super::{Run, brief, handover};
use crate::engine::evidence::{Fault, Problem};
use crate::engine::outcome::Outcome;
use crate::runner::claude::Session;
use crate::runner::{Assignment, Halt, Worked, denial_advice};
use crate::sys::terminal::{DIM, Styled};
use crate::text::{head, one_line, tail};

pub const HINT_UNITS: usize = 4_000;

pub enum Judged {
    Completed(Completion),
    /// The model may keep what a guard objects to, if it says why.
    Questioned(Problem),
    Failed(Problem),
    /// The check's log says how.
    CheckFailed(Problem),
    Blocked(Problem),
}

fn problem(cause: &str) -> Problem {
    Problem { headline: one_line(cause, 400), explanation: head(cause, HINT_UNITS).into() }
}

/// What an attempt has to do before it can be judged.
pub enum Step {
    Ask {
        prompt: String,
        from: Option<Session>,
    },
    /// The model finished before an interruption, and nothing has changed since.
    Answered(Worked),
    /// A job did the work, which is now in the main tree.
    Arrived(Worked),
}

impl Run {
    /// Makes attempts until the task has completed or failed. A halt leaves it pending, with its edits in the tree.
    pub(super) fn run_task(&mut self, index: usize) -> Result<(), Halt> {
        while self.state.tasks[index].is_due() {
            self.runner.may_spend()?;
            let resumed = self.state.tasks[index].unfinished;
            let step = self.begin(index)?;
            let (worked, judged) = self.judge(index, step).inspect_err(|_| self.pause(index, resumed))?;
            self.conclude_attempt(index, &worked, judged)?;
        }
        Ok(())
    }

    /// Opens an attempt in the main tree.
    fn begin(&mut self, index: usize) -> Result<Step> {
        let answered = self.recall(index);
        // A model that had finished is only asked to look again, in the session in which it did the work.
        let finished = answered.as_ref().and_then(|worked| worked.session.clone());
        let before = if finished.is_some() {
            Before::Finished
        } else {
            Before::interrupted_if(self.state.tasks[index].unfinished)
        };
        let prompt = self.prompt_for(index, self.runner.folder(), before);
        let from = finished.or_else(|| self.conversation_for(index));
        self.announce(index)?;
        let answered = if self.open_attempt(index)? { answered } else { None };
        if answered.is_none() {
            self.mark_log(index);
        }
        let task = &mut self.state.tasks[index];
        task.status = Status::Running;
        task.unfinished = true;
        self.save()?;
        Ok(answered.map_or(Step::Ask { prompt, from }, Step::Answered))
    }

    /// The conversation that a task continues. A job starts afresh, since a session belongs to its folder.
    pub(super) fn conversation_for(&self, index: usize) -> Option<Session> {
        if self.state.tasks[index].worktree.is_some() || self.leaves_conversation(index) {
            return None;
        }
        let earlier = self.state.predecessor(&self.file.tasks, index)?;
        Session::new(earlier.session_id.as_ref()?, earlier.session_total_usd)
    }

    /// Whether the group has a conversation, which `--fresh-context` says to leave.
    fn leaves_conversation(&self, index: usize) -> bool {
        let choice = self.runner.record.journal().request.fresh_context;
        let earlier = self.state.predecessor(&self.file.tasks, index);
        earlier.is_some_and(|earlier| choice.leaves_conversation(earlier.session_tokens))
    }

    /// For a model that works in `folder`.
    pub(super) fn prompt_for(&self, index: usize, folder: &Path, before: Before) -> String {
        let files = brief::Files::find(&self.file.path, self.runner.folder(), folder);
        let setting = Setting {
            rolls_back: self.rollback.is_on(),
            commits: self.committer.is_some(),
            is_in_job: folder != self.runner.folder(),
            rules: format!("{}\n\n{}", self.starting_point, self.runner.verifier.instructions()).trim().into(),
        };
        let mut brief = brief::of(&self.file, &self.file.tasks[index], &files);
        if self.leaves_conversation(index) && before != Before::Finished {
            let group = self.state.group_of(&self.file.tasks, index);
            brief = format!("{}\n\n{brief}", handover::of(group, self.runner.record.journal()));
        }
        prompt::for_attempt(brief, &self.state.tasks[index], &setting, before)
    }

    pub(super) fn announce(&mut self, index: usize) -> Result<()> {
        let task = &self.state.tasks[index];
        let name = title(&task.group, &task.task, 100);
        let attempt = format!(" (attempt {} of {MOST_ATTEMPTS})", task.attempts + 1);
        self.screen.begin(index, &name, if task.attempts > 0 { &attempt } else { "" }, task.cost_usd);
        self.runner.record.doing(self.screen.activity())
    }

    pub(super) fn mark_log(&mut self, index: usize) {
        let log_bytes = self.log(index).metadata().map_or(0, |log| log.len());
        let task = &mut self.state.tasks[index];
        task.mark = Some(Mark { log_bytes, cost_usd: task.cost_usd });
    }

    /// Takes an attempt from `step` to its verdict.
    pub(super) fn judge(&mut self, index: usize, step: Step) -> Result<(Worked, Judged), Halt> {
        let (worked, judged) = self.charged(index, |run| run.work_and_judge(index, step))?;
        let refusal = match (&judged, &worked.said) {
            (Judged::Completed(completion), Ok(reply)) => self.commit(index, reply, completion)?,
            _ => None,
        };
        Ok((worked, refusal.map_or(judged, Judged::Failed)))
    }

    fn work_and_judge(&mut self, index: usize, step: Step) -> Result<(Worked, Judged), Halt> {
        let has_arrived = matches!(step, Step::Arrived(_));
        let again = self.denied_last_time.contains(&index);
        let mut worked = match step {
            Step::Answered(worked) | Step::Arrived(worked) => worked,
            Step::Ask { prompt, from } => self.ask(index, &prompt, from.as_ref())?,
        };
        // With no session there is no conversation to go on with.
        let mut was_nudged = worked.session.is_none();
        let mut was_questioned = false;
        let judged = loop {
            let reply = match &worked.said {
                Ok(reply) => reply,
                Err(error) => break Judged::Failed(problem(error)),
            };
            let advice = denial_advice(&worked.denials, "-- ");
            let denied = advice.as_ref().map(|_| Denied {
                tree_changed: self.runner.verifier.changes.any_since_start(self.runner.iteration),
                again,
            });
            let last_words = format!("the model ended with: {}", one_line(tail(reply, 300), 300));
            match verdict::judge(verdict::claim_in(reply), denied, was_nudged) {
                AttemptResult::Promised => match self.verify(index, reply)? {
                    Judged::Questioned(problem) if !was_questioned && (has_arrived || worked.session.is_some()) => {
                        self.screen.line(Styled::new(DIM, format!("  sent back: {}", problem.headline)));
                        let mut prompt = prompt::send_back(&problem.explanation);
                        if has_arrived {
                            prompt = format!(
                                "{}\n\n{prompt}",
                                self.prompt_for(index, self.runner.folder(), Before::Arrived)
                            );
                        }
                        worked = self.ask_again(index, &prompt, worked)?;
                        was_questioned = true;
                    }
                    judged => break judged,
                },
                AttemptResult::Blocked(reason) => {
                    break Judged::Blocked(problem(&format!("the model is blocked: {reason}")));
                }
                AttemptResult::Unfinished => {
                    break Judged::Failed(problem(&format!("no promise was given; {last_words}")));
                }
                AttemptResult::Stuck => {
                    self.screen.line(Styled::new(DIM, format!("  {last_words}")));
                    return Err(Outcome::Blocked.because(advice.unwrap_or_default()).into());
                }
                AttemptResult::Nudge => {
                    worked = self.ask_again(index, &prompt::nudge(), worked)?;
                    was_nudged = true;
                }
            }
        };
        if let Some(advice) = denial_advice(&worked.denials, "-- ") {
            self.screen.notice(&advice);
        }
        Ok((worked, judged))
    }

    fn ask(&mut self, index: usize, prompt: &str, from: Option<&Session>) -> Result<Worked, Halt> {
        let assignment = Assignment { prompt, from, log: &self.log(index), takes_messages: true };
        let worked = self.runner.work(assignment, &mut |live| self.screen.show(live))?;
        self.state.tasks[index].messages.push_str(&worked.messages);
        Ok(worked)
    }

    /// In the same conversation.
    fn ask_again(&mut self, index: usize, prompt: &str, earlier: Worked) -> Result<Worked, Halt> {
        let mut next = self.ask(index, prompt, earlier.session.as_ref())?;
        next.denials.splice(..0, earlier.denials);
        Ok(next)
    }

    fn verify(&mut self, index: usize, reply: &str) -> Result<Judged, Halt> {
        self.restore_cleaned_files()?;
        self.file.take_back_tick(index)?;
        self.check(index, reply, self.state.tasks.iter().filter(|task| task.is_due()).count() == 1)
    }

    /// The list's last work must leave the check passing.
    pub(super) fn check(&mut self, index: usize, reply: &str, is_last: bool) -> Result<Judged, Halt> {
        self.screen.doing("checking");
        let evidence = self.runner.verify(reply, &self.check_log(index), &mut |live| self.screen.show(live))?;
        self.verified_at = Some(Instant::now());
        let grounds = "the model says it is done";
        Ok(match if is_last { evidence.judge_done(grounds) } else { evidence.judge_step(grounds) } {
            Ok(ending) => Judged::Completed(Completion {
                outcome: ending.outcome,
                no_change: evidence.is_unchanged(),
                check_failed: evidence.fault().is_some(),
                needs_review: evidence.kept_changes().iter().map(ToString::to_string).collect(),
            }),
            Err(fault) if evidence.may_be_explained() => Judged::Questioned(fault.into_problem()),
            Err(Fault::Check(problem)) => Judged::CheckFailed(problem),
            Err(Fault::Guard(problem)) => Judged::Failed(problem),
        })
    }

    /// Adds what `step` spends to the task's cost, however it ends.
    pub(super) fn charged<T>(&mut self, index: usize, step: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.runner.record.own_dollars();
        let result = step(self);
        let dollars = self.runner.record.own_dollars() - before;
        self.state.tasks[index].cost_usd += dollars;
        self.screen.add_cost(dollars);
        result
    }

    pub(super) fn check_log(&self, index: usize) -> PathBuf {
        self.runner.record.folder().join(format!("check-{:03}.log", index + 1))
    }

    pub(super) fn log(&self, index: usize) -> PathBuf {
        self.store.log(index, &self.state.tasks[index])
    }
}

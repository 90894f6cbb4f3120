//! One task, from its first attempt to its last.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use chrono::Utc;
use serde_json::json;

use super::prompt::{self, Before, Triage};
use super::screen::Screen;
use super::state::{Mark, Progress, Status};
use super::summary::title;
use super::verdict::{self, AttemptResult, Denied, MOST_ATTEMPTS};
use super::{Run, summary};
use crate::engine::evidence::Problem;
use crate::engine::outcome::Outcome;
use crate::journal::format::Iteration;
use crate::runner::claude::{Log, Session};
use crate::runner::{Halt, Job, Live, Worked, denial_advice, iteration_notes};
use crate::sys::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, Styled};
use crate::text::units::format_dollars;
use crate::text::{head, one_line, tail};

const TRIAGE_MODEL: &str = "haiku";
const HINT_UNITS: usize = 4_000;

enum Judged {
    Completed(Completion),
    /// The model may keep what a guard objects to, if it says why.
    Questioned(Problem),
    Failed(Problem),
    Blocked(Problem),
}

struct Completion {
    outcome: Outcome,
    no_change: bool,
    check_failed: bool,
    needs_review: Vec<String>,
}

fn problem(cause: &str) -> Problem {
    Problem { headline: one_line(cause, 400), explanation: head(cause, HINT_UNITS).into() }
}

/// What an attempt has to do before it can be judged.
enum Step {
    Ask {
        prompt: String,
        from: Option<Session>,
    },
    /// The model finished before an interruption, and nothing has changed since.
    Answered(Worked),
}

impl Run {
    /// Makes attempts until the task has completed or failed. A halt leaves it pending, with its edits in the tree.
    pub(super) fn run_task(&mut self, index: usize) -> Result<(), Halt> {
        let mut denied_before = false;
        while self.state.tasks[index].is_due() {
            self.runner.may_spend()?;
            if self.starting_point.is_none() {
                self.starting_point = Some(self.runner.baseline(&mut |live| show(&mut self.screen, live))?);
            }
            let resumed = self.state.tasks[index].unfinished;
            let step = self.begin(index)?;
            let judged = self.charged(index, |run| run.work_and_judge(index, step, denied_before));
            let (worked, judged) = judged.inspect_err(|_| self.pause(index, resumed))?;
            denied_before = !worked.denials.is_empty();
            self.state.tasks[index].outcome = matches!(judged, Judged::Blocked(_)).then_some(Outcome::Blocked);
            match judged {
                Judged::Completed(completion) => self.complete(index, &worked, completion)?,
                Judged::Failed(problem) | Judged::Blocked(problem) | Judged::Questioned(problem) => {
                    self.fail(index, &worked, &problem)?;
                }
            }
        }
        Ok(())
    }

    /// Opens an attempt.
    fn begin(&mut self, index: usize) -> Result<Step> {
        let (answered, log_bytes) = (self.recall(index), self.log(index).metadata().map_or(0, |log| log.len()));
        // A model that had finished is only asked to look again, in the session in which it did the work.
        let finished = answered.as_ref().and_then(|worked| worked.session.clone());
        let (count, task) = (self.state.tasks.len(), &self.state.tasks[index]);
        let before = Before { rolls_back: self.rollback.is_on(), finished: finished.is_some() };
        let starting_point = self.starting_point.replace(String::new()).unwrap_or_default();
        let rules = format!("{starting_point}\n\n{}", self.runner.verifier.instructions());
        let prompt = prompt::for_attempt(&self.file.tasks[index], task, rules.trim(), before);
        let from = finished.or_else(|| self.session_before(index));
        let (name, number) = (title(&task.group, &task.task, 100), format!("[{}/{count}]", index + 1));
        let attempt = format!("attempt {} of {MOST_ATTEMPTS}", task.attempts + 1);
        let aside = if task.attempts > 0 { format!(" ({attempt})") } else { String::new() };
        self.screen.line(Styled::new(BOLD, &number).and(PLAIN, format!(" {name}")).and(DIM, aside));
        self.screen.working_on(format!("{number} {attempt}"), name.clone());

        let is_untouched = self.open_attempt(index, &format!("agent-loop: {name}"))?;
        let answered = if is_untouched { answered } else { None };
        let task = &mut self.state.tasks[index];
        if answered.is_none() {
            task.mark = Some(Mark { log_bytes, cost_usd: task.cost_usd });
        }
        task.status = Status::Running;
        task.unfinished = true;
        self.save()?;
        self.runner.record.doing(format!("{number} {name}"))?;
        Ok(answered.map_or(Step::Ask { prompt, from }, Step::Answered))
    }

    pub(super) fn session_before(&self, index: usize) -> Option<Session> {
        let earlier = self.state.predecessor(&self.file.tasks, index)?;
        Session::new(earlier.session_id.as_ref()?, earlier.session_total_usd)
    }

    fn work_and_judge(&mut self, index: usize, step: Step, again: bool) -> Result<(Worked, Judged), Halt> {
        let mut worked = match step {
            Step::Answered(worked) => worked,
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
                    Judged::Questioned(problem) if !was_questioned && worked.session.is_some() => {
                        self.screen.line(Styled::new(DIM, format!("  sent back: {}", problem.headline)));
                        worked = self.ask_again(index, &prompt::send_back(&problem.explanation), worked)?;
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
        let job = Job { prompt, from, log: &self.log(index), takes_messages: true };
        let worked = self.runner.work(job, &mut |live| show(&mut self.screen, live))?;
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
        let log = self.runner.record.folder().join(format!("check-{:03}.log", index + 1));
        self.restore_cleaned_files()?;
        self.screen.doing("checking", "");
        let evidence = self.runner.verify(reply, &log, &mut |live| show(&mut self.screen, live))?;
        self.verified_at = Some(Instant::now());
        let grounds = "the model says it is done";
        let is_last = self.state.tasks.iter().filter(|task| task.is_due()).count() == 1;
        Ok(match if is_last { evidence.judge_done(grounds) } else { evidence.judge_step(grounds) } {
            Ok(ending) => Judged::Completed(Completion {
                outcome: ending.outcome,
                no_change: evidence.is_unchanged(),
                check_failed: evidence.fault().is_some(),
                needs_review: evidence.kept_changes().iter().map(ToString::to_string).collect(),
            }),
            Err(fault) if evidence.may_be_explained() => Judged::Questioned(fault.into_problem()),
            Err(fault) => Judged::Failed(fault.into_problem()),
        })
    }

    fn complete(&mut self, index: usize, worked: &Worked, completion: Completion) -> Result<()> {
        // The work is done even if it cannot be recorded as a change, and must not be done twice.
        let kept = self.rollback.keep(self.span(), &self.runner.verifier.changes);
        let task = self.conclude(index, Status::Completed);
        task.outcome = Some(completion.outcome);
        task.completed_at = Some(Utc::now());
        task.error = None;
        task.hint = None;
        task.session_id = worked.session.as_ref().map(|session| session.id().into());
        task.session_total_usd = worked.session.as_ref().map_or(0.0, Session::total_dollars);
        task.no_change = completion.no_change;
        task.check_failed = completion.check_failed;
        task.needs_review = completion.needs_review;
        task.doubt = None;
        task.change = kept.as_ref().ok().cloned().flatten();
        let change = task.change.as_ref().map(|change| format!(", {}", summary::name_of(change))).unwrap_or_default();
        let grade = summary::grade(task);
        let detail = format!(" ({grade}), {}{change}", format_dollars(task.cost_usd));
        self.save()?;
        self.screen.line(Styled::new(GOOD, "  completed").and(DIM, detail));
        self.record(index, worked, &format!("completed ({grade})"))?;
        self.name_erased_files()?;
        kept.map(drop)
    }

    fn fail(&mut self, index: usize, worked: &Worked, failure: &Problem) -> Result<(), Halt> {
        self.screen.line(Styled::new(BAD, "  failed").and(PLAIN, format!(": {}", failure.headline)));
        let taken_out = self.roll_back()?;
        let last = self.state.tasks[index].attempts + 1 >= MOST_ATTEMPTS;
        let task = self.conclude(index, if last { Status::Failed } else { Status::Pending });
        let question = Triage::question(task, &failure.explanation, worked.said.as_deref().unwrap_or(""));
        task.rolled_back.extend(taken_out);
        task.error = Some(failure.headline.clone());
        task.hint = Some(failure.explanation.clone());
        self.save()?;
        self.record(index, worked, &format!("failed: {}", failure.explanation))?;
        if last { Ok(()) } else { self.triage(index, &question) }
    }

    /// Asks whether to retry. With no answer, the error stays as the hint.
    fn triage(&mut self, index: usize, question: &str) -> Result<(), Halt> {
        let log = self.log(index);
        self.screen.doing("looking at the failure", "");
        let answer = self.charged(index, |run| {
            let show = &mut |live: Live<'_>| show(&mut run.screen, live);
            run.runner.ask::<Triage>(TRIAGE_MODEL, question, &Triage::schema(), &log, show)
        });
        let task = &mut self.state.tasks[index];
        if let Ok(Some(Triage { retry, hint })) = &answer {
            let advice = format!("{}: {}", if *retry { "hint" } else { "no retry" }, one_line(hint, 300));
            self.screen.line(Styled::new(DIM, format!("  {advice}")));
            if !retry {
                task.status = Status::Failed;
                task.error = task.error.take().map(|error| format!("{error}; {advice}"));
            } else if !hint.trim().is_empty() {
                task.hint = Some(head(hint, HINT_UNITS).into());
            }
        }
        self.save()?;
        answer.map(drop)
    }

    /// The halt is what the user must hear of, so a fault in here is only a notice.
    fn pause(&mut self, index: usize, resumed: bool) {
        let task = &mut self.state.tasks[index];
        task.status = Status::Pending;
        let changes = &mut self.runner.verifier.changes;
        let has_work = changes.any_since_start(self.runner.iteration);
        changes.end_turn(self.runner.iteration);
        task.unfinished =
            resumed || has_work || !changes.work_of(self.runner.iteration).is_ok_and(|work| work.is_empty());
        let paused = self.rollback.pause().map(|left_at| {
            let open = task.open.take().map(|open| open.left(left_at));
            task.open = if task.unfinished { open } else { None };
        });
        if let Err(error) = self.save().and(paused) {
            self.screen.notice(&format!("{error:#}"));
        }
    }

    fn conclude(&mut self, index: usize, status: Status) -> &mut Progress {
        let task = &mut self.state.tasks[index];
        task.status = status;
        task.attempts += 1;
        task.unfinished = false;
        task.held_in = None;
        task.open = None;
        task.mark = None;
        task
    }

    /// Puts an attempt's result in the task's log and in the journal.
    fn record(&mut self, index: usize, worked: &Worked, result: &str) -> Result<()> {
        let task = &self.state.tasks[index];
        Log::open(&self.log(index))?.note("attempt", json!({"number": task.attempts, "result": result}));
        let name = title(&task.group, &task.task, 60);
        let record = &mut self.runner.record;
        record.count_iteration();
        record.iteration(Iteration {
            number: record.spent().iterations,
            summary: one_line(&format!("task {}, {name}: {result}", index + 1), 240),
            notes: iteration_notes(worked.said.as_deref().unwrap_or("")),
            ..Iteration::default()
        })
    }

    /// Adds what `step` spends to the task's cost, however it ends.
    fn charged<T>(&mut self, index: usize, step: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.runner.record.spent().dollars;
        let result = step(self);
        self.state.tasks[index].cost_usd += self.runner.record.spent().dollars - before;
        result
    }

    pub(super) fn log(&self, index: usize) -> PathBuf {
        self.store.log(index, &self.state.tasks[index])
    }
}

fn show(screen: &mut Screen, live: Live<'_>) {
    match live {
        Live::Text(_) => screen.doing("writing", ""),
        Live::Tool { name, subject } => screen.doing(name, subject),
        Live::Notice(text) => screen.notice(text),
        Live::Waiting { cause, left } => screen.count_down(cause, left),
        Live::Tick(spent) => screen.tick(&spent),
    }
}

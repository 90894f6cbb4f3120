//! What follows an attempt's verdict.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::attempt::{HINT_UNITS, Judged};
use super::prompt::Triage;
use super::state::{Completion, Status};
use super::summary::title;
use super::verdict::MOST_ATTEMPTS;
use super::{Run, drive, summary, ticks};
use crate::check::excerpt::Excerpt;
use crate::check::read_log;
use crate::engine::evidence::Problem;
use crate::engine::outcome::Outcome;
use crate::journal::format::Iteration;
use crate::runner::claude::{Log, Session};
use crate::runner::{Halt, Live, Worked, iteration_notes};
use crate::sys::terminal::{BAD, DIM, GOOD, PLAIN, Styled};
use crate::text::units::format_dollars;
use crate::text::{head, one_line};

const TRIAGE_MODEL: &str = "haiku";
const FAILURE_LINES: usize = 8;

impl Run {
    pub(super) fn conclude_attempt(&mut self, index: usize, worked: &Worked, judged: Judged) -> Result<(), Halt> {
        if worked.denials.is_empty() {
            self.denied_last_time.remove(&index);
        } else {
            self.denied_last_time.insert(index);
        }
        self.state.tasks[index].outcome = matches!(judged, Judged::Blocked(_)).then_some(Outcome::Blocked);
        let is_checks = matches!(judged, Judged::CheckFailed(_));
        let problem = match judged {
            Judged::Completed(completion) => return Ok(self.complete(index, worked, completion)?),
            Judged::Failed(it) | Judged::CheckFailed(it) | Judged::Blocked(it) | Judged::Questioned(it) => it,
        };
        self.screen.line(Styled::new(BAD, "  failed").and(PLAIN, format!(": {}", problem.headline)));
        if is_checks {
            self.show_first_failure(&self.check_log(index));
        }
        let failed = self.fail(index, worked, &problem);
        self.screen.end(index);
        self.schedule.note(drive::standing(&self.state.tasks[index], true));
        failed
    }

    pub(super) fn show_first_failure(&self, log: &Path) {
        let mut excerpt = Excerpt::default();
        let output = read_log(log);
        output.split(|&byte| byte == b'\n').for_each(|line| excerpt.push_line(line));
        let failure = excerpt.first_failure();
        let mut lines: Vec<_> = failure.lines().filter(|line| !line.trim().is_empty()).collect();
        let pointer = format!("Full log: {}", log.display());
        // A traceback names its error last.
        if lines.len() > FAILURE_LINES {
            lines.splice(FAILURE_LINES / 2..lines.len() - FAILURE_LINES / 2, ["…"]);
            lines.push(&pointer);
        }
        for line in lines {
            self.screen.line(Styled::new(DIM, format!("    {}", head(line, 200))));
        }
    }

    /// A box that cannot be written is no reason to stop, since the state says what is done.
    fn tick(&mut self, index: usize, done: bool) {
        if self.file.tasks[index].tick.is_none() {
            return;
        }
        match ticks::set(&self.file.path, &mut self.state, index, done) {
            Ok(false) => {}
            // The next attempt must take its own first checkpoint, or the tick would be its work.
            Ok(true) => self.verified_at = None,
            Err(error) => self.screen.notice(&format!("{error:#}")),
        }
    }

    pub(super) fn complete(&mut self, index: usize, worked: &Worked, completion: Completion) -> Result<()> {
        if let Err(error) = self.bring_ignored_work(index) {
            self.screen.notice(&format!("the task's ignored files were not all brought over: {error:#}"));
        }
        self.tick(index, true);
        self.starting_point.clear();
        // The work is done even if it cannot be recorded as a change, and must not be done twice.
        let kept = self.rollback.keep(self.span(), &self.runner.verifier.changes);
        let span = self.span();
        let task = &mut self.state.tasks[index];
        let was_job = task.worktree.is_some();
        task.complete(span, completion);
        task.session_id = worked.session.as_ref().map(|session| session.id().into());
        task.session_total_usd = worked.session.as_ref().map_or(0.0, Session::total_dollars);
        task.session_tokens = worked.session.as_ref().map_or(0, |session| session.tokens);
        task.change = kept.as_ref().ok().cloned().flatten();
        let change = summary::change_of(task).map(|change| format!(", {change}")).unwrap_or_default();
        let grade = summary::grade(task);
        let detail = format!(" ({grade}), {}{change}", format_dollars(task.cost_usd));
        let named = self.name_erased_work(index, was_job);
        self.save()?;
        self.screen.line(Styled::new(GOOD, "  completed").and(DIM, detail));
        self.screen.end(index);
        self.schedule.note(drive::standing(&self.state.tasks[index], true));
        self.record(index, worked, &format!("completed ({grade})"))?;
        named.and(kept).map(drop)
    }

    fn fail(&mut self, index: usize, worked: &Worked, failure: &Problem) -> Result<(), Halt> {
        let taken_out = self.roll_back()?;
        self.tick(index, false);
        let last = self.state.tasks[index].attempts + 1 >= MOST_ATTEMPTS;
        let task = &mut self.state.tasks[index];
        task.end_attempt(if last { Status::Failed } else { Status::Pending });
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
        self.screen.doing("looking at the failure");
        let answer = self.charged(index, |run| {
            let show = &mut |live: Live<'_>| run.screen.show(live);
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
    pub(super) fn pause(&mut self, index: usize, resumed: bool) {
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

    /// Puts an attempt's result in the task's log and in the journal.
    pub(super) fn record(&mut self, index: usize, worked: &Worked, result: &str) -> Result<()> {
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
}

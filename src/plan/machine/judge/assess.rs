//! Says how an iteration went, and takes back the ticks that it did not earn.

use crate::engine::evidence::{Evidence, Fault};
use crate::plan::file::Status;
use crate::plan::machine::board::Board;
use crate::plan::machine::{Approach, Options, Progress, StepName, StepResult, StepState, Turn, review};
use crate::text::tail;

/// After so many iterations on one step, each further one that does not finish it is a failure.
const STEP_ITERATION_LIMIT: u32 = 3;
const REVIEW_CYCLES: u8 = 2;

pub struct Facts<'a> {
    pub reply: &'a str,
    pub tree_changed: bool,
    pub evidence: &'a Evidence,
    pub blocked: Option<&'a str>,
}

impl Facts<'_> {
    fn check_failure(&self) -> Option<String> {
        // A step may be what provides the check's program.
        match self.evidence.fault()? {
            Fault::Check(problem) if self.evidence.cannot_start().is_none() => Some(problem.headline),
            _ => None,
        }
    }
}

pub struct Assessment {
    pub verdict: StepResult,
    pub problem: Option<String>,
    /// The open step that the iteration counts against.
    pub culprit: Option<usize>,
    /// The turn that must follow.
    pub then: Option<Turn>,
}

impl Assessment {
    fn of(verdict: StepResult) -> Self {
        Self { verdict, problem: None, culprit: None, then: None }
    }

    fn failure(problem: impl Into<String>, culprit: Option<usize>) -> Self {
        Self { problem: Some(problem.into()), culprit, ..Self::of(StepResult::Failure) }
    }
}

pub fn assess(progress: &mut Progress, board: &mut Board, options: &Options, facts: &Facts) -> Assessment {
    let subject = progress.turn.step().and_then(|step| board.find(step.key));
    let unfinished_iterations = std::mem::take(&mut progress.unfinished_iterations);
    if let Some(problem) = objection(board, facts) {
        return Assessment::failure(problem, take_back_ticks(board, subject));
    }
    if board.newly_deleted || (progress.turn == Turn::Restore && board.has(StepState::Deleted)) {
        let deleted = board.ledger().list(&[StepState::Deleted], 3).unwrap_or_default();
        return Assessment::failure(format!("deleted from the plan before being done: {deleted}"), None);
    }
    let state = subject.map(|place| (place, board.state(place)));
    match (progress.turn.clone(), state) {
        (Turn::Work { approach, .. }, Some((place, Some(StepState::Open)))) => {
            open_step(progress, board, place, approach, facts).unwrap_or_else(|| {
                progress.unfinished_iterations = unfinished_iterations + 1;
                unfinished(progress, board, place, facts)
            })
        }
        (Turn::Work { .. }, Some((_, None))) if board.ticked.is_empty() => Assessment::of(StepResult::Partial),
        (Turn::Review { step, cycle }, _) => reviewed(board, step, cycle, options, facts),
        (Turn::Amend { step }, _) => {
            let then = board.has(StepState::Unreviewed).then_some(Turn::Review { step, cycle: REVIEW_CYCLES });
            Assessment { then, ..Assessment::of(result_of_change(facts)) }
        }
        _ => Assessment::of(StepResult::Success),
    }
}

/// Why no tick of this iteration can stand. A step may not break the check, and the last must leave it passing.
fn objection(board: &Board, facts: &Facts) -> Option<String> {
    if let Some(Fault::Guard(problem)) = facts.evidence.fault() {
        return Some(problem.headline);
    }
    if !board.ticked.is_empty()
        && facts.evidence.judge_step("").is_err()
        && let Some(failure) = facts.check_failure()
        && board.has(StepState::Open)
    {
        return Some(format!("the check passed before this step, but now {failure}"));
    }
    if board.has(StepState::Open) || !board.is_whole() {
        return None;
    }
    Some(format!("every step was ticked, but {}", facts.check_failure()?))
}

/// Reopens what is newly ticked or unreviewed, so that some step is open, and gives the one to try again.
fn take_back_ticks(board: &mut Board, subject: Option<usize>) -> Option<usize> {
    let mut doubted: Vec<_> = board.ticked.iter().copied().chain(board.places(StepState::Unreviewed)).collect();
    if doubted.is_empty() && !board.has(StepState::Open) {
        doubted.extend(board.places(StepState::Done).next_back());
    }
    for &place in &doubted {
        board.reopen(place);
    }
    let subject = subject.filter(|&place| board.state(place) == Some(StepState::Open));
    if doubted.is_empty() { subject } else { subject.or_else(|| board.plan.next_ready()) }
}

/// An iteration that left its step open. `None` if it neither failed nor finished another.
fn open_step(
    progress: &Progress,
    board: &Board,
    place: usize,
    approach: Approach,
    facts: &Facts,
) -> Option<Assessment> {
    // A failure that was there before the step began says nothing about a step that is coming along.
    let check_counts =
        progress.check_passed == Some(true) || !facts.tree_changed || progress.failures_of(board, place) > 0;
    let problem = if let Some(reason) = &facts.blocked {
        (*reason).into()
    } else if board.plan.parts()[place].status == Status::Blocked {
        format!("the step was marked as failed: {}", tail(facts.reply.trim(), 300))
    } else if board.refused.contains(&place) {
        "the step was marked as skipped, which only shipkit may do".into()
    } else if approach == Approach::Alternative {
        "the step was neither done nor replaced by sub-steps".into()
    } else if !board.ticked.is_empty() {
        return Some(Assessment::of(StepResult::Success));
    } else if check_counts {
        format!("the step is not ticked, and {}", facts.check_failure()?)
    } else {
        return None;
    };
    Some(Assessment::failure(problem, Some(place)))
}

fn unfinished(progress: &Progress, board: &Board, place: usize, facts: &Facts) -> Assessment {
    let iterations = progress.unfinished_iterations;
    let problem = if iterations >= STEP_ITERATION_LIMIT {
        Some(format!("the step is still not ticked after {iterations} iterations"))
    } else {
        let is_idle_retry = !facts.tree_changed && progress.failures_of(board, place) > 0;
        is_idle_retry.then(|| "the step is not ticked, and nothing changed".into())
    };
    Assessment { culprit: problem.is_some().then_some(place), problem, ..Assessment::of(result_of_change(facts)) }
}

fn result_of_change(facts: &Facts) -> StepResult {
    if facts.tree_changed { StepResult::Partial } else { StepResult::NoProgress }
}

fn reviewed(board: &mut Board, step: StepName, cycle: u8, options: &Options, facts: &Facts) -> Assessment {
    let subject = board.find(step.key);
    let (verdict, problem, then) = match review::findings(facts.reply, options.qa.unwrap_or_default()) {
        Some(findings) if findings.is_empty() => {
            // What was ticked during the review was not part of it.
            let passed = board.places(StepState::Unreviewed).filter(|place| board.ticked.binary_search(place).is_err());
            for place in passed.collect::<Vec<_>>() {
                board.set(place, StepState::Done, Status::Complete);
            }
            return Assessment::of(StepResult::Success);
        }
        Some(findings) => {
            (StepResult::Partial, format!("the review found {}", findings.join("; ")), Turn::Amend { step })
        }
        None => {
            let problem = "the reply held no <review> block that can be read".into();
            (StepResult::NoProgress, problem, Turn::Review { step, cycle: cycle + 1 })
        }
    };
    if cycle < REVIEW_CYCLES {
        return Assessment { verdict, problem: Some(problem), culprit: None, then: Some(then) };
    }
    // The retry that follows is the second cycle's fix, and is reviewed in its turn.
    Assessment { verdict: StepResult::QaFailed, ..Assessment::failure(problem, take_back_ticks(board, subject)) }
}

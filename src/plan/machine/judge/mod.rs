//! Judges an iteration, and decides what follows it.

use super::board::{Author, Board};
use super::opening::unless_left_over;
use super::recovery::{ABORT_LEVEL, ATTEMPTS, Recovery};
use super::{
    Changes, Decision, IterationRecord, Ledger, Next, Observation, Options, Progress, StepName, StepResult, StepState,
    Turn,
};
use crate::engine::checks::CheckMark;
use crate::engine::claim::{Claim, DoneMark};
use crate::engine::outcome::{Ending, Outcome};
use crate::plan::file::PlanError;
use crate::text::one_line;
use crate::text::units::counted;

mod assess;

use self::assess::{Assessment, Facts};

const PROBLEM_UNITS: usize = 600;
const MOST_COMPLETED_NAMED: usize = 50;

/// Call it at the end of each turn, unless [`Progress::ending`] is set.
pub fn judge(progress: &mut Progress, ledger: &mut Ledger, options: &Options, seen: Observation) -> Decision {
    let claim = Claim::read(seen.reply, seen.promise.map(DoneMark::Promise));
    let facts = Facts {
        reply: seen.reply,
        tree_changed: seen.evidence.shows_progress(),
        evidence: seen.evidence,
        blocked: claim.blocked(),
    };
    let mut record = IterationRecord {
        turn: progress.turn.clone(),
        verdict: StepResult::Failure,
        completed: Vec::new(),
        problem: None,
        recovery_level: 0,
        promised: claim == Claim::Done,
    };
    let plan =
        seen.plan.and_then(|plan| if facts.tree_changed { Ok(plan) } else { unless_left_over(plan, ledger, options) });
    let had_no_plan = ledger.total() == 0;
    let mut brief = None;
    let (ending, changes) = match plan {
        Ok(plan) => {
            let mut board = Board::new(plan, ledger, Author::Model, options.qa.is_some());
            let ending = judge_board(progress, &mut board, options, &facts, &mut record);
            brief = progress.brief(&board.plan);
            let (new, edits) = board.finish();
            (ending, Changes::replacing(ledger, new, edits))
        }
        Err(error) => (judge_unusable(progress, ledger, &error, &facts, &mut record), Changes::default()),
    };
    progress.last = Some(record.verdict);
    progress.problem = record.problem.clone();
    progress.check_passed = seen.evidence.mark().map(|mark| mark == CheckMark::Passed);
    let may_reflect =
        options.reflect && seen.limit.as_ref().is_none_or(|it| it.outcome == Outcome::MaxIterationsReached);
    let blocked = facts.blocked.map(|reason| Outcome::Blocked.because(reason));
    progress.ending = ending.or(blocked).or(seen.limit);
    progress.awaits_approval = options.plan_only && had_no_plan && ledger.total() > 0 && progress.ending.is_none();
    let next = match &progress.ending {
        None if progress.awaits_approval => Next::AwaitApproval,
        None => Next::Iteration,
        Some(_) if may_reflect => Next::Reflect,
        Some(ending) => Next::End(ending.clone()),
    };
    Decision { record, changes, next, brief }
}

pub(super) fn shortened(problem: &str) -> String {
    one_line(problem, PROBLEM_UNITS)
}

fn judge_unusable(
    progress: &mut Progress,
    ledger: &Ledger,
    error: &PlanError,
    facts: &Facts,
    record: &mut IterationRecord,
) -> Option<Ending> {
    progress.ask_for_a_plan(error, ledger);
    progress.count_error();
    progress.unusable_plans += 1;
    record.problem.clone_from(&progress.problem);
    let is_hopeless = progress.unusable_plans >= ATTEMPTS && facts.blocked.is_none();
    record.recovery_level = if is_hopeless { ABORT_LEVEL } else { u8::from(facts.blocked.is_none()) };
    is_hopeless
        .then(|| Outcome::Failed.because(shortened(&format!("the plan is unusable after {ATTEMPTS} tries: {error}"))))
}

fn judge_board(
    progress: &mut Progress,
    board: &mut Board,
    options: &Options,
    facts: &Facts,
    record: &mut IterationRecord,
) -> Option<Ending> {
    progress.unusable_plans = 0;
    progress.tidy_failures(board);
    let Assessment { verdict, problem, culprit, mut then } = assess::assess(progress, board, options, facts);
    record.verdict = verdict;
    record.problem = problem.as_deref().map(shortened);
    record.completed = completed(board);
    if culprit.is_some() || verdict == StepResult::Failure {
        progress.count_error();
    } else if verdict == StepResult::Success && !board.has(StepState::Unreviewed) && record.turn.step().is_some() {
        progress.failures_in_a_row = 0;
        progress.given_up_in_a_row = 0;
    }
    let mut aborted = None;
    if let Some(place) = culprit
        && facts.blocked.is_none()
    {
        let recovery = progress.recover(board, place, options);
        record.recovery_level = recovery.level();
        match recovery {
            Recovery::Again(approach) => then = Some(board.work_on(place, approach)),
            Recovery::Skip => {
                record.verdict = StepResult::Skipped;
                progress.unfinished_iterations = 0;
            }
            Recovery::Abort(ending) => aborted = Some(ending),
        }
    }
    if aborted.is_some() {
        return aborted;
    }
    progress.turn = if board.newly_deleted { Turn::Restore } else { then.unwrap_or_else(|| board.next_turn()) };
    progress.tidy_failures(board);
    conclusion(board, facts, record)
}

impl Progress {
    fn count_error(&mut self) {
        self.errors += 1;
        self.failures_in_a_row += 1;
    }
}

fn completed(board: &Board) -> Vec<String> {
    let kept = board.ticked.iter().filter(|&&place| board.state(place) != Some(StepState::Open));
    kept.take(MOST_COMPLETED_NAMED).map(|&place| StepName::of(&board.plan, place).label()).collect()
}

/// The ending, if nothing is left to do or the promise holds.
fn conclusion(board: &Board, facts: &Facts, record: &IterationRecord) -> Option<Ending> {
    let is_promised = record.promised
        && facts.evidence.fault().is_none()
        && !matches!(record.verdict, StepResult::Failure | StepResult::QaFailed);
    let open = board.places(StepState::Open).count();
    if board.newly_deleted || board.has(StepState::Unreviewed) || (open > 0 && !is_promised) {
        return None;
    }
    if !board.is_whole() {
        let ledger = board.ledger();
        let lost = [("skipped", &[StepState::GivenUp, StepState::Skipped][..]), ("deleted", &[StepState::Deleted])];
        let lost = lost.iter().filter_map(|(how, states)| Some(format!("{how} {}", ledger.list(states, 3)?)));
        let reason = format!("not every step was done: {}", lost.collect::<Vec<_>>().join("; "));
        return facts.blocked.is_none().then(|| Outcome::Failed.because(reason));
    }
    if let Some(ending) = facts.evidence.cannot_start() {
        return Some(ending);
    }
    if facts.blocked.is_some() {
        return None;
    }
    let steps = match open {
        0 => "every step is ticked".into(),
        _ => format!("the promise was given with {} still open", counted(open, "step")),
    };
    facts.evidence.judge_done(&steps).ok()
}

//! Picks the first turn of a loop that starts or goes on.

use super::board::{Author, Board};
use super::{Changes, Ledger, Options, Progress, StepState, Turn};
use crate::engine::outcome::Outcome;
use crate::plan::file::{Plan, PlanError};

/// `plan` is read only if the user named one. The error says why that one cannot be started on.
pub fn start(options: &Options, plan: Result<Plan, PlanError>) -> Result<(Progress, Ledger, Changes), String> {
    let mut progress = Progress::default();
    let mut ledger = Ledger::default();
    let Some(path) = &options.plan else { return Ok((progress, ledger, Changes::default())) };
    let refusal = |cause: &dyn std::fmt::Display| format!("the plan {} cannot be used: {cause}", path.display());
    match &plan {
        Err(error) => return Err(refusal(error)),
        Ok(plan) if plan.next_ready().is_none() => {
            return Err(refusal(&"it has no open step; add or untick one, or leave out --plan for a new plan"));
        }
        Ok(_) => {}
    }
    // What is ticked already is no work of this loop's, and so is not reviewed.
    let changes = resume(&mut progress, &mut ledger, &Options { qa: None, ..options.clone() }, plan);
    Ok((progress, ledger, changes))
}

/// Goes on after a pause, a crash or an ending. After `failed`, every step gets its attempts afresh.
pub fn resume(
    progress: &mut Progress,
    ledger: &mut Ledger,
    options: &Options,
    plan: Result<Plan, PlanError>,
) -> Changes {
    let ending = progress.ending.take();
    let failed = ending.as_ref().is_some_and(|ending| ending.outcome == Outcome::Failed);
    if failed {
        progress.failures.clear();
        progress.failures_in_a_row = 0;
        progress.unfinished_iterations = 0;
        progress.given_up_in_a_row = 0;
        progress.unusable_plans = 0;
    }
    let plan = match plan.and_then(|plan| unless_left_over(plan, ledger, options)) {
        Ok(plan) => plan,
        Err(error) => {
            progress.ask_for_a_plan(&error, ledger);
            return Changes::default();
        }
    };
    let is_approved = std::mem::take(&mut progress.awaits_approval);
    // An ending for want of a usable plan saw nothing of what the model had done to it.
    let author =
        if (ending.is_some() || is_approved) && progress.turn != Turn::Repair { Author::User } else { Author::Anyone };
    let mut board = Board::new(plan, ledger, author, options.qa.is_some());
    if failed {
        for place in board.places(StepState::GivenUp).collect::<Vec<_>>() {
            board.reopen(place);
        }
    }
    let place = if failed || is_approved { None } else { progress.turn.step().and_then(|step| board.find(step.key)) };
    progress.turn = match (&progress.turn, place.and_then(|place| Some((place, board.state(place)?)))) {
        (turn, _) if board.newly_deleted || (board.has(StepState::Deleted) && (failed || *turn == Turn::Restore)) => {
            Turn::Restore
        }
        (Turn::Work { approach, .. }, Some((place, StepState::Open))) => board.work_on(place, *approach),
        (turn @ (Turn::Review { .. } | Turn::Amend { .. }), Some((_, StepState::Unreviewed))) => turn.clone(),
        _ => board.next_turn(),
    };
    let (new, edits) = board.finish();
    Changes::replacing(ledger, new, edits)
}

/// A checkout or another work tree can bring back an earlier task's plan before this one's is written.
pub(super) fn unless_left_over(plan: Plan, ledger: &Ledger, options: &Options) -> Result<Plan, PlanError> {
    let is_left_over = options.plan.is_none() && ledger.total() == 0 && plan.next_ready().is_none();
    if is_left_over { Err(PlanError::Finished) } else { Ok(plan) }
}

impl Progress {
    pub(super) fn ask_for_a_plan(&mut self, error: &PlanError, ledger: &Ledger) {
        let is_absent = matches!(error, PlanError::Missing | PlanError::Finished);
        self.turn = if is_absent && ledger.total() == 0 { Turn::Plan } else { Turn::Repair };
        self.problem = Some(super::judge::shortened(&format!("the plan cannot be used: {error}")));
    }
}

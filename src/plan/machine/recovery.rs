//! The five levels of recovery: retry, fixer, another approach, skip and abort.

use super::board::Board;
use super::{Approach, Options, Progress, StepName, StepState};
use crate::engine::outcome::{Ending, Outcome};
use crate::plan::file::Status;

pub const ATTEMPTS: u32 = 4;
pub const ABORT_LEVEL: u8 = 5;
const MOST_GIVEN_UP_IN_A_ROW: u32 = 3;

pub enum Recovery {
    Again(Approach),
    Skip,
    Abort(Ending),
}

impl Recovery {
    pub fn level(&self) -> u8 {
        match self {
            Self::Again(Approach::Build | Approach::Retry) => 1,
            Self::Again(Approach::Fixer) => 2,
            Self::Again(Approach::Alternative) => 3,
            Self::Skip => 4,
            Self::Abort(_) => ABORT_LEVEL,
        }
    }
}

impl Progress {
    /// A sub-step starts with the failures of the step that it supersedes.
    pub(super) fn failures_of(&self, board: &Board, place: usize) -> u32 {
        let count = |key| self.failures.iter().find(|it| it.0 == key).map(|it| it.1);
        board.plan.lineage(place).find_map(|step| count(step.key)).unwrap_or(0)
    }

    /// Counts a failure of the step at `place`.
    pub(super) fn recover(&mut self, board: &mut Board, place: usize, options: &Options) -> Recovery {
        let key = board.plan.parts()[place].key;
        let failures = self.failures_of(board, place) + 1;
        self.failures.retain(|it| it.0 != key);
        self.failures.push((key, failures));
        let (approach, calls) = match failures {
            ATTEMPTS.. => return self.give_up(board, place),
            3 => (Approach::Alternative, &mut self.planner_calls),
            2 if options.auto_fix => (Approach::Fixer, &mut self.fixer_calls),
            _ => (Approach::Retry, &mut self.retries),
        };
        *calls += 1;
        Recovery::Again(approach)
    }

    fn give_up(&mut self, board: &mut Board, place: usize) -> Recovery {
        let step = StepName::of(&board.plan, place);
        if let Some(dependent) = board.plan.dependent_of(place) {
            let dependent = crate::text::one_line(dependent.number().unwrap_or(&dependent.name), 80);
            board.set(place, StepState::Open, Status::Blocked);
            let reason = format!("step {step} failed {ATTEMPTS} times, and {dependent} depends on it");
            return Recovery::Abort(Outcome::Failed.because(reason));
        }
        board.set(place, StepState::GivenUp, Status::Skipped);
        self.given_up_in_a_row += 1;
        if self.given_up_in_a_row < MOST_GIVEN_UP_IN_A_ROW {
            return Recovery::Skip;
        }
        let reason = format!("{MOST_GIVEN_UP_IN_A_ROW} steps in a row were given up, the last being {step}");
        Recovery::Abort(Outcome::Failed.because(reason))
    }

    /// Keeps the counts of the steps that may yet fail, under the keys that they have now.
    pub(super) fn tidy_failures(&mut self, board: &Board) {
        self.failures.retain_mut(|(key, _)| {
            // A deleted step keeps its count, since it is asked for again.
            let Some(place) = board.find(*key) else { return board.has(StepState::Deleted) };
            *key = board.plan.parts()[place].key;
            let may_fail = |step| board.plan.lineage(step).any(|part| part.key == *key);
            board.places(StepState::Open).chain(board.places(StepState::Unreviewed)).any(may_fail)
        });
    }
}

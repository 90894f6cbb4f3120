//! What the model's answer to an attempt calls for, before any check is run.

use crate::engine::claim::{Claim, DoneMark};
use crate::runner::claude::Marks;

pub const MOST_ATTEMPTS: u32 = 5;
pub const PROMISE: &str = "DONE";
pub const MARKS: Marks = Marks::Promise(PROMISE);

#[derive(Clone, Copy)]
pub struct Denied {
    pub tree_changed: bool,
    /// Tools were denied in this task's previous attempt too.
    pub again: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum AttemptResult {
    /// Completed, if the verifier agrees.
    Promised,
    /// The model is asked once, in the same conversation, to finish or say why it cannot.
    Nudge,
    Unfinished,
    Blocked(String),
    /// No attempt at any task will do better until the user allows more.
    Stuck,
}

pub fn claim_in(reply: &str) -> Claim {
    Claim::read(reply, Some(DoneMark::Promise(PROMISE)))
}

/// `denied` is `None` if no tool was.
pub fn judge(claim: Claim, denied: Option<Denied>, was_nudged: bool) -> AttemptResult {
    match (claim, denied) {
        (Claim::Done, _) => AttemptResult::Promised,
        (Claim::Blocked(reason), None) => AttemptResult::Blocked(reason),
        (Claim::Blocked(_), Some(_)) | (Claim::Neither, Some(Denied { tree_changed: false, .. })) => {
            AttemptResult::Stuck
        }
        (Claim::Neither, _) if !was_nudged => AttemptResult::Nudge,
        (Claim::Neither, Some(Denied { again: true, .. })) => AttemptResult::Stuck,
        (Claim::Neither, _) => AttemptResult::Unfinished,
    }
}

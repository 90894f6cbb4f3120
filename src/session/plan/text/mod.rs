//! What the model and the user read during a plan loop.

pub mod instruction;
mod progress;

pub use self::instruction::reflection;
pub use self::progress::{activity, iteration_summary, steps_view};

use crate::plan::machine::{Ledger, Options, Progress};

/// Where a plan loop stands, for putting into words.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub progress: &'a Progress,
    pub ledger: &'a Ledger,
    pub options: &'a Options,
}

#[cfg(test)]
mod tests;

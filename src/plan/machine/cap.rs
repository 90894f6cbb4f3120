//! The cap of a loop whose user gave none.

use super::{Ledger, Options, Progress, StepState};

/// A plan that the model wrote cannot buy it more iterations than this.
const MOST_FOR_A_WRITTEN_PLAN: u32 = 100;

impl Progress {
    /// The cap that the plan calls for, if that is above `cap`. Only the first usable plan counts, so steps that are
    /// added later buy nothing. A third of it is for recovery.
    pub fn grown_cap(&mut self, cap: u32, spent: u32, ledger: &Ledger, options: &Options) -> Option<u32> {
        if !options.cap_grows || ledger.total() == 0 || std::mem::replace(&mut self.cap_is_sized, true) {
            return None;
        }
        let steps = u32::try_from(ledger.count(&[StepState::Open])).unwrap_or(u32::MAX);
        let wanted = spent.saturating_add(steps.saturating_mul(options.iterations_a_step() * 3).div_ceil(2));
        let wanted = if options.plan.is_some() { wanted } else { wanted.min(MOST_FOR_A_WRITTEN_PLAN) };
        (wanted > cap).then_some(wanted)
    }
}

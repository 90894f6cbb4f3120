//! Has the checks that failed in CI fixed.

use super::calls::Caller;
use super::checkout::Checkout;
use super::fix_attempts::FixAttempts;
use super::github::ci::Check;
use super::github::ci_logs::describe;
use super::github::merge_gate::names;
use super::hosting::Hosting;
use super::{Setback, Stop, needs_person};
use crate::engine::outcome::Outcome;
use crate::runner::{Halt, denial_advice};
use crate::sys::terminal::WARY;
use crate::text::units::counted;

impl Checkout<'_> {
    /// Commits a fix for the `failed` checks, or halts once the `attempts` are used up.
    pub fn fix_ci(
        &mut self,
        caller: &mut Caller<'_>,
        hosting: &Hosting,
        url: &str,
        failed: &[Check],
        attempts: &mut FixAttempts,
    ) -> Result<(), Halt> {
        let failing = names(&failed.iter().collect::<Vec<_>>());
        caller.screen.say(WARY, format!("Failed in CI: {failing}"));
        let fixed = attempts.until_one_works(caller, "Fixing CI", "No fix", |caller, last_attempt| {
            let failures = caller.cancellable(|| Ok(describe(hosting, failed)))?;
            self.try_fix(caller, &failures, last_attempt)
        })?;
        if fixed.is_some() {
            return Ok(());
        }
        let tried = match attempts.made() {
            0 => String::new(),
            made => format!(" after {}", counted(made, "fix attempt")),
        };
        Err(Outcome::Failed.because(format!("CI is red on {url}{tried} ({failing}); fix it on its branch")).into())
    }

    fn try_fix(&mut self, caller: &mut Caller<'_>, failures: &str, last_attempt: &[String]) -> Result<(), Stop> {
        self.hand_to_model()?;
        let answer = caller.fix(failures, last_attempt)?;
        let evidence = caller.verify(&answer)?;
        self.set_aside_other_peoples_files(caller)?;
        if !self.has_changes()? {
            let setback =
                || Stop::Setback(Setback { cause: "nothing changed".into(), feedback: "It changed nothing.".into() });
            return Err(denial_advice(&answer.denials, "").map_or_else(setback, |advice| needs_person(advice).into()));
        }
        self.commit_fix(caller, &answer.text, &evidence)
    }
}

//! The attempts that one pull request gets at fixing CI, or at answering reviews.

use super::calls::Caller;
use super::{Setback, Stop};
use crate::runner::Halt;
use crate::sys::terminal::WARY;

pub struct FixAttempts {
    made: u32,
    most: u32,
}

impl FixAttempts {
    pub fn up_to(most: u32) -> Self {
        Self { made: 0, most }
    }

    pub fn made(&self) -> u32 {
        self.made
    }

    pub fn any_left(&self) -> bool {
        self.made < self.most
    }

    /// `None` if they are used up first. `attempt` is told what was wrong with the one before it.
    pub fn until_one_works<T>(
        &mut self,
        caller: &mut Caller<'_>,
        activity: &str,
        failure_label: &str,
        mut attempt: impl FnMut(&mut Caller<'_>, &[String]) -> Result<T, Stop>,
    ) -> Result<Option<T>, Halt> {
        let mut last_attempt = Vec::new();
        while self.any_left() {
            self.made += 1;
            caller.runner.may_spend()?;
            caller.announce(&format!("{activity}, attempt {}/{}", self.made, self.most))?;
            match attempt(caller, &last_attempt) {
                Ok(done) => return Ok(Some(done)),
                Err(Stop::Halt(halt)) => return Err(halt),
                Err(Stop::Setback(Setback { cause, feedback })) => {
                    caller.screen.say(WARY, format!("{failure_label}: {cause}"));
                    last_attempt = vec![feedback];
                }
            }
        }
        Ok(None)
    }
}

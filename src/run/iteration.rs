//! The loop itself: work, review, check, keep, count.

use anyhow::Result;

use super::branch::Prepared;
use super::calls::Caller;
use super::checkout::Checkout;
use super::prompts::LAST_CHANCE;
use super::tally::{MOST_ERRORS, Tally};
use super::{Stop, needs_person};
use crate::engine::outcome::Ending;
use crate::runner::{Halt, Runner, denial_advice, iteration_notes};
use crate::sys::terminal::{BAD, warn};
use crate::text::one_line;
use crate::text::units::counted;

pub struct Run<'a> {
    caller: Caller<'a>,
    /// `None` if the changes are left uncommitted.
    checkout: Option<Checkout<'a>>,
    tally: Tally,
}

struct Done {
    changed: bool,
    /// The completion signal, if the verifier accepted it.
    success: Option<Ending>,
}

impl<'a> Run<'a> {
    pub fn new(caller: Caller<'a>, checkout: Option<Checkout<'a>>) -> Self {
        Self { caller, checkout, tally: Tally::default() }
    }

    pub fn until_halted(&mut self) -> Halt {
        loop {
            if let Err(halt) = self.run_iteration() {
                return halt;
            }
        }
    }

    /// Tidies up, and gives the runner and the number of pull requests merged.
    pub fn close(self) -> (Runner, u32) {
        let Some(mut checkout) = self.checkout else { return (self.caller.runner, 0) };
        if let Err(error) = checkout.close() {
            warn(format!("Could not tidy up: {error:#}"));
        }
        (self.caller.runner, checkout.merged)
    }

    fn run_iteration(&mut self) -> Result<(), Halt> {
        let record = &self.caller.runner.record;
        let before = record.spent();
        if let Some(ending) = self.tally.ending(self.caller.settings.completion.threshold, record.limits(), &before) {
            return Err(ending.into());
        }
        self.caller.runner.check_halt()?;
        self.caller.next_iteration();
        let iterated = self.iterate();
        self.caller.runner.end_turn();
        let counted = self.count(iterated);
        let caller = &mut self.caller;
        let total = caller.runner.record.spent().dollars;
        caller.screen.cost(total - before.dollars, total);
        let recorded = caller.runner.record.iteration(std::mem::take(&mut caller.iteration));
        counted.and(recorded.map_err(Halt::from))
    }

    fn count(&mut self, iterated: Result<Option<Done>, Stop>) -> Result<(), Halt> {
        let caller = &mut self.caller;
        let tally = &mut self.tally;
        match iterated {
            Ok(None) => {}
            Ok(Some(Done { changed, success })) => {
                caller.runner.record.count_iteration();
                tally.succeeded(changed, success, caller.settings.stall_limit);
                if tally.signals() > 0 {
                    let threshold = caller.settings.completion.threshold;
                    caller.screen.tell(format!("Completion signal {}/{threshold}", tally.signals()));
                }
                caller.news.extend(tally.is_last_chance().then(|| LAST_CHANCE.into()));
            }
            Err(Stop::Setback(setback)) => {
                let ending = tally.failed(&setback.cause);
                caller.screen.say(BAD, format!("Error {}/{MOST_ERRORS}: {}", tally.errors(), setback.cause));
                caller.iteration.summary = one_line(&setback.cause, 200);
                caller.news.push(setback.feedback);
                return ending.map_or(Ok(()), |ending| Err(ending.into()));
            }
            Err(Stop::Halt(halt)) => {
                caller.iteration.summary = one_line(&halt.ending().reason, 200);
                return Err(halt);
            }
        }
        Ok(())
    }

    /// `None` if it only saw to what an earlier run left open, and merged nothing.
    fn iterate(&mut self) -> Result<Option<Done>, Stop> {
        let caller = &mut self.caller;
        let mut start = None;
        if let Some(checkout) = &mut self.checkout {
            if checkout.prepare(caller)? == Prepared::ForDelivery {
                return Ok(checkout.deliver(caller)?.then_some(Done { changed: true, success: None }));
            }
            checkout.hand_to_model()?;
            start = Some(checkout.mark()?);
        }
        caller.run_baseline()?;
        let answer = caller.work()?;
        caller.iteration.notes = iteration_notes(&answer.text);
        caller.review(&answer.text, start)?;
        caller.note_decisions(&answer.text)?;
        let evidence = caller.verify(&answer)?;
        if let Some(checkout) = &mut self.checkout {
            checkout.set_aside_other_peoples_files(caller)?;
        }
        let grounds =
            format!("the completion signal came {} in a row", counted(caller.settings.completion.threshold, "time"));
        let mut done = Done { changed: evidence.shows_progress(), success: evidence.accept(&answer.claim, &grounds) };

        if let Some(checkout) = &mut self.checkout
            && checkout.has_changes()?
        {
            caller.iteration.summary = checkout.commit(caller, &answer.text, &evidence)?;
            checkout.deliver(caller)?;
            done.changed = true;
            return Ok(Some(done));
        }
        if self.checkout.is_none() && done.changed {
            caller.iteration.summary = "changed files".into();
        } else if done.success.is_none()
            && let Some(advice) = denial_advice(&answer.denials, "")
        {
            // The next iteration would only be denied the same tools.
            return Err(needs_person(advice).into());
        } else {
            caller.screen.tell("No changes");
            caller.iteration.summary = "no changes".into();
        }
        // With no commit to hold back, a failing check is no error: it is what the next iteration works on.
        if let Some(fault) = evidence.fault() {
            caller.news.push(fault.into_problem().explanation);
        } else if let Some(checkout) = self.checkout.as_mut().filter(|checkout| checkout.owes_delivery()) {
            // Leftovers may have been taken back, which leaves an earlier run's commit to see through.
            done.changed = checkout.deliver(caller)?;
        }
        Ok(Some(done))
    }
}

//! The loop itself: work, review, check, keep, count.

use std::path::Path;

use anyhow::Result;

use super::branch::Prepared;
use super::calls::{Answer, Caller};
use super::checkout::Checkout;
use super::prompts::LAST_CHANCE;
use super::tally::{MOST_ERRORS, Rules, Tally};
use super::{Stop, needs_person};
use crate::check::tree::fingerprint;
use crate::engine::claim::is_signalled;
use crate::engine::stall::Stall;
use crate::journal::run_record::RunRecord;
use crate::runner::calls::{Halt, denial_advice, iteration_notes};
use crate::sys::terminal::{BAD, warn};
use crate::text::one_line;

/// How an iteration's changes are kept.
pub enum Keeping<'a> {
    /// In the tree, as last seen.
    Uncommitted(Stall),
    Commits(Box<Checkout<'a>>),
}

impl Keeping<'_> {
    pub fn uncommitted(folder: &Path) -> Result<Self> {
        Ok(Self::Uncommitted(Stall::starting_from(Some(fingerprint(folder)?))))
    }
}

pub struct Run<'a> {
    caller: Caller<'a>,
    keeping: Keeping<'a>,
    tally: Tally,
}

struct Done {
    changed: bool,
    /// The completion signal, with the check passing.
    signalled: bool,
}

impl<'a> Run<'a> {
    pub fn new(caller: Caller<'a>, keeping: Keeping<'a>) -> Self {
        let settings = caller.settings;
        let (threshold, has_check) = (settings.completion.threshold, settings.checks.is_some());
        Self { caller, keeping, tally: Tally::new(Rules { threshold, stall_limit: settings.stall_limit, has_check }) }
    }

    pub fn until_halted(&mut self) -> Halt {
        loop {
            if let Err(halt) = self.run_iteration() {
                return halt;
            }
        }
    }

    /// Tidies up, and gives the record and the number of pull requests merged.
    pub fn close(self) -> (RunRecord, u32) {
        let Keeping::Commits(mut checkout) = self.keeping else { return (self.caller.runner.record, 0) };
        if let Err(error) = checkout.close() {
            warn(format!("Could not tidy up: {error:#}"));
        }
        (self.caller.runner.record, checkout.merged)
    }

    fn run_iteration(&mut self) -> Result<(), Halt> {
        let record = &self.caller.runner.record;
        let before = record.spent();
        if let Some(ending) = self.tally.ending(record.limits(), &before) {
            return Err(ending.into());
        }
        self.caller.runner.check_halt()?;
        self.caller.next_iteration();
        let iterated = self.iterate();
        let counted = self.count(iterated);
        let caller = &mut self.caller;
        let total = caller.runner.record.spent().dollars;
        caller.screen.cost(total - before.dollars, total);
        let recorded = caller.runner.record.iteration(std::mem::take(&mut caller.iteration));
        counted.and(recorded.map_err(Halt::from))
    }

    fn count(&mut self, iterated: Result<Option<Done>, Stop>) -> Result<(), Halt> {
        let (caller, tally) = (&mut self.caller, &mut self.tally);
        match iterated {
            Ok(None) => {}
            Ok(Some(Done { changed, signalled })) => {
                caller.runner.record.count_iteration();
                tally.succeeded(changed, signalled);
                if signalled {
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
        match &mut self.keeping {
            Keeping::Uncommitted(seen) => in_place(caller, seen).map(Some),
            Keeping::Commits(checkout) => {
                if checkout.prepare(caller)? == Prepared::ForDelivery {
                    let merged = checkout.deliver(caller)?;
                    return Ok(merged.then_some(Done { changed: true, signalled: false }));
                }
                with_commit(caller, checkout).map(Some)
            }
        }
    }
}

/// With no commit to hold back, a failing check is no error: it is what the next iteration works on.
fn in_place(caller: &mut Caller<'_>, seen: &mut Stall) -> Result<Done, Stop> {
    let answer = work_and_review(caller, None)?;
    let failure = caller.check()?;
    let (folder, signature) = (caller.runner.folder.clone(), failure.as_ref().map(|failure| failure.signature));
    let changed = seen.changed(fingerprint(&folder)?, signature);
    if caller.note_decisions(&answer.text)? {
        // The log is not the model's progress.
        seen.changed(fingerprint(&folder)?, signature);
    }
    let signalled = is_signalled(&answer.text, &caller.settings.completion.signal) && failure.is_none();
    caller.iteration.summary = if changed { "changed files".into() } else { idle(caller, &answer, signalled)? };
    caller.news.extend(failure.map(|failure| failure.explanation()));
    Ok(Done { changed, signalled })
}

fn with_commit(caller: &mut Caller<'_>, checkout: &mut Checkout<'_>) -> Result<Done, Stop> {
    checkout.hand_to_model()?;
    let answer = work_and_review(caller, Some(checkout.mark()?))?;
    caller.note_decisions(&answer.text)?;
    let (changed, signalled) =
        (checkout.has_changes()?, is_signalled(&answer.text, &caller.settings.completion.signal));
    if !changed {
        caller.iteration.summary = idle(caller, &answer, signalled)?;
        let failure = caller.check()?;
        // Leftovers may have been taken back, which leaves an earlier run's commit to see through.
        if failure.is_none() && checkout.owes_delivery() {
            return Ok(Done { changed: checkout.deliver(caller)?, signalled });
        }
        let signalled = signalled && failure.is_none();
        caller.news.extend(failure.map(|failure| failure.explanation()));
        return Ok(Done { changed, signalled });
    }
    caller.iteration.summary = checkout.check_and_commit(caller, &answer.text)?;
    checkout.deliver(caller)?;
    Ok(Done { changed, signalled })
}

fn work_and_review(caller: &mut Caller<'_>, start: Option<&str>) -> Result<Answer, Stop> {
    let answer = caller.work()?;
    caller.iteration.notes = iteration_notes(&answer.text);
    caller.review(&answer.text, start)?;
    Ok(answer)
}

/// Reports an iteration that changed nothing. If denied tools are why, the next would only be denied them again.
fn idle(caller: &Caller<'_>, answer: &Answer, signalled: bool) -> Result<String, Halt> {
    if let Some(advice) = denial_advice(&answer.denials, "").filter(|_| !signalled) {
        return Err(needs_person(advice).into());
    }
    caller.screen.tell("No changes");
    Ok("no changes".into())
}

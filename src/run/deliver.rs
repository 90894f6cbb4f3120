//! From a commit that passed to a merged pull request: push, propose, wait, fix, merge.

use anyhow::Result;

use super::calls::Caller;
use super::checkout::Checkout;
use super::commit::refused;
use super::fix_attempts::FixAttempts;
use super::github::merge_gate::{Pull, PullState};
use super::github::report::Report;
use super::github::wait_for_ci::{Watch, Watched};
use super::hosting::Hosting;
use super::unfinished;
use super::{Stop, needs_person};
use crate::runner::Halt;
use crate::runner::git::in_turn;
use crate::sys::terminal::{GOOD, WARY};
use crate::text::units::counted;

/// A base that moves faster than CI runs would otherwise be chased for ever.
const MOST_CATCH_UPS: u32 = 10;

impl Checkout<'_> {
    /// Says whether a pull request was merged.
    pub fn deliver(&mut self, caller: &mut Caller<'_>) -> Result<bool, Stop> {
        let Some(hosting) = self.hosting else {
            self.forget()?;
            return Ok(false);
        };
        let mut ci_fixes = FixAttempts::up_to(hosting.rules.fixes);
        let mut review_fixes = FixAttempts::up_to(hosting.rules.review_fixes);
        let mut catch_ups = 0;
        let mut replies = Vec::new();
        let mut has_resolved = false;
        loop {
            let pull = self.publish(caller, hosting)?;
            self.post_replies(caller, hosting, &pull, &std::mem::take(&mut replies))?;
            let report = self.report(caller)?;
            let work = self.current()?;
            let url = &pull.url;
            let watch = Watch { hosting, tree: self.tree, commit: self.mark()?, start: &work.start, report };
            match watch.until_settled(caller, &pull)? {
                Watched::Merged(merged) => {
                    caller.screen.say(GOOD, format!("Merged {url}"));
                    caller.iteration.summary = format!("merged: {}", work.message.subject);
                    self.merged += 1;
                    self.finish(caller, hosting, &merged)?;
                    return Ok(true);
                }
                Watched::Comments(points) if review_fixes.any_left() => {
                    replies = self.answer_reviews(caller, &points, &mut review_fixes)?;
                }
                Watched::Comments(points) if hosting.rules.strategy.is_some() => {
                    let count = counted(points.len(), "review comment");
                    let tried = counted(review_fixes.made(), "attempt");
                    let advice = "answer them, run again, or raise --review-retry-max";
                    return Err(needs_person(format!("{url} has {count} unanswered after {tried}; {advice}")).into());
                }
                watched @ (Watched::Ready | Watched::Comments(_)) => {
                    if let Watched::Comments(points) = watched {
                        caller.screen.say(WARY, format!("Unanswered: {}", counted(points.len(), "review comment")));
                    }
                    caller.screen.say(GOOD, format!("{url} is yours to merge"));
                    caller.iteration.summary = format!("left open: {}", work.message.subject);
                    self.left_ready = work.passed.clone();
                    return Ok(false);
                }
                Watched::Red(failed) => self.fix_ci(caller, hosting, url, &failed, &mut ci_fixes)?,
                Watched::Behind if catch_ups == MOST_CATCH_UPS => {
                    return Err(needs_person(format!("{url} keeps falling behind {}; merge it", work.base)).into());
                }
                Watched::Behind => {
                    catch_ups += 1;
                    self.merge_base(caller, hosting, url, &mut has_resolved)?;
                }
            }
        }
    }

    /// Whether a commit has passed, and has not been seen through CI by this run.
    pub fn owes_delivery(&self) -> bool {
        self.work.as_ref().is_some_and(|work| work.passed.is_some() && work.passed != self.left_ready)
    }

    /// What has been spent since the last report is put down to this branch.
    fn report(&mut self, caller: &Caller<'_>) -> Result<Report> {
        let total = caller.runner.record.spent().dollars;
        let new = total - std::mem::replace(&mut self.dollars_reported, total);
        if new > 0.0 {
            self.update(|work| *work.dollars.get_or_insert_default() += new)?;
        }
        let work = self.current()?;
        Ok(Report {
            goal: self.screening.mask(&work.goal),
            check_result: self.screening.mask(&work.check_result),
            needs_review: work.needs_review.iter().map(|item| self.screening.mask(item)).collect(),
            dollars: work.dollars.unwrap_or_default(),
        })
    }

    /// Pushes the commit that passed, and gives the branch's pull request, which is opened only if there is none.
    fn publish(&mut self, caller: &mut Caller<'_>, hosting: &Hosting) -> Result<Pull, Stop> {
        let branch = self.current()?.branch.clone();
        match caller.retrying(|| hosting.gh.pull_of(&branch))? {
            Some(pull) if pull.state == PullState::Merged => {
                caller.retrying(|| hosting.fetch_pull(self.tree, &pull))?;
                if self.tree.holds(&pull.head_ref_oid, self.mark()?)? {
                    return Ok(pull);
                }
                self.carry_over(caller, hosting, &pull)?;
            }
            Some(pull) if pull.state == PullState::Closed => return Ok(pull),
            _ => {}
        }
        let report = self.report(caller)?;
        let work = self.current()?;
        let commit = self.mark()?;
        if let Err(refusal) = caller.retrying(|| hosting.remote.push(self.tree, commit, &work.branch))? {
            self.update(|work| work.passed = None)?;
            return Err(refused(caller, "push", &refusal));
        }
        // Looked up at each try, since a request that seemed to fail may have opened it.
        let pull = caller.retrying(|| match hosting.gh.pull_of(&work.branch)? {
            Some(pull) => Ok(pull),
            None => hosting.gh.open_pull(
                &work.branch,
                &work.base,
                &work.message.subject,
                &report.written_into(&work.message.body),
            ),
        })?;
        caller.iteration.pull_request = Some(pull.url.clone());
        caller.announce(&format!("Pushed {commit:.7} to {}", pull.url))?;
        self.proposed = Some(pull.url.clone());
        Ok(pull)
    }

    /// A person merged the pull request during the iteration, so its commits need a new branch.
    fn carry_over(&mut self, caller: &mut Caller<'_>, hosting: &Hosting, merged: &Pull) -> Result<(), Halt> {
        let tree = self.tree;
        let old = self.current()?.branch.clone();
        let new = self.fresh_name();
        caller.screen.tell(format!("{} has been merged; going on in {new}", merged.url));
        let start = caller.retrying(|| hosting.fetch_base(tree))?;
        let before = tree.head()?;
        tree.switch_to_new(&new, &before)?;
        let rebased = caller.cancellable(|| tree.rebase(&merged.head_ref_oid, &start));
        if !matches!(rebased, Ok(Ok(()))) {
            tree.switch(&old)?;
            in_turn(tree, || tree.delete_branch(&new, &before))?;
            let base = &hosting.base;
            drop(rebased?);
            return Err(needs_person(format!("the last commits on {old} conflict with {base}; move them there")).into());
        }
        let passed = Some(tree.head()?);
        self.update(|work| {
            work.branch = new;
            work.start = start;
            work.passed = passed;
            // These were reported on the pull request that was merged.
            work.needs_review.clear();
            work.dollars = None;
        })?;
        unfinished::forget(self.lock, &old)?;
        self.protect(caller)?;
        in_turn(tree, || tree.delete_branch(&old, &before))?;
        Ok(())
    }
}

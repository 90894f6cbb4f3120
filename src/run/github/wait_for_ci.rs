//! Waits on one pushed commit, and merges it when the gate allows.

use anyhow::Result;

use super::ci::{CONFIGURATION, configures_ci};
use super::ci::{Check, Ci, CiState, Required, Rollup};
use super::merge_gate::{Head, Look, MergeDecision, Pull, conflict, decide, is_green, pause_before_next_look};
use super::report::Report;
use super::reviews::{Point, Reviews};
use super::wait_for_review::ReviewWait;
use crate::run::calls::Caller;
use crate::run::hosting::Hosting;
use crate::run::needs_person;
use crate::runner::Halt;
use crate::runner::git::Tree;
use crate::status::announce;
use crate::sys::clock::Stopwatch;
use crate::sys::terminal::WARY;
use crate::text::one_line;

/// A merge can be refused only because another landed in the same moment.
const MOST_REFUSALS: u32 = 3;
/// GitHub shows a pull request as open for a moment after it has left the queue to be merged.
const MOST_LOOKS_UNMERGED: u32 = 3;

pub struct Watch<'a> {
    pub hosting: &'a Hosting,
    pub tree: &'a Tree,
    pub commit: &'a str,
    /// The commit of the base at which the branch began.
    pub start: &'a str,
    pub report: Report,
}

pub enum Watched {
    Merged(Box<Pull>),
    Ready,
    Red(Vec<Check>),
    Comments(Vec<Point>),
    /// It lacks the base's newest commit, and conflicts with it or must be up to date.
    Behind,
}

/// How far asking for the merge has got.
#[derive(Default)]
struct Asking {
    refusals: u32,
    accepted: bool,
    looks_unmerged: u32,
}

impl Watch<'_> {
    pub fn until_settled(&self, caller: &mut Caller<'_>, pull: &Pull) -> Result<Watched, Halt> {
        let Hosting { gh, rules, base, .. } = self.hosting;
        let required = caller.retrying(|| gh.required_checks(base))?;
        let since = Stopwatch::start();
        let mut waits = rules.waits;
        let mut shown = String::new();
        let mut asking = Asking::default();
        let mut ci = Ci::Unknown;
        let mut review_wait = ReviewWait::default();
        let mut body_sent = String::new();
        let ignored = self.ignored(&required);
        loop {
            // Read before asking, so that a slow answer cannot pass for one given after the settling time.
            let waited = since.elapsed();
            let (pull, checks) = caller.retrying(|| Ok((gh.pull(pull.number)?, gh.checks(self.commit)?)))?;
            let checks = checks.ignoring(&ignored);
            self.update_body(caller, &pull, &checks, &mut body_sent)?;
            if checks.shows_ci() {
                ci = Ci::Present;
            } else if ci == Ci::Unknown && waited >= waits.grace {
                ci = caller.retrying(|| self.ci())?;
            }
            let mut reviews = Reviews::default();
            let unreviewed = Look {
                pull: &pull,
                head: self.head_of(&pull)?,
                base,
                checks: &checks,
                required: &required,
                reviews: &Reviews::default(),
                ci,
                waited,
            };
            if is_green(&unreviewed, &waits) {
                reviews = caller.retrying(|| gh.reviews(&pull))?;
                review_wait.name_strangers(caller, &reviews);
            }
            let look = Look { reviews: &reviews, ..unreviewed };
            let verdict = decide(&look, &waits, rules.strategy.is_some());
            let status = status(&checks, &verdict);
            if status != shown && verdict != MergeDecision::Merged {
                caller.screen.tell(&status);
                match verdict {
                    MergeDecision::AwaitReview(need) => {
                        announce::need(&mut caller.runner, format!("{} {need}", pull.url))?;
                    }
                    _ => caller.runner.record.doing(format!("{status} ({})", pull.url))?,
                }
                shown = status;
            }
            match verdict {
                MergeDecision::Merged => return Ok(Watched::Merged(pull.into())),
                MergeDecision::Ready => return Ok(Watched::Ready),
                MergeDecision::Red(failed) => return Ok(Watched::Red(failed)),
                MergeDecision::CatchUp => return Ok(Watched::Behind),
                MergeDecision::Conflict if self.lacks_base(caller)? => return Ok(Watched::Behind),
                MergeDecision::Conflict if waited >= waits.grace => {
                    return Err(needs_person(format!("{} {}", pull.url, conflict(base))).into());
                }
                MergeDecision::Answer(points) => return Ok(Watched::Comments(points)),
                MergeDecision::AwaitReview(need) => {
                    review_wait.pause(caller, rules, &format!("{} {need}", pull.url))?;
                    // The reviewer's time is not taken from CI's, nor from what GitHub gets to allow the merge.
                    waits.timeout = since.elapsed() + rules.waits.timeout;
                    if !checks.is_empty() {
                        waits.grace = since.elapsed() + rules.waits.grace;
                    }
                    continue;
                }
                MergeDecision::Stop(need) => return Err(needs_person(format!("{} {need}", pull.url)).into()),
                MergeDecision::Merge | MergeDecision::Enqueue if !asking.accepted => {
                    if self.ask_to_merge(caller, &pull, &mut asking)? {
                        // A merge queue runs CI again, so it gets the time that the first run had.
                        waits.timeout += waited;
                        continue;
                    }
                }
                MergeDecision::Merge | MergeDecision::Enqueue if asking.looks_unmerged == MOST_LOOKS_UNMERGED => {
                    let how =
                        if pull.is_merge_queue_enabled { "was dropped from the merge queue" } else { "is still open" };
                    return Err(needs_person(format!("{} {how}; its page says why", pull.url)).into());
                }
                MergeDecision::Merge | MergeDecision::Enqueue => asking.looks_unmerged += 1,
                MergeDecision::Wait(_) | MergeDecision::Conflict => {}
            }
            caller.runner.sleep(pause_before_next_look(waited, &waits), &mut |_| {})?;
        }
    }

    /// A check that has become required since the start counts again.
    fn ignored(&self, required: &Required) -> Vec<&str> {
        let named = self.hosting.rules.ignored_checks.iter();
        named.filter(|name| !required.names.contains(name)).map(String::as_str).collect()
    }

    /// If it does not, GitHub's word of a conflict is from before the push.
    fn lacks_base(&self, caller: &Caller<'_>) -> Result<bool, Halt> {
        let newest = caller.retrying(|| self.hosting.fetch_base(self.tree))?;
        Ok(!self.tree.holds(self.commit, &newest)?)
    }

    /// Each text is `sent` only once, and a failure does not hold up the work.
    fn update_body(&self, caller: &Caller<'_>, pull: &Pull, checks: &Rollup, sent: &mut String) -> Result<(), Halt> {
        let mut report = self.report.clone();
        report.needs_review.extend(checks.ignored_and_not_green().iter().map(|check| {
            let state = if check.state == CiState::Running { "had not finished" } else { "did not pass" };
            format!("The ignored check {} {state}.", check.name)
        }));
        let body = report.written_into(&pull.body);
        if body != pull.body && body != *sent {
            if let Err(error) = caller.attempt(|| self.hosting.gh.set_body(pull, &body))? {
                caller.screen.say(WARY, format!("The pull request's description was not updated: {error:#}"));
            }
            *sent = body;
        }
        Ok(())
    }

    /// Says whether GitHub took the request. After a refusal, the next look shows what changed.
    fn ask_to_merge(&self, caller: &Caller<'_>, pull: &Pull, asking: &mut Asking) -> Result<bool, Halt> {
        let asked = caller.attempt(|| match self.hosting.rules.strategy {
            Some(strategy) if !pull.is_merge_queue_enabled => self.hosting.gh.merge(pull, self.commit, strategy),
            _ => self.hosting.gh.enqueue(pull, self.commit),
        })?;
        if let Err(error) = &asked {
            let said = one_line(&format!("{error:#}"), 400);
            asking.refusals += 1;
            if asking.refusals == MOST_REFUSALS {
                return Err(needs_person(format!("{} could not be merged: {said}", pull.url)).into());
            }
            caller.screen.say(WARY, said);
        }
        asking.accepted = asked.is_ok();
        Ok(asking.accepted)
    }

    fn head_of(&self, pull: &Pull) -> Result<Head> {
        Ok(match pull.head_ref_oid.as_str() {
            head if head == self.commit => Head::Pushed,
            head if self.tree.holds(self.commit, head)? => Head::Earlier,
            _ => Head::Foreign,
        })
    }

    /// The base is asked too, so that deleting the workflows does not make a repository one without CI.
    fn ci(&self) -> Result<Ci> {
        for commit in [self.start, self.commit] {
            if self.tree.files_at(commit, CONFIGURATION)?.iter().any(|file| configures_ci(&file.to_string_lossy())) {
                return Ok(Ci::Present);
            }
        }
        self.hosting.gh.past_ci(self.start)
    }
}

fn status(checks: &Rollup, verdict: &MergeDecision) -> String {
    match verdict {
        MergeDecision::Wait(what) => format!("Checks: {}; waiting for {what}", checks.counts()),
        MergeDecision::AwaitReview(need) => format!("Checks: {}; waiting, since it {need}", checks.counts()),
        MergeDecision::Merge | MergeDecision::Enqueue | MergeDecision::Ready if checks.is_empty() => {
            "This repository has no CI, so nothing checked this pull request on GitHub".into()
        }
        _ => format!("Checks: {}", checks.counts()),
    }
}

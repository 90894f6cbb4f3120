//! When a session loop is done, and the verdict on each of its iterations.

use serde::{Deserialize, Serialize};

use super::checks::{Checked, Checks};
use super::claim;
use super::outcome::{Ending, Outcome};
use super::stall::{Stall, StallState};
use crate::engine::checks::CheckMark;
use crate::text::digest::Digest;
use crate::text::one_line;

pub const DEFAULT_PROMISE: &str = "DONE";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Goal {
    pub finish: Finish,
    /// Iterations without progress before giving up; zero is never.
    #[serde(rename = "patience")]
    pub stall_limit: u32,
    /// Whether a baseline of protected files lies beside the journal.
    pub protects: bool,
    /// The patterns that the user gave with `--protect`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patterns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    Promise(String),
    Checks(Checks),
    Both(String, Checks),
}

impl Finish {
    /// With neither, the default promise.
    pub fn new(promise: Option<String>, checks: Option<Checks>) -> Self {
        match (promise, checks) {
            (Some(promise), Some(checks)) => Self::Both(promise, checks),
            (None, Some(checks)) => Self::Checks(checks),
            (promise, None) => Self::Promise(promise.unwrap_or_else(|| DEFAULT_PROMISE.into())),
        }
    }

    pub fn promise(&self) -> Option<&str> {
        if let Self::Promise(promise) | Self::Both(promise, _) = self { Some(promise) } else { None }
    }

    pub fn checks(&self) -> Option<&Checks> {
        if let Self::Checks(checks) | Self::Both(_, checks) = self { Some(checks) } else { None }
    }
}

/// What shipkit saw for itself after an iteration.
#[derive(Debug, Default)]
pub struct Evidence {
    pub checked: Option<Checked>,
    /// Protected files that were changed or deleted.
    pub tampered: Vec<String>,
    /// The tree as the model left it, and as the check left it.
    pub trees: Option<(Digest, Digest)>,
}

impl Evidence {
    /// Whether nothing speaks against the work: no protected file has changed, and any check that ran has passed.
    pub fn is_sound(&self) -> bool {
        self.tampered.is_empty() && self.checked.as_ref().is_none_or(|checked| *checked == Checked::Passed)
    }

    /// What `shipkit status` shows of it. `None` if there was no check and nothing is wrong.
    pub fn mark(&self) -> Option<CheckMark> {
        if self.is_sound() { self.checked.as_ref().map(|_| CheckMark::Passed) } else { Some(CheckMark::Failed) }
    }

    /// Whether the tree or the way that the check fails has changed. What could not be seen counts as changed.
    pub fn shows_progress(&self, stall: &mut Stall) -> bool {
        let Some((worked, checked)) = self.trees else { return true };
        let failure = if let Some(Checked::Failed(failure)) = &self.checked { Some(failure.signature) } else { None };
        let changed = stall.changed(worked, failure);
        stall.rebase(checked);
        changed
    }

    /// The ending for a check that could not be started.
    pub fn cannot_start(&self) -> Option<Ending> {
        let Some(Checked::CannotStart { command, cause }) = &self.checked else { return None };
        let (command, cause) = (one_line(command, 200), one_line(cause, 300));
        Some(Outcome::Failed.because(format!(
            "the check `{command}` cannot start ({cause}); \
             install the program, activate its environment, or give another --check"
        )))
    }

    /// How the iteration went, in one line.
    pub fn summary(&self) -> String {
        let check = self.checked.as_ref().map(|checked| match checked {
            Checked::Passed => "the check passed".into(),
            Checked::Failed(failure) => failure.headline(),
            Checked::CannotStart { .. } | Checked::Interrupted => "the check did not run".into(),
        });
        let tampered = (!self.tampered.is_empty())
            .then(|| format!("protected files were touched: {}", one_line(&self.tampered.join(", "), 200)));
        check.into_iter().chain(tampered).collect::<Vec<_>>().join("; ")
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum IterationVerdict {
    End(Ending),
    Again { last_chance: bool },
}

impl Goal {
    /// The goal of a state file that someone else wrote.
    pub fn of_file(promise: Option<&str>) -> Self {
        Self {
            finish: Finish::new(promise.map(Into::into), None),
            stall_limit: 0,
            protects: false,
            patterns: Vec::new(),
        }
    }

    /// Judges an iteration. Success comes first, so it counts even when `limit` has been reached.
    pub fn judge(
        &self,
        reply: &str,
        evidence: &Evidence,
        stall: &mut Stall,
        limit: Option<Ending>,
    ) -> IterationVerdict {
        let promised = self.finish.promise().is_none_or(|promise| claim::is_given(reply, promise));
        let is_proven = evidence.is_sound() && (self.finish.checks().is_none() || evidence.checked.is_some());
        if promised && is_proven {
            return IterationVerdict::End(match self.finish.checks() {
                Some(checks) => Outcome::Verified.because(format!("{} passed", checks.listed())),
                None => Outcome::Claimed.because("the model says it is done; no check was run"),
            });
        }
        let blocked = || claim::blocked_reason(reply).map(|why| Outcome::Blocked.because(one_line(why, 500)));
        let progressed = evidence.shows_progress(stall);
        match (evidence.cannot_start().or_else(blocked), stall.count(progressed, self.stall_limit), limit) {
            (Some(ending), ..) => IterationVerdict::End(ending),
            (_, _, Some(mut ending)) | (_, StallState::Stalled(mut ending), _) => {
                if !is_proven {
                    ending.reason = format!("{}; {}", ending.reason, evidence.summary());
                }
                IterationVerdict::End(ending)
            }
            (_, stall_state, _) => IterationVerdict::Again { last_chance: stall_state == StallState::LastChance },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::checks::{DEFAULT_TIMEOUT, FailedExit, Failure};

    #[test]
    fn tampering_is_marked_as_a_failure_whatever_the_check_says() {
        let cases = [
            (None, false, None),
            (None, true, Some(CheckMark::Failed)),
            (Some(Checked::Passed), false, Some(CheckMark::Passed)),
            (Some(Checked::Passed), true, Some(CheckMark::Failed)),
            (Some(Checked::Interrupted), false, Some(CheckMark::Failed)),
        ];
        for (checked, tampered, expected) in cases {
            let evidence = Evidence { checked, tampered: Vec::from_iter(tampered.then(|| "a".into())), trees: None };
            assert_eq!(evidence.mark(), expected, "{evidence:?}");
        }
    }

    #[test]
    fn only_a_passing_check_with_nothing_tampered_is_verified() {
        let checks = || Checks::new(vec!["t".into()], DEFAULT_TIMEOUT);
        let failed = Checked::Failed(Failure {
            command: "t".into(),
            exit: FailedExit::Code(1),
            excerpt: String::new(),
            signature: Digest::of(""),
            log: "log".into(),
        });
        let unstartable = Checked::CannotStart { command: "t".into(), cause: "not found".into() };
        let (word, both, check) =
            (Finish::new(None, None), Finish::new(Some("DONE".into()), checks()), Finish::new(None, checks()));
        let (done, stuck) = ("<promise>DONE</promise>", "<blocked>no key</blocked>");
        // The finish, the reply, the check, whether a protected file changed, whether it is the last iteration.
        let cases = [
            (&word, done, None, false, true, Some(Outcome::Claimed)),
            (&word, done, None, true, false, None),
            (&word, "DONE", None, false, true, Some(Outcome::MaxIterationsReached)),
            (&both, done, Some(Checked::Passed), false, true, Some(Outcome::Verified)),
            (&both, "", Some(Checked::Passed), false, false, None),
            (&both, done, Some(failed.clone()), false, false, None),
            (&both, done, None, false, false, None),
            (&both, done, Some(Checked::Interrupted), false, false, None),
            (&check, "", Some(Checked::Passed), false, false, Some(Outcome::Verified)),
            (&check, done, Some(Checked::Passed), true, false, None),
            (&check, stuck, Some(failed), false, true, Some(Outcome::Blocked)),
            (&check, done, Some(unstartable), false, false, Some(Outcome::Failed)),
        ];
        for (index, (finish, reply, checked, tampered, last, expected)) in cases.into_iter().enumerate() {
            let goal = Goal { finish: finish.clone(), stall_limit: 3, protects: true, patterns: Vec::new() };
            let evidence =
                Evidence { checked, tampered: tampered.then(|| "a".into()).into_iter().collect(), trees: None };
            let limit = last.then(|| Outcome::MaxIterationsReached.because(""));
            let outcome = match goal.judge(reply, &evidence, &mut Stall::default(), limit) {
                IterationVerdict::End(ending) => Some(ending.outcome),
                IterationVerdict::Again { .. } => None,
            };
            assert_eq!(outcome, expected, "case {index}");
        }
    }
}

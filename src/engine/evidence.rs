//! What the verifier saw after an iteration. It is the only source of a success outcome.

use serde::{Deserialize, Serialize};

use super::checks::{CheckMark, Checked, listed};
use super::claim::Claim;
use super::outcome::{Ending, Outcome};
use super::trend::Trend;
use crate::text::one_line;

/// Loops can only ask it questions that take all of it into account.
#[derive(Debug)]
pub struct Evidence(Findings);

/// What goes into [`Evidence`]. Only `check/` fills it in, and a test holds the code to that.
#[derive(Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts about one iteration")]
pub struct Findings {
    pub commands: Vec<String>,
    /// `None` if there is no check.
    pub checked: Option<Checked>,
    /// What the guards hold against the work, whatever the check says.
    pub objections: Vec<Problem>,
    /// Neither the tree nor the way that the check fails has changed in this iteration.
    pub is_idle: bool,
    /// The tree is as it was before the work, and the check has not failed on it.
    pub is_unchanged: bool,
    /// Changes that a guard objected to, and that the model kept when it was sent back.
    pub kept: Vec<KeptChange>,
    /// The same, in work that has been delivered.
    pub kept_earlier: Vec<KeptChange>,
    /// The objections are all new, and the model may answer them with a reason.
    pub may_be_explained: bool,
    pub passed_before_work: bool,
    /// The check passed and then failed on the same files.
    pub is_flaky: bool,
    /// The check was failing already, or fails only on tests that were written ahead of their code.
    pub is_failure_expected: bool,
    /// The failing tests that also failed before the work began.
    pub old_failures: Vec<String>,
    pub trend: Trend,
}

/// A change that only a person can judge.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeptChange {
    pub change: String,
    /// In the model's words.
    pub reason: String,
}

impl std::fmt::Display for KeptChange {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} (the model's reason: \"{}\")", self.change, self.reason)
    }
}

#[derive(Clone, Debug)]
pub struct Problem {
    /// One clause, for the user.
    pub headline: String,
    /// All that the model is told.
    pub explanation: String,
}

/// Why the work cannot be accepted as it is.
pub enum Fault {
    /// No part of the work can stand.
    Guard(Problem),
    /// The work may only be unfinished.
    Check(Problem),
}

/// Finished work. Its field is private, so that no loop can succeed without [`Evidence`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Success(Grade);

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Grade {
    /// The model kept a change that a guard objects to, so a person must look at it.
    NeedsReview,
    /// Only the model's word stands behind it.
    Claimed,
    /// shipkit ran the user's check, it passed, and no guard objects.
    Verified,
}

impl Success {
    pub fn is_verified(self) -> bool {
        self.0 == Grade::Verified
    }

    pub fn needs_review(self) -> bool {
        self.0 == Grade::NeedsReview
    }

    pub fn word(self) -> &'static str {
        self.0.into()
    }
}

impl Evidence {
    pub fn new(findings: Findings) -> Self {
        Self(findings)
    }

    /// For a loop that has no check and no guard, and does not watch the tree.
    pub fn unchecked() -> Self {
        Self(Findings::default())
    }

    /// The ending, if the model says that the work is done and nothing speaks against that.
    /// `grounds` is how it said so, as in "every step is ticked".
    pub fn accept(&self, claim: &Claim, grounds: &str) -> Option<Ending> {
        if *claim == Claim::Done { self.judge_done(grounds).ok() } else { None }
    }

    /// Like [`Self::accept`], once the model has said so.
    pub fn judge_done(&self, grounds: &str) -> Result<Ending, Fault> {
        if let Some(fault) = self.fault() {
            return Err(fault);
        }
        let checks = listed(&self.0.commands);
        let (grade, rest) = match (self.0.checked.is_some(), self.0.is_unchanged) {
            (true, false) => (Grade::Verified, format!(", and {}", self.passed())),
            (true, true) => (Grade::Claimed, format!(", but there was no change, and {checks} passed without one")),
            (false, false) => (Grade::Claimed, "; no check was run".into()),
            (false, true) => (Grade::Claimed, ", but there was no change; no check was run".into()),
        };
        Ok(self.success(grade, format!("{grounds}{rest}")))
    }

    /// Like [`Self::judge_done`], for one step among several, which may leave an expected failure to later ones.
    pub fn judge_step(&self, grounds: &str) -> Result<Ending, Fault> {
        match self.judge_done(grounds) {
            Err(Fault::Check(_)) if self.0.is_failure_expected => {
                let checks = listed(&self.0.commands);
                Ok(self.success(Grade::Claimed, format!("{grounds}, but {checks} does not pass yet")))
            }
            judged => judged,
        }
    }

    /// Like [`Self::accept`], where a passing check is the whole goal.
    pub fn accept_check(&self) -> Option<Ending> {
        (self.mark() == Some(CheckMark::Passed)).then(|| self.success(Grade::Verified, self.passed()))
    }

    fn passed(&self) -> String {
        let before = if self.0.passed_before_work { ", as it also did before the work" } else { "" };
        format!("{} passed{before}", listed(&self.0.commands))
    }

    fn success(&self, grade: Grade, reason: String) -> Ending {
        let kept: Vec<_> = self.0.kept_earlier.iter().chain(&self.0.kept).map(KeptChange::to_string).collect();
        if kept.is_empty() {
            return Outcome::Success(Success(grade)).because(reason);
        }
        Outcome::Success(Success(Grade::NeedsReview)).because(format!("{reason}. To review: {}", kept.join("; ")))
    }

    pub fn kept_changes(&self) -> &[KeptChange] {
        &self.0.kept
    }

    /// Whether the model could settle every objection by giving its reason.
    pub fn may_be_explained(&self) -> bool {
        self.0.may_be_explained
    }

    pub fn trend(&self) -> &Trend {
        &self.0.trend
    }

    /// What the model is told of a check that ran before any work. Empty if it passed.
    pub fn starting_point(&self) -> String {
        let told = self.check_problem().map(|problem| format!("Before any work:\n{}", problem.explanation));
        told.unwrap_or_default()
    }

    pub fn fault(&self) -> Option<Fault> {
        let check = self.check_problem();
        if self.0.objections.is_empty() {
            return check.map(Fault::Check);
        }
        let problems: Vec<_> = self.0.objections.iter().chain(&check).collect();
        let headlines: Vec<_> = problems.iter().map(|problem| problem.headline.as_str()).collect();
        let explanations: Vec<_> = problems.iter().map(|problem| problem.explanation.as_str()).collect();
        Some(Fault::Guard(Problem { headline: headlines.join("; "), explanation: explanations.join("\n") }))
    }

    /// The ending for a check that could not be started.
    pub fn cannot_start(&self) -> Option<Ending> {
        let Some(Checked::CannotStart { .. }) = &self.0.checked else { return None };
        let advice = "install the program, activate its environment, or give another --check";
        Some(Outcome::Failed.because(format!("{}; {advice}", self.check_problem()?.headline)))
    }

    /// What could not be seen counts as progress.
    pub fn shows_progress(&self) -> bool {
        !self.0.is_idle
    }

    pub fn is_unchanged(&self) -> bool {
        self.0.is_unchanged
    }

    /// What `shipkit status` shows of it. `None` if there was no check and nothing is wrong.
    pub fn mark(&self) -> Option<CheckMark> {
        if self.is_sound() { self.0.checked.as_ref().map(|_| CheckMark::Passed) } else { Some(CheckMark::Failed) }
    }

    /// How the iteration went, in one line.
    pub fn summary(&self) -> String {
        match self.fault() {
            Some(fault) => fault.into_problem().headline,
            None if self.0.checked.is_some() => "the check passed".into(),
            None => String::new(),
        }
    }

    fn is_sound(&self) -> bool {
        self.fault().is_none()
    }

    fn check_problem(&self) -> Option<Problem> {
        match self.0.checked.as_ref()? {
            Checked::Passed => None,
            Checked::Failed(failure) => {
                let mut headline = format!("the check {}", failure.headline());
                let mut lines = Vec::new();
                if self.0.is_flaky {
                    headline = format!("the check is flaky: it passed, and then {}", failure.headline());
                    lines.push(
                        "The check is flaky: it passed and then failed on the same files. Find the cause.".into(),
                    );
                }
                lines.extend(self.0.trend.worsening().map(|counts| format!("That made things worse ({counts}).")));
                lines.push(failure.explanation());
                if !self.0.old_failures.is_empty() {
                    let names = one_line(&self.0.old_failures.join(", "), 500);
                    lines.push(format!("These also failed before the work began: {names}"));
                }
                Some(Problem { headline, explanation: lines.join("\n") })
            }
            Checked::CannotStart { command, cause } => {
                let rest = format!("check `{}` cannot start ({})", one_line(command, 200), one_line(cause, 300));
                Some(Problem { headline: format!("the {rest}"), explanation: format!("The {rest}.") })
            }
        }
    }
}

impl Fault {
    pub fn into_problem(self) -> Problem {
        let (Self::Guard(problem) | Self::Check(problem)) = self;
        problem
    }
}

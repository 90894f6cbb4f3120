//! When a session loop is done, and the verdict on each of its iterations.

use serde::{Deserialize, Serialize};

use super::checks::Checks;
use super::claim::{Claim, DoneMark};
use super::evidence::Evidence;
use super::outcome::{Ending, Outcome};
use super::stall::{Stall, StallState};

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
    /// Whether the verifier's memory lies beside the journal. A loop that 0.1.0 started has none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub remembers: bool,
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
            remembers: false,
        }
    }

    pub fn claim_in(&self, reply: &str) -> Claim {
        Claim::read(reply, self.finish.promise().map(DoneMark::Promise))
    }

    /// The ending, if the goal is met. `grounds` names the claim, where one is needed.
    pub fn success(&self, claim: &Claim, evidence: &Evidence, grounds: &str) -> Option<Ending> {
        match self.finish {
            Finish::Checks(_) => evidence.accept_check(),
            Finish::Promise(_) | Finish::Both(..) => evidence.accept(claim, grounds),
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
        let claim = self.claim_in(reply);
        let success = self.success(&claim, evidence, "the model says it is done");
        let blocked = claim.blocked().map(|reason| Outcome::Blocked.because(reason));
        if let Some(ending) = success.or_else(|| evidence.cannot_start()).or(blocked) {
            return IterationVerdict::End(ending);
        }
        match (limit, stall.count(evidence.shows_progress(), self.stall_limit)) {
            (Some(mut ending), _) | (None, StallState::Stalled(mut ending)) => {
                if let Some(fault) = evidence.fault() {
                    ending.reason = format!("{}; {}", ending.reason, fault.into_problem().headline);
                }
                IterationVerdict::End(ending)
            }
            (None, state) => IterationVerdict::Again { last_chance: state == StallState::LastChance },
        }
    }
}

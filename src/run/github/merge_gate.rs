//! Whether a pull request may be merged. Only the commit that was pushed and went green ever is.

use std::time::Duration;

use serde::Deserialize;

use super::ci::{Check, Ci, CiState, Required, Rollup};
use super::reviews::{Point, Reviews};
use crate::run::settings::Waits;
use crate::text::one_line;
use crate::text::units::format_duration;

/// A pull request, under the names that GitHub gives its fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pull {
    pub id: String,
    pub number: u64,
    pub url: String,
    #[serde(default)]
    pub body: String,
    pub state: PullState,
    pub base_ref_name: String,
    pub head_ref_oid: String,
    #[serde(default)]
    pub is_draft: bool,
    #[serde(default)]
    pub mergeable: String,
    #[serde(default)]
    pub merge_state_status: String,
    pub review_decision: Option<String>,
    #[serde(default)]
    pub is_merge_queue_enabled: bool,
    #[serde(default)]
    pub is_in_merge_queue: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum PullState {
    #[default]
    Open,
    Closed,
    Merged,
}

/// One look at a pull request, and at the checks of the commit that was pushed.
pub struct Look<'a> {
    pub pull: &'a Pull,
    pub head: Head,
    /// The branch that the user chose to merge into.
    pub base: &'a str,
    pub checks: &'a Rollup,
    pub required: &'a Required,
    /// Read only once the look [`is_green`].
    pub reviews: &'a Reviews,
    pub ci: Ci,
    pub waited: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    Pushed,
    /// GitHub still shows an earlier commit of the branch.
    Earlier,
    Foreign,
}

#[derive(Debug, PartialEq, Eq)]
pub enum MergeDecision {
    /// What it waits for.
    Wait(String),
    Red(Vec<Check>),
    Conflict,
    Answer(Vec<Point>),
    /// What a reviewer has to do, as a clause that can follow the pull request's address.
    AwaitReview(&'static str),
    /// All that CI can show is shown, and merging is a person's to do.
    Ready,
    Merge,
    Enqueue,
    /// The rules want the branch to hold the base's newest commit.
    CatchUp,
    Merged,
    /// What a person has to do, as a clause that can follow the pull request's address.
    Stop(String),
}

pub fn decide(look: &Look<'_>, waits: &Waits, merging: bool) -> MergeDecision {
    let verdict = of_pull(look)
        .or_else(|| of_checks(look, waits))
        .or_else(|| of_comments(look))
        .unwrap_or_else(|| if merging { of_rules(look, waits) } else { MergeDecision::Ready });
    match verdict {
        MergeDecision::Wait(what) if look.waited >= waits.timeout => failures(look).unwrap_or_else(|| {
            let limit = format_duration(waits.timeout);
            MergeDecision::Stop(format!(
                "was still waiting for {what} after {limit}; find out why, or raise --ci-timeout"
            ))
        }),
        verdict => verdict,
    }
}

/// Whether only reviews and branch rules are left to decide.
pub fn is_green(look: &Look<'_>, waits: &Waits) -> bool {
    of_pull(look).is_none() && of_checks(look, waits).is_none()
}

fn of_comments(look: &Look<'_>) -> Option<MergeDecision> {
    let points = look.reviews.unanswered();
    (!points.is_empty()).then_some(MergeDecision::Answer(points))
}

fn stop(need: &str) -> MergeDecision {
    MergeDecision::Stop(need.into())
}

fn of_pull(look: &Look<'_>) -> Option<MergeDecision> {
    let pull = look.pull;
    Some(match (pull.state, look.head) {
        (PullState::Merged, _) => MergeDecision::Merged,
        (PullState::Closed, _) => stop("was closed without being merged"),
        // GitHub does this by itself when the base is merged and deleted.
        _ if pull.base_ref_name != look.base => MergeDecision::Stop(format!(
            "now goes into {}, not {}; merge it if that is right",
            pull.base_ref_name, look.base
        )),
        (_, Head::Foreign) => stop("has a commit that this run did not push; look at it"),
        (_, Head::Earlier) => MergeDecision::Wait("GitHub to see the push".into()),
        _ if pull.is_in_merge_queue => MergeDecision::Wait("the merge queue".into()),
        // Before the checks, since GitHub starts no workflow for a pull request that conflicts.
        _ if pull.mergeable == "CONFLICTING" || pull.merge_state_status == "DIRTY" => MergeDecision::Conflict,
        _ => return None,
    })
}

pub fn conflict(base: &str) -> String {
    format!("conflicts with {base}; resolve the conflict on its branch")
}

/// `None` if nothing in CI stands in the way.
fn of_checks(look: &Look<'_>, waits: &Waits) -> Option<MergeDecision> {
    if look.checks.is_empty() {
        if look.waited < waits.grace.max(waits.settle) {
            return Some(MergeDecision::Wait("checks to start".into()));
        }
        let doubt = match (look.ci, look.required) {
            (Ci::Absent, Required { names, all_known: true }) if names.is_empty() => return None,
            (Ci::Absent | Ci::Unknown, Required { names, .. }) if names.is_empty() => {
                "and GitHub does not show whether the repository has CI"
            }
            _ => "although the repository has CI",
        };
        let waited = format_duration(waits.grace);
        return Some(MergeDecision::Stop(format!(
            "got no check in {waited}, {doubt}; start its checks, merge it yourself, or raise --ci-grace"
        )));
    }
    // Failures wait for the rest, so that one fix can answer them all.
    let running = look.checks.in_state(CiState::Running);
    if !running.is_empty() {
        return Some(MergeDecision::Wait(names(&running)));
    }
    if look.waited < waits.settle {
        return Some(MergeDecision::Wait("late checks to register".into()));
    }
    let halted = look.checks.in_state(CiState::Halted);
    let missing = look.checks.missing(&look.required.names);
    failures(look).or_else(|| match (halted.is_empty(), missing.is_empty()) {
        (false, _) => Some(MergeDecision::Stop(format!(
            "has checks that were cancelled or need approval ({}); run them again",
            names(&halted)
        ))),
        (_, false) => {
            Some(MergeDecision::Wait(format!("required checks to report ({})", one_line(&missing.join(", "), 200))))
        }
        _ => None,
    })
}

fn failures(look: &Look<'_>) -> Option<MergeDecision> {
    let failed = look.checks.in_state(CiState::Failed);
    (!failed.is_empty()).then(|| MergeDecision::Red(failed.into_iter().cloned().collect()))
}

fn of_rules(look: &Look<'_>, waits: &Waits) -> MergeDecision {
    let pull = look.pull;
    let is_overdue = look.waited >= waits.grace;
    if let Some(need) = look.reviews.awaited(pull.review_decision.as_deref()) {
        return MergeDecision::AwaitReview(need);
    }
    match pull.merge_state_status.as_str() {
        _ if pull.is_draft => stop("is a draft; mark it ready for review"),
        _ if pull.is_merge_queue_enabled => MergeDecision::Enqueue,
        "BEHIND" => MergeDecision::CatchUp,
        "CLEAN" | "HAS_HOOKS" => MergeDecision::Merge,
        "" if look.required.all_known => MergeDecision::Merge,
        "UNSTABLE" if !look.checks.ignored_and_not_green().is_empty() => MergeDecision::Merge,
        // GitHub knows of a check that is not green: a new one, one that was since run again, or one hidden from us.
        "UNSTABLE" if is_overdue && look.checks.has_rerun => MergeDecision::Merge,
        "UNSTABLE" if is_overdue => stop("has a check that GitHub says is not green; see its page"),
        "BLOCKED" if is_overdue => stop("is held back by a branch rule; its page says which"),
        _ => MergeDecision::Wait("GitHub to allow the merge".into()),
    }
}

pub fn names(checks: &[&Check]) -> String {
    one_line(&checks.iter().map(|check| check.name.as_str()).collect::<Vec<_>>().join(", "), 200)
}

/// Looks often enough to notice the end of the settling time, and less often as a wait grows long.
pub fn pause_before_next_look(waited: Duration, waits: &Waits) -> Duration {
    (waits.settle / 6).max(waited / 10).clamp(Duration::from_millis(200), Duration::from_secs(15))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::CiState::{Failed, Halted, Passed, Running};
    use super::*;
    use crate::engine::seeded;
    use crate::run::github::ci::job;

    const WAITS: Waits =
        Waits { settle: Duration::from_secs(30), grace: Duration::from_mins(3), timeout: Duration::from_mins(30) };

    fn clean() -> Pull {
        Pull { merge_state_status: "CLEAN".into(), ..Pull::default() }
    }

    fn verdict(pull: &Pull, states: &[CiState], seconds: u64, change: impl FnOnce(&mut Look<'_>)) -> String {
        let checks =
            Rollup::new(states.iter().zip(0..).map(|(&state, id)| job(&format!("j{id}"), id, state)).collect());
        let waited = Duration::from_secs(seconds);
        let required = &Required { names: Vec::new(), all_known: true };
        let reviews = &Reviews::default();
        let mut look =
            Look { pull, head: Head::Pushed, base: "", checks: &checks, required, reviews, ci: Ci::Present, waited };
        change(&mut look);
        format!("{:?}", decide(&look, &WAITS, true))
    }

    #[test]
    fn checks_decide_with_the_time_since_the_push() {
        let cases: [(&[CiState], u64, &str); 11] = [
            (&[], 179, "Wait(\"checks to start"),
            (&[], 180, "Stop(\"got no check in 3m"),
            (&[Passed], 29, "Wait(\"late checks"),
            (&[Passed], 30, "Merge"),
            (&[Passed], 9_999, "Merge"),
            (&[Passed, Running], 1_799, "Wait(\"j1"),
            (&[Passed, Running], 1_800, "Stop(\"was still waiting for j1 after 30m"),
            (&[Failed, Running], 60, "Wait"),
            (&[Failed, Running], 1_800, "Red"),
            (&[Failed, Halted], 60, "Red"),
            (&[Passed, Halted], 60, "Stop(\"has checks that were cancelled"),
        ];
        for (states, seconds, expected) in cases {
            let verdict = verdict(&clean(), states, seconds, |_| {});
            assert!(verdict.starts_with(expected), "{states:?} after {seconds}s: {verdict}");
        }
    }

    #[test]
    fn no_checks_are_merged_only_without_any_ci_and_after_the_grace() {
        assert!(verdict(&clean(), &[], 179, |look| look.ci = Ci::Absent).starts_with("Wait"));
        assert_eq!(verdict(&clean(), &[], 180, |look| look.ci = Ci::Absent), "Merge");
    }

    #[test]
    fn what_github_does_not_show_is_not_taken_for_no_ci_or_no_rules() {
        static HIDDEN: Required = Required { names: Vec::new(), all_known: false };
        let unsure = "does not show whether";
        assert!(verdict(&clean(), &[], 180, |look| look.ci = Ci::Unknown).contains(unsure));
        assert!(verdict(&clean(), &[], 180, |look| (look.ci, look.required) = (Ci::Absent, &HIDDEN)).contains(unsure));
        assert_eq!(verdict(&clean(), &[Passed], 30, |look| look.required = &HIDDEN), "Merge");
        assert!(verdict(&Pull::default(), &[Passed], 30, |look| look.required = &HIDDEN).starts_with("Wait"));
    }

    #[test]
    fn a_check_that_was_run_again_explains_why_github_is_not_content() {
        let checks = Rollup::new(vec![job("test", 1, Halted), job("test", 2, Passed)]);
        let pull = &Pull { merge_state_status: "UNSTABLE".into(), ..clean() };
        let required = &Required::default();
        let look = Look {
            pull,
            head: Head::Pushed,
            base: "",
            checks: &checks,
            required,
            reviews: &Reviews::default(),
            ci: Ci::Present,
            waited: WAITS.grace,
        };
        assert_eq!(decide(&look, &WAITS, true), MergeDecision::Merge);
    }

    #[test]
    fn branch_rules_decide_once_the_checks_are_green() {
        let status = |word: &str| Pull { merge_state_status: word.into(), ..clean() };
        let cases = [
            (status("BEHIND"), 60, "CatchUp"),
            (status("DIRTY"), 0, "Conflict"),
            (status("UNKNOWN"), 600, "Wait"),
            (status("UNSTABLE"), 60, "Wait"),
            (status("UNSTABLE"), 180, "Stop(\"has a check that GitHub says is not green"),
            (status(""), 60, "Merge"),
            (status("BLOCKED"), 60, "Wait"),
            (status("BLOCKED"), 180, "Stop(\"is held back"),
            (Pull { review_decision: Some("CHANGES_REQUESTED".into()), ..clean() }, 60, "AwaitReview(\"has a review"),
            (Pull { base_ref_name: "prod".into(), ..clean() }, 60, "Stop(\"now goes into prod"),
            (Pull { is_draft: true, ..clean() }, 60, "Stop(\"is a draft"),
            (Pull { is_merge_queue_enabled: true, ..status("BLOCKED") }, 60, "Enqueue"),
            (Pull { is_in_merge_queue: true, ..clean() }, 60, "Wait(\"the merge queue"),
        ];
        for (pull, seconds, expected) in cases {
            let verdict = verdict(&pull, &[Passed], seconds, |_| {});
            assert!(verdict.starts_with(expected), "{pull:?}: {verdict}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn nothing_but_the_settled_green_pushed_commit_is_merged(
            states in prop::collection::vec(prop::sample::select(vec![Passed, Passed, Running, Failed, Halted]), 0..3),
            head in prop::sample::select(vec![Head::Pushed, Head::Pushed, Head::Earlier, Head::Foreign]),
            seconds in prop::sample::select(vec![0_u64, 29, 30, 180, 1_800]),
            is_merge_queue_enabled: bool,
        ) {
            let verdict = verdict(&Pull { is_merge_queue_enabled, ..clean() }, &states, seconds, |look| look.head = head);
            let green = !states.is_empty() && states.iter().all(|&state| state == Passed);
            prop_assert_eq!(verdict == "Merge" || verdict == "Enqueue", green && head == Head::Pushed && seconds >= 30);
        }
    }
}

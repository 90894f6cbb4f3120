//! The checks that GitHub reports on one commit.

use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub name: String,
    pub source: Source,
    /// What made it: the app, workflow and event. A later check of the same origin and name replaces an earlier one.
    pub origin: String,
    /// The number of the workflow run's suite that it belongs to; 0 if there is none.
    pub suite: u64,
    /// GitHub's number for it, which only rises; 0 if it gave none.
    pub id: u64,
    /// In ISO 8601, or empty.
    pub started: String,
    pub state: CiState,
    pub url: String,
    /// What it says of itself. For a service outside GitHub, this stands in for a log.
    pub summary: String,
}

impl Check {
    /// The number under which a job's log is kept, which also ends the job's address.
    pub fn job(&self) -> Option<u64> {
        let id = if self.id == 0 { self.url.rsplit_once("/job/")?.1.parse().ok()? } else { self.id };
        (self.source == Source::Job).then_some(id)
    }
}

/// The checks that a branch's rules ask for.
#[derive(Clone, Debug, Default)]
pub struct Required {
    pub names: Vec<String>,
    /// False if GitHub would not show some of the rules.
    pub all_known: bool,
}

/// Whether a repository has CI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ci {
    Present,
    Absent,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// A job of GitHub Actions, whose log can be fetched.
    Job,
    Outside,
    /// A whole workflow run. It is known before its jobs are, and can fail without starting one.
    Workflow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CiState {
    Running,
    Passed,
    Failed,
    /// Cancelled, stale or waiting for approval: not green, and nothing that a change to the code would fix.
    Halted,
}

impl CiState {
    /// From a conclusion or a commit status. A word that GitHub adds later is not green.
    pub fn from_github(word: Option<&str>) -> Self {
        match word {
            None | Some("PENDING" | "EXPECTED") => Self::Running,
            Some("SUCCESS" | "NEUTRAL" | "SKIPPED") => Self::Passed,
            Some("FAILURE" | "ERROR" | "TIMED_OUT" | "STARTUP_FAILURE") => Self::Failed,
            Some(_) => Self::Halted,
        }
    }
}

/// The newest run of each check.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rollup {
    checks: Vec<Check>,
    /// Those that `--ignore-check` names.
    ignored: Vec<Check>,
    /// A run that was not green has been replaced by a later one.
    pub has_rerun: bool,
}

impl Rollup {
    pub fn new(mut checks: Vec<Check>) -> Self {
        // Of two that cannot be told apart in time, the one that is not green stands.
        checks.sort_by_key(|check| (check.id, check.started.clone(), check.state != CiState::Passed));
        let not_green = |checks: &[Check]| checks.iter().filter(|check| check.state != CiState::Passed).count();
        let before = not_green(&checks);
        let mut newest = BTreeMap::new();
        let mut replaced = Vec::new();
        for check in checks {
            replaced.extend(newest.insert((check.source, check.name.clone(), check.origin.clone()), check));
        }
        let mut checks: Vec<_> = newest.into_values().collect();
        // Two jobs of one workflow can share a name. If their run failed, the red one was not run again.
        let has_failed = |check: &Check, source| check.source == source && check.state == CiState::Failed;
        replaced.retain(|job| {
            let is_its_run = |run: &Check| run.suite == job.suite && run.origin == job.origin;
            has_failed(job, Source::Job)
                && checks.iter().any(|run| has_failed(run, Source::Workflow) && is_its_run(run))
        });
        checks.extend(replaced);
        Self { has_rerun: not_green(&checks) < before, checks, ignored: Vec::new() }
    }

    /// Sets aside the checks with these `names`.
    pub fn ignoring(self, names: &[&str]) -> Self {
        let (ignored, mut checks): (Vec<_>, Vec<_>) = self
            .checks
            .into_iter()
            .partition(|check| check.source != Source::Workflow && names.contains(&check.name.as_str()));
        // A workflow ends as its jobs did. One that still runs is waited for, since it may start other jobs.
        checks.retain(|run| {
            let explains =
                |job: &Check| job.source == Source::Job && job.origin == run.origin && job.state == run.state;
            run.source != Source::Workflow || run.state == CiState::Running || !ignored.iter().any(explains)
        });
        Self { checks, ignored, has_rerun: self.has_rerun }
    }

    pub fn ignored_and_not_green(&self) -> Vec<&Check> {
        self.ignored.iter().filter(|check| check.state != CiState::Passed).collect()
    }

    /// Whether there is any check, if only an ignored one.
    pub fn shows_ci(&self) -> bool {
        !self.checks.is_empty() || !self.ignored.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.checks.is_empty()
    }

    /// A workflow is named only where none of its jobs explains its state.
    pub fn in_state(&self, state: CiState) -> Vec<&Check> {
        let all: Vec<_> = self.checks.iter().filter(|check| check.state == state).collect();
        let has_job =
            |workflow: &Check| all.iter().any(|job| job.source == Source::Job && job.origin == workflow.origin);
        all.iter().copied().filter(|check| check.source != Source::Workflow || !has_job(check)).collect()
    }

    pub fn missing<'a>(&self, required: &'a [String]) -> Vec<&'a str> {
        let reported =
            |name: &str| self.checks.iter().any(|check| check.source != Source::Workflow && check.name == name);
        required.iter().map(String::as_str).filter(|name| !reported(name)).collect()
    }

    /// For example: `2 running, 5 passed`.
    pub fn counts(&self) -> String {
        let words = [
            (CiState::Running, "running"),
            (CiState::Passed, "passed"),
            (CiState::Failed, "failed"),
            (CiState::Halted, "halted"),
        ];
        let counts = words.map(|(state, word)| (self.in_state(state).len(), word));
        let counts = counts.into_iter().chain([(self.ignored.len(), "ignored")]);
        let parts: Vec<_> =
            counts.filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
        if parts.is_empty() { "none yet".into() } else { parts.join(", ") }
    }
}

/// Whether a file at `path`, from the top of a repository, sets up a CI service.
pub fn configures_ci(path: &str) -> bool {
    let yaml = [".yml", ".yaml"].iter().any(|ending| path.ends_with(ending));
    CONFIGURATION.iter().any(|known| path == *known || (yaml && path.starts_with(known)))
}

/// Files and folders in which CI services are set up.
pub const CONFIGURATION: &[&str] = &[
    ".github/workflows/",
    ".circleci/",
    ".buildkite/",
    ".semaphore/",
    ".woodpecker/",
    ".woodpecker.yml",
    ".travis.yml",
    ".cirrus.yml",
    ".drone.yml",
    ".appveyor.yml",
    "appveyor.yml",
    "azure-pipelines.yml",
    "Jenkinsfile",
];

#[cfg(test)]
pub fn job(name: &str, id: u64, state: CiState) -> Check {
    Check {
        name: name.into(),
        source: Source::Job,
        origin: "CI".into(),
        suite: 1,
        id,
        started: String::new(),
        state,
        url: String::new(),
        summary: String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_success_neutral_and_skipped_are_green() {
        let words =
            ["SUCCESS", "NEUTRAL", "SKIPPED", "CANCELLED", "STALE", "ACTION_REQUIRED", "STARTUP_FAILURE", "NEW"];
        let green: Vec<_> =
            words.into_iter().filter(|word| CiState::from_github(Some(word)) == CiState::Passed).collect();
        assert_eq!(green, ["SUCCESS", "NEUTRAL", "SKIPPED"]);
    }

    #[test]
    fn a_run_again_replaces_the_earlier_run_of_the_same_workflow_only() {
        let elsewhere = Check { origin: "Nightly".into(), ..job("test", 1, CiState::Failed) };
        let rollup =
            Rollup::new(vec![job("test", 3, CiState::Passed), job("test", 2, CiState::Failed), elsewhere.clone()]);
        assert_eq!(rollup.in_state(CiState::Failed), [&elsewhere]);
        assert_eq!(rollup.counts(), "1 passed, 1 failed");
    }

    #[test]
    fn a_red_job_is_not_hidden_by_its_namesake_in_a_workflow_run_that_failed() {
        let workflow = Check { source: Source::Workflow, ..job("CI", 1, CiState::Failed) };
        let earlier_run = Check { suite: 0, ..job("test", 1, CiState::Failed) };
        let red = job("test", 2, CiState::Failed);
        let rollup = Rollup::new(vec![workflow, earlier_run, red.clone(), job("test", 3, CiState::Passed)]);
        assert_eq!((rollup.in_state(CiState::Failed), rollup.has_rerun), (vec![&red], true));
    }

    #[test]
    fn an_ignored_job_takes_the_failure_of_its_workflow_with_it() {
        let workflow = Check { source: Source::Workflow, ..job("CI", 1, CiState::Failed) };
        let with = |state| Rollup::new(vec![workflow.clone(), job("lint", 2, CiState::Failed), job("test", 3, state)]);
        assert_eq!(with(CiState::Passed).ignoring(&["lint"]).counts(), "1 passed, 1 ignored");
        assert_eq!(with(CiState::Failed).ignoring(&["lint"]).counts(), "1 failed, 1 ignored");
        assert_eq!(Rollup::new(vec![workflow]).ignoring(&["CI"]).counts(), "1 failed");
    }

    #[test]
    fn without_numbers_only_a_later_start_replaces_a_failure() {
        for (started, counts) in [("", "1 failed"), ("2026-01-01T00:00:00Z", "1 passed")] {
            let passed = Check { started: started.into(), ..job("test", 0, CiState::Passed) };
            assert_eq!(Rollup::new(vec![job("test", 0, CiState::Failed), passed]).counts(), counts);
        }
    }

    #[test]
    fn a_job_without_a_number_is_known_by_its_address() {
        let at = |url: &str| Check { url: url.into(), ..job("test", 0, CiState::Failed) }.job();
        assert_eq!((at("https://github.com/a/b/actions/runs/1/job/23"), at("")), (Some(23), None));
    }

    #[test]
    fn a_workflow_is_named_only_when_no_job_explains_it() {
        let workflow = Check { source: Source::Workflow, ..job("CI", 1, CiState::Running) };
        let with = |state| Rollup::new(vec![workflow.clone(), job("test", 2, state)]);
        assert_eq!(with(CiState::Running).counts(), "1 running");
        assert_eq!(with(CiState::Passed).in_state(CiState::Running), [&workflow]);
        assert_eq!(with(CiState::Passed).missing(&["CI".into(), "test".into()]), ["CI"]);
    }

    #[test]
    fn ci_is_known_by_its_files() {
        assert!([".github/workflows/a.yaml", ".circleci/config.yml", "Jenkinsfile"].into_iter().all(configures_ci));
        assert!(![".github/workflows/README.md", ".github/dependabot.yml"].into_iter().any(configures_ci));
    }
}

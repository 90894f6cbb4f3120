//! What CI reports.

use serde_json::{Value, json};

use super::URL;

const WORKFLOW_OF_JOBS: &str = "CI";

/// One request for a commit's checks, however many pages it takes.
pub struct Look {
    pub commit: String,
    /// Which of the commits that were ever asked about it is, from 1.
    pub nth_commit: usize,
    /// Which request about this commit it is, from 1.
    pub nth_look: usize,
}

#[derive(Clone, Debug)]
pub struct Check {
    kind: Kind,
    name: String,
    /// `None` while it runs.
    conclusion: Option<&'static str>,
    pub(super) log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Job,
    Status,
    Workflow,
}

impl Check {
    /// A job of GitHub Actions that is still running.
    pub fn job(name: &str) -> Self {
        Self { kind: Kind::Job, name: name.into(), conclusion: None, log: String::new() }
    }

    /// A commit status, as services outside GitHub post them.
    pub fn status(name: &str) -> Self {
        Self { kind: Kind::Status, ..Self::job(name) }
    }

    /// A workflow run that has started no job.
    pub fn workflow(name: &str) -> Self {
        Self { kind: Kind::Workflow, ..Self::job(name) }
    }

    /// The workflow run that every job belongs to.
    pub fn run_of_the_jobs() -> Self {
        Self::workflow(WORKFLOW_OF_JOBS)
    }

    pub fn ended(self, conclusion: &'static str) -> Self {
        Self { conclusion: Some(conclusion), ..self }
    }

    pub fn passed(self) -> Self {
        self.ended("SUCCESS")
    }

    pub fn failed(self, log: &str) -> Self {
        Self { log: log.into(), ..self.ended("FAILURE") }
    }

    pub(super) fn is_workflow(&self) -> bool {
        self.kind == Kind::Workflow
    }

    pub(super) fn to_json(&self, id: usize) -> Value {
        let status = if self.conclusion.is_some() { "COMPLETED" } else { "IN_PROGRESS" };
        let suite = |workflow: usize, name: &str| {
            json!({"__typename": "CheckSuite", "databaseId": workflow + 1, "app": {"slug": "github-actions"}, "status": status,
                   "conclusion": self.conclusion, "url": format!("{URL}/commit/checks?check_suite_id={id}"),
                   "workflowRun": {"event": "pull_request", "workflow": {"databaseId": workflow, "name": name}}})
        };
        match self.kind {
            Kind::Workflow if self.name == WORKFLOW_OF_JOBS => suite(0, WORKFLOW_OF_JOBS),
            Kind::Workflow => suite(id + 1, &self.name),
            Kind::Job => json!({"__typename": "CheckRun", "databaseId": id, "name": self.name, "status": status,
                                "conclusion": self.conclusion, "checkSuite": suite(0, WORKFLOW_OF_JOBS),
                                "detailsUrl": format!("{URL}/actions/runs/1/job/{id}")}),
            Kind::Status => json!({"__typename": "StatusContext", "context": self.name, "description": self.log,
                                   "state": self.conclusion.unwrap_or("PENDING"), "targetUrl": "http://ci.localhost/1"}),
        }
    }
}

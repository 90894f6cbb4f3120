//! The checks of a commit. They are asked for by commit, since those of a pull request can be an earlier commit's.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::ci::{Check, Ci, CiState, Required, Rollup, Source};
use super::gh::{Gh, MOST_PAGES, accepted, fetch, items, send, text};
use super::repository::url_encoded;
use crate::runner::cancel;
use crate::runner::git::remote_error::ErrorKind;

const CHECKS: &str = "
query($owner: String!, $name: String!, $commit: GitObjectID!, $checksAfter: String, $suitesAfter: String) {
  repository(owner: $owner, name: $name) { object(oid: $commit) { ... on Commit {
    statusCheckRollup { contexts(first: 100, after: $checksAfter) {
      pageInfo { hasNextPage endCursor }
      nodes {
        ... on CheckRun { databaseId name status conclusion startedAt detailsUrl title summary checkSuite { ...origin } }
        ... on StatusContext { context state targetUrl description }
      }
    } }
    checkSuites(first: 100, after: $suitesAfter) {
      pageInfo { hasNextPage endCursor }
      nodes { status conclusion url ...origin }
    }
  } } }
}
fragment origin on CheckSuite { databaseId app { slug } workflowRun { event workflow { databaseId name } } }";

const PAST_CHECKS: &str = "
query($owner: String!, $name: String!, $base: GitObjectID!) {
  repository(owner: $owner, name: $name) {
    object(oid: $base) { ... on Commit { statusCheckRollup { state } } }
    pullRequests(last: 10) { nodes { commits(last: 1) { nodes { commit { statusCheckRollup { state } } } } } }
  }
}";

const LOG_TIMEOUT: Duration = Duration::from_mins(5);

impl Gh {
    pub fn checks(&self, commit: &str) -> Result<Rollup> {
        let mut checks = Vec::new();
        let mut variables = json!({"commit": commit});
        for _ in 0..MOST_PAGES {
            let found = self.query(CHECKS, variables.clone())?["object"].take();
            if found.is_null() {
                bail!("GitHub does not know the commit {commit}");
            }
            let contexts = &found["statusCheckRollup"]["contexts"];
            let suites = &found["checkSuites"];
            checks.extend(items(&contexts["nodes"]).iter().map(check_of));
            checks.extend(items(&suites["nodes"]).iter().filter_map(workflow_of));
            let pages = [("checksAfter", &contexts["pageInfo"]), ("suitesAfter", &suites["pageInfo"])];
            if pages.iter().all(|(_, page)| page["hasNextPage"] != true) {
                return Ok(Rollup::new(checks));
            }
            for (cursor, page) in pages.into_iter().filter(|(_, page)| page["endCursor"].is_string()) {
                variables[cursor] = page["endCursor"].clone();
            }
        }
        bail!("the list of checks on {commit} does not end")
    }

    /// By REST, since GraphQL refuses only the check runs that it finds, and `branch` may have none.
    /// Any other failure is left to the requests that follow, which try again or explain it.
    pub fn require_readable_checks(&self, branch: &str) -> Result<()> {
        match send(self.rest(&format!("commits/{}/check-runs?per_page=1", url_encoded(branch)))) {
            Err(error) if ErrorKind::of(&error) == ErrorKind::NotForToken => bail!(
                "gh's token cannot read the check runs of {}, so CI could not be followed. A fine-grained token cannot \
                 on a private repository: unset GH_TOKEN and GITHUB_TOKEN and use `gh auth login`, or use a classic \
                 token with the `repo` scope. In a workflow, grant `checks: read`",
                self.repository
            ),
            _ => Ok(()),
        }
    }

    /// The checks that branch protection or a ruleset requires on `branch`.
    pub fn required_checks(&self, branch: &str) -> Result<Required> {
        let branch = url_encoded(branch);
        let about = if_shown(fetch(self.rest(&format!("branches/{branch}"))))?.unwrap_or_default();
        let mut names: Vec<_> =
            items(&about["protection"]["required_status_checks"]["contexts"]).iter().map(text).collect();
        let pages = match send(self.rest(&format!("rules/branches/{branch}?per_page=100")).arg("--paginate")) {
            // A private repository on the free plan can have no rulesets.
            Err(error) if ErrorKind::of(&error) == ErrorKind::NotInPlan => Some(Vec::new()),
            pages => if_shown(pages)?,
        };
        let all_known = pages.is_some() && (about["protection"].is_object() || about["protected"] == false);
        for page in serde_json::Deserializer::from_slice(&pages.unwrap_or_default()).into_iter::<Vec<Value>>() {
            for rule in page.context("GitHub's list of rules cannot be read")? {
                let required = items(&rule["parameters"]["required_status_checks"]);
                names.extend(required.iter().map(|check| text(&check["context"])));
            }
        }
        Ok(Required { names, all_known })
    }

    /// Whether the commit `base` or a recent pull request was checked, which shows CI that has no file in the tree.
    pub fn past_ci(&self, base: &str) -> Result<Ci> {
        let found = self.query(PAST_CHECKS, json!({"base": base}))?;
        let base = &found["object"];
        let pulls = &found["pullRequests"]["nodes"];
        let heads = items(pulls).iter().map(|pull| &pull["commits"]["nodes"][0]["commit"]);
        Ok(if heads.chain([base]).any(|commit| !commit["statusCheckRollup"].is_null()) {
            Ci::Present
        } else if base.is_object() && pulls.is_array() {
            Ci::Absent
        } else {
            Ci::Unknown
        })
    }

    /// Streams a job's log to `take`. Unlike `gh run view --log-failed`, this works while other jobs still run.
    pub fn job_log(&self, job: u64, take: impl FnMut(&[u8])) -> Result<()> {
        // Logs hold colours. A current gh prints those only if asked to, and an older one does not know the flag.
        let knows_flag = self.gh().args(["help", "api"]).text()?.contains("--allow-escape-sequences");
        let request = self.rest(&format!("actions/jobs/{job}/logs")).timeout(LOG_TIMEOUT);
        let request = request.args(knows_flag.then_some("--allow-escape-sequences"));
        accepted(cancel::stream(request, "gh", take)?).map(drop)
    }
}

/// `None` if this server has no such address, or does not show it to this user.
fn if_shown<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(error) if ErrorKind::of(&error) != ErrorKind::Outage => Ok(None),
        answer => answer.map(Some),
    }
}

fn check_of(node: &Value) -> Check {
    if let Some(name) = node["context"].as_str() {
        let state = CiState::from_github(node["state"].as_str());
        let url = text(&node["targetUrl"]);
        let summary = text(&node["description"]);

        return Check {
            name: name.into(),
            source: Source::Outside,
            origin: String::new(),
            suite: 0,
            id: 0,
            started: String::new(),
            state,
            url,
            summary,
        };
    }
    let suite = &node["checkSuite"];
    Check {
        name: text(&node["name"]),
        source: if suite["workflowRun"].is_null() { Source::Outside } else { Source::Job },
        origin: origin_of(suite),
        suite: suite["databaseId"].as_u64().unwrap_or_default(),
        id: node["databaseId"].as_u64().unwrap_or_default(),
        started: text(&node["startedAt"]),
        state: state_of(node),
        url: text(&node["detailsUrl"]),
        summary: format!("{}\n{}", text(&node["title"]), text(&node["summary"])).trim().into(),
    }
}

/// Only the suites of Actions count: every other installed app gets one too, and may leave it queued for ever.
fn workflow_of(suite: &Value) -> Option<Check> {
    Some(Check {
        name: suite["workflowRun"]["workflow"]["name"].as_str()?.into(),
        source: Source::Workflow,
        origin: origin_of(suite),
        suite: suite["databaseId"].as_u64().unwrap_or_default(),
        id: suite["databaseId"].as_u64().unwrap_or_default(),
        started: String::new(),
        state: state_of(suite),
        url: text(&suite["url"]),
        summary: format!("The workflow ended as {}.", text(&suite["conclusion"])),
    })
}

fn origin_of(suite: &Value) -> String {
    let run = &suite["workflowRun"];
    format!("{} {} {}", suite["app"]["slug"], run["workflow"]["databaseId"], run["event"])
}

fn state_of(node: &Value) -> CiState {
    CiState::from_github(if node["status"] == "COMPLETED" { node["conclusion"].as_str() } else { None })
}

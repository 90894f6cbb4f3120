//! The checks of a commit. They are asked for by commit, since those of a pull request can be an earlier commit's.

use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::gh::{Gh, items, parse, text};
use crate::engine::pulls::ci::{Check, Rollup, Source, State};
use crate::engine::pulls::repository::url_encoded;
use crate::tools::process::{Seen, Stream};

const CHECKS: &str = "
query($owner: String!, $name: String!, $commit: GitObjectID!, $checksAfter: String, $suitesAfter: String) {
  repository(owner: $owner, name: $name) { object(oid: $commit) { ... on Commit {
    statusCheckRollup { contexts(first: 100, after: $checksAfter) {
      pageInfo { hasNextPage endCursor }
      nodes {
        ... on CheckRun { databaseId name status conclusion detailsUrl title summary checkSuite { ...origin } }
        ... on StatusContext { context state targetUrl description }
      }
    } }
    checkSuites(first: 100, after: $suitesAfter) {
      pageInfo { hasNextPage endCursor }
      nodes { databaseId status conclusion url ...origin }
    }
  } } }
}
fragment origin on CheckSuite { app { slug } workflowRun { event workflow { databaseId name } } }";

const PAST_CHECKS: &str = "
query($owner: String!, $name: String!, $base: GitObjectID!) {
  repository(owner: $owner, name: $name) {
    object(oid: $base) { ... on Commit { statusCheckRollup { state } } }
    pullRequests(last: 10) { nodes { commits(last: 1) { nodes { commit { statusCheckRollup { state } } } } } }
  }
}";

/// Far beyond what GitHub allows on a commit, so only a broken server reaches it.
const MOST_PAGES: usize = 200;
const LOG_TIMEOUT: Duration = Duration::from_mins(5);

impl Gh {
    pub fn checks(&self, commit: &str) -> Result<Rollup> {
        let (mut checks, mut variables) = (Vec::new(), json!({"commit": commit}));
        for _ in 0..MOST_PAGES {
            let found = self.query(CHECKS, variables.clone())?["object"].take();
            if found.is_null() {
                bail!("GitHub does not know the commit {commit}");
            }
            let (contexts, suites) = (&found["statusCheckRollup"]["contexts"], &found["checkSuites"]);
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

    /// The names of the checks that branch protection or a ruleset requires on `branch`.
    pub fn required_checks(&self, branch: &str) -> Result<Vec<String>> {
        let branch = url_encoded(branch);
        let protection = parse(&self.rest(&format!("branches/{branch}")).bytes()?)?["protection"].take();
        let mut names: Vec<_> = items(&protection["required_status_checks"]["contexts"]).iter().map(text).collect();
        let pages = match self.rest(&format!("rules/branches/{branch}?per_page=100")).arg("--paginate").bytes() {
            // A private repository on the free plan has no rulesets, and an older server no such address.
            Err(error) if ["HTTP 403", "HTTP 404"].iter().any(|code| error.to_string().contains(code)) => Vec::new(),
            pages => pages?,
        };
        for page in serde_json::Deserializer::from_slice(&pages).into_iter::<Vec<Value>>() {
            for rule in page.context("GitHub's list of rules cannot be read")? {
                let required = items(&rule["parameters"]["required_status_checks"]);
                names.extend(required.iter().map(|check| text(&check["context"])));
            }
        }
        Ok(names)
    }

    /// Whether the commit `base` or a recent pull request was checked, which shows CI that has no file in the tree.
    pub fn has_run_checks(&self, base: &str) -> Result<bool> {
        let found = self.query(PAST_CHECKS, json!({"base": base}))?;
        let heads = items(&found["pullRequests"]["nodes"]).iter().map(|pull| &pull["commits"]["nodes"][0]["commit"]);
        Ok(heads.chain([&found["object"]]).any(|commit| !commit["statusCheckRollup"].is_null()))
    }

    /// Streams a job's log to `take`. Unlike `gh run view --log-failed`, this works while other jobs still run.
    pub fn job_log(&self, job: u64, mut take: impl FnMut(&[u8])) -> Result<()> {
        // Logs hold colours. A current gh prints those only if asked to, and an older one does not know the flag.
        let knows_flag = self.gh().args(["help", "api"]).text()?.contains("--allow-escape-sequences");
        let request = self.rest(&format!("actions/jobs/{job}/logs")).timeout(LOG_TIMEOUT);
        let mut complaint = Vec::new();
        let exit = request.args(knows_flag.then_some("--allow-escape-sequences")).watch(|seen| {
            match seen {
                Seen::Output(Stream::Out, bytes) => take(bytes),
                Seen::Output(Stream::Err, bytes) => complaint.extend_from_slice(bytes),
                Seen::Tick => {}
            }
            ControlFlow::Continue(())
        })?;
        if !exit.succeeded() {
            bail!("gh could not fetch it: {}", String::from_utf8_lossy(&complaint).trim());
        }
        Ok(())
    }
}

fn check_of(node: &Value) -> Check {
    if let Some(name) = node["context"].as_str() {
        let state = State::from_github(node["state"].as_str());
        let (url, summary) = (text(&node["targetUrl"]), text(&node["description"]));
        return Check { name: name.into(), source: Source::Outside, origin: String::new(), id: 0, state, url, summary };
    }
    let suite = &node["checkSuite"];
    Check {
        name: text(&node["name"]),
        source: if suite["workflowRun"].is_null() { Source::Outside } else { Source::Job },
        origin: origin_of(suite),
        id: node["databaseId"].as_u64().unwrap_or_default(),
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
        id: suite["databaseId"].as_u64().unwrap_or_default(),
        state: state_of(suite),
        url: text(&suite["url"]),
        summary: format!("The workflow ended as {}.", text(&suite["conclusion"])),
    })
}

fn origin_of(suite: &Value) -> String {
    let run = &suite["workflowRun"];
    format!("{} {} {}", suite["app"]["slug"], run["workflow"]["databaseId"], run["event"])
}

fn state_of(node: &Value) -> State {
    State::from_github(node["conclusion"].as_str().filter(|_| node["status"] == "COMPLETED"))
}

//! Finding, opening and merging pull requests.

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use serde_json::{Value, json};

use super::gh::{Gh, items, send};
use super::merge_gate::Pull;
use super::repository::url_encoded;
use crate::run::settings::Strategy;

const ACCESS: &str = "
query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) {
    viewerPermission isArchived squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
  }
}";

const PULL_FIELDS: &str = "
fragment fields on PullRequest {
  id number url body state baseRefName headRefOid isDraft isCrossRepository mergeable mergeStateStatus reviewDecision
  isMergeQueueEnabled isInMergeQueue
}";

const PULL_OF_BRANCH: &str = "
query($owner: String!, $name: String!, $branch: String!) {
  repository(owner: $owner, name: $name) {
    pullRequests(headRefName: $branch, first: 30, orderBy: {field: CREATED_AT, direction: DESC}) { nodes { ...fields } }
  }
}";

const PULL_BY_NUMBER: &str = "
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { ...fields } }
}";

const REPOSITORY_ID: &str = "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id } }";

const OPEN: &str = "
mutation($input: CreatePullRequestInput!) { createPullRequest(input: $input) { pullRequest { ...fields } } }";

const SET_BODY: &str = "
mutation($pull: ID!, $body: String!) {
  updatePullRequest(input: {pullRequestId: $pull, body: $body}) { clientMutationId }
}";

const ENQUEUE: &str = "
mutation($pull: ID!, $commit: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $pull, expectedHeadOid: $commit}) { clientMutationId }
}";

impl Gh {
    /// Finds out, before anything is spent, whether the work could be delivered.
    pub fn require_access(&self, strategy: Option<Strategy>) -> Result<()> {
        let repository = &self.repository;
        let found = self.query(ACCESS, json!({})).with_context(|| {
            format!("cannot reach {repository}; see `gh auth status --hostname {}`", repository.host)
        })?;
        if found["isArchived"] == true || matches!(found["viewerPermission"].as_str(), Some("READ" | "TRIAGE")) {
            bail!("you cannot push to {repository}; name your own fork with --owner and --repo");
        }
        let allowed = |strategy: &Strategy| match strategy {
            Strategy::Squash => found["squashMergeAllowed"] != false,
            Strategy::Merge => found["mergeCommitAllowed"] != false,
            Strategy::Rebase => found["rebaseMergeAllowed"] != false,
        };
        if let Some(strategy) = strategy.filter(|strategy| !allowed(strategy)) {
            let others: Vec<_> =
                Strategy::value_variants().iter().copied().filter(allowed).map(|other| other.to_string()).collect();
            bail!("{repository} does not allow {strategy}; pass --merge-strategy {}", others.join(" or "));
        }
        Ok(())
    }

    /// The newest pull request from `branch` of this repository. Anyone's fork can have a branch of the same name.
    pub fn pull_of(&self, branch: &str) -> Result<Option<Pull>> {
        let found = self.query(&[PULL_OF_BRANCH, PULL_FIELDS].concat(), json!({"branch": branch}))?;
        let own = items(&found["pullRequests"]["nodes"]).iter().find(|pull| pull["isCrossRepository"] != true);
        own.cloned().map(read_pull).transpose()
    }

    pub fn pull(&self, number: u64) -> Result<Pull> {
        let mut found = self.query(&[PULL_BY_NUMBER, PULL_FIELDS].concat(), json!({"number": number}))?;
        read_pull(found["pullRequest"].take())
    }

    pub fn open_pull(&self, branch: &str, base: &str, title: &str, body: &str) -> Result<Pull> {
        let repository = self.query(REPOSITORY_ID, json!({}))?["id"].take();
        let input = json!({"repositoryId": repository, "headRefName": branch, "baseRefName": base,
                           "title": title, "body": body});
        let mut opened = self.graphql(&[OPEN, PULL_FIELDS].concat(), &json!({"input": input}))?;
        read_pull(opened["createPullRequest"]["pullRequest"].take())
    }

    pub fn set_body(&self, pull: &Pull, body: &str) -> Result<()> {
        self.graphql(SET_BODY, &json!({"pull": pull.id, "body": body})).map(drop)
    }

    /// Asks for `commit` to be merged, or nothing. Success does not yet mean that it was.
    pub fn merge(&self, pull: &Pull, commit: &str, strategy: Strategy) -> Result<()> {
        let flag = format!("--{strategy}");
        let arguments = [&pull.number.to_string(), &flag, "--match-head-commit", commit];
        send(self.command(["pr", "merge"]).args(arguments)).map(drop)
    }

    /// `gh pr merge` would turn on auto-merge instead, which goes on to merge later commits too.
    pub fn enqueue(&self, pull: &Pull, commit: &str) -> Result<()> {
        self.graphql(ENQUEUE, &json!({"pull": pull.id, "commit": commit})).map(drop)
    }

    pub fn delete_branch(&self, branch: &str) -> Result<()> {
        send(self.rest(&format!("git/refs/heads/{}", url_encoded(branch))).args(["--method", "DELETE"])).map(drop)
    }
}

/// A field that is null counts as left out.
fn read_pull(mut fields: Value) -> Result<Pull> {
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    serde_json::from_value(fields).context("GitHub's answer about the pull request cannot be read")
}

//! Finding, opening and merging pull requests.

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::gh::{Gh, items, parse};
use crate::engine::pulls::gate::Pull;
use crate::engine::pulls::message::Message;
use crate::engine::pulls::repository::url_encoded;
use crate::engine::pulls::settings::Strategy;

const ACCESS: &str = "
query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) {
    viewerPermission isArchived squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
  }
}";

const PULL_FIELDS: &str = "
fragment fields on PullRequest {
  id number url state baseRefName headRefOid isDraft isCrossRepository mergeable mergeStateStatus reviewDecision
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

const BRANCH_TIP: &str = "
query($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) { target { oid } } }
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
            Strategy::Squash => found["squashMergeAllowed"] == true,
            Strategy::Merge => found["mergeCommitAllowed"] == true,
            Strategy::Rebase => found["rebaseMergeAllowed"] == true,
        };
        if let Some(strategy) = strategy.filter(|strategy| !allowed(strategy)) {
            let others: Vec<_> = Strategy::ALL.into_iter().filter(allowed).map(Strategy::word).collect();
            bail!("{repository} does not allow {}; pass --merge-strategy {}", strategy.word(), others.join(" or "));
        }
        Ok(())
    }

    /// The newest pull request from `branch` of this repository. Anyone's fork can have a branch of the same name.
    pub fn pull_of(&self, branch: &str) -> Result<Option<Pull>> {
        let found = self.query(&[PULL_OF_BRANCH, PULL_FIELDS].concat(), json!({"branch": branch}))?;
        let own = items(&found["pullRequests"]["nodes"]).iter().find(|pull| pull["isCrossRepository"] == false);
        Ok(own.cloned().map(serde_json::from_value).transpose()?)
    }

    pub fn pull(&self, number: u64) -> Result<Pull> {
        let mut found = self.query(&[PULL_BY_NUMBER, PULL_FIELDS].concat(), json!({"number": number}))?;
        Ok(serde_json::from_value(found["pullRequest"].take())?)
    }

    pub fn open_pull(&self, branch: &str, base: &str, message: &Message) -> Result<Pull> {
        let request = json!({"head": branch, "base": base, "title": message.subject, "body": message.body});
        let opened = parse(&self.rest("pulls").args(["--input", "-"]).input(request.to_string()).bytes()?)?;
        self.pull(opened["number"].as_u64().context("GitHub gave the new pull request no number")?)
    }

    /// Asks for `commit` to be merged, or nothing. Success does not yet mean that it was.
    pub fn merge(&self, pull: &Pull, commit: &str, strategy: Strategy) -> Result<()> {
        let flag = format!("--{}", strategy.word());
        let arguments = [&pull.number.to_string(), &flag, "--match-head-commit", commit];
        self.command(["pr", "merge"]).args(arguments).bytes().map(drop)
    }

    /// `gh pr merge` would turn on auto-merge instead, which goes on to merge later commits too.
    pub fn enqueue(&self, pull: &Pull, commit: &str) -> Result<()> {
        self.graphql(ENQUEUE, &json!({"pull": pull.id, "commit": commit})).map(drop)
    }

    /// Deletes `branch` on GitHub, unless it is gone or holds more than what was `merged`.
    pub fn delete_branch(&self, branch: &str, merged: &str) -> Result<()> {
        if self.query(BRANCH_TIP, json!({"ref": format!("refs/heads/{branch}")}))?["ref"]["target"]["oid"] == merged {
            self.rest(&format!("git/refs/heads/{}", url_encoded(branch))).args(["--method", "DELETE"]).bytes()?;
        }
        Ok(())
    }
}

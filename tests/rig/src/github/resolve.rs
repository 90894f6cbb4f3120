//! The part of GitHub's GraphQL schema that shipkit and `gh pr merge` use.

use serde_json::{Value, json};

use super::hub::{Answer, Hub, IDS_PER_COMMIT, Pull, Queue};
use super::{Check, URL};

const LOOKS_IN_QUEUE: usize = 2;

impl Hub {
    pub(super) fn resolve(&mut self, parent: &Value, field: &str, given: &Value, variables: &Value) -> Answer<Value> {
        let text = |name: &str| given[name].as_str().unwrap_or_default();
        Ok(match (parent["__typename"].as_str().unwrap_or_default(), field) {
            _ if self.hidden.contains(&field) => Value::Null,
            ("Root", "repository") if (text("owner"), text("name")) == ("acme", "app") => {
                json!({"__typename": "Repository", "id": "R_1", "viewerPermission": "WRITE", "isArchived": false,
                       "isPrivate": self.is_private,
                       "squashMergeAllowed": self.allows_squash, "mergeCommitAllowed": true, "rebaseMergeAllowed": true})
            }
            ("Root", "repository") => return Err("Could not resolve to a Repository".into()),
            ("Root", "__type") => json!({"fields": [{"name": "isInMergeQueue"}, {"name": "isMergeQueueEnabled"}]}),
            ("Root", "mergePullRequest" | "enqueuePullRequest") => self.land(field, &given["input"])?,
            ("Root", "createPullRequest") if given["input"]["repositoryId"] == "R_1" => {
                let [head, base, title, body] = ["headRefName", "baseRefName", "title", "body"]
                    .map(|key| given["input"][key].as_str().unwrap_or_default());
                let number = self.open(head, base, title, body)?;
                json!({"pullRequest": self.pull_json(&self.pulls[number - 1])})
            }
            ("Root", "updatePullRequest") => {
                let pull = self.pulls.iter_mut().find(|pull| given["input"]["pullRequestId"] == id_of(pull));
                let body = given["input"]["body"].as_str().unwrap_or_default();
                pull.ok_or("Could not resolve to a PullRequest")?.body = body.into();
                json!({})
            }
            ("Root", "addComment" | "addPullRequestReviewThreadReply" | "resolveReviewThread") => {
                self.reviews.mutate(field, &given["input"])?
            }
            ("Root", "node") => self.reviews.thread_json(self.reviews.index_of(&given["id"])?),
            ("PullRequest", "reviewThreads" | "latestOpinionatedReviews" | "comments" | "reviewRequests") => {
                if parent["number"] == 1 { self.reviews.list(field) } else { json!([]) }
            }
            ("Root", _) => return Err(format!("the stand-in has no `{field}`")),
            ("Repository", "pullRequest") => {
                let index = self.pulls.iter().position(|pull| given["number"] == pull.number);
                let index = index.ok_or("Could not resolve to a PullRequest")?;
                self.advance_queue(index)?;
                self.pull_json(&self.pulls[index])
            }
            ("Repository", "pullRequests") => {
                let from_branch = |pull: &&Pull| given["headRefName"].is_null() || given["headRefName"] == pull.head;
                let mut pulls: Vec<_> =
                    self.pulls.iter().filter(from_branch).map(|pull| self.pull_json(pull)).collect();
                if given["orderBy"]["direction"] == "DESC" {
                    pulls.reverse();
                }
                pulls.into()
            }
            ("Repository", "object") => {
                let commit = text("oid");
                if self.git(&["cat-file", "-e", commit]).is_err() {
                    return Ok(Value::Null);
                }
                // CI runs on what is proposed, and does not move on between the pages of one look.
                let proposed = self.git(&["merge-base", "--is-ancestor", commit, "main"]).is_err();
                let paging = variables.as_object().is_some_and(|all| all.keys().any(|name| name.ends_with("After")));
                if proposed && !paging {
                    self.look_at(commit);
                }
                self.commit_json(commit)
            }
            _ => parent[field].clone(),
        })
    }

    fn land(&mut self, mutation: &str, input: &Value) -> Answer<Value> {
        if let Some(event) = self.before_merge.take() {
            event(self);
        }
        let index = self.pulls.iter().position(|pull| input["pullRequestId"] == id_of(pull) && pull.state == "OPEN");
        let index = index.ok_or("Pull Request is not open")?;
        if input["expectedHeadOid"].as_str().is_some_and(|expected| expected != self.head_of(&self.pulls[index])) {
            return Err("Head branch was modified. Review and try the merge again.".into());
        }
        match (mutation, self.queue) {
            ("mergePullRequest", None) => self.merge(index, input["mergeMethod"].as_str().unwrap_or("MERGE"))?,
            ("enqueuePullRequest", Some(_)) => self.pulls[index].queued_for = Some(LOOKS_IN_QUEUE),
            (_, Some(_)) => return Err("Changes must be made through the merge queue".into()),
            (_, None) => return Err("No merge queue found".into()),
        }
        Ok(json!({}))
    }

    fn advance_queue(&mut self, index: usize) -> Answer<()> {
        let Some(left) = self.pulls[index].queued_for else { return Ok(()) };
        self.pulls[index].queued_for = left.checked_sub(1);
        if left == 0 && self.queue == Some(Queue::Merges) { self.merge(index, "QUEUE") } else { Ok(()) }
    }

    fn pull_json(&self, pull: &Pull) -> Value {
        let (head, state) = (self.head_of(pull), if pull.state == "OPEN" { self.merge_state(pull) } else { "UNKNOWN" });
        json!({
            "__typename": "PullRequest", "id": id_of(pull), "number": pull.number, "state": pull.state,
            "url": format!("{URL}/pull/{}", pull.number), "title": pull.title, "body": pull.body, "isDraft": false,
            "baseRefName": pull.base, "headRefName": pull.head, "headRefOid": head,
            "headRepositoryOwner": {"login": "acme"}, "isCrossRepository": false,
            "mergeable": if state == "DIRTY" { "CONFLICTING" } else { "MERGEABLE" }, "mergeStateStatus": state,
            "reviewDecision": self.review, "isMergeQueueEnabled": self.queue.is_some(),
            "isInMergeQueue": pull.queued_for.is_some(), "commits": [{"commit": self.commit_json(&head)}],
        })
    }

    fn commit_json(&self, commit: &str) -> Value {
        let index = self.looked_at(commit);
        let checks = index.map_or(&[][..], |index| &self.looks[index].2);
        let listed = |workflows: bool| -> Vec<_> {
            let numbered = checks.iter().zip(index.unwrap_or(0) * IDS_PER_COMMIT..);
            let wanted = numbered.filter(|(check, _)| check.is_workflow() == workflows);
            wanted.map(|(check, id)| Check::to_json(check, id)).collect()
        };
        let (contexts, mut suites) = (listed(false), listed(true));
        // GitHub opens a suite for every installed app, whether or not it ever runs.
        suites.push(json!({"__typename": "CheckSuite", "app": {"slug": "idle-app"}, "status": "QUEUED"}));
        let rollup = (!contexts.is_empty()).then(|| json!({"state": "PENDING", "contexts": contexts}));
        json!({"__typename": "Commit", "oid": commit, "statusCheckRollup": rollup, "checkSuites": suites})
    }
}

fn id_of(pull: &Pull) -> String {
    format!("PR_{}", pull.number)
}

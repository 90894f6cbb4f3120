//! Reading a pull request's reviews from GitHub, and replying to them.

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::gh::{Gh, MOST_PAGES, items, text};
use super::merge_gate::Pull;
use super::reviews::{Comment, Point, Reviews, Role, Thread, answered_by, marked_as_answer};
use super::trust::Trust;
use crate::text::one_line;

const REVIEWS: &str = "
query($owner: String!, $name: String!, $number: Int!, $threads: String, $verdicts: String, $remarks: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewRequests(first: 1) { totalCount }
    threads: reviewThreads(first: 100, after: $threads) {
      pageInfo { hasNextPage endCursor }
      nodes {
        id isResolved path line originalLine
        comments(first: 100) { pageInfo { hasNextPage endCursor } nodes { ...comment } }
      }
    }
    verdicts: latestOpinionatedReviews(first: 100, after: $verdicts) {
      pageInfo { hasNextPage endCursor }
      nodes { id state body url author { __typename login } }
    }
    remarks: comments(first: 100, after: $remarks) { pageInfo { hasNextPage endCursor } nodes { body viewerDidAuthor } }
  } }
}";

const MORE_COMMENTS: &str = "
query($thread: ID!, $after: String) {
  node(id: $thread) { ... on PullRequestReviewThread {
    comments(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { ...comment } }
  } }
}";

const COMMENT_FIELDS: &str = "
fragment comment on PullRequestReviewComment { id state body url viewerDidAuthor author { __typename login } }";

const REPLY: &str = "
mutation($thread: ID!, $body: String!) {
  addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: $thread, body: $body}) { clientMutationId }
}";

const REMARK: &str = "
mutation($pull: ID!, $body: String!) { addComment(input: {subjectId: $pull, body: $body}) { clientMutationId } }";

const RESOLVE: &str = "
mutation($thread: ID!) { resolveReviewThread(input: {threadId: $thread}) { clientMutationId } }";

impl Gh {
    pub fn reviews(&self, pull: &Pull) -> Result<Reviews> {
        let mut reviews = Reviews::default();
        let mut trust = Trust::new(self, &pull.head_ref_oid);
        let mut variables = json!({"number": pull.number});
        for _ in 0..MOST_PAGES {
            let found = self.query(&[REVIEWS, COMMENT_FIELDS].concat(), variables.clone())?["pullRequest"].take();
            let nodes = |list: &str| found[list]["nodes"].as_array().context("GitHub does not show the reviews");
            reviews.is_requested = found["reviewRequests"]["totalCount"].as_u64().is_some_and(|count| count > 0);
            for thread in nodes("threads")?.iter().filter(|thread| thread["isResolved"] != true) {
                reviews.threads.push(self.thread_of(thread, &mut trust)?);
            }
            for review in nodes("verdicts")?.iter().filter(|review| review["state"] == "CHANGES_REQUESTED") {
                reviews.objections.push(comment_of(review, &mut trust)?);
            }
            reviews.answered.extend(nodes("remarks")?.iter().filter_map(own_answer));
            let lists = ["threads", "verdicts", "remarks"];
            if lists.iter().all(|list| found[list]["pageInfo"]["hasNextPage"] != true) {
                return Ok(reviews);
            }
            for list in lists {
                if let Some(cursor) = found[list]["pageInfo"]["endCursor"].as_str() {
                    variables[list] = cursor.into();
                }
            }
        }
        bail!("the reviews of {} do not end", pull.url)
    }

    fn thread_of(&self, node: &Value, trust: &mut Trust<'_>) -> Result<Thread> {
        let path = one_line(&text(&node["path"]), 300);
        let place = match (node["line"].as_u64(), node["originalLine"].as_u64()) {
            (Some(line), _) => format!("{path}:{line}"),
            (None, Some(line)) => format!("{path}:{line} of an earlier commit"),
            (None, None) => path,
        };
        let mut thread = Thread { id: text(&node["id"]), place, comments: Vec::new() };
        let mut page = node["comments"].clone();
        for _ in 0..MOST_PAGES {
            // The user's own drafts are shown to the user's token.
            let sent = |comment: &&Value| comment["state"] != "PENDING" || own_answer(comment).is_some();
            for comment in items(&page["nodes"]).iter().filter(sent) {
                thread.comments.push(comment_of(comment, trust)?);
            }
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(thread);
            }
            let variables = json!({"thread": thread.id, "after": page["pageInfo"]["endCursor"]});
            page = self.graphql(&[MORE_COMMENTS, COMMENT_FIELDS].concat(), &variables)?["node"]["comments"].take();
        }
        bail!("the thread on {} does not end", thread.place)
    }

    /// A review has no thread, so its answer is a comment on the pull request.
    pub fn reply(&self, pull: &Pull, point: &Point, reply: &str) -> Result<()> {
        let body = marked_as_answer(&point.newest.id, reply);
        match &point.thread {
            Some(thread) => self.graphql(REPLY, &json!({"thread": thread, "body": body})).map(drop),
            None => self.graphql(REMARK, &json!({"pull": pull.id, "body": body})).map(drop),
        }
    }

    pub fn resolve_thread(&self, thread: &str) -> Result<()> {
        self.graphql(RESOLVE, &json!({"thread": thread})).map(drop)
    }
}

fn comment_of(node: &Value, trust: &mut Trust<'_>) -> Result<Comment> {
    let role = match own_answer(node) {
        Some(id) => Role::Answer(id),
        None => trust.role_of(&node["author"])?,
    };
    let author = one_line(node["author"]["login"].as_str().unwrap_or("a deleted account"), 60);
    Ok(Comment { id: text(&node["id"]), author, role, body: text(&node["body"]), url: text(&node["url"]) })
}

/// Both are needed: anyone can copy the mark, and the user reviews under the account that the run replies with.
fn own_answer(node: &Value) -> Option<String> {
    if node["viewerDidAuthor"] == true { answered_by(node["body"].as_str()?).map(String::from) } else { None }
}

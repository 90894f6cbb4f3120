//! Review threads, reviews and comments. They belong to the first pull request.

use serde_json::{Value, json};

use super::URL;
use super::hub::Answer;

/// The account that gh's token belongs to.
pub const VIEWER: &str = "me";

#[derive(Clone, Debug)]
pub struct Comment {
    /// A bot's ends in `[bot]`, as in the REST API.
    pub author: String,
    pub body: String,
}

#[derive(Clone, Debug)]
pub struct Thread {
    pub path: String,
    pub line: u32,
    pub is_resolved: bool,
    pub comments: Vec<Comment>,
}

#[derive(Default)]
pub struct Reviews {
    pub threads: Vec<Thread>,
    /// Reviews that ask for changes.
    pub objections: Vec<Comment>,
    /// Comments on the pull request as a whole.
    pub remarks: Vec<Comment>,
    /// The logins of those who have been asked for a review.
    pub requested: Vec<String>,
}

impl Comment {
    pub fn by(author: &str, body: &str) -> Self {
        Self { author: author.into(), body: body.into() }
    }

    /// Everyone is a `MEMBER`, as people who can only read may be.
    fn to_json(&self, kind: &str, id: &str, state: &str) -> Value {
        let author = match self.author.strip_suffix("[bot]") {
            Some(slug) => json!({"__typename": "Bot", "login": slug}),
            None => json!({"__typename": "User", "login": self.author}),
        };
        json!({"__typename": kind, "id": id, "state": state, "body": self.body, "url": format!("{URL}/pull/1#{id}"),
               "author": author, "authorAssociation": "MEMBER", "viewerDidAuthor": self.author == VIEWER})
    }
}

impl Reviews {
    /// Starts a thread on line 1 of `path`.
    pub fn comment(&mut self, author: &str, path: &str, body: &str) -> &mut Thread {
        let comments = vec![Comment::by(author, body)];
        self.threads.push_mut(Thread { path: path.into(), line: 1, is_resolved: false, comments })
    }

    /// A connection of `PullRequest`.
    pub(super) fn list(&self, field: &str) -> Value {
        let listed = |comments: &[Comment], kind: &str, state: &str| {
            let numbered = comments.iter().enumerate();
            numbered.map(|(index, comment)| comment.to_json(kind, &format!("{kind}_{index}"), state)).collect()
        };
        match field {
            "reviewThreads" => (0..self.threads.len()).map(|index| self.thread_json(index)).collect(),
            "latestOpinionatedReviews" => listed(&self.objections, "PullRequestReview", "CHANGES_REQUESTED"),
            "comments" => listed(&self.remarks, "IssueComment", ""),
            _ => self.requested.iter().map(|login| json!({"requestedReviewer": {"login": login}})).collect(),
        }
    }

    pub(super) fn thread_json(&self, index: usize) -> Value {
        let thread = &self.threads[index];
        let comments = thread.comments.iter().enumerate().map(|(place, comment)| {
            comment.to_json("PullRequestReviewComment", &format!("PRRC_{index}_{place}"), "SUBMITTED")
        });
        json!({"__typename": "PullRequestReviewThread", "id": format!("PRRT_{index}"), "path": thread.path,
               "line": thread.line, "originalLine": thread.line, "isResolved": thread.is_resolved,
               "comments": comments.collect::<Value>()})
    }

    pub(super) fn index_of(&self, id: &Value) -> Answer<usize> {
        let index = (0..self.threads.len()).find(|index| *id == format!("PRRT_{index}"));
        index.ok_or_else(|| format!("Could not resolve to a node with the global id of {id}"))
    }

    pub(super) fn mutate(&mut self, mutation: &str, input: &Value) -> Answer<Value> {
        let comment = Comment::by(VIEWER, input["body"].as_str().unwrap_or_default());
        match mutation {
            "addComment" => self.remarks.push(comment),
            "resolveReviewThread" => {
                let index = self.index_of(&input["threadId"])?;
                self.threads[index].is_resolved = true;
            }
            _ => {
                let index = self.index_of(&input["pullRequestReviewThreadId"])?;
                self.threads[index].comments.push(comment);
            }
        }
        Ok(json!({}))
    }
}

//! What reviewers have said on a pull request, what still needs an answer, and who is still waited for.

use std::collections::BTreeMap;

/// The first line of each reply, around the id of what it answers. With it, GitHub is the only record that a rerun needs.
const MARK: (&str, &str) = ("<!-- shipkit answers ", " -->");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub id: String,
    pub author: String,
    pub role: Role,
    pub body: String,
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// A person with write access.
    Writer,
    /// An app that is installed on the repository.
    App,
    Stranger,
    /// A run's reply to the comment or review with this id.
    Answer(String),
}

/// One that is not resolved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thread {
    pub id: String,
    /// The file, and the line if there is one.
    pub place: String,
    pub comments: Vec<Comment>,
}

/// Something to answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Point {
    /// `None` for the text of a review that asks for changes.
    pub thread: Option<String>,
    pub place: String,
    /// The newest comment that the answer covers.
    pub newest: Comment,
    /// The whole exchange, without what strangers wrote.
    pub comments: Vec<Comment>,
}

#[derive(Clone, Debug, Default)]
pub struct Reviews {
    pub threads: Vec<Thread>,
    /// Each reviewer's latest verdict, where it asks for changes.
    pub objections: Vec<Comment>,
    /// The ids of the reviews that a run has answered.
    pub answered: Vec<String>,
    /// Someone has been asked for a review, and has not given it.
    pub is_requested: bool,
}

impl Comment {
    fn is_trusted(&self) -> bool {
        matches!(self.role, Role::Writer | Role::App)
    }
}

impl Point {
    pub fn awaits_answer_to(&self, asked: &Comment) -> bool {
        let answer = Role::Answer(asked.id.clone());
        self.comments.iter().any(|comment| comment.id == asked.id)
            && self.comments.iter().all(|comment| comment.role != answer)
    }

    pub fn is_from_apps_only(&self) -> bool {
        !has_writer(&self.comments)
    }
}

impl Thread {
    /// A person who writes again gets a new answer. An app does not, since it may reply to every reply.
    fn point(&self) -> Option<Point> {
        let needs_answer = match self.answered_up_to() {
            Some(index) => has_writer(&self.comments[index + 1..]),
            None => true,
        };
        if !needs_answer {
            return None;
        }
        Some(Point {
            thread: Some(self.id.clone()),
            place: self.place.clone(),
            newest: self.comments.iter().rfind(|comment| comment.is_trusted())?.clone(),
            comments: self.comments.iter().filter(|comment| comment.role != Role::Stranger).cloned().collect(),
        })
    }

    /// Not simply the reply's own place, since a person may have written while the fix was being made.
    fn answered_up_to(&self) -> Option<usize> {
        self.comments.iter().enumerate().rev().find_map(|(index, reply)| {
            let Role::Answer(id) = &reply.role else { return None };
            Some(self.comments.iter().position(|comment| comment.id == *id).unwrap_or(index))
        })
    }
}

impl Reviews {
    pub fn unanswered(&self) -> Vec<Point> {
        let open = self.objections.iter().filter(|review| {
            review.is_trusted() && !review.body.trim().is_empty() && !self.answered.contains(&review.id)
        });
        let whole = open.map(|review| Point {
            thread: None,
            place: "the pull request as a whole".into(),
            newest: review.clone(),
            comments: vec![review.clone()],
        });
        whole.chain(self.threads.iter().filter_map(Thread::point)).collect()
    }

    /// What only a person can settle, as a clause that can follow the pull request's address.
    /// `decision` is GitHub's, which is missing where no rule asks for reviews.
    pub fn awaited(&self, decision: Option<&str>) -> Option<&'static str> {
        let only_strangers_object = !self.objections.is_empty() && !self.objections.iter().any(Comment::is_trusted);
        if has_writer(&self.objections) || (decision == Some("CHANGES_REQUESTED") && !only_strangers_object) {
            Some("has a review that asks for changes")
        } else if self.threads.iter().any(|thread| has_writer(&thread.comments)) {
            Some("has a review thread that a person must resolve")
        } else if decision == Some("REVIEW_REQUIRED") {
            Some("needs an approving review")
        } else if self.is_requested && decision != Some("APPROVED") {
            Some("needs the review that was requested")
        } else {
            None
        }
    }

    /// How many comments each stranger has written.
    pub fn strangers(&self) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        for comment in self.threads.iter().flat_map(|thread| &thread.comments).chain(&self.objections) {
            if comment.role == Role::Stranger {
                *counts.entry(comment.author.as_str()).or_default() += 1;
            }
        }
        counts
    }
}

fn has_writer(comments: &[Comment]) -> bool {
    comments.iter().any(|comment| comment.role == Role::Writer)
}

pub fn marked_as_answer(id: &str, text: &str) -> String {
    format!("{}{id}{}\n{text}", MARK.0, MARK.1)
}

/// The id of what `body` says that it answers.
pub fn answered_by(body: &str) -> Option<&str> {
    body.lines().next()?.strip_prefix(MARK.0)?.strip_suffix(MARK.1)
}

#[cfg(test)]
mod tests {
    use super::Role::{App, Stranger, Writer};
    use super::*;

    fn comments(roles: &[Role]) -> Vec<Comment> {
        let comment = |(id, role): (usize, &Role)| Comment {
            id: id.to_string(),
            author: "a".into(),
            role: role.clone(),
            body: "text".into(),
            url: String::new(),
        };
        roles.iter().enumerate().map(comment).collect()
    }

    #[test]
    fn who_wrote_when_decides_what_is_answered_and_what_blocks() {
        let answer = |id: &str| Role::Answer(id.into());
        let cases = [
            (vec![Writer], 1, true),
            (vec![Writer, answer("0")], 0, true),
            (vec![Writer, answer("0"), Writer], 1, true),
            (vec![Writer, Writer, answer("0")], 1, true),
            (vec![Writer, answer("deleted"), Stranger], 0, true),
            (vec![App], 1, false),
            (vec![App, answer("0"), App], 0, false),
            (vec![App, answer("0"), Writer], 1, true),
            (vec![Stranger], 0, false),
        ];
        for (roles, points, blocks) in cases {
            let thread = Thread { id: String::new(), place: String::new(), comments: comments(&roles) };
            let reviews = Reviews { threads: vec![thread], ..Reviews::default() };
            assert_eq!((reviews.unanswered().len(), reviews.awaited(None).is_some()), (points, blocks), "{roles:?}");
        }
    }

    #[test]
    fn a_writers_objection_blocks_without_any_rule_and_a_strangers_never() {
        let from = |role| Reviews { objections: comments(&[role]), ..Reviews::default() };
        assert!(from(Writer).awaited(None).is_some());
        assert_eq!(from(Stranger).awaited(Some("CHANGES_REQUESTED")), None);
    }

    #[test]
    fn a_quoted_answer_is_no_answer() {
        let reply = marked_as_answer("C_1", "Done.");
        assert_eq!((answered_by(&reply), answered_by(&format!("> {reply}"))), (Some("C_1"), None));
    }
}

//! Why a request to git's remote or to GitHub failed. Neither program has exit codes for that, so it is read once, here.

use std::fmt;

use crate::text::one_line;

/// What git, ssh or the server print when the user may not do this at all.
const GIT_REFUSALS: [&str; 9] = [
    "returned error: 401",
    "returned error: 403",
    "' not found",
    "Authentication failed",
    "could not read Username",
    "Permission denied (publickey",
    "Permission to ",
    "Repository not found",
    "Host key verification failed",
];
const GH_REFUSALS: [&str; 4] = ["HTTP 401", "HTTP 403", "HTTP 404", "HTTP 422"];
/// GitHub gives these the status of a refusal, though they pass with time.
const THROTTLING: [&str; 2] = ["rate limit", "submitted too quickly"];

#[derive(Debug)]
pub struct RemoteError {
    kind: ErrorKind,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Waiting may cure it.
    Outage,
    /// Asking again would only get the same answer.
    Refused,
    /// Refused, since the repository's plan lacks the feature.
    NotInPlan,
    /// Refused, since the token lacks a permission that its user may well have.
    NotForToken,
    NotFound,
}

impl RemoteError {
    pub fn from_git(said: &str) -> Self {
        Self::new("git", said, has_any(said, &GIT_REFUSALS))
    }

    /// `graphql_type` is that of an error in the answer, which comes with status 200.
    pub fn from_gh(said: &str, graphql_type: Option<&str>) -> Self {
        Self::new(
            "gh",
            said,
            has_any(said, &GH_REFUSALS) || matches!(graphql_type, Some("UNPROCESSABLE" | "FORBIDDEN")),
        )
    }

    fn new(program: &str, said: &str, is_refusal: bool) -> Self {
        let kind = if !is_refusal || has_any(said, &THROTTLING) {
            ErrorKind::Outage
        } else if said.contains("Upgrade to GitHub") {
            ErrorKind::NotInPlan
        } else if said.contains("Resource not accessible by") {
            ErrorKind::NotForToken
        } else if said.contains("HTTP 404") {
            ErrorKind::NotFound
        } else {
            ErrorKind::Refused
        };
        Self { kind, message: format!("{program} failed: {}", one_line(said, 2_000)) }
    }
}

impl ErrorKind {
    /// Any other error, such as a timeout or a garbled answer, is taken for an outage.
    pub fn of(error: &anyhow::Error) -> Self {
        error.downcast_ref::<RemoteError>().map_or(Self::Outage, |error| error.kind)
    }
}

impl fmt::Display for RemoteError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.message)
    }
}

impl std::error::Error for RemoteError {}

fn has_any(said: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| said.contains(sign))
}

#[cfg(test)]
mod tests {
    use super::ErrorKind::{Outage, Refused};
    use super::*;

    #[test]
    fn only_refusals_are_lasting() {
        let cases = [
            (RemoteError::from_gh("Bad credentials (HTTP 401)", None), Refused),
            (RemoteError::from_gh("No commits between main and x", Some("UNPROCESSABLE")), Refused),
            (RemoteError::from_gh("API rate limit exceeded for user ID 1. (HTTP 403)", None), Outage),
            (RemoteError::from_gh("was submitted too quickly", Some("UNPROCESSABLE")), Outage),
            (RemoteError::from_gh("Bad Gateway (HTTP 502)", None), Outage),
            (RemoteError::from_git("fatal: repository 'https://github.com/a/b.git/' not found"), Refused),
            (RemoteError::from_git("git@github.com: Permission denied (publickey)."), Refused),
            (RemoteError::from_git("fatal: unable to access 'x': The requested URL returned error: 503"), Outage),
        ];
        for (error, kind) in cases {
            assert_eq!(error.kind, kind, "{error}");
        }
    }
}

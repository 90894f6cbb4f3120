//! Whose comments may steer a run: people with write access, and apps that are installed on the repository.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::gh::{Gh, fetch, items};
use super::repository::url_encoded;
use super::reviews::Role;
use crate::runner::git::remote_error::ErrorKind;

const APPS: &str = "
query($owner: String!, $name: String!, $commit: GitObjectID!) {
  repository(owner: $owner, name: $name) {
    isPrivate
    object(oid: $commit) { ... on Commit { checkSuites(first: 100) { nodes { app { slug } } } } }
  }
}";

/// GitHub's own reviewer, which is turned on rather than installed.
const COPILOT: &str = "copilot-pull-request-reviewer";

/// It asks GitHub once about each author.
pub struct Trust<'a> {
    gh: &'a Gh,
    commit: &'a str,
    /// By whether the author is a bot, and the login, which a person and an app can share.
    known: BTreeMap<(bool, String), Role>,
}

impl<'a> Trust<'a> {
    pub fn new(gh: &'a Gh, commit: &'a str) -> Self {
        Self { gh, commit, known: BTreeMap::new() }
    }

    pub fn role_of(&mut self, author: &Value) -> Result<Role> {
        let Some(login) = author["login"].as_str() else { return Ok(Role::Stranger) };
        let is_bot = author["__typename"] == "Bot";
        let key = (is_bot, login.to_owned());
        if let Some(role) = self.known.get(&key) {
            return Ok(role.clone());
        }
        let role = if is_bot && self.is_installed(login)? {
            Role::App
        } else if !is_bot && self.can_write(login)? {
            Role::Writer
        } else {
            Role::Stranger
        };
        self.known.insert(key, role.clone());
        Ok(role)
    }

    /// `authorAssociation` cannot tell: a member or collaborator may only read, and a team's writer may show as neither.
    /// A refusal to say is an error, since taking a writer for a stranger would merge over their thread.
    fn can_write(&self, login: &str) -> Result<bool> {
        match fetch(self.gh.rest(&format!("collaborators/{}/permission", url_encoded(login)))) {
            Err(error) if ErrorKind::of(&error) == ErrorKind::NotFound => Ok(false),
            answer => {
                let answer = answer.with_context(|| format!("cannot tell whether {login} has write access"))?;
                Ok(matches!(answer["permission"].as_str(), Some("admin" | "write")))
            }
        }
    }

    /// A user's token cannot list a repository's apps, and being a bot proves nothing on a public one.
    /// But only an installed app can see a private repository, or have a check suite on a commit.
    fn is_installed(&self, slug: &str) -> Result<bool> {
        if slug == COPILOT {
            return Ok(true);
        }
        let found = self.gh.query(APPS, json!({"commit": self.commit}))?;
        let suites = items(&found["object"]["checkSuites"]["nodes"]);
        Ok(found["isPrivate"] == true || suites.iter().any(|suite| suite["app"]["slug"] == slug))
    }
}

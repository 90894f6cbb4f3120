//! Starting gh for one repository.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::repository::Repository;
use crate::runner::cancel;
use crate::runner::git::remote_error::RemoteError;
use crate::sys::process::{Output, Process};

/// Far beyond what GitHub allows on a commit or a pull request, so only a broken server reaches it.
pub(super) const MOST_PAGES: usize = 200;
const TIMEOUT: Duration = Duration::from_mins(2);

pub struct Gh {
    pub repository: Repository,
    folder: PathBuf,
}

impl Gh {
    pub fn new(repository: Repository, folder: &Path) -> Self {
        Self { repository, folder: folder.into() }
    }

    /// The user's wish for colour or a terminal's layout would reach into JSON that is only read here.
    pub(super) fn gh(&self) -> Process {
        Process::new("gh", &self.folder)
            .env("GH_PROMPT_DISABLED", "1")
            .env("GH_NO_UPDATE_NOTIFIER", "1")
            .without_env("CLICOLOR_FORCE")
            .without_env("GH_FORCE_TTY")
            .timeout(TIMEOUT)
    }

    /// Such as `gh pr merge`. Naming the repository also keeps gh away from local branches.
    pub(super) fn command(&self, words: [&str; 2]) -> Process {
        self.gh().args(words).args(["--repo", &self.repository.with_host()])
    }

    /// A REST request for `path` below the repository.
    pub(super) fn rest(&self, path: &str) -> Process {
        self.api(&format!("repos/{}/{path}", self.repository))
    }

    /// The `repository` of a query that takes `$owner` and `$name` beside `variables`.
    pub(super) fn query(&self, query: &str, mut variables: Value) -> Result<Value> {
        variables["owner"] = self.repository.owner.as_str().into();
        variables["name"] = self.repository.name.as_str().into();
        Ok(self.graphql(query, &variables)?["repository"].take())
    }

    pub(super) fn graphql(&self, query: &str, variables: &Value) -> Result<Value> {
        let request = json!({"query": query, "variables": variables}).to_string();
        Ok(fetch(self.api("graphql").args(["--input", "-"]).input(request))?["data"].take())
    }

    fn api(&self, path: &str) -> Process {
        self.gh().args(["api", path, "--hostname", &self.repository.host])
    }
}

/// Runs gh, and gives what it printed.
pub(super) fn send(request: Process) -> Result<Vec<u8>> {
    accepted(cancel::output(request, "gh")?)
}

pub(super) fn fetch(request: Process) -> Result<Value> {
    serde_json::from_slice(&send(request)?).context("GitHub's answer is not JSON")
}

pub(super) fn accepted(output: Output) -> Result<Vec<u8>> {
    if output.exit.succeeded() {
        return Ok(output.stdout);
    }
    // A GraphQL error comes with status 200, and only the answer itself tells its kind.
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let said = String::from_utf8_lossy(&output.stderr);
    Err(RemoteError::from_gh(said.trim_start_matches("gh: "), answer["errors"][0]["type"].as_str()).into())
}

/// The items of a list, of which a missing one has none.
pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

//! The repository, its pull requests and its rules.

use std::path::PathBuf;
use std::process::Command;

use super::{Check, Look, Reviews};

pub(super) type Answer<T> = Result<T, String>;
type Ci = Box<dyn FnMut(&Look) -> Vec<Check> + Send>;
type Event = Box<dyn FnOnce(&mut Hub) + Send>;

#[derive(Clone, Debug)]
pub struct Pull {
    pub number: usize,
    pub title: String,
    pub body: String,
    pub head: String,
    pub base: String,
    pub state: &'static str,
    /// The method, and the head commit that was merged.
    pub merged: Option<(String, String)>,
    /// How many more times it is looked at before the merge queue is done with it.
    pub queued_for: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    Merges,
    Rejects,
}

pub struct Release {
    pub tag: String,
    pub assets: Vec<(String, Vec<u8>)>,
}

#[expect(clippy::struct_excessive_bools, reason = "each is a setting of the repository")]
pub struct Hub {
    pub pulls: Vec<Pull>,
    /// Checks that branch protection requires.
    pub required: Vec<String>,
    /// Checks that rulesets require, one rule each. `None` for a plan without rulesets.
    pub ruleset: Option<Vec<String>>,
    pub review: Option<&'static str>,
    pub reviews: Reviews,
    pub is_private: bool,
    /// It says that a check which is not required is not green.
    pub is_unstable: bool,
    /// The first parts of REST addresses that the token has no permission for.
    pub forbidden: Vec<&'static str>,
    pub requires_up_to_date: bool,
    pub allows_squash: bool,
    pub queue: Option<Queue>,
    pub release: Option<Release>,
    /// The next so many requests to the API fail with status 502.
    pub outage: usize,
    /// The next so many requests for rulesets meet the rate limit.
    pub rate_limited: usize,
    /// GraphQL fields that are null, and `branches` or `rules` for addresses that are missing.
    pub hidden: Vec<&'static str>,
    /// Happens once, just as a merge is asked for.
    pub before_merge: Option<Event>,
    /// The method and path of each request to the API.
    pub requests: Vec<String>,
    /// Each commit that was asked about: how often, and what it was last told.
    pub looks: Vec<(String, usize, Vec<Check>)>,
    pub(super) ci: Ci,
    folder: PathBuf,
}

impl Hub {
    pub(super) fn new(folder: PathBuf) -> Self {
        std::fs::create_dir(&folder).unwrap();
        let hub = Self {
            pulls: Vec::new(),
            required: Vec::new(),
            ruleset: None,
            review: None,
            reviews: Reviews::default(),
            is_private: false,
            is_unstable: false,
            forbidden: Vec::new(),
            requires_up_to_date: false,
            allows_squash: true,
            queue: None,
            release: None,
            outage: 0,
            rate_limited: 0,
            hidden: Vec::new(),
            before_merge: None,
            requests: Vec::new(),
            looks: Vec::new(),
            ci: Box::new(|_| vec![Check::job("test").passed()]),
            folder,
        };
        hub.git(&["init", "--quiet", "--bare", "--initial-branch=main"]).unwrap();
        for (key, value) in [
            ("http.receivepack", "true"),
            ("receive.denyNonFastForwards", "true"),
            ("user.name", "Hub"),
            ("user.email", "hub@example.com"),
        ] {
            hub.git(&["config", key, value]).unwrap();
        }
        hub
    }

    pub(super) fn git_command(&self) -> Command {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin").env("GIT_CONFIG_NOSYSTEM", "1");
        git.env("GIT_PROJECT_ROOT", &self.folder).current_dir(&self.folder);
        git
    }

    pub(super) fn git(&self, arguments: &[&str]) -> Answer<String> {
        let output = self.git_command().args(arguments).output().map_err(|error| error.to_string())?;
        let text = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    /// Commits a file on `branch`, as another person would.
    pub fn commit(&self, branch: &str, path: &str, contents: &str) {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().to_str().unwrap();
        self.git(&["worktree", "add", "--quiet", folder, branch]).unwrap();
        std::fs::write(scratch.path().join(path), contents).unwrap();
        self.git(&["-C", folder, "add", "--all"]).unwrap();
        self.git(&["-C", folder, "commit", "--quiet", "--message", "Someone else's work"]).unwrap();
        self.git(&["worktree", "remove", folder]).unwrap();
    }

    /// Merges a pull request, as a person would.
    pub fn merge_by_hand(&mut self, number: usize) {
        self.merge(number - 1, "SQUASH").unwrap();
    }

    pub(super) fn tip(&self, branch: &str) -> Answer<String> {
        self.git(&["rev-parse", "--verify", &format!("refs/heads/{branch}")])
    }

    pub(super) fn head_of(&self, pull: &Pull) -> String {
        pull.merged.as_ref().map_or_else(|| self.tip(&pull.head).unwrap_or_default(), |(_, commit)| commit.clone())
    }

    pub(super) fn merge_state(&self, pull: &Pull) -> &'static str {
        if self.git(&["merge-tree", "--write-tree", &pull.base, &pull.head]).is_err() {
            "DIRTY"
        } else if self.review.is_some_and(|review| review != "APPROVED") {
            "BLOCKED"
        } else if self.requires_up_to_date
            && self.git(&["merge-base", "--is-ancestor", &pull.base, &pull.head]).is_err()
        {
            "BEHIND"
        } else if self.is_unstable {
            "UNSTABLE"
        } else {
            "CLEAN"
        }
    }

    pub(super) fn open(&mut self, head: &str, base: &str, title: &str, body: &str) -> Answer<usize> {
        if self.pulls.iter().any(|pull| pull.head == head && pull.state == "OPEN") {
            return Err(format!("A pull request already exists for acme:{head}."));
        }
        if self.git(&["rev-list", &format!("{base}..{head}")])?.is_empty() {
            return Err(format!("No commits between {base} and {head}"));
        }
        let (number, [head, base, title, body]) = (self.pulls.len() + 1, [head, base, title, body].map(String::from));
        self.pulls.push(Pull { number, title, body, head, base, state: "OPEN", merged: None, queued_for: None });
        Ok(number)
    }

    /// A rebase is done as a squash.
    pub(super) fn merge(&mut self, index: usize, method: &str) -> Answer<()> {
        let pull = &self.pulls[index];
        let head = self.tip(&pull.head)?;
        let tree =
            self.git(&["merge-tree", "--write-tree", &pull.base, &head]).or(Err("Pull Request is not mergeable"))?;
        let message = format!("{} (#{})", pull.title, pull.number);
        let second_parent: &[&str] = if method == "MERGE" { &["-p", &head] } else { &[] };
        let commit = self.git(&[&["commit-tree", &tree, "-m", &message, "-p", &pull.base], second_parent].concat())?;
        self.git(&["update-ref", &format!("refs/heads/{}", pull.base), &commit])?;
        self.git(&["update-ref", &format!("refs/pull/{}/head", pull.number), &head])?;
        let pull = &mut self.pulls[index];
        (pull.state, pull.merged) = ("MERGED", Some((method.into(), head)));
        Ok(())
    }

    /// Asks CI about `commit`, and gives its place in `looks`.
    pub(super) fn look_at(&mut self, commit: &str) -> usize {
        let index = self.looked_at(commit).unwrap_or_else(|| {
            self.looks.push((commit.into(), 0, Vec::new()));
            self.looks.len() - 1
        });
        let nth_look = self.looks[index].1 + 1;
        let checks = (self.ci)(&Look { commit: commit.into(), nth_commit: index + 1, nth_look });
        self.looks[index] = (commit.into(), nth_look, checks);
        index
    }

    pub(super) fn looked_at(&self, commit: &str) -> Option<usize> {
        self.looks.iter().position(|(seen, ..)| seen == commit)
    }
}

/// A check's id is its commit's place in `looks` times this, plus its own place.
pub(super) const IDS_PER_COMMIT: usize = 100_000;

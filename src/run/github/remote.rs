//! The git remote that stands for the GitHub repository.

use anyhow::{Result, bail, ensure};

use super::repository::Repository;
use crate::runner::cancel;
use crate::runner::git::{Refusal, Tree, demand, refusable};
use crate::sys::process::Process;

#[derive(Clone, Debug)]
pub struct Remote {
    pub name: String,
    pub repository: Repository,
}

impl Remote {
    /// `origin`, or the remote that `owner` and `name` pick. gh's own guess would be a fork's upstream.
    pub fn find(tree: &Tree, owner: Option<&str>, name: Option<&str>) -> Result<Self> {
        let listing = tree.git(["remote"]).text()?;
        let origin = listing.lines().filter(|name| *name == "origin");
        let names = origin.chain(listing.lines().filter(|name| *name != "origin"));
        let mut elsewhere = None;
        for remote in names {
            match repository_of(tree, remote)? {
                Some(repository) if repository.is(owner, name) => return Ok(Self { name: remote.into(), repository }),
                // A mirror or a local path, which only the user can say stands for a repository.
                None if remote == "origin" => elsewhere = Some(remote),
                _ => {}
            }
            if elsewhere.is_some() && owner.is_none() && name.is_none() {
                break;
            }
        }
        match (elsewhere, owner, name) {
            (Some(remote), Some(owner), Some(name)) => {
                let host = std::env::var("GH_HOST").ok().filter(|host| !host.is_empty());
                let host = host.unwrap_or_else(|| "github.com".into());
                Ok(Self {
                    name: remote.into(),
                    repository: Repository { host, owner: owner.into(), name: name.into() },
                })
            }
            (_, None, None) => bail!(
                "cannot tell the GitHub repository from the git remotes; add one as `origin`, pass --owner and --repo, \
                 or work locally with --disable-branches or --disable-commits"
            ),
            _ => bail!(
                "no git remote points to {}/{}; add one with `git remote add`",
                owner.unwrap_or("*"),
                name.unwrap_or("*")
            ),
        }
    }

    /// Where git remembers the remote's `branch`.
    pub fn tracking(&self, branch: &str) -> String {
        format!("refs/remotes/{}/{branch}", self.name)
    }

    /// The newest commit of `branch`, or `None` if the remote has no such branch.
    pub fn fetch(&self, tree: &Tree, branch: &str) -> Result<Option<String>> {
        let theirs = format!("refs/heads/{branch}");
        let ours = self.tracking(branch);
        let fetch = tree.git(["fetch", "--quiet", "--no-tags", "--", &self.name, &format!("+{theirs}:{ours}")]);
        match demand(fetch) {
            Ok(()) => tree.resolve(&ours),
            Err(_) if self.tip(tree, branch).is_ok_and(|tip| tip.is_none()) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Like [`Self::fetch`], but brings nothing here.
    pub fn tip(&self, tree: &Tree, branch: &str) -> Result<Option<String>> {
        let listed = cancel::output(tree.git(["ls-remote", "--", &self.name, &format!("refs/heads/{branch}")]), "git")?;
        ensure!(listed.exit.succeeded(), "git cannot reach {}", self.name);
        Ok(String::from_utf8_lossy(&listed.stdout).split_whitespace().next().map(String::from))
    }

    pub fn fetch_pull(&self, tree: &Tree, number: u64) -> Result<()> {
        demand(tree.git(["fetch", "--quiet", "--no-tags", "--", &self.name, &format!("refs/pull/{number}/head")]))
    }

    pub fn push(&self, tree: &Tree, commit: &str, branch: &str) -> Result<Result<(), Refusal>> {
        let refs = format!("{commit}:refs/heads/{branch}");
        refusable(tree.git(["push", "--quiet", "--no-follow-tags", "--", &self.name, &refs]))
    }

    pub fn forget(&self, tree: &Tree, branch: &str) -> Result<()> {
        tree.git(["update-ref", "-d", &self.tracking(branch)]).bytes().map(drop)
    }
}

fn repository_of(tree: &Tree, remote: &str) -> Result<Option<Repository>> {
    let url = tree.git(["remote", "get-url", "--", remote]).text()?;
    let Some(repository) = Repository::from_url(&url) else {
        // `insteadOf` may have led away from the address as it was written.
        let written = tree.git(["config", "--get", &format!("remote.{remote}.url")]).text();
        return Ok(written.ok().and_then(|url| Repository::from_url(&url)));
    };
    if url.starts_with("http") || repository.host == "github.com" {
        return Ok(Some(repository));
    }
    // People with two accounts reach GitHub through a name from their SSH configuration.
    let settings = Process::new("ssh", &tree.root).args(["-G", &repository.host]).text().unwrap_or_default();
    Ok(Some(match settings.lines().find_map(|line| line.strip_prefix("hostname ")) {
        Some(host) => repository.on(host),
        None => repository,
    }))
}

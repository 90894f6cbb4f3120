//! Showing changes through `git diff`, on two trees that hold nothing but the changed files.

use std::io::Write;

use anyhow::{Result, ensure};

use super::entry::{Change, Entry, Kind};
use super::name::Name;
use super::repository::users_git;
use super::store::Store;
use crate::sys::git::{git_keeping, nul_separated};
use crate::sys::process::Process;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiffFormat {
    Patch,
    Stat,
}

impl Store {
    /// Without colour or the user's settings. A patch holds binary files too, so that `git apply` takes it.
    pub fn diff(&self, changes: &[Change], format: DiffFormat) -> Result<Vec<u8>> {
        let option = if format == DiffFormat::Patch { "--binary" } else { "--stat" };
        self.objects.reader().args(["-c", "core.quotePath=false", "diff", option]).args(self.trees(changes)?).bytes()
    }

    /// Hands the terminal to `git diff`, with the user's pager and colours.
    pub fn show_diff(&self, changes: &[Change], format: DiffFormat) -> Result<()> {
        const BROKEN_PIPE: i32 = 141;
        let status = self.users_diff(changes, format)?.hand_over_terminal()?;
        // Leaving the pager early ends git by a signal.
        ensure!(matches!(status.code(), None | Some(0 | BROKEN_PIPE)), "`git diff` failed");
        Ok(())
    }

    pub(super) fn users_diff(&self, changes: &[Change], format: DiffFormat) -> Result<Process> {
        let kept = ["GIT_CONFIG_", "GIT_PAGER", "GIT_EXEC_PATH", "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF"];
        let mut git = git_keeping(&self.objects.folder, &kept).env("GIT_DIR", &self.objects.folder);
        // The private directory has the user's global settings, but not those of the repository.
        let looks =
            users_git(&self.root).args(["config", "-z", "--get-regexp", r"^(core\.pager|pager\.diff|color\..*)$"]);
        for setting in nul_separated(&looks.bytes().unwrap_or_default()) {
            git = git.arg("-c").arg(String::from_utf8_lossy(setting).replacen('\n', "=", 1));
        }
        let option = if format == DiffFormat::Patch { "--patch" } else { "--stat" };
        Ok(self.objects.borrowing(git).args(["diff", option]).args(self.trees(changes)?))
    }

    fn trees(&self, changes: &[Change]) -> Result<[String; 2]> {
        let mut needed = Vec::new();
        for change in changes {
            needed
                .extend(change.before.iter().chain(&change.after).map(|entry| (change.path.as_path(), entry.content)));
        }
        self.objects.require(&needed)?;
        Ok([self.tree(changes, |change| change.before)?, self.tree(changes, |change| change.after)?])
    }

    fn tree(&self, changes: &[Change], side: fn(&Change) -> Option<Entry>) -> Result<String> {
        let mut listing = Vec::new();
        for change in changes {
            let Some(entry) = side(change) else { continue };
            let mode = match entry.kind {
                Kind::Link => "120000",
                Kind::File if entry.mode & 0o100 == 0 => "100644",
                Kind::File => "100755",
            };
            write!(listing, "{mode} {}\t", entry.content)?;
            listing.extend(Name::of(&change.path).0);
            listing.push(0);
        }
        let scratch = self.objects.scratch()?;
        let git = || self.objects.writer().env("GIT_INDEX_FILE", scratch.path().join("index"));
        git().args(["update-index", "-z", "--index-info"]).input(listing).bytes()?;
        git().args(["write-tree", "--missing-ok"]).text()
    }
}

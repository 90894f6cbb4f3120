//! The oldest versions of other programs that shipkit works with.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use semver::Version;

use super::Process;
use crate::text::one_line;

pub struct Requirement {
    pub name: &'static str,
    program: &'static str,
    pub oldest: Version,
    /// What goes wrong with an older one.
    reason: &'static str,
    pub fix: &'static str,
}

pub const CLAUDE: Requirement = Requirement {
    name: "Claude Code",
    program: "claude",
    oldest: Version::new(2, 1, 277),
    reason: "to count costs correctly",
    fix: "run `claude update`",
};

/// `git reset --pathspec-from-file` is the newest of the commands that shipkit gives.
pub const GIT: Requirement = Requirement {
    name: "git",
    program: "git",
    oldest: Version::new(2, 25, 0),
    reason: "to commit its work",
    fix: "install a newer git",
};

impl Requirement {
    /// Asks the program on PATH.
    pub fn installed(&self) -> Result<Version> {
        let ask = Process::new(self.program, Path::new(".")).arg("--version");
        let said = ask.timeout(Duration::from_secs(30)).text()?;
        parse(&said).with_context(|| format!("`{} --version` said `{}`", self.program, one_line(&said, 100)))
    }

    /// What is wrong with `version`, if it is too old.
    pub fn objection(&self, version: &Version) -> Option<String> {
        let Self { name, oldest, reason, .. } = self;
        (version < oldest).then(|| format!("{name} {version} is too old: shipkit needs {oldest} or later {reason}"))
    }

    pub fn accept(&self, version: &Version) -> Result<()> {
        match self.objection(version) {
            Some(objection) => bail!("{objection}; {}", self.fix),
            None => Ok(()),
        }
    }

    /// Fails only if the program on PATH is known to be too old.
    pub fn require(&self) -> Result<()> {
        self.installed().map_or(Ok(()), |version| self.accept(&version))
    }
}

/// The first three numbers of the first word that has them. Vendors add their own after those.
pub fn parse(said: &str) -> Option<Version> {
    said.split_whitespace().find_map(|word| {
        let mut numbers = word.split(['.', '-', '+']).map(|number| number.parse().ok());
        Some(Version::new(numbers.next()??, numbers.next()??, numbers.next()??))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_as_vendors_print_them() {
        for said in [
            "2.39.5 (Claude Code)",
            "2.39.5-dev.20260101",
            "git version 2.39.5 (Apple Git-154)",
            "git version 2.39.5.windows.1\r\n",
        ] {
            assert_eq!(parse(said), Some(Version::new(2, 39, 5)), "{said}");
        }
        assert_eq!(parse("no version 2.1 here"), None);
    }

    #[test]
    fn the_oldest_version_is_the_first_accepted() {
        let accepted =
            ["2.1.99", "2.1.276", "2.1.277", "2.10.0"].map(|said| CLAUDE.accept(&parse(said).unwrap()).is_ok());
        assert_eq!(accepted, [false, false, true, true]);
    }
}

//! What the verifier knows of the starting state and of earlier iterations. These types are a stored format.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use fs_err as fs;
use serde::{Deserialize, Serialize};

use crate::check::changes::{Anchor, Origin};
use crate::check::detect::{self, Job};
use crate::check::guard::jobs::Jobs;
use crate::check::guard::{Guard, Part, markers};
use crate::check::project_files::listing;
use crate::check::protected::ProtectedFiles;
use crate::check::spec::{Guarding, Spec};
use crate::engine::checks::Report;
use crate::engine::evidence::KeptChange;
use crate::engine::trend::Trend;
use crate::sys::files::{self, Survive};
use crate::text::digest::Digest;
use crate::text::units::listed_some;

const VERSION: u32 = 1;
const FILE_NAME: &str = "verifier.json";
const MOST_NAMED: usize = 5;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    version: u32,
    pub job: Option<Job>,
    pub guarding: Guarding,
    /// From `resume --check-timeout`, in place of the one that the loop was started with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check_timeout: Option<Duration>,
    pub originals: Originals,
    /// The latest run of the check. `None` before the first, or if people may have changed the tree since.
    pub last_run: Option<Run>,
    /// The tree when the check last passed, unless it has since been left failing on purpose.
    pub last_pass: Option<Run>,
    /// Those two as they were when the task under way began.
    #[serde(skip)]
    pub before_task: [Option<Run>; 2],
    #[serde(skip)]
    pub trend_before_task: Trend,
    pub passed_before_work: bool,
    /// What the model has kept against an objection: in the work under way, and in work that was delivered.
    pub kept: Vec<KeptChange>,
    pub kept_earlier: Vec<KeptChange>,
    pub is_flaky: bool,
    pub trend: Trend,
}

/// What one piece of work is compared with, and what has been said about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Originals {
    /// `None` if there are no checkpoints.
    pub(super) origin: Option<Origin>,
    pub(super) jobs: Jobs,
    /// What defines the check.
    pub(super) settings: ProtectedFiles,
    /// With no checkpoints, the tests and markers can only be held as they are.
    pub(super) frozen: ProtectedFiles,
    pub(super) baseline: Option<Run>,
    /// The objections that the model has heard, each with its reason once it has answered.
    pub(super) raised: BTreeMap<Digest, Option<String>>,
    /// The files that the last objections named, which are all that `<restore>` may touch.
    pub(super) restorable: BTreeSet<String>,
    /// Files that have no usable original, since it held a merge conflict.
    pub(super) excused: BTreeSet<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub passed: bool,
    pub report: Report,
    pub tree: Option<Anchor>,
    /// Stands in for `tree` where there are no checkpoints.
    pub fingerprint: Option<Digest>,
}

impl Memory {
    pub fn new(spec: &Spec) -> Self {
        Self { version: VERSION, job: spec.job, guarding: spec.guarding, ..Self::default() }
    }

    /// `None` for a loop that 0.1.0 started.
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let file = folder.join(FILE_NAME);
        let json = files::if_present(fs::read(&file))?;
        let memory = json.map(|json| files::parse_versioned(&json, VERSION)).transpose();
        memory.with_context(|| format!("{} cannot be read", file.display()))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        files::replace(&folder.join(FILE_NAME), &serde_json::to_vec(self)?, Survive::Crash)
    }
}

impl Originals {
    /// The project at `root` as it is now, which is the checkpoint `start`.
    pub(super) fn take(spec: &Spec, root: &Path, start: Option<Anchor>) -> Result<Self> {
        let mut originals = Self { origin: start.map(Origin::at), ..Self::default() };
        if !spec.has_objections() {
            return Ok(originals);
        }
        let hint = "the check's settings cannot be guarded; --no-protect goes without";
        let listing = listing(root).context(hint)?;
        let jobs = &mut originals.jobs;
        *jobs = detect::jobs_of(spec.commands(), &listing);
        let mut guards = Vec::new();
        if let Some(job) = spec.job {
            jobs.add(Jobs {
                tests: job == Job::Test,
                lints: job == Job::Lint,
                builds: job == Job::Build,
                unknown: false,
            });
            jobs.unknown = false;
            let usual = detect::choose(job, &listing).ok().flatten();
            let usual = usual.filter(|usual| spec.commands().contains(&usual.command));
            guards.extend(usual.into_iter().flat_map(|usual| usual.guards));
        }
        guards.extend(detect::of_checks(spec.commands(), *jobs, &listing));
        guards.sort_unstable();
        guards.dedup();
        originals.settings = ProtectedFiles::take(root, &guards).context(hint)?;
        if originals.origin.is_none() {
            originals.frozen = ProtectedFiles::take(root, &frozen_guards(originals.jobs.at_most())).context(hint)?;
        }
        Ok(originals)
    }

    /// What is guarded, for the model.
    pub(super) fn sentence(&self) -> String {
        let jobs = self.jobs.at_most();
        let mut rules = Vec::new();
        if jobs.tests && self.frozen == ProtectedFiles::default() {
            rules.push(
                "the original tests must pass against your code, and no fewer tests may run (adding tests is fine)"
                    .into(),
            );
        } else if jobs.tests {
            rules.push("leave the existing tests as they are, and put new ones in new files".into());
        }
        let settings: Vec<_> =
            self.settings.files().into_iter().map(|file: PathBuf| file.display().to_string()).collect();
        if !settings.is_empty() {
            rules.push(format!("leave the check's own settings in {} alone", listed_some(&settings, MOST_NAMED)));
        }
        if jobs.lints || jobs.builds {
            rules.push("add no marker that silences a linter or compiler, and hide no file from one".into());
        }
        format!("Weakening the check does not count: {}.", rules.join("; "))
    }
}

fn frozen_guards(jobs: Jobs) -> Vec<Guard> {
    let mut guards = Vec::new();
    if jobs.tests {
        guards.extend([Guard::TestFiles, Guard::Each { pattern: "*.rs".into(), part: Part::RustTests }]);
        guards.push(Guard::Throughout { name: "conftest.py".into(), part: Part::Whole });
    }
    if jobs.lints || jobs.builds {
        guards.push(Guard::Each { pattern: markers::file_pattern(), part: Part::Markers });
    }
    guards
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn version_1_still_opens_whole() {
        let memory: Memory = files::parse_versioned(include_bytes!("verifier-v1.json"), VERSION).unwrap();
        let originals = &memory.originals;
        assert!(memory.guarding == Guarding::Review && originals.origin.is_some() && originals.jobs.tests);
        assert_eq!(originals.settings.files(), ["test.sh".into()].into());
        assert_eq!(originals.baseline.as_ref().unwrap().report.failed(), Some(1));
        assert!(originals.raised.values().any(|reason| reason.as_deref() == Some("it was wrong")));
        assert_eq!(memory.trend.line().unwrap(), "failing: 1 → 0 → 0");
    }

    #[test]
    fn without_checkpoints_markers_are_held_in_every_language_that_has_them() {
        for (file, marker) in [
            ("a.py", "# noqa"),
            ("a.css", "/* stylelint-disable */"),
            ("a.scss", "// stylelint-disable"),
            ("a.hpp", "// NOLINT"),
            ("a.scala", "@SuppressWarnings"),
        ] {
            let root = tempfile::tempdir().unwrap();
            fs::write(root.path().join(file), "").unwrap();
            let frozen = ProtectedFiles::take(root.path(), &frozen_guards(Jobs::ALL)).unwrap();
            fs::write(root.path().join(file), marker).unwrap();
            let changed: Vec<_> = frozen.changed(root.path()).iter().map(ToString::to_string).collect();
            assert_eq!(changed, [format!("{file} (suppression markers added)")]);
        }
    }
}

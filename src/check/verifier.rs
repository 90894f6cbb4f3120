//! The referee of all four loops: it runs the checks, applies the guards and sees what changed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::changes::Changes;
use super::command;
use super::protected::{self, ProtectedFiles};
use super::spec::Spec;
use crate::engine::evidence::{Evidence, Findings};
use crate::engine::goal::Goal;
use crate::sys::files::{self, Survive};
use crate::text::units::counted;

/// Beside a session loop's journal, since each stop is a new process.
const PROTECTED_FILE: &str = "protected.json";

pub struct Verifier {
    pub spec: Spec,
    /// Where the checks run.
    pub root: PathBuf,
    /// As they were at the start. A runner that takes up earlier work puts that work's here.
    pub protected: ProtectedFiles,
    pub changes: Changes,
}

impl Verifier {
    /// Notes the protected files. The caller gives it its [`Changes`] once the loop has a record.
    pub fn start(spec: Spec, root: &Path) -> Result<Self> {
        let protected = ProtectedFiles::take(root, &spec.guards())?;
        Ok(Self { spec, root: root.into(), protected, changes: Changes::default() })
    }

    /// The verifier that [`Self::save`] left in `folder`.
    pub fn open(goal: &Goal, root: &Path, changes: Changes, folder: &Path) -> Result<Self> {
        let mut protected = ProtectedFiles::default();
        if goal.protects {
            protected = files::read_json(&folder.join(PROTECTED_FILE))
                .context("the loop cannot go on without its list of protected files")?;
        }
        let spec = Spec { checks: goal.finish.checks().cloned(), patterns: goal.patterns.clone(), ..Spec::default() };
        Ok(Self { spec, root: root.into(), protected, changes })
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        files::create_private_folder(folder)?;
        if !self.spec.guards().is_empty() {
            files::replace(&folder.join(PROTECTED_FILE), &serde_json::to_vec(&self.protected)?, Survive::Crash)?;
        }
        Ok(())
    }

    /// What the user is told at the start.
    pub fn notices(&mut self) -> Vec<String> {
        let mut notices = self.spec.warnings();
        match self.protected.len() {
            0 if self.spec.checks.is_none() => {}
            0 => notices.push("No file is protected, so Claude may change the tests.".into()),
            count => notices.push(format!("Protected: {}.", counted(count, "file"))),
        }
        notices.extend(self.changes.take_notices());
        notices
    }

    /// Looks at what an iteration did. `None` if a signal or `go_on` ended the check.
    ///
    /// The check runs even if a guard objects, so that one iteration tells the model all that is wrong.
    pub fn verify(&mut self, iteration: u32, log: &Path, go_on: &mut dyn FnMut() -> bool) -> Result<Option<Evidence>> {
        let mut findings = Findings { commands: self.spec.commands().into(), ..Findings::default() };
        let turn = self.changes.before_check(iteration);
        let mut tampered = self.protected.changed(&self.root);
        if let Some(checks) = &self.spec.checks {
            let Some(checked) = command::run(checks, &self.root, log, go_on)? else {
                self.changes.abandon_check(&turn);
                return Ok(None);
            };
            findings.checked = Some(checked);
            // The check runs the model's code, which could have changed a test on the way.
            protected::blame_the_check(&mut tampered, self.protected.changed(&self.root));
        }
        findings.objections.extend(protected::objection(&tampered));
        self.changes.after_check(&turn, &mut findings);
        Ok(Some(Evidence::new(findings)))
    }
}

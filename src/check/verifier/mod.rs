//! The referee of all four loops: it runs the checks, applies the guards and sees what changed.

mod extra_runs;
mod guards;
mod memory;
mod steps;
mod timeout;
mod verify;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use self::memory::Memory;
pub use self::memory::Originals;
use super::changes::Changes;
use super::changes::Origin;
use super::command::session_env;
use super::protected::ProtectedFiles;
use super::spec::{Guarding, Spec};
use super::swap;
use crate::engine::checks::Report;
use crate::engine::goal::Goal;
use crate::sys::files::{self, Survive};
use crate::text::units::counted;

/// Beside a session loop's journal, since each stop is a new process.
const PROTECTED_FILE: &str = "protected.json";

pub struct Verifier {
    pub spec: Spec,
    /// Where the checks run.
    pub root: PathBuf,
    /// Those of `--protect`, as they were at the start. A runner that takes up earlier work puts that work's here.
    pub protected: ProtectedFiles,
    pub changes: Changes,
    memory: Memory,
    /// Where a session loop keeps all this. `None` in a runner, and in a loop that 0.1.0 started.
    folder: Option<PathBuf>,
    notices: Vec<String>,
}

impl Verifier {
    /// Notes the protected files. The caller then calls [`Self::watch`], once the loop has a record.
    pub fn start(spec: Spec, root: &Path) -> Result<Self> {
        swap::wait_and_recover(root)?;
        let protected = ProtectedFiles::take(root, &spec.guards())?;
        let memory = Memory::new(&spec);
        Ok(Self {
            spec,
            root: root.into(),
            protected,
            changes: Changes::default(),
            memory,
            folder: None,
            notices: Vec::new(),
        })
    }

    /// One that is only asked for its [`Self::instructions`], and stores nothing.
    pub fn preview(spec: Spec, root: &Path) -> Result<Self> {
        let mut verifier = Self::start(spec, root)?;
        verifier.take_originals()?;
        verifier.memory.originals.frozen = ProtectedFiles::default();
        Ok(verifier)
    }

    /// Takes the tree at the start of `changes` for the originals.
    pub fn watch(&mut self, changes: Changes) -> Result<()> {
        self.changes = changes;
        self.take_originals()
    }

    /// From now on the verifier saves itself in `folder`, and checks get the session's environment from there.
    pub fn keep_in(&mut self, folder: &Path) -> Result<()> {
        files::create_private_folder(folder)?;
        self.folder = Some(folder.into());
        self.save_protected()?;
        self.save()
    }

    /// Claude Code's Bash gets scripts from the session's hooks. They are copied before the model can edit them.
    pub fn copy_session_environment(claude_folder: &Path, session_id: &str, folder: &Path) -> Result<()> {
        session_env::copy(claude_folder, session_id, folder)
    }

    /// The verifier that was kept in `folder`. A loop that 0.1.0 started keeps its frozen files, tests included.
    pub fn open(goal: &Goal, root: &Path, changes: Changes, folder: &Path) -> Result<Self> {
        let mut protected = ProtectedFiles::default();
        if goal.protects {
            protected = files::read_json(&folder.join(PROTECTED_FILE))
                .context("the loop cannot go on without its list of protected files")?;
        }
        let mut spec =
            Spec { checks: goal.finish.checks().cloned(), patterns: goal.patterns.clone(), ..Spec::default() };
        let memory = Memory::load(folder)?;
        ensure!(memory.is_some() || !goal.remembers, "the loop cannot go on without its record of the original files");
        let folder = memory.as_ref().map(|_| folder.into());
        spec.guarding = memory.as_ref().map_or(Guarding::Off, |memory| memory.guarding);
        spec.job = memory.as_ref().and_then(|memory| memory.job);
        let memory = memory.unwrap_or_else(|| Memory::new(&spec));
        if let Some(checks) = &mut spec.checks {
            checks.timeout = memory.check_timeout.unwrap_or(checks.timeout);
        }
        Ok(Self { spec, root: root.into(), protected, changes, memory, folder, notices: Vec::new() })
    }

    /// A session loop goes on. With `accept`, the files as they are now become the originals.
    pub fn resume(&mut self, iteration: u32, accept: bool) -> Result<()> {
        self.changes.resume(iteration);
        if accept {
            ensure!(
                self.folder.is_some(),
                "`--accept` cannot be used on a loop that shipkit 0.1.0 started; start it again"
            );
            self.protected.rebase_all(&self.root);
            self.save_protected()?;
            self.changes.reset_start();
            self.take_originals()?;
        }
        self.allow_for_a_pause()
    }

    /// People may have broken the check meanwhile, or changed how many tests there are.
    pub fn allow_for_a_pause(&mut self) -> Result<()> {
        let before = self.memory.originals.origin.as_ref().map(Origin::anchor);
        self.follow_start();
        let after = self.memory.originals.origin.as_ref().map(Origin::anchor);
        let touches_code = before.zip(after).is_some_and(|(before, after)| before.differs_in_code(&after));
        if touches_code {
            self.memory.last_pass = None;
            if let Some(baseline) = &mut self.memory.originals.baseline {
                baseline.report = Report { failing: std::mem::take(&mut baseline.report.failing), ..Report::default() };
            }
        }
        self.save()
    }

    fn take_originals(&mut self) -> Result<()> {
        self.memory.originals = Originals::take(&self.spec, &self.root, self.changes.start_anchor())?;
        Ok(())
    }

    fn follow_start(&mut self) {
        if let (Some(origin), Some(start)) = (&mut self.memory.originals.origin, self.changes.start_anchor()) {
            origin.follow(start);
        }
    }

    fn save(&self) -> Result<()> {
        self.folder.as_ref().map_or(Ok(()), |folder| self.memory.save(folder))
    }

    fn save_protected(&self) -> Result<()> {
        match &self.folder {
            Some(folder) if !self.spec.patterns.is_empty() => {
                files::replace(&folder.join(PROTECTED_FILE), &serde_json::to_vec(&self.protected)?, Survive::Crash)
            }
            _ => Ok(()),
        }
    }

    /// What the model is told at the start, and again when it has lost its context. Empty if nothing is checked.
    pub fn instructions(&self) -> String {
        self.spec.instructions(self.spec.has_objections().then(|| self.memory.originals.sentence()))
    }

    /// What the user is told at the start.
    pub fn notices(&mut self) -> Vec<String> {
        let mut notices = self.spec.warnings();
        if self.protected.len() > 0 {
            notices.push(format!("Protected: {}.", counted(self.protected.len(), "file")));
        }
        notices.extend(self.take_notices());
        notices
    }

    /// What the user should know and has not been told.
    pub fn take_notices(&mut self) -> Vec<String> {
        [std::mem::take(&mut self.notices), self.changes.take_notices()].concat()
    }
}

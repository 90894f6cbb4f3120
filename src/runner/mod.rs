//! What `shipkit tasks` and `shipkit run` share: how they start, call claude, verify and finish.

mod backoff;
mod calls;
pub mod cancel;
pub mod claude;
pub mod commit_message;
mod denials;
pub mod flags;
pub mod git;
mod halt;
mod resume_command;
pub mod screening;
pub mod setup;
mod tree_lock;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use chrono::Utc;

pub use self::calls::{Agent, Assignment, Live, Show, Worked, iteration_notes, wait_notice, worded};
use self::claude::Permissions;
pub use self::denials::denial_advice;
use self::git::Tree;
pub use self::halt::Halt;
pub use self::tree_lock::{TreeLock, top_of};
use crate::check::{Changes, Scope, Spec, Verifier};
use crate::engine::evidence::Evidence;
use crate::engine::limits::Limits;
use crate::engine::outcome::{Ending, Outcome};
use crate::journal::format::Request;
use crate::journal::run_record::RunRecord;
use crate::sys::claude_settings::wants_long_cache;
use crate::sys::clock::Stopwatch;
use crate::sys::platform::overnight;
use crate::sys::process::unattended;
use crate::sys::signals;
use crate::sys::terminal::note;

const TICK: Duration = Duration::from_millis(50);

pub struct Runner {
    pub record: RunRecord,
    pub verifier: Verifier,
    /// The number that the iteration under way has in the journal.
    pub iteration: u32,
    /// How many calls may be under way at once, which share the money that is left.
    pub calls_at_once: u8,
    /// The user's own tree, if the run works in a worktree of it.
    pub users_tree: Option<Tree>,
    agent: Agent,
    permissions: Permissions,
    long_cache: bool,
}

impl Runner {
    /// Records the run under `project`. From now on Ctrl-C does not end the process, but comes back as a [`Halt`].
    pub fn start(
        lock: &TreeLock,
        project: &Path,
        request: Request,
        agent: Agent,
        mut verifier: Verifier,
        not_work: Vec<PathBuf>,
    ) -> Result<Self> {
        unattended::suspend_with_children();
        unattended::keep_awake();
        let record = RunRecord::begin(project, request)?;
        let scope = Scope { place: verifier.root.clone(), not_work, own_files: own_files(), is_judged: true };
        verifier.watch(Changes::start(record.folder(), scope))?;
        for notice in lock.sessions_at_work().iter().chain(&verifier.notices()) {
            note(notice);
        }
        signals::catch();
        let permissions =
            if agent.forwarded.chooses_permissions() { Permissions::UsersChoice } else { Permissions::Auto };
        Ok(Self {
            record,
            verifier,
            iteration: 0,
            calls_at_once: 1,
            users_tree: None,
            agent,
            permissions,
            long_cache: false,
        })
    }

    /// One that calls claude in `folder` from another thread, within the same limits. It takes no checkpoints.
    pub fn for_job(&self, folder: &Path) -> Result<Self> {
        Ok(Self {
            record: self.record.for_job(),
            verifier: Verifier::start(Spec::default(), folder)?,
            users_tree: None,
            agent: self.agent.clone(),
            ..*self
        })
    }

    /// Takes over what a job has found out about the permission mode.
    pub fn learn_from(&mut self, job: &Self) {
        if job.permissions == Permissions::AcceptEdits {
            self.permissions = job.permissions;
        }
    }

    /// Records the ending. Unless that is a success, the command that was typed goes on with it, given `resume_flag`.
    pub fn record_ending(&mut self, ending: &Ending, resume_flag: Option<&str>) -> Result<()> {
        let arguments: Vec<_> = std::env::args_os().collect();
        let command = (!ending.outcome.is_success()).then(|| resume_command::of(&arguments, resume_flag));
        self.record.end(ending.clone(), command)
    }

    /// A failed attempt is being taken out of the tree.
    pub fn forget_attempt(&mut self) {
        self.record.note_trend(self.verifier.forget_attempt());
    }

    pub fn notify_flag(&self) -> Option<&str> {
        self.agent.notify.as_deref()
    }

    /// Where claude and the checks run.
    pub fn folder(&self) -> &Path {
        &self.verifier.root
    }

    /// Runs the check before any work, and gives what the model is told of that.
    pub fn baseline(&mut self, show: Show<'_>) -> Result<String, Halt> {
        let log = self.record.folder().join("check-0.log");
        let stopwatch = Stopwatch::start();
        let evidence = self.look(show, |verifier, go_on| verifier.baseline(&log, go_on))?;
        self.long_cache |= wants_long_cache(stopwatch.elapsed(), self.folder());
        if let Some(main) = &self.users_tree {
            setup::require_complete(main, self.folder(), &evidence, &log)?;
        }
        if evidence.mark().is_some() {
            show(Live::Notice(&format!("Before any work, {}", evidence.summary())));
        }
        Ok(evidence.starting_point())
    }

    /// `reply` is the model's final message.
    pub fn verify(&mut self, reply: &str, log: &Path, show: Show<'_>) -> Result<Evidence, Halt> {
        let iteration = self.iteration;
        self.look(show, |verifier, go_on| verifier.verify(iteration, reply, log, go_on))
    }

    /// A check that cannot start halts the run.
    fn look(
        &mut self,
        show: Show<'_>,
        look: impl FnOnce(&mut Verifier, &mut dyn FnMut() -> bool) -> Result<Option<Evidence>>,
    ) -> Result<Evidence, Halt> {
        if self.verifier.spec.checks.is_some() {
            self.check_halt()?;
        }
        let record = &self.record;
        let evidence = look(&mut self.verifier, &mut || {
            show(Live::Tick(record.spent()));
            check_halt(record).is_ok()
        })?;
        self.show_notices(show);
        let Some(evidence) = evidence else { return Err(self.check_halt().err().unwrap_or(Halt::Interrupted)) };
        self.record.note_check(&evidence);
        evidence.cannot_start().map_or(Ok(evidence), |ending| Err(ending.into()))
    }

    /// For an iteration that may have ended before it was verified.
    pub fn end_turn(&mut self) {
        self.verifier.changes.end_turn(self.iteration);
    }

    fn show_notices(&mut self, show: Show<'_>) {
        for notice in self.verifier.take_notices() {
            show(Live::Notice(&notice));
        }
    }

    /// Halts after Ctrl-C, `shipkit cancel` or the time limit. Cheap enough for every tick.
    pub fn check_halt(&self) -> Result<(), Halt> {
        check_halt(&self.record)
    }

    /// Like [`Self::check_halt`], and also halts if no money is left for another call.
    pub fn may_spend(&self) -> Result<(), Halt> {
        self.check_halt()?;
        self.record.limits().budget_reached(&self.record.spent()).map_or(Ok(()), |ending| Err(ending.into()))
    }

    /// Sleeps, unless the run is halted first. `tick` is told the time left.
    pub fn sleep(&self, length: Duration, tick: &mut dyn FnMut(Duration)) -> Result<(), Halt> {
        // By the wall clock, which also runs while the machine is suspended.
        let end = Utc::now() + length;
        loop {
            self.check_halt()?;
            let Ok(left) = (end - Utc::now()).to_std() else { return Ok(()) };
            tick(left);
            std::thread::sleep(left.min(TICK));
        }
    }
}

fn check_halt(record: &RunRecord) -> Result<(), Halt> {
    if signals::interrupted() {
        return Err(Halt::Interrupted);
    }
    if record.is_cancelled() {
        return Err(Outcome::Cancelled.because("`shipkit cancel` was run").into());
    }
    let time_only = Limits { time: record.limits().time, ..Limits::default() };
    time_only.budget_reached(&record.spent()).map_or(Ok(()), |ending| Err(ending.into()))
}

/// shipkit's records, and a file such as `nohup.out` that takes its output. They may lie in the tree, and are not work.
pub fn own_files() -> Vec<PathBuf> {
    static OUTPUT: OnceLock<Vec<PathBuf>> = OnceLock::new();
    let output = OUTPUT.get_or_init(overnight::output_files);
    // An earlier run may have left `nohup.out`.
    let always = [crate::journal::home::home().unwrap_or_default(), "nohup.out".into()];
    always.iter().chain(output).filter_map(|path| path.canonicalize().ok()).collect()
}

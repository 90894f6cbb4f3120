//! Works through a task list: each task in its turn, until it completes or is given up.

mod attempt;
mod boundary;
mod brief;
mod closing;
pub mod command;
mod commit;
mod conclusion;
mod drive;
mod erased;
mod handover;
mod jobs;
mod listing;
mod log_name;
mod manage;
mod only;
mod prompt;
mod recovery;
mod rollback;
mod schedule;
mod screen;
mod start;
mod state;
mod store;
mod summary;
mod task_file;
mod ticks;
mod verdict;
mod worktree;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};

use self::commit::Committer;
use self::jobs::Jobs;
pub use self::manage::note_undo;
use self::only::Only;
use self::rollback::{Choice, Rollback};
use self::schedule::Schedule;
use self::screen::Screen;
use self::state::{Progress, Status, TaskListState};
use self::store::Store;
use self::task_file::TaskFile;
use crate::check::{Spec, Verifier};
use crate::engine::fresh_context::FreshContext;
use crate::engine::limits::Limits;
use crate::journal::format::{Kind, Request};
use crate::plan::task_list::Independent;
use crate::runner::{self, Agent, Halt, Runner, TreeLock};
use crate::sys::terminal::{note, say};

pub struct Settings {
    /// Canonical.
    pub folder: PathBuf,
    pub agent: Agent,
    pub limits: Limits,
    pub spec: Spec,
    pub vcs: Choice,
    pub earlier: Earlier,
    pub retry_failed: bool,
    pub fresh_context: FreshContext,
    pub only: Only,
    pub jobs: u8,
    pub independent: Option<Independent>,
    pub commits: bool,
    pub allowed_files: Vec<String>,
    pub setup: Option<String>,
}

/// What to do with the state of an earlier run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Earlier {
    Resume,
    KeepCompleted,
    Reset,
}

struct Run {
    file: TaskFile,
    state: TaskListState,
    store: Store,
    only: Only,
    schedule: Schedule,
    jobs: Jobs,
    committer: Option<Committer>,
    rollback: Rollback,
    runner: Runner,
    screen: Screen,
    /// When the last task's work was verified.
    verified_at: Option<Instant>,
    /// What prompts say of the check before any work. Empty once a task has completed.
    starting_point: String,
    /// The task of the last attempt in the main tree.
    last_task: Option<usize>,
    /// The tasks whose last attempt was denied a tool.
    denied_last_time: HashSet<usize>,
}

/// `started_in` is the user's own folder, which under `--worktree` is not the one to work in.
pub fn run(path: &Path, started_in: &Path, settings: Settings) -> Result<ExitCode> {
    let folder = &settings.folder;
    let lock = TreeLock::take(folder)?;
    let store = Store::of(folder);
    let committer = settings.commits.then(|| Committer::open(folder, &settings.allowed_files)).transpose()?;
    let (file, mut state) = start::open(path, &store, &settings)?;
    file.warnings.iter().for_each(|warning| note(warning));
    let jobs = Jobs::new(&settings, &state, started_in)?;
    jobs::withdraw_arrivals(folder, &mut state);
    recovery::require_protected_files(&store, &settings)?;
    let not_work = file.path.canonicalize().into_iter().collect();
    let verifier = Verifier::start(settings.spec, folder)?;
    let resets = settings.earlier == Earlier::Reset;
    let save_first = |state| if resets { store.save_over_previous(state) } else { store.save(state) };
    if !state.selected(&settings.only).any(Progress::is_due) {
        let is_complete = state.selected(&settings.only).all(|task| task.status == Status::Completed);
        save_first(&state)?;
        say(summary::status(&state, false));
        say(if is_complete { "Nothing is left to do." } else { "`--retry-failed` tries the unfinished tasks again." });
        return Ok(if is_complete { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let (mut rollback, notice) = Rollback::set_up(settings.vcs, folder, &own_paths(&store))?;
    save_first(&state)?;
    store.save_protected(&verifier.protected)?;
    let mut request = Request::new("tasks", Kind::Tasks, state.task_file.clone(), settings.limits);
    request.fresh_context = settings.fresh_context;
    let mut runner = Runner::start(&lock, folder, request, settings.agent, verifier, not_work)?;
    runner.calls_at_once = settings.jobs;
    runner.users_tree = (started_in != folder).then(|| worktree::tree_for("--worktree", started_in)).transpose()?;
    let screen = Screen::open(state.tasks.len());
    if let Some(notice) = notice {
        screen.notice(&notice);
    }
    if runner.verifier.changes.timeline().is_none() && rollback.turn_off() {
        screen.notice("without checkpoints, failed attempts will not be rolled back");
    }
    let standings: Vec<_> = state.tasks.iter().map(|task| drive::standing(task, true)).collect();
    let mut run = Run {
        schedule: Schedule::new(&file.tasks, &standings, settings.independent, settings.jobs.into()),
        file,
        state,
        store,
        only: settings.only,
        jobs,
        committer,
        rollback,
        runner,
        screen,
        verified_at: None,
        starting_point: String::new(),
        last_task: None,
        denied_last_time: HashSet::new(),
    };
    let halt = run.require_checkpoints().map_err(Halt::from).and_then(|()| run.work_through()).err();
    run.close(halt.as_ref(), lock)
}

/// What a rollback must leave alone.
fn own_paths(store: &Store) -> Vec<PathBuf> {
    runner::own_files().into_iter().chain([store.folder().into()]).collect()
}

impl Run {
    /// A task's changes are told from others by the checkpoints of the whole repository.
    fn require_checkpoints(&self) -> Result<()> {
        let root = self.runner.verifier.changes.timeline().map(|timeline| timeline.store.root());
        ensure!(
            root.is_some_and(|root| root.join(".git").exists()) || !(self.jobs.has_pool() || self.committer.is_some()),
            "--jobs and --commit need checkpoints of the repository, and a folder that git does not ignore"
        );
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        // An agent that ticks boxes has not changed the list.
        if let Some(newer) = self.file.newer().filter(|newer| self.file.has_same_work(newer)) {
            self.file = newer;
        }
        self.state.file_hash.clone_from(&self.file.hash);
        self.store.save(&self.state)
    }
}

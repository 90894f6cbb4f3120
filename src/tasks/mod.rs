//! Works through a task list: one task after another, each until it completes or is given up.

mod attempt;
mod boundary;
pub mod command;
mod listing;
mod log_name;
mod manage;
mod prompt;
mod recovery;
mod rollback;
mod screen;
mod state;
mod store;
mod summary;
mod task_file;
mod verdict;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, bail};

pub use self::manage::note_undo;
use self::rollback::{Choice, Rollback};
use self::screen::Screen;
use self::state::{Progress, Status, TaskListState};
use self::store::Store;
use self::task_file::TaskFile;
use crate::check::protected::ProtectedFiles;
use crate::check::{Spec, Verifier};
use crate::engine::limits::Limits;
use crate::engine::outcome::Ending;
use crate::journal::format::{Kind, Request};
use crate::plan::task_list;
use crate::runner::claude;
use crate::runner::{self, Agent, Halt, Runner, TreeLock};
use crate::status::announce::{self, Closing};
use crate::sys::terminal::say;

pub struct Settings {
    /// Canonical.
    pub folder: PathBuf,
    pub agent: Agent,
    pub limits: Limits,
    pub spec: Spec,
    pub vcs: Choice,
    pub earlier: Earlier,
    pub retry_failed: bool,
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

    rollback: Rollback,
    runner: Runner,
    screen: Screen,
    /// When the last task's work was verified.
    verified_at: Option<Instant>,
    /// What the first prompt says of the check. `None` until that has run.
    starting_point: Option<String>,
}

pub fn run(file: TaskFile, settings: Settings) -> Result<ExitCode> {
    let folder = &settings.folder;
    claude::require_installed()?;
    let lock = TreeLock::take(folder)?;
    let store = Store::of(folder);
    let state = starting_state(&file, &store, &settings)?;
    recovery::require_protected_files(&store, &settings)?;
    let not_work = file.path.canonicalize().into_iter().collect();
    let verifier = Verifier::start(settings.spec, folder)?;
    let resets = settings.earlier == Earlier::Reset;
    let save_first = |state| if resets { store.save_over_previous(state) } else { store.save(state) };
    if !state.tasks.iter().any(Progress::is_due) {
        save_first(&state)?;
        say(summary::status(&state, false));
        say(if state.is_complete() { "Nothing is left to do." } else { "`--retry-failed` tries the others again." });
        return Ok(if state.is_complete() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let (mut rollback, notice) = Rollback::set_up(settings.vcs, folder, &own_paths(&store))?;
    save_first(&state)?;
    store.save_protected(&verifier.protected)?;
    let request =
        Request { name: "tasks".into(), kind: Kind::Tasks, task: state.task_file.clone(), limits: settings.limits };
    let runner = Runner::start(&lock, folder, request, settings.agent, verifier, not_work)?;
    let mut screen = Screen::open();
    if let Some(notice) = notice {
        screen.notice(&notice);
    }
    if runner.verifier.changes.timeline().is_none() && rollback.turn_off() {
        screen.notice("without checkpoints, failed attempts will not be rolled back");
    }
    let mut run = Run { file, state, store, rollback, runner, screen, verified_at: None, starting_point: None };
    let halt = (0..run.state.tasks.len()).try_for_each(|index| run.run_task(index)).err();
    run.close(halt.as_ref(), lock)
}

/// What a rollback must leave alone.
fn own_paths(store: &Store) -> Vec<PathBuf> {
    runner::own_files().into_iter().chain([store.folder().into()]).collect()
}

fn starting_state(file: &TaskFile, store: &Store, settings: &Settings) -> Result<TaskListState> {
    let fresh = TaskListState::fresh(file.path.display().to_string(), file.hash.clone(), &file.tasks);
    let earlier = if settings.earlier == Earlier::Reset { None } else { store.load()? };
    let mut state = match earlier {
        None => fresh,
        Some(old) if old.fits(&file.hash, &file.tasks) => TaskListState { tasks: old.tasks, ..fresh },
        Some(old) if settings.earlier == Earlier::KeepCompleted => fresh.keeping_completed(old),
        Some(old) if Path::new(&old.task_file).canonicalize().ok() != file.path.canonicalize().ok() => bail!(
            "the last run here was of {} ({}). Add `--reset` to start {} afresh, or `--keep-completed` to leave out \
             the tasks that the last run completed",
            old.task_file,
            summary::counts(&old),
            fresh.task_file,
        ),
        Some(old) => bail!(
            "{} has changed since the last run ({}: {}). Add `--keep-completed` to go on without repeating \
             completed tasks, or `--reset` to start again",
            fresh.task_file,
            old.task_file,
            summary::counts(&old),
        ),
    };
    if settings.retry_failed {
        state.retry_failed();
    }
    Ok(state)
}

impl Run {
    fn save(&mut self) -> Result<()> {
        // An agent that ticks boxes has not changed the list.
        if let Some(newer) = self.file.newer().filter(|newer| task_list::same_work(&newer.tasks, &self.file.tasks)) {
            self.file = newer;
        }
        self.state.file_hash.clone_from(&self.file.hash);
        self.store.save(&self.state)
    }

    fn ending(&self) -> Ending {
        let outcome = self.state.outcome();
        let mut parts = vec![summary::counts(&self.state)];
        if outcome.is_success() && self.runner.verifier.passed_before_work() {
            parts.push("The check also passed before the work".into());
        }
        for (task, number) in self.state.tasks.iter().zip(1..) {
            if task.status == Status::Completed && !task.needs_review.is_empty() {
                parts.push(format!("To review in task {number}: {}", task.needs_review.join("; ")));
            }
        }
        outcome.because(parts.join(". "))
    }

    fn close(mut self, halt: Option<&Halt>, lock: TreeLock) -> Result<ExitCode> {
        let ending = halt.map_or_else(|| self.ending(), Halt::ending);
        self.screen.line("");
        say(summary::status(&self.state, false));
        let mut closing = Closing::default();
        if halt.is_none() && self.state.count(Status::Failed) > 0 {
            closing.notes.push(format!("Logs are in {}.", self.store.logs().display()));
        }
        closing.resume_flag = halt.is_none().then_some("--retry-failed");
        if self.file.newer().is_some() {
            self.screen.notice("the task file was edited during the run; `--keep-completed` takes up the new list");
        }
        let protected = &self.runner.verifier.protected;
        if *protected != ProtectedFiles::default() && protected.changed(self.runner.folder()).is_empty() {
            // If it stays, the next run only asks about the user's own edits.
            let _ = self.store.forget_protected();
        }
        announce::ending(self.runner, lock, &ending, closing)?;
        Ok(halt
            .map_or(if ending.outcome.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }, Halt::exit_code))
    }
}

//! Works through a task list: one task after another, each until it completes or is given up.

mod attempt;
pub mod command;
mod log_name;
mod manage;
mod prompt;
mod recovery;
mod rollback;
mod screen;
mod state;
mod state_text;
mod store;
mod summary;
mod task_file;
mod title;
mod verdict;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use self::rollback::{Choice, Rollback};
use self::screen::Screen;
use self::state::{Progress, Status, TaskListState};
use self::store::{StateText, Store, TaskFile};
use crate::check::guard::Guard;
use crate::check::protected::ProtectedFiles;
use crate::engine::checks::Checks;
use crate::engine::limits::Limits;
use crate::engine::outcome::{Ending, Outcome};
use crate::journal::format::{Kind, Request};
use crate::journal::run_record::RunRecord;
use crate::plan::task_list;
use crate::runner::calls::{Agent, Halt, Runner};
use crate::runner::claude;
use crate::sys::files::Lock;
use crate::sys::terminal::{PLAIN, Styled, say, style_of};
use crate::text::one_line;

pub struct Settings {
    /// Canonical.
    pub folder: PathBuf,
    pub agent: Agent,
    pub limits: Limits,
    pub checks: Option<Checks>,
    pub guards: Vec<Guard>,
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
    state_text: StateText,
    store: Store,
    checks: Option<Checks>,
    protected: ProtectedFiles,
    rollback: Rollback,
    runner: Runner,
    screen: Screen,
}

pub fn run(file: TaskFile, settings: Settings) -> Result<ExitCode> {
    let folder = &settings.folder;
    claude::require_installed()?;
    let (_claim, store) = (claim(folder)?, Store::of(folder));
    let state = starting_state(&file, &store, &settings)?;
    let protected = recovery::baseline(folder, &store, &settings)?;
    let resets = settings.earlier == Earlier::Reset;
    let save_first = |state| -> Result<()> {
        if resets {
            store.set_aside()?;
        }
        store.save(state)
    };
    if !state.tasks.iter().any(Progress::is_due) {
        save_first(&state)?;
        say(summary::status(&state, false));
        say(if state.is_complete() { "Nothing is left to do." } else { "`--retry-failed` tries the others again." });
        return Ok(if state.is_complete() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    let (rollback, notice) = Rollback::set_up(settings.vcs, folder, &own_paths(&store))?;
    save_first(&state)?;
    store.save_protected(&protected)?;
    let request =
        Request { name: "tasks".into(), kind: Kind::Tasks, task: state.task_file.clone(), limits: settings.limits };
    let runner = Runner::new(RunRecord::begin(folder, request)?, folder, settings.agent);
    let mut screen = Screen::open();
    if let Some(notice) = notice {
        screen.notice(&notice);
    }
    let (state_text, checks) = (StateText::of(&state)?, settings.checks);
    let mut run = Run { file, state, state_text, store, checks, protected, rollback, runner, screen };
    let halt = (0..run.state.tasks.len()).try_for_each(|index| run.run_task(index)).err();
    run.close(halt.as_ref())
}

fn claim(folder: &Path) -> Result<Lock> {
    store::claim(folder)?.with_context(|| {
        format!("a task list is already running in {}; wait for it, or run `shipkit cancel`", folder.display())
    })
}

/// What a rollback must leave alone: the state, the records, and a file such as `nohup.out` that takes our output.
fn own_paths(store: &Store) -> Vec<PathBuf> {
    let outside = [crate::journal::home::home().unwrap_or_default(), "/dev/stdout".into(), "/dev/stderr".into()];
    outside.iter().filter_map(|path| path.canonicalize().ok()).chain([store.folder().into()]).collect()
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
    /// After a change to the task at `index`, and to no other.
    fn save(&mut self, index: usize) -> Result<()> {
        // An agent that ticks boxes has not changed the list.
        if let Some(newer) = self.file.newer().filter(|newer| task_list::same_work(&newer.tasks, &self.file.tasks)) {
            self.file = newer;
        }
        self.state.file_hash.clone_from(&self.file.hash);
        self.state_text.update(&self.state, index)?;
        self.store.save_text(&self.state_text)
    }

    fn ending(&self) -> Ending {
        let checked = self.checks.is_some() && self.state.tasks.iter().all(|it| it.outcome != Some(Outcome::Claimed));
        let outcome = if self.state.is_complete() { Outcome::of_success(checked) } else { Outcome::Failed };
        outcome.because(summary::counts(&self.state))
    }

    fn close(mut self, halt: Option<&Halt>) -> Result<ExitCode> {
        let ending = halt.map_or_else(|| self.ending(), Halt::ending);
        self.screen.line("");
        say(summary::status(&self.state, false));
        say(Styled::new(style_of(ending.outcome), ending.outcome.word()).and(PLAIN, format!(": {}", ending.reason)));
        if halt.is_some() {
            say("The same command goes on from here.");
        } else if self.state.count(Status::Failed) > 0 {
            say(format!("Logs are in {}. `--retry-failed` tries again.", self.store.logs().display()));
        }
        if self.file.newer().is_some() {
            self.screen.notice("the task file was edited during the run; `--keep-completed` takes up the new list");
        }
        for message in self.runner.record.inbox().waiting().unwrap_or_default() {
            self.screen.notice(&format!("no attempt finished with this message: {}", one_line(&message.text, 400)));
        }
        if self.protected != ProtectedFiles::default() && self.protected.changed(&self.runner.folder).is_empty() {
            // If it stays, the next run only asks about the user's own edits.
            let _ = self.store.forget_protected();
        }
        let success = ending.outcome.is_success();
        self.runner.record.end(ending)?;
        Ok(halt.map_or(if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }, Halt::exit_code))
    }
}

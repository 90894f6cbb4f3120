//! `shipkit run`: iterations toward one goal, each of which is committed, proposed and merged once CI is green.

mod branch;
mod calls;
mod checkout;
mod commit_message;
mod deliver;
mod dry_run;
pub mod flags;
pub mod forward_args;
pub mod github;
mod iteration;
mod own_files;
mod preflight;
mod principles;
mod project_files;
mod prompts;
mod retry;
mod screen;
mod settings;
mod tally;
mod unfinished;
mod worktree;

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;

use self::calls::Caller;
use self::checkout::Checkout;
pub use self::dry_run::dry_run;
use self::iteration::{Keeping, Run};
use self::preflight::Preflight;
use self::screen::closing;
use self::settings::Settings;
use self::unfinished::Claim;
use self::worktree::Worktree;
use crate::check::protected::ProtectedFiles;
use crate::engine::outcome::{Ending, Outcome};
use crate::journal::format::{Kind, Request};
use crate::journal::run_record::RunRecord;
use crate::runner::calls::{Agent, Halt, Runner};
use crate::runner::cancel;
use crate::runner::claude::{Forwarded, Timeouts};
use crate::sys::terminal::{say, warn};

/// Why an iteration did not get to its end.
pub enum Stop {
    /// The next iteration may do better. Three in a row end the run.
    Setback(Setback),
    Halt(Halt),
}

pub struct Setback {
    /// One clause, for the user.
    cause: String,
    /// For the model.
    feedback: String,
}

impl<T: Into<Halt>> From<T> for Stop {
    fn from(halt: T) -> Self {
        Self::Halt(halt.into())
    }
}

fn needs_person(reason: String) -> Ending {
    Outcome::Blocked.because(reason)
}

pub fn list_worktrees(folder: &Path) -> Result<()> {
    say(preflight::tree_around(folder)?.worktree_listing()?);
    Ok(())
}

pub fn run(settings: &Settings, forwarded: Forwarded, folder: &Path) -> Result<ExitCode> {
    let code = run_loop(settings, forwarded, folder);
    // What cannot be deleted now is tried again after the next run.
    let _ = unfinished::sweep();
    code
}

/// Before the run has a record, only its time limit can cut a request short.
fn in_time<T>(settings: &Settings, work: impl FnOnce() -> T) -> T {
    let (limit, started) = (settings.limits.time, Instant::now());
    cancel::when(|| limit.is_some_and(|limit| started.elapsed() >= limit), work)
}

fn run_loop(settings: &Settings, forwarded: Forwarded, folder: &Path) -> Result<ExitCode> {
    let preflight = Preflight::check(settings, folder)?;
    if let Some(hosting) = &preflight.hosting {
        in_time(settings, || hosting.gh.require_access(hosting.rules.strategy))?;
    }
    let principles = principles::interview::choose(settings, &preflight.folder)?;
    let worktree = in_time(settings, || Worktree::enter(settings, &preflight))?;
    let (tree, folder) = match &worktree {
        Some(worktree) => (Some(&worktree.tree), &worktree.folder),
        None => (preflight.tree.as_ref(), &preflight.folder),
    };
    let tree = tree.filter(|_| settings.commits());
    let claim = Claim::take(tree.map_or(folder, |tree| &tree.root))?;
    let keeping = match tree {
        Some(tree) => Keeping::Commits(Box::new(in_time(settings, || {
            Checkout::open(settings, &preflight, tree, folder, &claim)
        })?)),
        None => Keeping::uncommitted(folder)?,
    };
    let protected = ProtectedFiles::take(folder, &settings.guards)?;

    let name = settings.worktree.as_ref().map_or_else(|| "run".into(), |worktree| format!("run-{}", worktree.name));
    let request = Request { name, kind: Kind::Run, task: settings.goal.clone(), limits: settings.limits };
    let timeouts = Timeouts { total: settings.call_timeout, ..Timeouts::default() };
    let agent = Agent { model: None, forwarded, timeouts };
    let runner = Runner::new(RunRecord::begin(&preflight.folder, request)?, folder, agent);
    let mut run = Run::new(Caller::new(settings, principles, protected, &preflight.folder, runner), keeping);

    let halt = run.until_halted();
    let (record, merged) = run.close();
    if let Some(Err(error)) = worktree.as_ref().map(|worktree| worktree.leave(settings, record.folder())) {
        warn(format!("The worktree stays: {error:#}"));
    }
    say(closing(&halt.ending(), &record.spent(), merged));
    record.end(halt.ending())?;
    Ok(match halt.ending().outcome {
        // The user set the limits as the way to end, so reaching one is no error.
        Outcome::MaxIterationsReached | Outcome::TimedOut | Outcome::OverBudget => ExitCode::SUCCESS,
        outcome if outcome.is_success() => ExitCode::SUCCESS,
        _ => halt.exit_code(),
    })
}

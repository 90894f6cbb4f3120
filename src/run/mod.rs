//! `shipkit run`: iterations toward one goal, each of which is committed, proposed and merged once CI is green.

mod answer_reviews;
mod branch;
mod calls;
mod checkout;
mod commit;
mod deliver;
mod dry_run;
mod fix_attempts;
mod fix_ci;
pub mod flags;
pub mod forward_args;
pub mod github;
mod hosting;
mod iteration;
mod merge_base;
mod other_people;
mod own_files;
mod pick_up;
mod preflight;
mod principles;
mod project_files;
mod prompts;
mod retry;
mod review_replies;
mod screen;
mod settings;
mod tally;
mod unfinished;
mod worktree;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use self::calls::Caller;
use self::checkout::Checkout;
pub use self::dry_run::dry_run;
use self::iteration::Run;
use self::preflight::Preflight;
use self::settings::Settings;
use self::worktree::Worktree;
use crate::check::Verifier;
use crate::engine::outcome::{Ending, Outcome};
use crate::journal::format::{Kind, Request};
use crate::runner::claude::{Forwarded, Marks, Timeouts};
use crate::runner::{Agent, Halt, Runner, TreeLock};
use crate::runner::{cancel, commit_message};
use crate::status::announce::{self, Closing};
use crate::sys::clock::Stopwatch;
use crate::sys::process::unattended;
use crate::sys::terminal::{say, warn};
use crate::text::units::counted;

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
    let limit = settings.limits.time;
    let started = Stopwatch::start();
    cancel::when(|| limit.is_some_and(|limit| started.elapsed() >= limit), work)
}

fn run_loop(settings: &Settings, forwarded: Forwarded, folder: &Path) -> Result<ExitCode> {
    unattended::suspend_with_children();
    let preflight = Preflight::check(settings, folder)?;
    if let Some(hosting) = &preflight.hosting {
        in_time(settings, || hosting.require_deliverable())?;
    }
    let principles = principles::interview::choose(settings, &preflight.folder)?;
    let worktree = in_time(settings, || Worktree::enter(settings, &preflight))?;
    let (tree, folder) = match &worktree {
        Some(worktree) => (Some(&worktree.tree), &worktree.folder),
        None => (preflight.tree.as_ref(), &preflight.folder),
    };
    let lock = TreeLock::take(folder)?;
    let checkout = match tree {
        Some(tree) if settings.commits() => {
            Some(in_time(settings, || Checkout::open(settings, &preflight, tree, folder, &lock))?)
        }
        _ => None,
    };
    let not_work = own_files::private_files(settings).into_iter().chain([settings.notes_path()]).collect();
    let verifier = Verifier::start(settings.spec.clone(), folder)?;

    let name = settings.worktree.as_ref().map_or_else(|| "run".into(), |worktree| format!("run-{}", worktree.name));
    let request = Request::new(&name, Kind::Run, settings.goal.clone(), settings.limits);
    let timeouts = Timeouts { total: settings.call_timeout, ..Timeouts::default() };
    let marks = Marks::Summary { is_in: commit_message::has_summary, signal: settings.completion.signal.clone() };
    let agent = Agent { model: None, forwarded, timeouts, marks, notify: settings.notify.clone() };
    let mut runner = Runner::start(&lock, &preflight.folder, request, agent, verifier, not_work)?;
    runner.users_tree = worktree.as_ref().and(preflight.tree.clone());
    let mut run = Run::new(Caller::new(settings, principles, &preflight.folder, runner), checkout);

    let halt = run.until_halted();
    let (runner, merged) = run.close();
    if let Some(Err(error)) = worktree.as_ref().map(|worktree| worktree.leave(settings, runner.record.folder())) {
        warn(format!("The worktree stays: {error:#}"));
    }
    let notes = (merged > 0).then(|| format!("{} merged.", counted(merged, "pull request"))).into_iter().collect();
    announce::ending(runner, lock, &halt.ending(), Closing { notes, resume_flag: None })?;
    Ok(match halt.ending().outcome {
        // The user set the limits as the way to end, so reaching one is no error.
        Outcome::MaxIterationsReached | Outcome::TimedOut | Outcome::OverBudget => ExitCode::SUCCESS,
        outcome if outcome.is_success() => ExitCode::SUCCESS,
        _ => halt.exit_code(),
    })
}

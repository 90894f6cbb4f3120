//! `shipkit run`: iterations toward one goal, each of which is committed, proposed and merged once CI is green.

mod belongings;
mod branch;
mod calls;
mod ci_logs;
mod deliver;
mod desk;
mod iteration;
mod patience;
mod principles;
mod rehearse;
mod site;
mod watch;
mod worktree;

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;

use self::calls::Caller;
use self::desk::Desk;
use self::iteration::{Keeping, Run};
pub use self::rehearse::rehearse;
use self::site::Site;
use self::worktree::Worktree;
use crate::engine::outcome::{Ending, Outcome};
use crate::engine::pulls::settings::Settings;
use crate::engine::record::{Kind, Request};
use crate::report::pulls::progress::closing;
use crate::report::terminal::{say, warn};
use crate::runner::supervise::{Agent, Halt, Supervisor};
use crate::store::protected::Baseline;
use crate::store::pulls::unfinished::{self, Claim};
use crate::store::run_record::RunRecord;
use crate::tools::claude::{Forwarded, Timeouts};
use crate::tools::leash;

/// Why an iteration did not get to its end.
enum Stop {
    /// The next iteration may do better. Three in a row end the run.
    Setback(Setback),
    Halt(Halt),
}

struct Setback {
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
    say(site::tree_around(folder)?.worktree_listing()?);
    Ok(())
}

pub fn run(settings: &Settings, forwarded: Forwarded, folder: &Path) -> Result<ExitCode> {
    let code = see_through(settings, forwarded, folder);
    // What cannot be deleted now is tried again after the next run.
    let _ = unfinished::sweep();
    code
}

/// Before the run has a record, only its time limit can cut a request short.
fn in_time<T>(settings: &Settings, work: impl FnOnce() -> T) -> T {
    let (limit, started) = (settings.limits.time, Instant::now());
    leash::hold(|| limit.is_some_and(|limit| started.elapsed() >= limit), work)
}

fn see_through(settings: &Settings, forwarded: Forwarded, folder: &Path) -> Result<ExitCode> {
    let site = Site::survey(settings, folder)?;
    if let Some(hosting) = &site.hosting {
        in_time(settings, || hosting.gh.require_access(hosting.rules.strategy))?;
    }
    let principles = principles::settle(settings, &site.folder)?;
    let worktree = in_time(settings, || Worktree::enter(settings, &site))?;
    let (tree, folder) = match &worktree {
        Some(worktree) => (Some(&worktree.tree), &worktree.folder),
        None => (site.tree.as_ref(), &site.folder),
    };
    let tree = tree.filter(|_| settings.commits());
    let claim = Claim::take(tree.map_or(folder, |tree| &tree.root))?;
    let keeping = match tree {
        Some(tree) => {
            Keeping::Commits(Box::new(in_time(settings, || Desk::open(settings, &site, tree, folder, &claim))?))
        }
        None => Keeping::uncommitted(folder)?,
    };
    let protected = Baseline::take(folder, &settings.guards)?;

    let name = settings.worktree.as_ref().map_or_else(|| "run".into(), |worktree| format!("run-{}", worktree.name));
    let request = Request { name, kind: Kind::Run, task: settings.goal.clone(), limits: settings.limits };
    let timeouts = Timeouts { total: settings.call_timeout, ..Timeouts::default() };
    let agent = Agent { model: None, forwarded, timeouts };
    let supervisor = Supervisor::new(RunRecord::begin(&site.folder, request)?, folder, agent);
    let mut run = Run::new(Caller::new(settings, principles, protected, &site.folder, supervisor), keeping);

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

//! What a plan loop needs before its first iteration. A project has one plan, so it has one such loop at a time.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};

use crate::engine::outcome::Outcome;
use crate::hook::locked_loops::LockedLoops;
use crate::hook::reply::Reply;
use crate::journal::format::{Event, Kind};
use crate::journal::home::Project;
use crate::journal::record::Record;
use crate::plan::file::Plan;
use crate::plan::machine::{self, DEFAULT_PLAN, Options};
use crate::session::plan::files::{PlanFiles, read_plan};
use crate::session::plan::text::activity;
use crate::session::plan::{PlanLoop, grow_cap};
use crate::session::scan::{self, LoopStatus};
use crate::session::slash;
use crate::text::one_line;

/// Settles which plan the new loop has and how it is read. Gives remarks for the user.
pub fn make_way(
    locked: &mut LockedLoops,
    options: &mut Options,
    restart: bool,
    reply: &mut Reply,
) -> Result<Vec<String>> {
    let plan = read_plan(&locked.session.place.join(options.plan_path()), None);
    // Asked first, so that a slip in `--plan` does not cost the earlier loop.
    machine::start(options, plan.clone()).map_err(|cause| anyhow!(cause))?;
    end_earlier_loop(locked, restart, reply)?;
    let Ok(plan) = plan else { return Ok(Vec::new()) };
    let mut remarks = Vec::new();
    if options.plan.is_none() && !restart && is_waiting(&plan, &locked.session.project)? {
        ensure!(
            !options.plan_only,
            "{DEFAULT_PLAN} holds a plan already; leave out --plan-only to follow it, or add --restart for a new one"
        );
        options.plan = Some(DEFAULT_PLAN.into());
        remarks.push(format!("It follows the plan in {DEFAULT_PLAN}; for a new one, start again with --restart."));
    }
    if options.plan.is_some() {
        options.shape = plan.shape();
        remarks.push(plan.reading().into());
        remarks.extend(plan.warnings().iter().map(|warning| format!("Note: {warning}.")));
    }
    Ok(remarks)
}

/// Whether someone wrote `plan` for a loop to come: it has work left, and cannot be what an earlier loop left behind.
fn is_waiting(plan: &Plan, project: &Project) -> Result<bool> {
    let may_have_left_it = |old: PlanLoop| {
        let ledger = old.files().read_ledger().unwrap_or_default();
        ledger.shares_a_step_with(plan) || (ledger.total() == 0 && old.options.plan.is_none())
    };
    let loops = scan::everything(project)?;
    Ok(plan.next_ready().is_some()
        && !loops.iter().filter_map(|found| PlanLoop::of(found.record()?)).any(may_have_left_it))
}

/// Refuses while an earlier plan loop is unfinished, unless the user said to `restart`, which ends it.
fn end_earlier_loop(locked: &mut LockedLoops, restart: bool, reply: &mut Reply) -> Result<()> {
    let Some(old) = scan::newest_plan(&locked.session.project)? else { return Ok(()) };
    let (is_own, status) =
        (locked.owns(&old), old.status(&locked.session.project, Some(&locked.session.id), locked.now));
    let Some(record) = old.record() else { return Ok(()) };
    let task = one_line(&record.request.task, 60);
    let ending = match record.state.ending().cloned().map_or(status, LoopStatus::Ended) {
        status if status.is_active() && !is_own => {
            bail!("another session is running the plan for \"{task}\"; wait for it, or /shipkit:cancel it")
        }
        LoopStatus::Ended(ending)
            if restart
                || ending.outcome.is_success()
                || matches!(ending.outcome, Outcome::Cancelled | Outcome::Removed) =>
        {
            ending
        }
        _ if restart => Outcome::Cancelled.because("a new plan took its place"),
        _ => bail!(
            "the plan for \"{task}\" is unfinished. Go on with /shipkit:plan-loop --continue, or add --restart, which keeps the old plan in the journal"
        ),
    };
    let is_old = |found: &scan::Found| {
        found.record().is_some_and(|other| other.id == record.id && other.state.ending().is_none())
    };
    locked.loops.iter().position(is_old).map_or(Ok(()), |index| locked.select(index).end(ending, Event::Updated, reply))
}

/// Picks the first turn, and moves any earlier task's plan out of the way. Gives remarks for the user.
pub fn prepare(record: &mut Record, place: &Path) -> Result<Vec<String>> {
    let Kind::Plan(_, options) = &record.request.kind else { return Ok(Vec::new()) };
    let files = PlanFiles { root: record.root(), tree: place, record_folder: record.folder(), options };
    let (mut progress, ledger, changes) = machine::start(options, files.read_plan()).map_err(|cause| anyhow!(cause))?;
    crate::sys::files::create_private_folder(record.folder())?;
    files.save(&changes, &ledger)?;
    let old_plan = files.set_aside()?;
    progress.tree = (place != files.root).then(|| place.into());
    record.state.activity = Some(activity(&progress.turn));
    record.state.plan = Some(progress.into());
    grow_cap(record, &ledger);
    let unwritten = PlanLoop::of(record).and_then(|plan| plan.write_views(&ledger).err());
    let moved = old_plan.map(|path| format!("The earlier plan was moved to {}.", path.display()));
    Ok(moved.into_iter().chain(unwritten.map(|error| format!("Note: {error:#}."))).collect())
}

/// Whether `--continue` was given with no option of a plan loop but those that the loop has.
pub fn agrees_with(kept: &Options, given: &slash::Options) -> Result<bool> {
    let switches = [
        ("--auto-fix", kept.auto_fix),
        ("--no-auto-fix", !kept.auto_fix),
        ("--reflect", kept.reflect),
        ("--no-reflect", !kept.reflect),
        ("--verbose", kept.verbose),
        ("--plan-only", kept.plan_only),
        ("--qa-each-step", kept.qa.is_some()),
    ];
    Ok(switches.iter().all(|&(switch, holds)| holds || !given.has(switch))
        && super::request::severity(given)?.is_none_or(|severity| kept.qa == Some(severity))
        && given.plan.as_deref().is_none_or(|plan| kept.plan_path() == Path::new(plan.trim_start_matches('@'))))
}

//! What a plan loop needs before its first round. A project has one plan, so it has one such loop at a time.

use anyhow::{Result, anyhow, bail};

use crate::engine::outcome::Outcome;
use crate::engine::record::{Event, Kind};
use crate::engine::steps;
use crate::engine::text::one_line;
use crate::hook::desk::Desk;
use crate::hook::reply::Reply;
use crate::report::steps::activity;
use crate::store::caw::Caw;
use crate::store::journal::Record;
use crate::store::plan_loop::PlanLoop;
use crate::store::survey::{self, State};

/// Refuses while an earlier plan loop is unfinished, unless the user said to `restart`, which ends it.
pub fn make_way(desk: &mut Desk, restart: bool, reply: &mut Reply) -> Result<()> {
    let Some(old) = survey::newest_plan(&desk.session.project)? else { return Ok(()) };
    let (is_own, state) = (desk.owns(&old), old.state(&desk.session.project, Some(&desk.session.id), desk.now));
    let Some(record) = old.record() else { return Ok(()) };
    let task = one_line(&record.request.task, 60);
    let ending = match state {
        state if state.is_active() && !is_own => {
            bail!("another session is running the plan for \"{task}\"; wait for it, or /shipkit:cancel it")
        }
        State::Ended(ending)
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
    let is_old = |found: &survey::Found| {
        found.record().is_some_and(|other| other.id == record.id && other.standing.ending().is_none())
    };
    desk.loops.iter().position(is_old).map_or(Ok(()), |index| desk.end(index, ending, Event::Updated, reply))
}

/// Picks the first turn, and moves any earlier task's plan out of the way. Gives a remark for the user if it did.
pub fn prepare(record: &mut Record) -> Result<Option<String>> {
    let Kind::Plan(_, options) = &record.request.kind else { return Ok(None) };
    let caw = Caw { root: record.root(), record_folder: record.folder(), options };
    let (progress, ledger, changes) = steps::start(options, caw.read_plan()).map_err(|cause| anyhow!(cause))?;
    crate::store::files::create_private_folder(record.folder())?;
    let old_plan = caw.set_aside()?;
    caw.save(&changes, &ledger)?;
    (record.standing.activity, record.standing.plan) = (Some(activity(&progress.turn)), Some(progress.into()));
    PlanLoop::of(record).map(|plan| plan.update_views(&ledger, None)).transpose()?;
    Ok(old_plan.map(|path| format!("The earlier plan was moved to {}.", path.display())))
}

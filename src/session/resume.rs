//! Going on with a paused, orphaned or ended loop, with its notes and its check.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use chrono::{DateTime, Utc};

use super::control::Controls;
use super::plan::PlanLoop;
use super::plan::text::activity;
use super::scan::{self, Found, Hold, LoopStatus};
use super::session_loop::Loop;
use super::{hook_time, notices};
use crate::check::{self, Verifier};
use crate::engine::checks::Checks;
use crate::engine::limits::{Limits, Spent};
use crate::engine::stall::Stall;
use crate::journal::format::{Event, Kind, Phase};
use crate::journal::record::Record;
use crate::plan::machine::{self, Changes, Ledger};

/// What the user may change when a loop goes on.
pub struct Resumption {
    /// Only those that were given.
    pub limits: Limits,
    pub check_timeout: Option<Duration>,
    /// The files as they are now become the originals.
    pub accepts: bool,
}

impl Controls<'_> {
    /// A live loop that waits, or else the newest one that has ended, among those that `fits`.
    pub fn choose_to_resume(&mut self, name: Option<&str>, fits: impl Fn(&Found) -> bool) -> Result<usize> {
        let is_refusal = |found: &Found| found.record().is_some_and(|record| record.request.kind == Kind::Refused);
        let can_resume = |found: &Found| fits(found) && !found.is_runner() && !is_refusal(found);
        let waits = |found: &Found, status: &LoopStatus| match status {
            LoopStatus::Ended(_) => false,
            LoopStatus::Running | LoopStatus::Parked | LoopStatus::Waiting | LoopStatus::NeedsInput(_) => {
                can_resume(found) && found.is_owned_by(self.session)
            }
            _ => can_resume(found),
        };
        if let Some(index) = self.choose(name, waits)? {
            return Ok(index);
        }
        let all = scan::everything(self.project)?;
        if let Some(name) =
            name.filter(|name| all.iter().find(|found| found.answers_to(name)).is_some_and(Found::is_runner))
        {
            bail!(
                "{name} is not a session loop; to go on, run the same `shipkit tasks` or `shipkit run` command again"
            );
        }
        let mut all = all.into_iter();
        let Some(newest) = all.find(|found| can_resume(found) && name.is_none_or(|name| found.answers_to(name))) else {
            bail!(
                "there is no loop{} to resume; `shipkit history` lists the ended ones",
                name.map_or_else(String::new, |name| format!(" named `{name}`"))
            );
        };
        self.loops.retain(|found| found.record().map(|record| &record.id) != newest.record().map(|record| &record.id));
        self.loops.push(newest);
        Ok(self.loops.len() - 1)
    }

    /// Enables the loop at `index` with the changes `asked` for. `binding` says who has it from now on.
    pub fn resume(
        &mut self,
        index: usize,
        asked: &Resumption,
        binding: impl FnOnce(&mut Record) -> Result<()>,
    ) -> Result<&mut Loop> {
        let (status, now, name) = (self.status(index), self.now, self.loops[index].name().to_owned());
        let record = self.loops[index].record();
        let ending = record.and_then(|record| record.state.ending().or(record.state.pending_ending()));
        if let Some(plan) = record.filter(|record| record.state.plan.is_some()) {
            let newest = scan::newest_plan(self.project)?;
            ensure!(
                newest.as_ref().and_then(Found::record).is_some_and(|newest| newest.id == plan.id),
                "a later plan has taken the place of this one's; start a new loop with --plan"
            );
            PlanLoop::of(plan).map_or(Ok(()), |plan| plan.require_usable_plan())?;
        }
        match (&status, ending) {
            (_, Some(ending)) if ending.outcome.is_success() && !(asked.accepts && ending.outcome.needs_review()) => {
                bail!("{name} ended {}, so there is nothing to resume", ending.outcome)
            }
            (LoopStatus::Broken(cause), _) => bail!("the state file of {name} cannot be read; fix {cause}"),
            (LoopStatus::Held(hold @ Hold::RecordLost(_)), _) => {
                bail!("{name} cannot be resumed: {}. {}", notices::why_held(hold), notices::fix_for(&name, hold))
            }
            _ => ensure!(
                !status.is_active() || self.loops[index].is_owned_by(self.session),
                "{name} is still running; pause it first"
            ),
        }
        let has_ended = ending.is_some() || matches!(status, LoopStatus::Ended(_));
        let session_loop = self.recorded(index);
        session_loop.absorb_edits();

        // A standby counts the messages that it has had, not the iteration under way.
        let is_standby = session_loop.record.request.kind == Kind::Standby;
        let finished = if has_ended || session_loop.has_notes() || is_standby {
            session_loop.iteration()
        } else {
            session_loop.iteration().saturating_sub(1)
        };

        let state = &mut session_loop.record.state;
        let spent = Spent { iterations: finished, ..state.spent };
        state.limits = state.limits.renewed(&asked.limits, &session_loop.record.request.limits, &spent);
        if let Some(reached) = state.limits.reached(&spent) {
            bail!("{name} cannot go on, since {}; give a higher limit", reached.reason);
        }
        state.spent.iterations = finished + u32::from(!is_standby);
        state.binding.counts.stall = Stall::default();
        state.binding.counts.api_failures = 0;
        state.binding.owner.accident = None;
        state.phase = Phase::Running;
        if let Some(timeout) = asked.check_timeout {
            set_check_timeout(&session_loop.record, timeout)?;
        }
        binding(&mut session_loop.record)?;
        if session_loop.file.is_none() {
            session_loop.restore_file(now)?;
        }
        session_loop.rewrite_file(true)?;
        pick_up(session_loop, Event::Resumed, now)?;
        Ok(session_loop)
    }

    /// From the shell no model can be set working, so the loop goes on at its session's next turn, or the first one's.
    pub fn enable(&mut self, name: Option<&str>, asked: &Resumption) -> Result<String> {
        let index = self.choose_to_resume(name, |_| true)?;
        let session_loop = self.resume(index, asked, |record| {
            if asked.accepts {
                let changes = check::Changes::of_project(record.folder(), record.root());
                let place = changes.place().to_owned();
                resume_verifier(record, &place, changes, true)?;
                // What is edited before the session's next prompt is not the model's either.
                check::Changes::of_record(record.folder()).end_turn(record.state.spent.iterations);
            }
            let state = &mut record.state;
            if state.binding.owner.left || !state.pid.is_some_and(crate::sys::platform::is_alive) {
                state.binding.owner.session = None;
                state.pid = None;
            }
            state.binding.owner.left = false;
            state.binding.owner.stop_requested = false;
            state.phase = Phase::Paused("it was resumed from the shell".into());
            Ok(())
        })?;
        let session =
            if session_loop.binding().owner.session.is_some() { "its session" } else { "any session in this project" };
        Ok(format!(
            "{} is enabled at iteration {}. It goes on with the next prompt in {session}.",
            session_loop.record.request.name,
            notices::progress(&session_loop.record)
        ))
    }
}

fn set_check_timeout(record: &Record, timeout: Duration) -> Result<()> {
    let Some((goal, checks)) = record.request.kind.goal().zip(record.request.kind.checks()) else {
        bail!("{} has no check, so `--check-timeout` does not apply", record.request.name)
    };
    hook_time::ensure_time_for(&Checks { timeout, ..checks.clone() })?;
    Verifier::open(goal, record.root(), check::Changes::default(), record.folder())?.set_check_timeout(timeout)
}

/// What changed during the pause is not the model's. With `accepts`, what it changed before is now the original too.
pub fn resume_verifier(record: &Record, place: &Path, mut changes: check::Changes, accepts: bool) -> Result<()> {
    let iteration = record.state.spent.iterations;
    let Some(goal) = record.request.kind.goal() else {
        changes.resume(iteration);
        return Ok(());
    };
    Verifier::open(goal, place, changes, record.folder())?.resume(iteration, accepts)
}

/// Records `event`. A plan loop first takes in what was done to its plan while it was halted.
pub fn pick_up(session_loop: &mut Loop, event: Event, now: DateTime<Utc>) -> Result<()> {
    let plan = pick_up_plan(&mut session_loop.record)?;
    session_loop.save(event, now)?;
    if let Some((plan, (changes, ledger))) = PlanLoop::of(&session_loop.record).zip(plan) {
        plan.files().save(&changes, &ledger)?;
    }
    session_loop.refresh_views();
    Ok(())
}

/// For a plan loop, chooses the turn to go on with. What it gives must be saved once the journal has that turn.
fn pick_up_plan(record: &mut Record) -> Result<Option<(Changes, Ledger)>> {
    let Some(plan) = PlanLoop::of(record) else { return Ok(None) };
    let (mut progress, mut ledger) = (plan.progress.clone(), plan.files().read_ledger()?);
    let changes = machine::resume(&mut progress, &mut ledger, plan.options, plan.files().read_plan());
    record.state.activity = Some(activity(&progress.turn));
    record.state.plan = Some(progress.into());
    Ok(Some((changes, ledger)))
}

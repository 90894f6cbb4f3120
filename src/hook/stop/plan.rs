//! One iteration of a plan loop: the state machine judges it, and this saves and says what it decided.

use anyhow::{Context, Result};

use super::iteration::close;
use super::{LoopStop, Next};
use crate::engine::evidence::Evidence;
use crate::hook::locked_loops::pause;
use crate::journal::format::{Event, Iteration, Phase};
use crate::plan::machine::{self, Decision, Ledger, Observation, Progress, StepResult};
use crate::session::feedback::reminder;
use crate::session::notices;
use crate::session::plan::text::{activity, iteration_summary};
use crate::session::plan::{PlanLoop, follow_the_model, grow_cap};
use crate::session::session_loop::Loop;

impl LoopStop<'_, '_, '_> {
    pub(super) fn judge_plan(&mut self, evidence: &Evidence) -> Result<Next> {
        let (session, now) = (self.selected.locked.session, self.selected.locked.now);
        let active = self.selected.adopt();
        follow_the_model(&mut active.record, &session.place)?
            .into_iter()
            .for_each(|notice| self.stop.reply.tell_user(notice));
        let (Decision { record, changes, next, brief }, ledger) =
            decide(active, &self.stop.event.last_assistant_message, evidence)?;
        if matches!(next, machine::Next::Iteration | machine::Next::AwaitApproval)
            && let Some(cap) = grow_cap(&mut active.record, &ledger)
        {
            self.stop
                .reply
                .tell_user(format!("the cap is now {cap} iterations, to fit the plan; --max N sets another"));
        }
        let plan = plan_of(active)?;
        let place = notices::progress(&active.record);
        self.stop.reply.show_user(plan.report(&ledger).iteration_line(
            &place,
            &record,
            &self.stop.event.last_assistant_message,
        ));
        if plan.progress.ending.is_none() && evidence.cannot_start().is_some() {
            let advice = "Unless a step is to provide it, cancel now: the plan would end failed.";
            self.stop.reply.tell_user(format!("{}. {advice}", evidence.summary()));
        }
        let iteration = Iteration {
            summary: iteration_summary(&record),
            plan: Some(record.into()),
            ..close(active, self.stop.event, evidence)
        };

        // The journal comes before the plan and the ledger, so that a crash never takes a step for done.
        let event = Event::Iteration(iteration);
        if next == machine::Next::Iteration {
            self.go_on(event, |feedback, active| {
                feedback
                    .plan_step(active, &ledger, brief.as_ref())
                    .evidence_and_task(evidence, active)
                    .how_to_finish(active)
            })?;
        } else if next == machine::Next::AwaitApproval {
            active.rewrite_file(true)?;
            active.save(event, now)?;
        } else {
            // No later iteration would catch the ledger up, and the report is made from it.
            plan_of(active)?.files().save_ledger(&ledger)?;
            active.record.state.phase = Phase::Running;
            active.binding().transcript.cursor.get_or_insert_default().streak += 1;
            active.rewrite_file(true)?;
            active.save(event, now)?;
        }
        let active = self.selected.adopt();
        let plan = plan_of(active)?;
        plan.files().save(&changes, &ledger)?;
        if let Err(error) = plan.write_views(&ledger) {
            self.stop.reply.tell_user(format!("{error:#}; the journal still has this iteration"));
        }
        let ending = plan.progress.ending.clone();
        match ending {
            None if next == machine::Next::AwaitApproval => {
                let reason = format!("the plan in {} awaits your approval", plan.options.plan_path().display());
                pause(active, &reason, now, self.stop.reply)?;
                Ok(Next::Done)
            }
            None => Ok(Next::Done),
            Some(_) if next == machine::Next::Reflect && !self.would_be_overruled() => {
                self.stop.reply.show_user("🔮 Starting reflection...".into());
                self.stop.reply.tell_model(reminder(self.selected.adopt()).finish());
                Ok(Next::Done)
            }
            Some(ending) => self.end(ending, Event::Updated),
        }
    }
}

/// Whether the iteration has a step, a plan or an ending to show. It changes nothing.
pub(super) fn has_advanced(active: &Loop, reply: &str, evidence: &Evidence) -> Result<bool> {
    let (Decision { record, .. }, ..) = judge(active, reply, evidence)?;
    Ok(record.verdict == StepResult::Success || !record.completed.is_empty())
}

fn decide(active: &mut Loop, reply: &str, evidence: &Evidence) -> Result<(Decision, Ledger)> {
    let (decision, progress, ledger) = judge(active, reply, evidence)?;
    active.record.state.activity =
        Some(if progress.ending.is_some() { "Reflecting".into() } else { activity(&progress.turn) });
    active.record.state.plan = Some(progress.into());
    Ok((decision, ledger))
}

fn judge(active: &Loop, reply: &str, evidence: &Evidence) -> Result<(Decision, Progress, Ledger)> {
    let (plan, state) = (plan_of(active)?, &active.record.state);
    let (mut progress, mut ledger) = (plan.progress.clone(), plan.files().read_ledger()?);
    let seen = Observation {
        plan: plan.files().read_plan(),
        reply,
        promise: active.record.request.kind.promise(),
        evidence,
        limit: state.limits.reached(&state.spent),
    };
    let decision = machine::judge(&mut progress, &mut ledger, plan.options, seen);
    Ok((decision, progress, ledger))
}

fn plan_of(active: &Loop) -> Result<PlanLoop<'_>> {
    PlanLoop::of(&active.record).context("the record of the plan loop has lost its progress")
}

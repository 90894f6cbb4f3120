//! One iteration of a plan loop: the state machine judges it, and this saves and says what it decided.

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};

use super::{Next, Stop, TranscriptDelta};
use crate::engine::checks::Checked;
use crate::engine::goal::Evidence;
use crate::hook::locked_loops::LockedLoops;
use crate::journal::format::{Event, Iteration, Phase};
use crate::plan::machine::{self, Decision, Ledger, Observation};
use crate::session::feedback::reminder;
use crate::session::plan::text::{activity, iteration_line, iteration_summary};
use crate::session::plan::{PlanLoop, follow_the_model};
use crate::session::session_loop::Loop;
use crate::text::one_line;

impl Stop<'_> {
    pub(super) fn judge_plan(
        &mut self,
        locked: &mut LockedLoops,
        index: usize,
        delta: &TranscriptDelta,
        evidence: &Evidence,
        began: DateTime<Utc>,
    ) -> Result<Next> {
        let (session, now) = (locked.session, locked.now);
        let active = locked.adopt(index);
        follow_the_model(&mut active.record, &session.place)?
            .into_iter()
            .for_each(|notice| self.reply.tell_user(notice));
        let (Decision { record, changes, next }, ledger) = self.decide_plan(active, evidence)?;
        let plan = plan_of(active)?;
        let place = (active.iteration(), active.record.standing.limits.iterations);
        self.reply.show_user(iteration_line(
            place,
            &record,
            (plan.progress, &ledger, plan.options),
            &self.event.last_assistant_message,
        ));
        if let (None, Some(Checked::CannotStart { command, cause })) = (&plan.progress.ending, &evidence.checked) {
            self.reply.tell_user(format!(
                "the check `{}` cannot start ({}). Unless a step is to provide it, cancel now: the plan would end failed.",
                one_line(command, 200),
                one_line(cause, 300)
            ));
        }
        let iteration = Iteration {
            summary: iteration_summary(&record),
            plan: Some(record.into()),
            ..self.close_iteration(active, evidence)
        };

        // The journal comes before the plan and the ledger, so that a crash never takes a step for done.
        let event = Event::Iteration(iteration.clone());
        if next == machine::Next::Iteration {
            self.go_on(locked, index, delta, event, |feedback, active| {
                feedback.plan_step(active, &ledger).evidence(evidence).task_and_notes(active).how_to_finish(active)
            })?;
        } else {
            // No later iteration would catch the ledger up, and the report is made from it.
            plan_of(active)?.files().save_ledger(&ledger)?;
            active.record.standing.phase = Phase::Running;
            active.binding().cursor.get_or_insert_default().streak += 1;
            active.rewrite_file(true)?;
            active.save(event, now)?;
        }
        let active = locked.adopt(index);
        let plan = plan_of(active)?;
        plan.files().save(&changes, &ledger)?;
        // A pause has put this iteration into the views already.
        let is_paused = !active.record.standing.phase.is_active();
        if let Err(error) = plan.update_views(&ledger, (!is_paused).then_some((&iteration, began))) {
            self.reply.tell_user(format!("{error:#}; the journal still has this iteration"));
        }
        match plan.progress.ending.clone() {
            None => Ok(Next::Done),
            Some(_) if next == machine::Next::Reflect && !self.would_be_overruled(delta) => {
                self.reply.show_user("🔮 Starting reflection...".into());
                self.reply.tell_model(reminder(active));
                Ok(Next::Done)
            }
            Some(ending) => self.end(locked, index, ending, Event::Updated),
        }
    }

    fn decide_plan(&self, active: &mut Loop, evidence: &Evidence) -> Result<(Decision, Ledger)> {
        let tree_changed = evidence.shows_progress(&mut active.binding().stall);
        let (plan, standing) = (plan_of(active)?, &active.record.standing);
        let (mut progress, mut ledger) = (plan.progress.clone(), plan.files().read_ledger()?);
        let seen = Observation {
            plan: plan.files().read_plan(),
            reply: &self.event.last_assistant_message,
            promise: active.record.request.kind.promise(),
            tree_changed,
            evidence,
            limit: standing.limits.reached(&standing.spent),
        };
        let decision = machine::judge(&mut progress, &mut ledger, plan.options, seen);
        active.record.standing.activity =
            Some(if progress.ending.is_some() { "Reflecting".into() } else { activity(&progress.turn) });
        active.record.standing.plan = Some(progress.into());
        Ok((decision, ledger))
    }
}

fn plan_of(active: &Loop) -> Result<PlanLoop<'_>> {
    PlanLoop::of(&active.record).context("the record of the plan loop has lost its progress")
}

//! One round of a plan loop: the state machine judges it, and this saves and says what it decided.

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};

use super::{Glance, Next, Stop};
use crate::engine::checks::Checked;
use crate::engine::goal::Evidence;
use crate::hook::locked_loops::Desk;
use crate::journal::format::{Event, Phase, Round};
use crate::plan::machine::{self, Decision, Ledger, Observation};
use crate::session::feedback::reminder;
use crate::session::plan::text::{activity, round_line, round_summary};
use crate::session::plan::{PlanLoop, follow_the_model};
use crate::session::session_loop::Loop;
use crate::text::one_line;

impl Stop<'_> {
    pub(super) fn judge_plan(
        &mut self,
        desk: &mut Desk,
        index: usize,
        glance: &Glance,
        evidence: &Evidence,
        began: DateTime<Utc>,
    ) -> Result<Next> {
        let (session, now) = (desk.session, desk.now);
        let each = desk.claim(index);
        follow_the_model(&mut each.record, &session.place)?.into_iter().for_each(|notice| self.reply.tell_user(notice));
        let (Decision { record, changes, next }, ledger) = self.decide_plan(each, evidence)?;
        let plan = plan_of(each)?;
        let place = (each.round(), each.record.standing.limits.rounds);
        self.reply.show_user(round_line(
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
        let round =
            Round { summary: round_summary(&record), plan: Some(record.into()), ..self.close_round(each, evidence) };

        // The journal comes before the plan and the ledger, so that a crash never takes a step for done.
        let event = Event::Round(round.clone());
        if next == machine::Next::Round {
            self.go_on(desk, index, glance, event, |feedback, each| {
                feedback.plan_step(each, &ledger).evidence(evidence).task_and_notes(each).how_to_finish(each)
            })?;
        } else {
            // No later round would catch the ledger up, and the report is made from it.
            plan_of(each)?.caw().save_ledger(&ledger)?;
            each.record.standing.phase = Phase::Running;
            each.seat().cursor.get_or_insert_default().streak += 1;
            each.rewrite_file(true)?;
            each.save(event, now)?;
        }
        let each = desk.claim(index);
        let plan = plan_of(each)?;
        plan.caw().save(&changes, &ledger)?;
        // A pause has put this round into the views already.
        let is_paused = !each.record.standing.phase.is_active();
        if let Err(error) = plan.update_views(&ledger, (!is_paused).then_some((&round, began))) {
            self.reply.tell_user(format!("{error:#}; the journal still has this round"));
        }
        match plan.progress.ending.clone() {
            None => Ok(Next::Done),
            Some(_) if next == machine::Next::Reflect && !self.would_be_overruled(glance) => {
                self.reply.show_user("🔮 Starting reflection...".into());
                self.reply.tell_model(reminder(each));
                Ok(Next::Done)
            }
            Some(ending) => self.end(desk, index, ending, Event::Updated),
        }
    }

    fn decide_plan(&self, each: &mut Loop, evidence: &Evidence) -> Result<(Decision, Ledger)> {
        let tree_changed = evidence.shows_progress(&mut each.seat().stall);
        let (plan, standing) = (plan_of(each)?, &each.record.standing);
        let (mut progress, mut ledger) = (plan.progress.clone(), plan.caw().read_ledger()?);
        let seen = Observation {
            plan: plan.caw().read_plan(),
            reply: &self.event.last_assistant_message,
            promise: each.record.request.kind.promise(),
            tree_changed,
            evidence,
            limit: standing.limits.reached(&standing.spent),
        };
        let decision = machine::judge(&mut progress, &mut ledger, plan.options, seen);
        each.record.standing.activity =
            Some(if progress.ending.is_some() { "Reflecting".into() } else { activity(&progress.turn) });
        each.record.standing.plan = Some(progress.into());
        Ok((decision, ledger))
    }
}

fn plan_of(each: &Loop) -> Result<PlanLoop<'_>> {
    PlanLoop::of(&each.record).context("the record of the plan loop has lost its progress")
}

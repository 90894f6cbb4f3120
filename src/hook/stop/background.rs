//! Waiting for a background shell job, a workflow or a teammate.
//!
//! Unlike a subagent, these may never end, and then nothing would wake the session. So the hook holds the stop for a
//! bounded time, and lets it through only once there is news that is sure to wake the session.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::iteration::goal_of;
use super::wait::Wait;
use super::watch::Watch;
use super::{LoopStop, Next, queued};
use crate::engine::background::looks_like_server;
use crate::engine::claim::Claim;
use crate::engine::evidence::{Evidence, Fault};
use crate::engine::prompt::Prompt;
use crate::hook::event::BackgroundTask;
use crate::journal::format::{Event, Kind, Phase};
use crate::journal::inbox::Inbox;
use crate::journal::transcript_cursor::Activity;
use crate::session::hook_time::LONGEST_STOP;
use crate::text::one_line;
use crate::text::units::{format_duration, parse_duration};

const VARIABLE: &str = "SHIPKIT_BACKGROUND_WAIT";
const USUAL_BOUND: Duration = Duration::from_mins(10);
/// Claude Code writes its transcript in batches, a fraction of this apart.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(500);

/// A stop waits at most once.
pub enum Awaited {
    Nothing,
    Since {
        began: Instant,
        jobs: Vec<String>,
        name: String,
        busy_teammates: usize,
    },
    /// The wait is over, and the model is told this.
    Over(String),
}

fn bound() -> Duration {
    let given = std::env::var(VARIABLE).ok().and_then(|text| parse_duration(&text).ok());
    given.unwrap_or(USUAL_BOUND).min(LONGEST_STOP / 2)
}

fn holds_a_wake(activity: &Activity) -> bool {
    activity.queued.iter().any(|text| Prompt::read(text) == Prompt::Wake)
}

impl LoopStop<'_, '_, '_> {
    /// Before the check: a workflow or a busy teammate may be in the middle of an edit.
    pub(super) fn await_workflows_and_teammates(&mut self) -> Result<Option<Next>> {
        if matches!(self.stop.background, Awaited::Nothing) && self.stop.evidence.is_none() {
            let session = self.selected.locked.session;
            let may_be_editing = |task: &&BackgroundTask| session.is_busy_helper(task);
            self.begin_wait(&self.stop.event.running_tasks().filter(may_be_editing).collect::<Vec<_>>());
        }
        self.go_on_waiting()
    }

    /// After the check: a job holds up only an iteration that has nothing to show.
    pub(super) fn await_jobs(&mut self, evidence: &Evidence) -> Result<Option<Next>> {
        let event = self.stop.event;
        let has_news = self.has_news();
        if !matches!(self.stop.background, Awaited::Nothing) || (event.running_tasks().next().is_none() && !has_news) {
            return Ok(None);
        }
        if !self.is_unfinished(evidence)? {
            return Ok(None);
        }
        let session = self.selected.locked.session;
        let state = &self.selected.adopt().record.state;
        let only_spoke = !self.delta.activity.used_a_tool;
        let is_last_chance = evidence.fault().is_some() && state.limits.reached(&state.spent).is_some();
        if !only_spoke && !is_last_chance && evidence.shows_progress() {
            if has_news {
                self.stop.background = Awaited::Over("Background work has ended; look at its result.".into());
            }
            return Ok(None);
        }
        if has_news && self.still_has_news() {
            return self.park("has news of its background work").map(Some);
        }
        let slow_jobs = &self.selected.adopt().record.state.binding.carried.slow_jobs;
        let is_awaited = |task: &&BackgroundTask| {
            let was_awaited = slow_jobs.iter().any(|id| *id == *task.id);
            match &*task.r#type {
                "teammate" if session.transcript.busy_teammates().is_some() => false,
                // Its words may mislead, as in `train.py --split dev`, so a model that only waits gets one wait.
                _ if looks_like_server(&task.command) => only_spoke && !evidence.shows_progress() && !was_awaited,
                _ => only_spoke || !was_awaited,
            }
        };
        let jobs: Vec<_> = event.running_tasks().filter(is_awaited).collect();
        self.begin_wait(&jobs);
        self.go_on_waiting()
    }

    /// Whether the model has neither finished nor given up, and has no objection to answer.
    fn is_unfinished(&mut self, evidence: &Evidence) -> Result<bool> {
        let event = self.stop.event;
        let active = self.selected.adopt();
        let goal = goal_of(active, event);
        let claim = goal.claim_in(&event.last_assistant_message);
        let is_done = match active.record.request.kind {
            Kind::Standby => true,
            Kind::Plan(..) => super::plan::has_advanced(active, &event.last_assistant_message, evidence)?,
            _ => goal.success(&claim, evidence, "").is_some(),
        };
        let needs_answer = evidence.cannot_start().is_some() || matches!(evidence.fault(), Some(Fault::Guard(_)));
        Ok(claim == Claim::Neither && !is_done && !needs_answer)
    }

    /// Whether Claude Code has queued the end of some background work.
    fn has_news(&self) -> bool {
        holds_a_wake(&self.delta.activity)
    }

    /// The transcript lags, so news that began this very turn may still look queued. Nothing would then wake the session.
    fn still_has_news(&mut self) -> bool {
        std::thread::sleep(TRANSCRIPT_LAG);
        let offset = self.selected.adopt().binding().transcript.cursor.map(|cursor| cursor.offset);
        let activity = self.selected.locked.session.transcript.activity_since(offset);
        activity.is_some_and(|(activity, _)| holds_a_wake(&activity))
    }

    fn begin_wait(&mut self, tasks: &[&BackgroundTask]) {
        let transcript = &self.selected.locked.session.transcript;
        let Some(first) = tasks.first() else { return };
        // Without a transcript their end could not be seen.
        if transcript.length() == 0 || self.selected.adopt().record.request.kind == Kind::Standby {
            return;
        }
        let has_teammate = tasks.iter().any(|task| &*task.r#type == "teammate");
        self.stop.background = Awaited::Since {
            began: Instant::now(),
            jobs: tasks.iter().map(|task| task.id.to_string()).collect(),
            name: format!("the background {} \"{}\"", one_line(&first.r#type, 20), one_line(&first.description, 60)),
            busy_teammates: if has_teammate { transcript.busy_teammates().unwrap_or(0) } else { 0 },
        };
    }

    fn go_on_waiting(&mut self) -> Result<Option<Next>> {
        let Awaited::Since { began, jobs, name, busy_teammates } = &self.stop.background else { return Ok(None) };
        let session = self.selected.locked.session;
        let now = self.selected.locked.now;
        if self.has_news() || (*busy_teammates > 0 && session.transcript.busy_teammates() < Some(*busy_teammates)) {
            return self.park("has news of its background work").map(Some);
        }
        // What the user typed starts the next turn, once this one is over.
        if self.delta.activity.queued.iter().map(|text| Prompt::read(text)).any(|it| it.has_words() || it.says_go_on())
        {
            return self.park("makes way for what you typed").map(Some);
        }
        if session.is_deserted() {
            return Ok(Some(Next::Done));
        }
        let active = self.selected.adopt();
        active.record.count_time(now);
        let inbox = Inbox::of(active.record.folder());
        let user_waits = !inbox.is_empty() || !self.delta.activity.queued.iter().all(|typed| queued::only_asks(typed));
        let state = &mut active.record.state;
        let bound_left = bound().saturating_sub(began.elapsed());
        let time_left = state.limits.time_left(&state.spent).map_or(bound_left, |left| left.min(bound_left));
        if !user_waits && !time_left.is_zero() {
            state.phase = Phase::Waiting;
            active.save(Event::Updated, now)?;
            let watch = Watch::afresh(active, self.delta.cursor.offset);
            return Ok(Some(Next::Wait(Wait { inbox, watch, time_left, busy_teammates: *busy_teammates })));
        }
        state.phase = Phase::Running;
        let slow_jobs = &mut state.binding.carried.slow_jobs;
        slow_jobs.retain(|id| !jobs.contains(id) && self.stop.event.running_tasks().any(|task| *task.id == *id));
        slow_jobs.extend_from_slice(jobs);
        active.save(Event::Updated, now)?;
        let waited = format_duration(began.elapsed());
        let is_a_job =
            |task: &BackgroundTask| jobs.iter().any(|id| *id == *task.id) && !looks_like_server(&task.command);
        let can_wait_again = self.stop.event.running_tasks().any(is_a_job);
        let advice = if can_wait_again { " To wait again, end your reply without using a tool." } else { "" };
        self.stop.background = Awaited::Over(format!("shipkit waited {waited} for {name}, which still runs.{advice}"));
        Ok(None)
    }
}

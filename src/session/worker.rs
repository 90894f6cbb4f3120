//! Gives an iteration to the `shipkit:worker` agent, whose context starts empty.
//!
//! The worker's brief and its report wait in the loop's record, so that neither passes through the session's history.

use std::path::PathBuf;

use anyhow::Result;
use fs_err as fs;

use super::feedback::{Feedback, LATER_MESSAGES, reminder};
use super::plan::text::activity;
use super::session_loop::Loop;
use crate::engine::claim::without_promise;
use crate::journal::format::Kind;
use crate::journal::meter::Meter;
use crate::journal::record::Record;
use crate::plan::machine::{Approach, Turn};
use crate::sys::files::{self, Survive};
use crate::text::abridged;

pub const AGENT: &str = "shipkit:worker";
const REPORT_UNITS: usize = 8_000;
const STILL_AT_WORK: &str = "A subagent that you started may still be at work on this. If so, wait for its report.";

/// The iteration that is under way, as far as it is a worker's.
pub struct Handover {
    brief: PathBuf,
    report: PathBuf,
}

impl Handover {
    pub fn of(record: &Record) -> Self {
        Self { brief: record.folder().join("worker-brief"), report: record.folder().join("worker-report") }
    }

    pub fn brief(&self) -> Option<String> {
        fs::read_to_string(&self.brief).ok()
    }

    /// What the user has typed since the brief was written. It is added to the brief, and so is given only once.
    pub fn take_news(&self, active: &Loop) -> Result<Option<String>> {
        let Some(brief) = self.brief() else { return Ok(None) };
        let lines = active.later_messages().into_iter().map(|text| format!("- {text}\n"));
        let lines: String = lines.filter(|line| !brief.contains(line)).collect();
        if lines.is_empty() {
            return Ok(None);
        }
        let news = format!("\n{LATER_MESSAGES}\n{lines}");
        files::replace(&self.brief, (brief + &news).as_bytes(), Survive::Crash)?;
        Ok(Some(news))
    }

    /// Claude may call more than one worker.
    pub fn add_report(&self, report: &str) -> Result<()> {
        let all = self.after_reports(without_promise(report).trim());
        files::replace(&self.report, abridged(&all, REPORT_UNITS, "\n[…]\n").as_bytes(), Survive::Crash)
    }

    /// What the workers reported, and then `message`. A worker's promise is left out, since Claude has the last word.
    pub fn after_reports(&self, message: &str) -> String {
        match fs::read_to_string(&self.report) {
            Ok(reports) => format!("{reports}\n\n{message}"),
            Err(_) => message.into(),
        }
    }

    /// Forgets the last iteration, and says whether Claude was asked to hand it over and did not.
    fn clear(&self) -> bool {
        let was_asked = fs::remove_file(&self.brief).is_ok();
        let has_reported = fs::remove_file(&self.report).is_ok();
        was_asked && !has_reported
    }
}

/// What Claude is told as an iteration begins: `feedback` itself, or to give the iteration to a worker.
pub fn begin_iteration(active: &Loop, feedback: Feedback) -> Result<String> {
    // The loop was resumed, and a second worker would edit the same files.
    if active.record.state.binding.carried.has_subagent {
        return Ok(feedback.line(STILL_AT_WORK).finish());
    }
    let handover = Handover::of(&active.record);
    let was_ignored = handover.clear();
    if !hands_over(&active.record) {
        return Ok(feedback.finish());
    }
    files::replace(&handover.brief, feedback.clone().for_a_newcomer(active).finish().as_bytes(), Survive::Crash)?;
    let request = request(&active.record);
    if was_ignored {
        return Ok(feedback.line(request).finish());
    }
    let state = &active.record.state;
    let step = state.plan.as_ref().map(|progress| activity(&progress.turn));
    Ok(feedback.only_the_gist().line(step.unwrap_or_default()).line(request).finish())
}

/// What Claude is told when it must be reminded of the iteration under way.
pub fn continue_iteration(active: &Loop) -> String {
    let handover = Handover::of(&active.record);
    let advice = if active.record.state.binding.carried.has_subagent {
        STILL_AT_WORK.into()
    } else if handover.brief.exists() && !handover.report.exists() && hands_over(&active.record) {
        request(&active.record)
    } else {
        String::new()
    };
    reminder(active).line(advice).finish()
}

fn request(record: &Record) -> String {
    let needs = match record.request.kind {
        Kind::Skill(_) => "the skill's instructions, and whatever else",
        _ => "only what",
    };
    format!(
        "Give this iteration to the {AGENT} agent (run_in_background: false). shipkit briefs it on the task and the \
         work so far, so pass on {needs} it needs from this conversation. Once it has reported, end your reply in one \
         line, repeating its <promise> or <blocked> line if it gave one and you agree."
    )
}

pub(super) fn hands_over(Record { request, state, .. }: &Record) -> bool {
    let is_work = match &request.kind {
        Kind::Skill(_) | Kind::Loop(_) | Kind::Relentless(_) => true,
        // Other turns call an agent of their own, or only touch the plan.
        Kind::Plan(..) => state.plan.as_ref().is_some_and(|progress| {
            let is_building = matches!(
                progress.turn,
                Turn::Work { approach: Approach::Build | Approach::Retry, .. } | Turn::Amend { .. }
            );
            is_building && progress.ending.is_none()
        }),
        // A hand-written state file may run without the plugin, and a standby is a conversation.
        Kind::File | Kind::Standby | Kind::Refused | Kind::Tasks | Kind::Run => false,
    };
    let size = state.binding.transcript.meter.as_ref().and_then(Meter::context);
    is_work && request.fresh_context.hands_over(state.spent.iterations, size)
}

//! `StopFailure`. An outage or a usage limit is not a failed iteration: the loop pauses, and goes on when it has passed.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::event::Event;
use super::locked_loops::{LockedLoops, Reach, pause, pause_quietly};
use super::recheck;
use super::reply::Reply;
use super::session::Session;
use crate::engine::api_failure::{Remedy, remedy};
use crate::journal::format::Accident;
use crate::session::scan::LoopStatus;
use crate::text::one_line;
use crate::text::units::format_duration;

const POLL: Duration = Duration::from_secs(1);

/// Only a hook with `asyncRewake` can wake the session, and only one without it can ring the bell. So the plugin
/// registers both, and each leaves the other's failures alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Takes the failures that are worth another try.
    Waker,
    /// Takes all others.
    BesideWaker,
    /// Takes every failure, and wakes nothing.
    Alone,
}

pub fn handle(session: &Session, event: &Event, role: Role, reply: &mut Reply) -> Result<()> {
    let Some(delay) = record(session, event, role, reply)? else { return Ok(()) };
    let started = Instant::now();
    while started.elapsed() < delay {
        std::thread::sleep(POLL);
        if session.is_deserted() || !awaits_wake(session)? {
            return Ok(());
        }
    }
    reply.signal("shipkit: the API failed a while ago. Go on where you left off.".into());
    Ok(())
}

/// Pauses the session's loops, and gives the time after which to try again.
fn record(session: &Session, event: &Event, role: Role, reply: &mut Reply) -> Result<Option<Duration>> {
    // `claude -p` exits at once after a failure.
    let can_wake = role != Role::Alone && !session.is_headless;
    let kind = event.error.as_ref().and_then(|error| error.as_str()).unwrap_or("unknown");
    let message = &*event.last_assistant_message;
    let cause = one_line(&format!("the API failed ({kind}) {message}"), 110);
    let cause = cause.trim_end_matches('.');
    LockedLoops::with(session, Reach::Nearby, |locked| {
        recheck::end_of_turn(locked, reply)?;
        let now = locked.now;
        let mut wake_after = None;
        for (_, session_loop) in locked.own_loops().filter(|(status, _)| status.is_active()) {
            session.count_spending(&mut session_loop.record, now);
            let binding = session_loop.binding();
            let activity = session.transcript.activity_since(binding.transcript.cursor.map(|cursor| cursor.offset));
            let has_worked = activity.is_some_and(|(activity, _)| activity.used_a_tool);
            let earlier = if has_worked { 0 } else { binding.counts.api_failures };
            let remedy = remedy(kind, message, earlier);
            let is_for_the_waker = can_wake && matches!(remedy, Remedy::WakeAfter(_));
            if is_for_the_waker != (role == Role::Waker) {
                continue;
            }
            binding.counts.api_failures = earlier + 1;
            binding.owner.accident = Some(Accident::ApiFailure);
            match remedy {
                Remedy::WakeAfter(delay) if can_wake => {
                    wake_after = wake_after.max(Some(delay));
                    let reason = format!("{cause}; it tries again after {}", format_duration(delay));
                    pause_quietly(session_loop, &reason, now, reply)?;
                }
                Remedy::AwaitReset if !session.is_headless => {
                    pause_quietly(
                        session_loop,
                        &format!("{cause}; it goes on when Claude Code continues"),
                        now,
                        reply,
                    )?;
                }
                _ => pause(session_loop, cause, now, reply)?,
            }
        }
        Ok(wake_after)
    })
}

/// False once the loop has gone on, or the user has turned to something else.
fn awaits_wake(session: &Session) -> Result<bool> {
    LockedLoops::with(session, Reach::Nearby, |locked| {
        Ok(locked.own_loops().any(|(status, session_loop)| {
            let owner = &session_loop.binding().owner;
            let is_still_down = matches!(status, LoopStatus::Paused(_)) && owner.accident == Some(Accident::ApiFailure);
            !owner.left && (is_still_down || status == LoopStatus::Ready)
        }))
    })
}

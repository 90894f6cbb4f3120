//! `Notification`: a permission prompt or a question has waited for some seconds.

use anyhow::Result;

use super::event::Event;
use super::locked_loops::{LockedLoops, Reach};
use super::reply::Reply;
use super::session::Session;
use crate::journal::format::{self, Dialog};

pub fn handle(session: &Session, event: &Event, reply: &mut Reply) -> Result<()> {
    if !matches!(&*event.notification_type, "permission_prompt" | "elicitation_dialog") {
        return Ok(());
    }
    LockedLoops::with(session, Reach::Nearby, |locked| {
        let now = locked.now;
        let Some((_, active)) = locked.own_loops().find(|(status, _)| status.is_active()) else { return Ok(()) };
        active.record.state.needs_input = Some("answer the permission prompt or question in Claude Code".into());
        let transcript = session.transcript.0.clone().into();
        active.binding().transcript.dialog = Some(Dialog { transcript, shown_at: session.transcript.start_meter() });
        active.update(format::Event::Updated, now)?;
        reply.notify(&active.record);
        Ok(())
    })
}

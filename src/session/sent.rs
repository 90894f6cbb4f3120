//! A message from `shipkit send`, and the reply to it.

use anyhow::{Result, bail};
use chrono::Utc;

use super::notices::why_held;
use super::scan::{self, LoopStatus};
use crate::journal::format::Event;
use crate::journal::home::{LoopId, Project};
use crate::journal::inbox::Inbox;
use crate::journal::record::Record;

pub struct Sent {
    /// Says when the message arrives.
    pub receipt: String,
    project: Project,
    id: LoopId,
    text: String,
    /// How many messages had been delivered when it was sent.
    place: usize,
    /// How many with the same text were waiting.
    twins_ahead: usize,
}

impl Sent {
    /// For a message that is about to join the inbox of `record`.
    pub(super) fn new(project: &Project, record: &Record, text: &str, when: &str) -> Result<Self> {
        let delivered = record.entries()?.iter().filter(|entry| matches!(entry.event, Event::Message(_))).count();
        Ok(Self {
            receipt: format!("Sent to {}. {when}", record.request.name),
            project: project.clone(),
            id: record.id.clone(),
            place: delivered,
            text: text.into(),
            twins_ahead: Inbox::of(record.folder()).waiting()?.iter().filter(|message| message.text == text).count(),
        })
    }

    /// `None` while the reply may still come. An error once the loop has ended or lost its session.
    pub fn reply(&self) -> Result<Option<String>> {
        let loops = scan::of_project(&self.project, std::slice::from_ref(&self.id))?;
        let own = loops.iter().find_map(|found| Some((found, found.record().filter(|record| record.id == self.id)?)));
        let Some((found, record)) = own else { bail!("the loop's record is gone") };
        if let Some(reply) = self.reply_among(record.entries()?.into_iter().map(|entry| entry.event)) {
            return Ok(Some(reply));
        }
        let name = &record.request.name;
        match found.status(&self.project, None, Utc::now()) {
            LoopStatus::Ended(ending) => bail!("{name} ended {} with no reply: {}", ending.outcome, ending.reason),
            LoopStatus::Held(hold) => bail!("{name} cannot reply until it is resumed: {}", why_held(&hold)),
            _ => Ok(None),
        }
    }

    fn reply_among(&self, mut events: impl Iterator<Item = Event>) -> Option<String> {
        let messages =
            events.by_ref().filter_map(|event| if let Event::Message(text) = event { Some(text) } else { None });
        messages.skip(self.place).filter(|text| *text == self.text).nth(self.twins_ahead)?;
        events.find_map(|event| if let Event::Reply(reply) = event { Some(reply) } else { None })
    }
}

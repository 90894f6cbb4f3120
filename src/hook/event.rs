//! What Claude Code sends. Any field may be missing or `null`.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::de::{Deserializer, Visitor};
use serde::{Deserialize, Serialize};

use crate::session::worker;
use crate::text::digest::Digest;

const MAX_EVENT_MEGABYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Name {
    Stop,
    StopFailure,
    UserPromptExpansion,
    UserPromptSubmit,
    PostToolUse,
    PostToolBatch,
    Notification,
    Interrupt,
    SessionStart,
    SessionEnd,
    SubagentStart,
    SubagentStop,
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    #[serde(rename = "hook_event_name")]
    name: Option<Name>,
    pub session_id: Option<String>,
    prompt_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    /// Set when a subagent caused the event.
    pub agent_id: Option<String>,
    agent_type: Text,
    pub stop_hook_active: Option<bool>,
    pub last_assistant_message: Text,
    background_tasks: Option<Vec<BackgroundTask>>,
    pub prompt: Text,
    pub command_name: Text,
    pub command_args: Text,
    pub command_source: Text,
    pub tool_name: Text,
    pub tool_input: Option<ToolInput>,
    pub source: Text,
    permission_mode: Text,
    pub notification_type: Text,
    /// Text for an API failure, but not for every event that has the key.
    pub error: Option<serde_json::Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct BackgroundTask {
    pub id: Text,
    pub r#type: Text,
    status: Text,
    pub description: Text,
    pub command: Text,
}

#[derive(Deserialize)]
pub struct ToolInput {
    pub file_path: Option<PathBuf>,
}

impl Event {
    pub fn read(input: impl Read) -> Result<Self> {
        let limit = MAX_EVENT_MEGABYTES << 20;
        let mut bytes = Vec::with_capacity(4096);
        input.take(limit as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > limit {
            bail!("the event on stdin is larger than the limit of {MAX_EVENT_MEGABYTES} MB");
        }
        serde_json::from_slice(crate::text::decode(&bytes).as_bytes()).context("stdin is not a hook event")
    }

    pub fn name(&self) -> Name {
        self.name.unwrap_or(Name::Other)
    }

    pub fn is_from_the_worker(&self) -> bool {
        &*self.agent_type == worker::AGENT
    }

    /// Without an id, the two events of one slash command still share its text.
    pub fn turn(&self) -> Option<String> {
        self.prompt_id.clone().or_else(|| (!self.prompt.is_empty()).then(|| Digest::of(&*self.prompt).to_string()))
    }

    pub fn running_tasks(&self) -> impl Iterator<Item = &BackgroundTask> {
        self.background_tasks.iter().flatten().filter(|task| matches!(&*task.status, "running" | "pending"))
    }

    /// A subagent always ends, and its end wakes the session. At its own stop it is still listed.
    pub fn awaits_a_subagent(&self) -> bool {
        self.running_tasks().any(|task| &*task.r#type == "subagent" && self.agent_id.as_deref() != Some(&task.id))
    }

    pub fn is_in_plan_mode(&self) -> bool {
        &*self.permission_mode == "plan"
    }
}

/// A string that JavaScript may have cut in the middle of a surrogate pair, which `String` would refuse.
#[derive(Default)]
pub struct Text(String);

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_option(Self::default())
    }
}

impl<'de> Visitor<'de> for Text {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_none<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(self)
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(String::from_utf8_lossy(bytes).into_owned()))
    }
}

//! When a session could have written a file, as its transcripts show. Their format is undocumented, so a line that does
//! not fit is skipped.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::SystemTime;

use chrono::{DateTime, TimeDelta, Utc};
use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use crate::check::WorkTimes;

/// These take no time once they are allowed, so a long call of one is a wait for the user.
const QUICK_TOOLS: [&str; 7] = ["Read", "Grep", "Glob", "Write", "Edit", "NotebookEdit", "AskUserQuestion"];
/// Room for the user's hooks, such as a formatter.
const QUICK: TimeDelta = TimeDelta::seconds(5);
/// A subagent's own transcript has its calls.
const AGENT_TOOLS: [&str; 2] = ["Agent", "Task"];
/// What these start goes on after their result.
const LASTING_TOOLS: [&str; 2] = ["Workflow", "Monitor"];

#[derive(Default)]
pub struct Busy {
    pub times: WorkTimes,
    /// The files that a tool was asked to write.
    pub named: HashSet<PathBuf>,
    /// Whether any message of the model's was understood.
    pub is_known: bool,
    /// The calls with no result yet, by id: their tool and their start.
    open: HashMap<String, (String, DateTime<Utc>)>,
    /// When the model last spoke with no call, if nothing has followed. Stop hooks and checks run then.
    stopped_at: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
struct Line {
    r#type: String,
    timestamp: DateTime<Utc>,
    #[serde(default)]
    message: Value,
}

impl Busy {
    pub fn read(&mut self, bytes: &[u8], since: DateTime<Utc>) {
        let Ok(Line { r#type, timestamp, message }) = serde_json::from_slice(bytes) else { return };
        if timestamp < since || !matches!(&*r#type, "assistant" | "user" | "system" | "attachment") {
            return;
        }
        if let Some(stopped_at) = self.stopped_at.take() {
            self.times.add(stopped_at.into(), timestamp.into());
        }
        if memmem::find(bytes, br#""backgroundTaskId""#).is_some() {
            self.times.add(timestamp.into(), SystemTime::now());
        }
        self.is_known |= r#type == "assistant";
        for block in message["content"].as_array().into_iter().flatten() {
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            match block["type"].as_str() {
                Some("text") if r#type == "assistant" => self.stopped_at = Some(timestamp),
                Some("tool_use") => {
                    let (tool, input) = (text(&block["name"]), &block["input"]);
                    if tool != "Read" {
                        self.named.extend(["file_path", "notebook_path"].map(|key| text(&input[key]).into()));
                    }
                    self.open.insert(text(&block["id"]), (tool, timestamp));
                }
                Some("tool_result") => self.close(&text(&block["tool_use_id"]), timestamp),
                _ => {}
            }
        }
    }

    fn close(&mut self, id: &str, at: DateTime<Utc>) {
        let Some((tool, began)) = self.open.remove(id) else { return };
        match tool.as_str() {
            tool if AGENT_TOOLS.contains(&tool) => {}
            tool if QUICK_TOOLS.contains(&tool) => self.times.add(began.max(at - QUICK).into(), at.into()),
            tool if LASTING_TOOLS.contains(&tool) => self.times.add(began.into(), SystemTime::now()),
            _ => self.times.add(began.into(), at.into()),
        }
    }

    /// Whatever has no end may still be running. A subagent's last words are followed by no check.
    pub fn end_transcript(&mut self, is_main: bool) {
        let stopped_at = self.stopped_at.take().filter(|_| is_main);
        for began in self.open.drain().map(|(_, (_, began))| began).chain(stopped_at) {
            self.times.add(began.into(), SystemTime::now());
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_session_is_busy_in_its_tools_its_hooks_and_its_background_jobs() {
        let at = |second| DateTime::from_timestamp(second, 1).unwrap();
        let call = |tool: &str| ("assistant", json!({"type": "tool_use", "id": "1", "name": tool}));
        let result = ("user", json!({"type": "tool_result", "tool_use_id": "1"}));
        let started = ("user", json!({"type": "tool_result", "tool_use_id": "1", "backgroundTaskId": "b"}));
        let reply = ("assistant", json!({"type": "text"}));
        // Whether it is busy at second 110, 119 and 130, with lines at 100 and 120.
        let cases = [
            ([call("Bash"), result.clone()], [true, true, false]),
            ([call("Edit"), result.clone()], [false, true, false]),
            ([call("Agent"), result.clone()], [false, false, false]),
            ([call("Bash"), started], [true, true, true]),
            ([result.clone(), call("Bash")], [false, true, true]),
            ([reply.clone(), ("system", Value::Null)], [true, true, false]),
            ([reply, ("queue-operation", Value::Null)], [true, true, true]),
        ];
        for (lines, expected) in cases {
            let mut busy = Busy::default();
            for ((kind, block), second) in lines.iter().zip([100, 120]) {
                let line = json!({"type": kind, "timestamp": at(second), "message": {"content": [block]}});
                busy.read(line.to_string().as_bytes(), at(0));
            }
            busy.end_transcript(true);
            assert_eq!([110, 119, 130].map(|second| busy.times.holds(at(second).into())), expected, "{lines:?}");
        }
    }
}

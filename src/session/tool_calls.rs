//! When a transcript's tool calls began and ended. The format is undocumented, so a line that does not fit is skipped.

use chrono::{DateTime, TimeDelta, Utc};
use memchr::memmem;
use serde::Deserialize;

use super::state_files::FOLDER;

/// The longest that Claude Code lets a command run. A call with no result after that belongs to a dead session.
pub const LONGEST_CALL: TimeDelta = TimeDelta::minutes(10);
/// A file's time comes from a coarser clock.
const SLACK: TimeDelta = TimeDelta::milliseconds(20);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Call,
    /// A tool's result, or a prompt.
    Input,
    Reply,
}

#[derive(Default)]
pub struct ToolCalls {
    steps: Vec<(DateTime<Utc>, Step)>,
}

#[derive(Deserialize)]
struct Line<'a> {
    r#type: &'a str,
    timestamp: DateTime<Utc>,
}

impl ToolCalls {
    pub fn read(&mut self, line: &[u8]) {
        let Ok(Line { r#type, timestamp }) = serde_json::from_slice(line) else { return };
        let step = match r#type {
            "assistant" if is_call(line) => Step::Call,
            "assistant" => Step::Reply,
            "user" => Step::Input,
            _ => return,
        };
        self.steps.push((timestamp, step));
    }

    /// Whether the model has had the last word, and so is idle.
    pub fn has_replied(&self) -> bool {
        self.steps.last().is_some_and(|(_, step)| *step == Step::Reply)
    }

    /// When the call began that was under way at `moment`, if one was.
    pub fn call_under_way_at(&self, moment: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let mut earlier =
            self.steps.iter().filter(|(at, step)| *at <= moment || (*step == Step::Call && *at <= moment + SLACK));
        let &(began, step) = earlier.next_back()?;
        (step == Step::Call && moment - began <= LONGEST_CALL).then_some(began)
    }
}

// Inside a JSON string every quote is escaped, so a needle with bare quotes matches only the transcript's structure.
fn is_call(line: &[u8]) -> bool {
    memmem::find(line, br#""type":"tool_use""#).is_some()
}

pub fn is_result(line: &[u8]) -> bool {
    memmem::find(line, br#""type":"tool_result""#).is_some()
}

pub fn removes_a_state_file(line: &[u8]) -> bool {
    if !is_call(line) || memmem::find(line, FOLDER.as_bytes()).is_none() {
        return false;
    }
    let line: serde_json::Value = serde_json::from_slice(line).unwrap_or_default();
    let blocks = line["message"]["content"].as_array().into_iter().flatten();
    blocks.filter_map(|block| block["input"]["command"].as_str()).any(|command| {
        command.contains(FOLDER)
            && (command.contains(".local.md") || command.contains('*'))
            && command.split(|c: char| c.is_whitespace() || ";&|(".contains(c)).any(|word| word == "rm")
    })
}

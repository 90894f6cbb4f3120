//! Plays Claude Code's part: sends canned events to the real `shipkit hook`.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command};

use serde_json::{Value, json};

use crate::sandbox::start_with;
use crate::{Ran, Sandbox};

pub struct Session<'a> {
    pub sandbox: &'a Sandbox,
    pub id: String,
    /// Stands for Claude Code's process: the test's own, unless a test wants a dead one.
    pub pid: u32,
    pub cwd: PathBuf,
    pub prompt_id: String,
}

/// The hook's reply. `Null` if it printed nothing.
#[derive(Debug)]
pub struct Answer(pub Value);

impl Sandbox {
    pub fn session(&self, id: &str) -> Session<'_> {
        Session {
            sandbox: self,
            id: id.into(),
            pid: std::process::id(),
            cwd: self.project.clone(),
            prompt_id: "p".into(),
        }
    }

    /// The project's ended loops, newest first.
    pub fn history(&self) -> Vec<Value> {
        self.shipkit(&["history", "--json"]).exits(0).json().as_array().unwrap().clone()
    }

    /// The newest ended loop's outcome and iterations.
    #[track_caller]
    pub fn last_ending(&self) -> (String, u64) {
        let history = self.history();
        let last = history.first().unwrap_or_else(|| panic!("no loop has ended:\n{}", self.shipkit(&["status"]).all()));
        (last["outcome"].as_str().unwrap().into(), last["iterations"].as_u64().unwrap())
    }

    pub fn live_loops(&self) -> Vec<Value> {
        self.shipkit(&["status", "--json"]).exits(0).json().as_array().unwrap().clone()
    }
}

impl Session<'_> {
    pub fn transcript(&self) -> PathBuf {
        self.sandbox.root.join(format!("{}.jsonl", self.id))
    }

    pub fn add_to_transcript(&self, line: &Value) {
        let mut file = std::fs::OpenOptions::new().append(true).create(true).open(self.transcript()).unwrap();
        file.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Types something while the model is at work.
    pub fn queue(&self, text: &str) {
        self.add_to_transcript(&json!({"type": "queue-operation", "operation": "enqueue", "content": text}));
    }

    /// `shipkit hook` as the plugin registers it.
    pub fn command(&self) -> Command {
        let mut command = self.sandbox.command(self.sandbox.bin.join("shipkit"));
        command.args(["hook", "--feedback", "context"]).current_dir(&self.cwd);
        command.env("CLAUDE_PROJECT_DIR", &self.sandbox.project).env("CLAUDE_PID", self.pid.to_string());
        command
    }

    /// The common fields, with `fields` over them.
    pub fn event(&self, name: &str, fields: &Value) -> Value {
        let mut event = json!({"hook_event_name": name, "session_id": self.id, "prompt_id": self.prompt_id,
                               "cwd": self.cwd.to_string_lossy(), "transcript_path": self.transcript()});
        event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        event
    }

    pub fn start(&self, name: &str, fields: &Value) -> Child {
        start_with(self.command(), self.event(name, fields).to_string())
    }

    pub fn send(&self, name: &str, fields: &Value) -> Answer {
        Answer::wait_for(self.start(name, fields))
    }

    /// A person submits `text` as a new prompt, which may be a slash command.
    pub fn enter(&mut self, text: &str) -> Answer {
        self.prompt_id.push('+');
        let submitted = self.send("UserPromptSubmit", &json!({"prompt": text}));
        let Some(command) = text.strip_prefix('/') else { return submitted };
        let (name, arguments) = command.split_once(' ').unwrap_or((command, ""));
        self.send("UserPromptExpansion", &json!({"command_name": name, "command_args": arguments, "prompt": text}))
    }

    /// The model ends its turn with `message`.
    pub fn stop(&self, message: &str) -> Answer {
        self.send(
            "Stop",
            &json!({"last_assistant_message": message, "stop_hook_active": false, "background_tasks": []}),
        )
    }

    /// The model writes a file with its Write tool.
    pub fn write(&self, path: &str, text: &str) -> Answer {
        self.sandbox.write(path, text);
        let input = json!({"file_path": self.sandbox.project.join(path), "content": text});
        self.send("PostToolUse", &json!({"tool_name": "Write", "tool_input": input}))
    }
}

impl Answer {
    #[track_caller]
    pub fn wait_for(hook: Child) -> Self {
        let ran = Ran::wait_for(hook).exits(0);
        assert_eq!(ran.stderr, "");
        Self(if ran.stdout.is_empty() { Value::Null } else { ran.json() })
    }

    /// What the model is told. At a stop, that blocks it.
    #[track_caller]
    pub fn feedback(&self) -> &str {
        self.0["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .unwrap_or_else(|| panic!("no feedback in {}", self.0))
    }

    pub fn blocks(&self) -> bool {
        self.0["hookSpecificOutput"]["additionalContext"].is_string() || self.0["decision"] == "block"
    }

    /// What the user is told.
    pub fn notice(&self) -> &str {
        self.0["systemMessage"].as_str().unwrap_or_default()
    }

    /// Asserts that the stop is let through, and gives the notice.
    #[track_caller]
    pub fn allowed(&self) -> &str {
        assert!(!self.blocks(), "the stop was blocked: {}", self.0);
        self.notice()
    }

    /// Asserts that a command was answered with no model call, and gives the answer.
    #[track_caller]
    pub fn answered(&self) -> &str {
        assert_eq!(self.0["decision"], "block", "the command went to the model: {}", self.0);
        self.0["reason"].as_str().unwrap()
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        assert_eq!(self.0, Value::Null);
    }
}

//! What the hook answers.

use std::io::Write;
use std::process::ExitCode;

use serde_json::{Value, json};

use super::event::Name;
use crate::journal::inbox::Message;
use crate::journal::record::Record;
use crate::status::notify::{Notification, Notify};
use crate::text::printable;

/// How a stop is blocked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// Understood by every version, but the model gets the text twice and the screen calls it a problem.
    Block,
    Context,
}

#[derive(Default)]
enum Action {
    #[default]
    Nothing,
    /// At a stop this blocks it.
    TellModel(String),
    /// Answers a command in place of the model.
    Answer(String),
    /// Ends the model's turn, with this reason. No stop follows.
    EndTurn(String),
    /// Written to stderr with exit code 2, which wakes a session, and is all that `claude -p` prints for a hook.
    Signal(String),
}

#[derive(Default)]
pub struct Reply {
    notices: Vec<String>,
    action: Action,
    /// Taken from the inbox only once the reply is out, so that a crash loses none.
    messages: Vec<Message>,
    /// Sent with the reply, when no lock is held.
    notifications: Vec<Notification>,
}

impl Reply {
    pub fn tell_user(&mut self, notice: impl std::fmt::Display) {
        self.show_user(format!("shipkit: {notice}"));
    }

    pub fn show_user(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    pub fn tell_model(&mut self, text: String) {
        self.action = Action::TellModel(text);
    }

    pub fn has_action(&self) -> bool {
        !matches!(self.action, Action::Nothing)
    }

    pub fn deliver(&mut self, messages: Vec<Message>) {
        self.messages = messages;
    }

    pub fn answer(&mut self, text: String) {
        self.action = Action::Answer(text);
    }

    pub fn end_turn(&mut self, reason: String) {
        self.action = Action::EndTurn(reason);
    }

    pub fn signal(&mut self, text: String) {
        self.action = Action::Signal(text);
    }

    /// Tells a person who may be away that the loop has ended or needs them.
    pub fn notify(&mut self, record: &Record) {
        self.notifications.extend(Notification::of(record, Notify::from_environment()));
    }

    /// A fault never keeps the model working.
    pub fn fail(&mut self, error: &anyhow::Error) {
        self.action = Action::Nothing;
        self.messages = Vec::new();
        self.tell_user(format!("{error:#}. The loop does not go on; `shipkit doctor` may help."));
    }

    pub fn send(mut self, event: Name, channel: Channel) -> ExitCode {
        let mut alerts = String::new();
        for notification in std::mem::take(&mut self.notifications) {
            alerts.extend(notification.terminal_sequence());
            if let Err(error) = notification.run_command() {
                self.tell_user(format!("{error:#}."));
            }
        }
        let mut reply = match self.action {
            Action::Nothing if self.notices.is_empty() && alerts.is_empty() => return ExitCode::SUCCESS,
            Action::Signal(text) => {
                let _ = std::io::stderr().write_all(printable(&text).as_bytes());
                return ExitCode::from(2);
            }
            Action::EndTurn(reason) => json!({"continue": false, "stopReason": printable(&reason)}),
            Action::Nothing => json!({}),
            Action::TellModel(text) if event == Name::Stop && channel == Channel::Block => {
                json!({"decision": "block", "reason": printable(&text)})
            }
            Action::TellModel(text) => {
                json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": printable(&text)}})
            }
            Action::Answer(text) => json!({
                "decision": "block",
                "reason": printable(&text),
                "hookSpecificOutput": {"hookEventName": event, "suppressOriginalPrompt": true},
            }),
        };
        if !self.notices.is_empty() {
            reply["systemMessage"] = Value::from(printable(&self.notices.join("\n")));
        }
        if !alerts.is_empty() {
            reply["terminalSequence"] = alerts.into();
        }
        if std::io::stdout().lock().write_all(format!("{reply}\n").as_bytes()).is_ok() {
            for message in self.messages {
                // The reply is out, so there is no way left to report this; the message then comes again.
                let _ = message.delivered();
            }
        }
        ExitCode::SUCCESS
    }
}

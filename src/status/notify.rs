//! Tells a person that a loop has ended or needs them: through the terminal, and through a command of their own.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};

use super::summary::Summary;
use crate::engine::outcome::Outcome;
use crate::journal::format::Kind;
use crate::journal::record::Record;
use crate::sys::platform::SHELL;
use crate::sys::process::{Exit, Process};
use crate::sys::terminal;
use crate::text::one_line;
use crate::text::units::format_duration;

const VARIABLE: &str = "SHIPKIT_NOTIFY";
const TIMEOUT: Duration = Duration::from_secs(10);

/// How the user wants to be told.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Notify {
    Off,
    #[default]
    Terminal,
    /// The terminal, and this command too.
    Command(String),
}

impl Notify {
    pub fn named(setting: &str) -> Self {
        match setting.trim() {
            "" => Self::Terminal,
            "off" => Self::Off,
            _ => Self::Command(setting.into()),
        }
    }

    pub fn from_environment() -> Self {
        Self::named(&std::env::var(VARIABLE).unwrap_or_default())
    }
}

/// It owns all that it needs, so it can be made under a lock and sent after.
pub struct Notification {
    notify: Notify,
    summary: Summary,
    project: PathBuf,
}

impl Notification {
    /// `None` if notifications are off, or the loop has neither ended, nor paused, nor asked for input.
    pub fn of(record: &Record, notify: Notify) -> Option<Self> {
        let state = &record.state;
        let is_news = !state.phase.is_active() || state.needs_input.is_some();
        if notify == Notify::Off || !is_news || record.request.kind == Kind::Refused {
            return None;
        }
        Some(Self { notify, summary: Summary::of_record(record), project: record.root().into() })
    }

    /// The bell and a desktop notification. `None` for a cancelled loop, since whoever cancelled it knows.
    pub fn terminal_sequence(&self) -> Option<String> {
        (self.summary.outcome != Some(Outcome::Cancelled)).then(|| terminal::alert_sequence("shipkit", &self.message()))
    }

    /// Runs the user's command, if there is one. An error is only worth a notice.
    pub fn run_command(&self) -> Result<()> {
        let Notify::Command(command) = &self.notify else { return Ok(()) };
        let folder = if self.project.is_dir() { self.project.clone() } else { std::env::temp_dir() };
        let process = Process::new(SHELL[0], &folder)
            .args([SHELL[1], command])
            .env("SHIPKIT_MESSAGE", self.message())
            // A command that starts a loop of its own would otherwise be run again when that ends.
            .without_env(VARIABLE)
            .input(serde_json::to_string(&self.summary)? + "\n")
            .timeout(TIMEOUT);
        // Neither the command nor its output is shown, since a webhook's address is a secret.
        match process.watch(|_| ControlFlow::Continue(()))? {
            exit if exit.succeeded() => Ok(()),
            Exit::Exited(status) => bail!("the notification command failed ({status})"),
            Exit::TimedOut => bail!("the notification command took over {}", format_duration(TIMEOUT)),
            Exit::Stopped | Exit::Interrupted => bail!("the notification command was interrupted"),
        }
    }

    /// For example: `tasks in shop ended verified: 3 of 3 completed`.
    fn message(&self) -> String {
        let summary = &self.summary;
        let news = match summary.outcome {
            Some(outcome) => format!("ended {outcome}"),
            None if summary.state == "paused" => "is paused".into(),
            None => "needs you".into(),
        };
        let project = self.project.file_name().unwrap_or_default().to_string_lossy();
        let reason = summary.reason.as_deref().unwrap_or_default();
        one_line(&format!("{} in {project} {news}: {reason}", summary.name), 200)
    }
}

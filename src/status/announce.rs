//! How `tasks` and `run` tell a person that they have ended, or are waiting for one.

use anyhow::Result;

use super::notify::{Notification, Notify};
use super::report::Report;
use crate::engine::outcome::Ending;
use crate::runner::{Runner, TreeLock};
use crate::sys::terminal::{alert, note, say};

/// What only the loop itself can add to its report.
#[derive(Default)]
pub struct Closing {
    pub notes: Vec<String>,
    /// What the typed command needs in order to go on.
    pub resume_flag: Option<&'static str>,
}

/// Records the ending, prints the report and notifies. The tree is free by then, so a command may start another run.
pub fn ending(mut runner: Runner, lock: TreeLock, ending: &Ending, closing: Closing) -> Result<()> {
    // Recorded first, so that no message can arrive after the inbox is read.
    let recorded = runner.record_ending(ending, closing.resume_flag);
    if let Some(report) = Report::of(runner.record.journal()) {
        say(closing.notes.into_iter().fold(report, Report::note).text());
    }
    let notification = notification(&runner);
    drop(runner);
    drop(lock);
    notification.inspect(send);
    recorded
}

/// Records what a person has to do, and notifies unless they have been told already.
pub fn need(runner: &mut Runner, need: String) -> Result<()> {
    if runner.record.journal().state.needs_input.as_ref() == Some(&need) {
        return Ok(());
    }
    runner.record.needs_input(need)?;
    notification(runner).inspect(send);
    Ok(())
}

fn notification(runner: &Runner) -> Option<Notification> {
    Notification::of(runner.record.journal(), runner.notify_flag().map_or_else(Notify::from_environment, Notify::named))
}

fn send(notification: &Notification) {
    if let Some(sequence) = notification.terminal_sequence() {
        alert(&sequence);
    }
    if let Err(error) = notification.run_command() {
        note(&format!("{error:#}"));
    }
}

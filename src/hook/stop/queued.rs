//! Commands typed while a loop runs. Claude Code holds them back until the loop is over, so the transcript is read.

use anyhow::Result;

use super::{LoopStop, TranscriptDelta};
use crate::hook::locked_loops::LockedLoops;
use crate::hook::reply::Reply;
use crate::hook::slash::{self, Command};
use crate::session::control::Order;
use crate::session::scan;
use crate::text::one_line;

fn command_in(typed: &str) -> Option<(Command, &str)> {
    let (name, arguments) = typed.trim().split_once(char::is_whitespace).unwrap_or((typed.trim(), ""));
    let name = name.strip_prefix('/')?;
    // Claude Code resolves a short name by itself, and the off switch must work however it is typed.
    let command = Command::named(name).or_else(|| {
        Command::named(&format!("shipkit:{name}")).filter(|command| matches!(command, Command::Order(_)))
    })?;
    Some((command, arguments.trim()))
}

/// The pause or cancel in `typed`, and the loop that it names.
pub fn order_in(typed: &str) -> Option<(Order, Option<&str>)> {
    let (Command::Order(order), name) = command_in(typed)? else { return None };
    Some((order, Some(name).filter(|name| !name.is_empty())))
}

/// Whether `typed` only asks for the status or the history, which can wait for the next reply of the hook.
pub fn only_asks(typed: &str) -> bool {
    matches!(command_in(typed), Some((Command::Status | Command::History | Command::Diff, _)))
}

impl LoopStop<'_, '_, '_> {
    /// Carries out a queued pause or cancel, and says whether one stopped the loop at `index`.
    pub(super) fn obey_queued_order(&mut self) -> Result<bool> {
        for (order, name) in self.delta.activity.queued.iter().filter_map(|typed| order_in(typed)) {
            let mut heeded = order;
            if let Some(name) = name.filter(|name| !self.selected.get().answers_to(name)) {
                if scan::of_project(&self.selected.locked.session.project, &[])?
                    .iter()
                    .any(|found| found.answers_to(name))
                {
                    continue;
                }
                // The user wants something to stop, and a pause loses nothing.
                self.stop.reply.tell_user(format!(
                    "there is no loop named `{}` to {}.",
                    one_line(name, 60),
                    order.verb()
                ));
                heeded = Order::Pause;
            }
            let now = self.selected.locked.now;
            super::iteration::note_unjudged(self.selected.adopt(), self.stop.event, now)?;
            let answer = self.selected.carry_out(heeded)?;
            self.selected.locked.endings_were_told();
            self.stop.reply.tell_user(&answer);
            self.selected.locked.pointer.answered.push((slash::signature(order, name), answer));
            return Ok(true);
        }
        Ok(false)
    }
}

/// Shows the status or history that was asked for in the middle of the iteration.
pub fn answer_questions(locked: &LockedLoops, delta: &TranscriptDelta, reply: &mut Reply) {
    for typed in &delta.activity.queued {
        if let Some((command @ (Command::Status | Command::History | Command::Diff), name)) = command_in(typed) {
            let answer = slash::show(command, name, &locked.session.project, locked.now);
            reply.tell_user(format!("{typed}\n{}", answer.unwrap_or_else(|error| format!("{error:#}"))));
        }
    }
}

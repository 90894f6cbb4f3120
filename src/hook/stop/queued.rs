//! Commands typed while a loop runs. Claude Code holds them back until the loop is over, so the transcript is read.

use anyhow::Result;

use super::Glance;
use crate::hook::control::Order;
use crate::hook::desk::Desk;
use crate::hook::expansion::{self, Command};
use crate::hook::reply::Reply;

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

/// Carries out a queued pause or cancel, and says whether one stopped the loop at `index`.
pub fn carry_out(desk: &mut Desk, index: usize, glance: &Glance, reply: &mut Reply) -> Result<bool> {
    for typed in &glance.activity.queued {
        if let Some((order, name)) = order_in(typed) {
            if name.is_some_and(|name| !desk.loops[index].answers_to(name)) {
                continue;
            }
            let answer = desk.controls().carry_out(order, index)?;
            desk.endings_were_told();
            reply.tell_user(&answer);
            desk.pointer.answered.push((expansion::signature(order, name), answer));
            return Ok(true);
        }
    }
    Ok(false)
}

/// Shows the status or history that was asked for in the middle of the round.
pub fn answer_questions(desk: &Desk, glance: &Glance, reply: &mut Reply) {
    for typed in &glance.activity.queued {
        if let Some((command @ (Command::Status | Command::History), name)) = command_in(typed) {
            let answer = expansion::show(command, name, &desk.session.project, desk.now);
            reply.tell_user(format!("{typed}\n{}", answer.unwrap_or_else(|error| format!("{error:#}"))));
        }
    }
}

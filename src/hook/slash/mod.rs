//! `UserPromptExpansion`: a slash command that the user typed. This is the only way that a check gets into a record.

mod plan;
mod request;
mod start;

use anyhow::{Result, anyhow, ensure};
use chrono::{DateTime, Utc};

use super::event::Event;
use super::locked_loops::{LockedLoops, Reach};
use super::reply::Reply;
use super::report::describe;
use super::session::Session;
use crate::check::detect::Job;
use crate::journal::home::Project;
use crate::journal::projects::Projects;
use crate::session::control::{self, Order};
use crate::session::slash::{Options, SkillLoop, Starter, words_of};
use crate::status::history::{self, Story};
use crate::status::live::Status;
use crate::status::{diff, undo};
use crate::text::safe_name;

const HISTORY_ROWS: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Start(Starter),
    Order(Order),
    Status,
    History,
    Diff,
    Undo,
}

impl Command {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("shipkit:")? {
            "loop" => Self::Start(Starter::Loop),
            "build" => Self::Start(Starter::Relentless(Job::Build)),
            "test" => Self::Start(Starter::Relentless(Job::Test)),
            "lint" => Self::Start(Starter::Relentless(Job::Lint)),
            "standby" => Self::Start(Starter::Standby),
            "plan-loop" => Self::Start(Starter::Plan),
            "resume" => Self::Start(Starter::Resume),
            "pause" => Self::Order(Order::Pause),
            "cancel" => Self::Order(Order::Cancel),
            "status" => Self::Status,
            "history" => Self::History,
            "diff" => Self::Diff,
            "undo" => Self::Undo,
            _ => return None,
        })
    }
}

/// Whatever goes wrong, the command is answered here: the model must not start work that nothing will check.
pub fn handle(event: &Event, reply: &mut Reply) {
    let (full_name, arguments) = (event.command_name.trim_start_matches('/'), event.command_args.trim());
    let name = safe_name(full_name.rsplit(':').next().unwrap_or(full_name));
    let session = || Session::of(event);
    // For a skill that forks, this event comes before the prompt's own, which would then pass for steering.
    let new_turn = |reply: &mut Reply| {
        ensure!(
            !event.is_in_plan_mode(),
            "Claude Code is in plan mode, where Claude may change nothing, so every iteration would be wasted. Leave plan mode with Shift+Tab, and type the command again"
        );
        let session = session()?;
        super::prompt::handle(&session, event, reply).map(|()| session)
    };
    let started = match Command::named(full_name) {
        Some(Command::Start(starter)) => Options::parse(starter, arguments)
            .map_err(|cause| anyhow!(cause))
            .and_then(|options| start::own_command(&new_turn(reply)?, starter, &name, &options, reply)),
        Some(command) => {
            let answer = session().and_then(|session| answer(&session, command, arguments));
            return reply.answer(answer.unwrap_or_else(|error| format!("shipkit: {error:#}")));
        }
        // The flags in what Claude Code's own /loop schedules are for that command, when its time comes.
        None if full_name == "loop" && &*event.command_source == "bundled" => return,
        None => match SkillLoop::parse(arguments).transpose() {
            None => return,
            Some(asked) => asked
                .map_err(|cause| anyhow!(cause))
                .and_then(|asked| start::start(&new_turn(reply)?, request::for_skill(full_name, &name, asked), reply)),
        },
    };
    if let Err(error) = started {
        let cause = format!("{error:#}");
        let unrecorded =
            session().and_then(|session| start::record_refusal(&session, &name, arguments, &cause)).is_err();
        let note = if unrecorded { " `shipkit doctor` may help." } else { "" };
        reply.answer(format!("shipkit did not start /{full_name}: {}.{note}", cause.trim_end_matches('.')));
    }
}

fn answer(session: &Session, command: Command, arguments: &str) -> Result<String> {
    if command == Command::Undo {
        return flags_in::<undo::Flags>(arguments)?.undo(&Projects::around(&session.project.root)?, &session.place);
    }
    let Command::Order(order) = command else { return show(command, arguments, &session.project, Utc::now()) };
    let name = Some(arguments).filter(|name| !name.is_empty());
    let answer = LockedLoops::with(session, Reach::Project, |locked| {
        let (earlier, others) =
            locked.pointer.answered.drain(..).partition::<Vec<_>, _>(|(typed, _)| *typed == signature(order, name));
        locked.pointer.answered = others;
        let answer = if earlier.is_empty() {
            if !locked.controls().has_live_loop(name) {
                return Ok(None);
            }
            locked.controls().order(order, name)?
        } else {
            earlier.into_iter().map(|(_, answer)| answer).collect::<Vec<_>>().join("\n")
        };
        locked.endings_were_told();
        Ok(Some(answer))
    })?;
    let elsewhere = || {
        control::from_outside(&Projects::around(&session.project.root)?, name, None, describe, |it| {
            it.order(order, name)
        })
    };
    Ok(format!("shipkit: {}", answer.map_or_else(elsewhere, Ok)?))
}

/// Equal for two commands that mean the same.
pub fn signature(order: Order, name: Option<&str>) -> String {
    format!("{} {}", order.verb(), name.unwrap_or_default())
}

/// The answer to `/shipkit:status`, `:history` or `:diff`.
pub fn show(command: Command, name: &str, project: &Project, now: DateTime<Utc>) -> Result<String> {
    let projects = &Projects::around(&project.root)?;
    let text = match command {
        Command::Diff => flags_in::<diff::Flags>(name)?.stat(projects)?.into(),
        Command::History if name.is_empty() => history::list(&history::ended(projects, now)?, HISTORY_ROWS),
        Command::History => Story::of(projects, name, now)?.text(),
        _ => Status::read(projects, None, now)?.table(),
    };
    Ok(text.plain())
}

/// Reads a slash command's text as the shell command of the same name would.
fn flags_in<T: clap::Args>(text: &str) -> Result<T> {
    let command = T::augment_args(clap::Command::new("the command").no_binary_name(true));
    let matches = command
        .try_get_matches_from(words_of(text))
        .map_err(|error| anyhow!("{}", error.to_string().trim_start_matches("error: ").trim_end()))?;
    Ok(T::from_arg_matches(&matches)?)
}

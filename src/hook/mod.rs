//! `shipkit hook`: one event in, at most one JSON object out, and always exit code 0.

pub mod control;
mod desk;
mod event;
mod expansion;
mod lifecycle;
mod prompt;
mod reply;
pub mod resume;
mod session;
mod settle;
mod stop;
mod wrote;

use std::ffi::OsString;

use anyhow::Result;

use crate::store::run_record::RUNNER_VARIABLE;
use event::{Event, Name};
use reply::{Channel, Reply};
use session::Session;

pub fn main(arguments: &[OsString]) {
    std::panic::set_hook(Box::new(allow_the_stop));
    let mut reply = Reply::default();
    let name = read_and_handle(&mut reply).unwrap_or_else(|error| {
        reply.fail(&error);
        Name::Other
    });
    let wants_context = arguments.iter().any(|word| word == "context" || word == "--feedback=context");
    reply.send(name, if wants_context { Channel::Context } else { Channel::Block });
}

fn read_and_handle(reply: &mut Reply) -> Result<Name> {
    let event = Event::read(std::io::stdin().lock())?;
    // A runner's sessions are its own business, and must not take up a loop that lies in the project.
    if std::env::var_os(RUNNER_VARIABLE).is_none() {
        handle(&event, reply)?;
    }
    Ok(event.name())
}

fn handle(event: &Event, reply: &mut Reply) -> Result<()> {
    let handler = match event.name() {
        Name::UserPromptExpansion => {
            expansion::handle(event, reply);
            return Ok(());
        }
        Name::PostToolUse => return wrote::handle(event, reply),
        _ if event.agent_id.is_some() => return Ok(()),
        Name::Other => return Ok(()),
        Name::Stop => stop::handle,
        Name::UserPromptSubmit => prompt::handle,
        Name::StopFailure => lifecycle::api_failed,
        Name::SessionStart => lifecycle::started,
        Name::SessionEnd => lifecycle::ended,
    };
    Session::if_concerned(event)?.map_or(Ok(()), |session| handler(&session, event, reply))
}

#[expect(clippy::exit, reason = "a panic aborts, and the hook must exit 0 whatever happens")]
fn allow_the_stop(panic: &std::panic::PanicHookInfo) {
    let mut reply = Reply::default();
    reply.fail(&anyhow::anyhow!("this is a bug: {panic}"));
    reply.send(Name::Other, Channel::Block);
    std::process::exit(0);
}

//! `shipkit hook`: one event in, at most one JSON object out, and always exit code 0.

mod event;
mod lifecycle;
mod locked_loops;
mod post_tool_use;
mod prompt;
mod reconcile;
mod reply;
mod selected;
mod session;
mod slash;
mod stop;

use std::ffi::OsString;

use anyhow::Result;

use self::event::{Event, Name};
use self::reply::{Channel, Reply};
use self::session::Session;
use crate::check::swap;
use crate::journal::run_record::RUNNER_VARIABLE;

pub fn main(arguments: &[OsString]) {
    if let [flag, root] = arguments
        && flag == swap::PUT_BACK_FLAG
    {
        // Nobody reads this process's output. What fails here is tried again, and reported, by the next check.
        let _ = swap::wait_and_heal(root.as_ref());
        return;
    }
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
            slash::handle(event, reply);
            return Ok(());
        }
        Name::PostToolUse => return post_tool_use::handle(event, reply),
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

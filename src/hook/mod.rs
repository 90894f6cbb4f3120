//! `shipkit hook`: one event in, at most one JSON object out, and exit code 0 unless the code is the message.

mod api_failure;
mod budget;
mod event;
mod interrupt;
mod lifecycle;
mod locked_loops;
mod notification;
mod post_tool_use;
mod prompt;
mod recheck;
mod reconcile;
mod reply;
pub mod report;
mod selected;
mod session;
mod slash;
mod stop;
mod subagent;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;

use self::api_failure::Role;
use self::event::{Event, Name};
use self::reply::{Channel, Reply};
use self::session::Session;
use crate::check::swap;
use crate::journal::run_record::RUNNER_VARIABLE;

pub fn main(arguments: &[OsString]) -> ExitCode {
    if let [flag, root] = arguments
        && flag == swap::PUT_BACK_FLAG
    {
        // Nobody reads this process's output. What fails here is tried again, and reported, by the next check.
        let _ = swap::wait_and_recover(root.as_ref());
        return ExitCode::SUCCESS;
    }
    std::panic::set_hook(Box::new(allow_the_stop));
    let mut reply = Reply::default();
    let has = |flag: &str| arguments.iter().any(|word| word == flag);
    let role = match (has("--wake"), has("--beside-wake")) {
        (true, _) => Role::Waker,
        (false, true) => Role::BesideWaker,
        (false, false) => Role::Alone,
    };
    let name = read_and_handle(role, &mut reply).unwrap_or_else(|error| {
        reply.fail(&error);
        Name::Other
    });
    let wants_context = has("context") || has("--feedback=context");
    reply.send(name, if wants_context { Channel::Context } else { Channel::Block })
}

fn read_and_handle(role: Role, reply: &mut Reply) -> Result<Name> {
    let event = Event::read(std::io::stdin().lock())?;
    // A runner's sessions are its own business, and must not take up a loop that lies in the project.
    if std::env::var_os(RUNNER_VARIABLE).is_none() {
        handle(&event, role, reply)?;
    }
    Ok(event.name())
}

fn handle(event: &Event, role: Role, reply: &mut Reply) -> Result<()> {
    let handler = match event.name() {
        Name::UserPromptExpansion => {
            slash::handle(event, reply);
            return Ok(());
        }
        Name::PostToolUse => {
            post_tool_use::handle(event, reply)?;
            if !event.is_from_the_worker() {
                return Ok(());
            }
            subagent::edited
        }
        Name::PostToolBatch => budget::handle,
        Name::Notification => notification::handle,
        Name::SubagentStart if event.is_from_the_worker() => subagent::started,
        Name::SubagentStop if event.is_from_the_worker() => subagent::stopped,
        _ if event.agent_id.is_some() => return Ok(()),
        Name::SubagentStart | Name::SubagentStop | Name::Other => return Ok(()),
        Name::Stop => stop::handle,
        Name::UserPromptSubmit => prompt::handle,
        Name::StopFailure => {
            let session = Session::if_concerned(event)?;
            return session.map_or(Ok(()), |session| api_failure::handle(&session, event, role, reply));
        }
        Name::Interrupt => interrupt::handle,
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

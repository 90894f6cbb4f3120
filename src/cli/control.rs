//! `shipkit pause`, `resume`, `cancel` and `send`.

use std::time::Duration;

use anyhow::Result;

use crate::engine::limits::Limits;
use crate::hook::report::describe;
use crate::session::control::{self, Controls, Order};
use crate::session::resume::Resumption;
use crate::sys::terminal::{say, warn};
use crate::text::units::{parse_duration, parse_iterations, parse_tokens};

const REPLY_POLL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Target {
    /// The loop's name; not needed if there is only one
    name: Option<String>,
}

#[derive(clap::Args)]
pub struct ResumeFlags {
    #[command(flatten)]
    target: Target,
    /// The new limit on iterations, counting those already run
    #[arg(long, visible_alias = "max", value_name = "N", value_parser = parse_iterations)]
    max_iterations: Option<u32>,
    /// The new limit on time, such as 2h
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    max_duration: Option<Duration>,
    /// The new limit on tokens, such as 20M
    #[arg(long, value_name = "N", value_parser = parse_tokens)]
    max_tokens: Option<u64>,
    /// The new limit on how long each check may take
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    check_timeout: Option<Duration>,
    /// Accept the changes made so far to the tests and the check's settings
    #[arg(long)]
    accept: bool,
}

#[derive(clap::Args)]
pub struct SendFlags {
    /// The message for Claude
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// The loop's name; not needed if there is only one
    #[arg(long, visible_alias = "name", value_name = "NAME")]
    to: Option<String>,
    /// Wait for Claude's reply, and print it
    #[arg(long)]
    wait: bool,
}

pub fn order(order: Order, target: &Target) -> Result<()> {
    act(target.name.as_deref(), |controls| controls.order(order, target.name.as_deref()))
}

pub fn resume(flags: &ResumeFlags) -> Result<()> {
    let limits =
        Limits { iterations: flags.max_iterations, time: flags.max_duration, tokens: flags.max_tokens, dollars: None };
    let asked = Resumption { limits, check_timeout: flags.check_timeout, accepts: flags.accept };
    // The model must not be able to start a loop with a check, or to raise its own limits.
    anyhow::ensure!(
        bash_tool_session().is_none(),
        "a loop cannot be resumed from Claude Code's Bash tool; type /shipkit:resume"
    );
    act(flags.target.name.as_deref(), |controls| controls.enable(flags.target.name.as_deref(), &asked))
}

pub fn send(flags: &SendFlags) -> Result<()> {
    let name = flags.to.as_deref();
    let session = bash_tool_session();
    let sent = control::from_outside(&super::projects()?, name, session.as_deref(), describe, |controls| {
        controls.send(name, &flags.text, flags.wait)
    })?;
    if !flags.wait {
        say(sent.receipt);
        return Ok(());
    }
    warn(sent.receipt.as_str());
    loop {
        if let Some(reply) = sent.reply()? {
            say(reply);
            return Ok(());
        }
        std::thread::sleep(REPLY_POLL);
    }
}

/// Claude Code sets both of these in its Bash tool.
fn bash_tool_session() -> Option<String> {
    std::env::var("CLAUDECODE").and_then(|_| std::env::var("CLAUDE_CODE_SESSION_ID")).ok()
}

fn act(name: Option<&str>, action: impl FnOnce(&mut Controls) -> Result<String>) -> Result<()> {
    say(control::from_outside(&super::projects()?, name, bash_tool_session().as_deref(), describe, action)?);
    Ok(())
}

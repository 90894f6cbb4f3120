//! The command line: one file for each command, which turns flags into settings.

mod control;
mod demo;
mod history;
mod prune;
pub mod run;
mod status;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::install::{self, doctor, uninstall, update};
use crate::journal::projects::Projects;
use crate::session::control::Order;
use crate::status::{diff, undo};
use crate::sys::terminal::{say, usage};
use crate::tasks;

const IN_CLAUDE_CODE: &str = "\
In Claude Code, after `shipkit install`:
  /any-skill --loop 3                    Repeat a skill or command
  /shipkit:loop TASK --check \"CMD\"       Work until the check passes
  /shipkit:test, :build, :lint           The same, with the project's own command
  /shipkit:plan-loop TASK                Plan, then build step by step
  /shipkit:standby                       Wait for `shipkit send`";

/// Keeps Claude Code working on a task until it is provably done, and stops it when it is not going to be
#[derive(Parser)]
#[command(name = "shipkit", version, after_help = IN_CLAUDE_CODE)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Add the plugin to Claude Code
    Install,
    /// Watch a sample loop; no Claude account is needed
    Demo,
    /// Show this project's live loops
    Status(status::Flags),
    /// List this project's past loops, or show one in detail
    History(history::Flags),
    /// Show what a loop changed
    Diff(diff::Flags),
    /// Undo a loop's changes and keep your own
    Undo(undo::Flags),
    /// Pause a session loop when Claude's turn ends
    Pause(control::Target),
    /// Continue a session loop that was paused or cut short
    Resume(control::ResumeFlags),
    /// End a loop or a run
    Cancel(control::Target),
    /// Send a message to a running loop or a standby session
    Send(control::SendFlags),
    /// Find out why a loop does not run
    Doctor,
    /// Delete the records of loops that ended long ago
    Prune(prune::Flags),
    /// Install the latest release
    Update,
    /// Remove the plugin from Claude Code
    Uninstall,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main(mut arguments: Vec<OsString>) -> Result<ExitCode> {
    // The runners parse their own flags, since they pass some on to claude and also answer to other names.
    let called_as = arguments.first().and_then(|program| Path::new(program).file_stem()?.to_str());
    match (called_as, arguments.get(1).and_then(|word| word.to_str())) {
        (Some("agent-loop"), _) => return tasks::command::main(arguments.split_off(1)),
        (Some("claude-loop"), _) => return run::main(arguments.split_off(1)),
        (_, Some("tasks")) => return tasks::command::main(arguments.split_off(2)),
        (_, Some("run")) => return run::main(arguments.split_off(2)),
        (_, Some(name @ ("loop" | "test" | "build" | "lint" | "standby" | "plan-loop" | "reflect"))) => {
            anyhow::bail!("that is a slash command; type /shipkit:{name} in Claude Code, or give it to `claude -p`")
        }
        (_, Some("stop" | "kill" | "abort")) => anyhow::bail!("to end a loop, run `shipkit cancel`"),
        _ => {}
    }
    let cli = match whole_command().try_get_matches_from(arguments).and_then(|matches| Cli::from_arg_matches(&matches))
    {
        Ok(cli) => cli,
        Err(error) => return Ok(usage(&error)),
    };
    match cli.command {
        Command::Install => return install::command::main(),
        Command::Uninstall => return uninstall::main(),
        Command::Doctor => return doctor::main(),
        Command::Update => return update::main(),
        Command::Status(flags) => return status::main(&flags),
        Command::Demo => demo::main()?,
        Command::History(flags) => history::main(&flags)?,
        Command::Diff(flags) => flags.show(&projects()?)?,
        Command::Undo(flags) => {
            let projects = projects()?;
            say(flags.undo(&projects, &std::env::current_dir()?)?);
            projects.all().try_for_each(|project| tasks::note_undo(&project.root))?;
        }
        Command::Pause(target) => control::order(Order::Pause, &target)?,
        Command::Cancel(target) => control::order(Order::Cancel, &target)?,
        Command::Resume(flags) => control::resume(&flags)?,
        Command::Send(flags) => control::send(&flags)?,
        Command::Prune(flags) => prune::main(&flags)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut whole_command(), "shipkit", &mut script);
            say(String::from_utf8(script)?);
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// With the commands that are dispatched before clap sees them, for help and completions.
fn whole_command() -> clap::Command {
    let feedback = Arg::new("feedback").long("feedback").value_parser(["block", "context"]).default_value("block");
    let hook = clap::Command::new("hook")
        .about("Handle one hook event from stdin (Claude Code calls this)")
        .arg(feedback.help("How Claude gets the feedback; `context` sends it once, `block` twice"));
    Cli::command().subcommands([
        tasks::command::command().display_order(1),
        run::command().display_order(1),
        hook.display_order(99),
    ])
}

fn projects() -> Result<Projects> {
    Projects::around(&std::env::current_dir()?)
}

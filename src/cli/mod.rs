//! The command line: one file for each command, which turns flags into settings.

mod doctor;
mod install;
mod run;
mod tasks;
mod uninstall;
mod update;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Keeps Claude Code working on a task until it is provably done
#[derive(Parser)]
#[command(name = "shipkit", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Add the plugin to Claude Code
    Install(install::Flags),
    /// Remove the plugin from Claude Code
    Uninstall(uninstall::Flags),
    /// Find out why a loop does not run
    Doctor(doctor::Flags),
    /// Install the latest release
    Update(update::Flags),
}

pub fn main(mut arguments: Vec<OsString>) -> Result<ExitCode> {
    // The runners parse their own flags, since they pass some on to claude and also answer to other names.
    let called_as = arguments.first().and_then(|program| Path::new(program).file_stem()?.to_str());
    match (called_as, arguments.get(1).and_then(|word| word.to_str())) {
        (Some("agent-loop"), _) => return tasks::main(arguments.split_off(1)),
        (Some("claude-loop"), _) => return run::main(arguments.split_off(1)),
        (_, Some("tasks")) => return tasks::main(arguments.split_off(2)),
        (_, Some("run")) => return run::main(arguments.split_off(2)),
        _ => {}
    }
    match Cli::try_parse_from(arguments).map(|cli| cli.command) {
        Ok(Command::Install(flags)) => install::main(&flags),
        Ok(Command::Uninstall(flags)) => uninstall::main(&flags),
        Ok(Command::Doctor(flags)) => doctor::main(&flags),
        Ok(Command::Update(flags)) => update::main(&flags),
        Err(error) => Ok(usage(&error)),
    }
}

/// Prints help or a usage error. Bad arguments exit 1, like every other error.
fn usage(error: &clap::Error) -> ExitCode {
    let _ = error.print();
    if error.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

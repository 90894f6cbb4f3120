//! shipkit keeps Claude Code working on a task until it is done, and stops it when it is not going to be.
//!
//! Each feature has a folder. docs/architecture.md lists them, in the order in which imports point.

mod check;
mod checkpoint;
mod cli;
mod engine;
mod hook;
mod install;
mod journal;
mod plan;
mod run;
mod runner;
mod session;
mod status;
mod sys;
mod tasks;
mod text;

use std::process::ExitCode;

use crate::sys::terminal::{BAD, PLAIN, Styled, warn};

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    // The hook goes first and never meets clap, whose usage error would be taken for a blocked stop.
    if arguments.get(1).is_some_and(|word| word == "hook") && !arguments.iter().any(|word| word == "--help") {
        return hook::main(&arguments[2..]);
    }
    if arguments.get(1).is_some_and(|word| word == install::VERSION_HOOK) {
        install::stale::tell_session();
        return ExitCode::SUCCESS;
    }
    install::stale::tell_terminal(&arguments);
    cli::main(arguments).unwrap_or_else(|error| {
        warn(Styled::new(BAD, "error: ").and(PLAIN, format!("{error:#}")));
        ExitCode::FAILURE
    })
}

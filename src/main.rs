//! shipkit keeps Claude Code working on a task until it is done, and stops it when it is not going to be.
//!
//! Imports point down this list: cli, hook, runner, report, store, tools, engine, plan.

mod cli;
mod engine;
mod hook;
mod plan;
mod report;
mod runner;
mod store;
mod tools;

use std::process::ExitCode;

use report::terminal::{BAD, PLAIN, Styled, warn};

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    // The hook goes first and never meets clap, whose usage error would be taken for a blocked stop.
    if arguments.get(1).is_some_and(|word| word == "hook") && !arguments.iter().any(|word| word == "--help") {
        hook::main(&arguments[2..]);
        return ExitCode::SUCCESS;
    }
    cli::main(arguments).unwrap_or_else(|error| {
        warn(Styled::new(BAD, "error: ").and(PLAIN, format!("{error:#}")));
        ExitCode::FAILURE
    })
}

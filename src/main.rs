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
    cli::main(arguments).unwrap_or_else(|error| {
        warn(Styled::new(BAD, "error: ").and(PLAIN, format!("{error:#}")));
        ExitCode::FAILURE
    })
}

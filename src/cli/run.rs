//! `shipkit run`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::install::update;
use crate::run;
use crate::run::flags::Flags;
use crate::run::forward_args;
use crate::runner::claude::Forwarded;

pub fn command() -> clap::Command {
    Flags::command()
}

pub fn main(arguments: Vec<OsString>) -> Result<ExitCode> {
    if arguments.first().is_some_and(|word| word == "update") {
        let flags = update::Flags::try_parse_from(arguments);
        return flags.map_or_else(|error| Ok(super::usage(&error)), |_| update::main());
    }
    let split = forward_args::split(command(), arguments)?;
    let flags = match Flags::try_parse_from(std::iter::once("run".into()).chain(split.own)) {
        Ok(flags) => flags,
        Err(error) => return Ok(super::usage(&error)),
    };
    let folder = std::env::current_dir()?;
    if flags.list_worktrees {
        return run::list_worktrees(&folder).map(|()| ExitCode::SUCCESS);
    }
    let Flags { dry_run, auto_update, disable_updates, .. } = flags;
    let settings = flags.into_settings()?;
    let forwarded = Forwarded::new(split.forwarded)?;
    if dry_run {
        return run::dry_run(&settings, &forwarded, &folder).map(|()| ExitCode::SUCCESS);
    }
    if !disable_updates {
        update::before_run(auto_update);
    }
    run::run(&settings, forwarded, &folder)
}

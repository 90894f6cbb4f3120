//! `shipkit tasks`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{ArgGroup, CommandFactory, Parser, ValueEnum};

use super::rollback::Choice;
use super::rollback::change::Vcs;
use super::task_file::TaskFile;
use super::verdict::MARKS;
use super::{Earlier, Settings, listing, manage};
use crate::engine::limits::Limits;
use crate::runner::Agent;
use crate::runner::claude::environment::is_set_by_user;
use crate::runner::claude::{Forwarded, Timeouts};
use crate::runner::flags::{Supervision, with_default};
use crate::sys::terminal::usage;
use crate::sys::terminal::{note, say};
use crate::tasks;
use crate::text::units::{parse_dollars, parse_duration};

/// Run a Markdown task list unattended
#[derive(Parser)]
#[command(name = "tasks", version, group(ArgGroup::new("action").args(["dry_run", "status", "diff", "revert", "reset"])))]
#[expect(clippy::struct_excessive_bools, reason = "one for each switch")]
struct Flags {
    /// The task list: `## Heading` starts a group, and each list item is a task
    #[arg(value_name = "TASKS.md", required_unless_present_any = ["status", "diff", "revert", "reset"])]
    file: Option<PathBuf>,
    #[arg(long, help = "The model that does the work [default: $ANTHROPIC_MODEL, or else opus]")]
    model: Option<String>,
    /// The folder to work in
    #[arg(long, value_name = "PATH", default_value = ".")]
    dir: PathBuf,
    /// Show the tasks as they are read, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Show each task's progress
    #[arg(long)]
    status: bool,
    /// Show what task N changed
    #[arg(long, value_name = "N")]
    diff: Option<usize>,
    /// Undo what task N changed
    #[arg(long, value_name = "N")]
    revert: Option<usize>,
    /// Clear the state, and with a task list start again
    #[arg(long)]
    reset: bool,
    /// Take up an edited task list without repeating completed tasks
    #[arg(long, conflicts_with = "reset")]
    keep_completed: bool,
    /// Try failed and reverted tasks again
    #[arg(long)]
    retry_failed: bool,
    #[command(flatten)]
    supervision: Supervision,
    /// What keeps each task's work as one change
    #[arg(long, value_enum, default_value = "auto")]
    vcs: VcsFlag,
    /// The most to spend in this run
    #[arg(long, value_name = "DOLLARS", value_parser = parse_dollars)]
    max_cost: Option<f64>,
    /// The longest this run may take, such as 8h or 1h30m
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    max_duration: Option<Duration>,
    #[arg(help = with_default("How long claude may print nothing", Timeouts::default().idle))]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    idle_timeout: Option<Duration>,
    /// Arguments for claude, such as --allowedTools Bash
    #[arg(last = true, value_name = "CLAUDE_ARGS")]
    forwarded: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum VcsFlag {
    Auto,
    Jj,
    Git,
    None,
}

pub fn command() -> clap::Command {
    Flags::command()
}

pub fn main(arguments: Vec<OsString>) -> Result<ExitCode> {
    let mut command = command().bin_name("shipkit tasks").display_name("shipkit tasks").no_binary_name(true);
    let parsed = command.try_get_matches_from_mut(arguments);
    let flags = match parsed.and_then(|matches| <Flags as clap::FromArgMatches>::from_arg_matches(&matches)) {
        Ok(flags) => flags,
        Err(error) => return Ok(usage(&error)),
    };
    let folder = flags.dir.canonicalize().ok().filter(|folder| folder.is_dir());
    let folder = folder.with_context(|| format!("there is no folder {} for --dir", flags.dir.display()))?;
    match &flags {
        Flags { status: true, .. } => manage::status(&folder)?,
        Flags { diff: Some(number), .. } => manage::diff(&folder, *number)?,
        Flags { revert: Some(number), .. } => manage::revert(&folder, *number)?,
        Flags { file: None, .. } => manage::reset(&folder)?,
        Flags { file: Some(path), dry_run, .. } => {
            let (file, dry_run) = (TaskFile::read(path)?, *dry_run);
            let settings = flags.into_settings(folder)?;
            if !dry_run {
                file.warnings.iter().for_each(|warning| note(warning));
                return tasks::run(file, settings);
            }
            say(listing::text(&file));
        }
    }
    Ok(ExitCode::SUCCESS)
}

impl Flags {
    fn into_settings(self, folder: PathBuf) -> Result<Settings> {
        let idle = self.idle_timeout.unwrap_or(Timeouts::default().idle);
        let timeouts = Timeouts { total: self.supervision.call_timeout(), idle };
        let model = self.model.or_else(|| (!is_set_by_user("ANTHROPIC_MODEL", &folder)).then(|| "opus".into()));
        let notify = self.supervision.notify.clone();
        Ok(Settings {
            folder,
            agent: Agent { model, forwarded: Forwarded::new(self.forwarded)?, timeouts, marks: MARKS, notify },
            limits: Limits { time: self.max_duration, dollars: self.max_cost, ..Limits::default() },
            spec: self.supervision.spec(),
            vcs: match self.vcs {
                VcsFlag::Auto => Choice::Auto,
                VcsFlag::Jj => Choice::Only(Vcs::Jj),
                VcsFlag::Git => Choice::Only(Vcs::Git),
                VcsFlag::None => Choice::None,
            },
            earlier: match (self.reset, self.keep_completed) {
                (true, _) => Earlier::Reset,
                (_, true) => Earlier::KeepCompleted,
                _ => Earlier::Resume,
            },
            retry_failed: self.retry_failed,
        })
    }
}

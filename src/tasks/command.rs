//! `shipkit tasks`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, CommandFactory, Parser, ValueEnum, value_parser};

use super::only::Only;
use super::rollback::Choice;
use super::rollback::change::Vcs;
use super::store::Store;
use super::verdict::MARKS;
use super::worktree::Worktree;
use super::{Earlier, Settings, listing, manage, start};
use crate::engine::fresh_context::FreshContext;
use crate::engine::limits::Limits;
use crate::plan::task_list::Independent;
use crate::runner::Agent;
use crate::runner::claude::{self, Forwarded, Timeouts};
use crate::runner::flags::{Supervision, pattern, with_default, words};
use crate::sys::claude_settings::is_set_by_user;
use crate::sys::terminal::{say, say_json, usage};
use crate::tasks;
use crate::text::units::{parse_dollars, parse_duration};

const MOST_JOBS: i64 = 32;

/// Run a Markdown task list unattended
#[derive(Parser)]
#[command(name = "tasks", version, group(ArgGroup::new("action").args(["dry_run", "status", "diff", "revert", "reset"])))]
#[expect(clippy::struct_excessive_bools, reason = "one for each switch")]
struct Flags {
    /// The task list or plan, in Markdown or JSON
    #[arg(value_name = "TASKS.md", required_unless_present_any = ["status", "diff", "revert", "reset"])]
    file: Option<PathBuf>,
    #[arg(long, help = "The model that does the work [default: $ANTHROPIC_MODEL, or else opus]")]
    model: Option<String>,
    /// The folder to work in
    #[arg(long, value_name = "PATH", default_value = ".")]
    dir: PathBuf,
    /// List the tasks found in the file, and run nothing
    #[arg(long)]
    dry_run: bool,
    /// Show each task's progress
    #[arg(long)]
    status: bool,
    /// With --dry-run or --status, print JSON
    #[arg(long)]
    json: bool,
    /// Show what task N changed
    #[arg(long, value_name = "N")]
    diff: Option<usize>,
    /// Undo what task N changed
    #[arg(long, value_name = "N")]
    revert: Option<usize>,
    /// Forget the list's progress; with a task file, also run it from the start
    #[arg(long)]
    reset: bool,
    /// Continue after you edit the list, without repeating completed tasks
    #[arg(long, conflicts_with = "reset")]
    keep_completed: bool,
    /// Try failed and reverted tasks again
    #[arg(long)]
    retry_failed: bool,
    /// Run only these tasks, as in 3,5-7
    #[arg(long, value_name = "NUMBERS", value_parser = Only::parse)]
    only: Option<Only>,
    /// Run up to N independent tasks at once, each in a git worktree
    #[arg(long, short, value_name = "N", default_value = "1", value_parser = value_parser!(u8).range(1..=MOST_JOBS))]
    jobs: u8,
    /// Let --jobs run all tasks, or all groups, in parallel without [P] marks
    #[arg(long, value_enum)]
    independent: Option<IndependentFlag>,
    /// Make one git commit for each task
    #[arg(long)]
    commit: bool,
    /// Work and commit in a git worktree of this name, on a branch of its own
    #[arg(long, value_name = "NAME", value_parser = words)]
    worktree: Option<String>,
    /// A command to run once in each worktree, such as "npm ci"
    #[arg(long, value_name = "COMMAND", value_parser = words)]
    setup: Option<String>,
    /// Files to commit even if they look like secrets or are very large (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = pattern)]
    allow_file: Vec<String>,
    /// When a group's next task starts a new conversation: auto (once it has grown long), always or never
    #[arg(long, value_name = "WHEN", default_value_t, value_parser = FreshContext::parse)]
    fresh_context: FreshContext,
    #[command(flatten)]
    supervision: Supervision,
    /// What tracks each task's changes; `none` turns rollback off
    #[arg(long, value_enum, default_value = "auto")]
    vcs: VcsFlag,
    /// Stop after spending this many dollars, by Claude Code's estimate
    #[arg(long, value_name = "DOLLARS", value_parser = parse_dollars)]
    max_cost: Option<f64>,
    /// Stop after this long, such as 30m or 1h30m, even in the middle of a call
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    max_duration: Option<Duration>,
    #[arg(help = with_default("End a call of claude that prints nothing for this long", Timeouts::default().idle))]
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

#[derive(Clone, Copy, ValueEnum)]
enum IndependentFlag {
    Tasks,
    Groups,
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
    ensure!(!flags.json || flags.dry_run || flags.status, "--json goes with --dry-run or --status");
    let worktree = flags.worktree.as_ref().map(|name| Worktree::named(name, &folder)).transpose()?;
    let place_of = |path: &Path| worktree.as_ref().map_or_else(|| path.into(), |worktree| worktree.place_of(path));
    let store = || match &flags.file {
        Some(path) => Store::of_list(&place_of(&folder), &place_of(path)),
        None => Store::of(&place_of(&folder)),
    };
    match &flags {
        Flags { status: true, .. } => manage::status(&store(), flags.json)?,
        Flags { diff: Some(number), .. } => manage::diff(&store(), *number)?,
        Flags { revert: Some(number), .. } => manage::revert(&store(), *number)?,
        Flags { file: None, .. } => manage::reset(&store())?,
        Flags { file: Some(path), .. } => {
            let (path, dry_run, as_json) = (path.clone(), flags.dry_run, flags.json);
            let settings = flags.into_settings(place_of(&folder))?;
            let file = start::preview(&path, &settings)?;
            settings.only.require_within(file.tasks.len())?;
            if !dry_run {
                claude::require_installed()?;
                if let Some(worktree) = &worktree {
                    worktree.enter(&folder, &file, settings.setup.as_deref())?;
                }
                return tasks::run(&place_of(&path), &folder, settings);
            }
            if as_json {
                say_json(&listing::json(&file, settings.independent))?;
            } else {
                say(listing::text(&file));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

impl Flags {
    fn into_settings(self, folder: PathBuf) -> Result<Settings> {
        let has_worktrees = self.jobs > 1 || self.worktree.is_some();
        ensure!(self.setup.is_none() || has_worktrees, "--setup is for worktrees, so it needs --jobs or --worktree");
        ensure!(
            !matches!(self.vcs, VcsFlag::None) || !(has_worktrees || self.commit),
            "--vcs none cannot be used with --jobs, --commit or --worktree"
        );
        ensure!(
            !matches!(self.vcs, VcsFlag::Jj) || !(self.commit || self.worktree.is_some()),
            "--vcs jj cannot be used with --commit or --worktree"
        );
        let idle = self.idle_timeout.unwrap_or(Timeouts::default().idle);
        let timeouts = Timeouts { total: self.supervision.call_timeout(), idle };
        let model = self.model.or_else(|| (!is_set_by_user("ANTHROPIC_MODEL", &folder)).then(|| "opus".into()));
        let notify = self.supervision.notify.clone();
        Ok(Settings {
            folder,
            agent: Agent { model, forwarded: Forwarded::new(self.forwarded)?, timeouts, marks: MARKS, notify },
            limits: Limits { time: self.max_duration, dollars: self.max_cost, ..Limits::default() },
            spec: self.supervision.spec(),
            fresh_context: self.fresh_context,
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
            only: self.only.unwrap_or_default(),
            jobs: self.jobs,
            independent: self.independent.map(|flag| match flag {
                IndependentFlag::Tasks => Independent::Tasks,
                IndependentFlag::Groups => Independent::Groups,
            }),
            commits: self.commit || self.worktree.is_some(),
            allowed_files: self.allow_file,
            setup: self.setup,
        })
    }
}

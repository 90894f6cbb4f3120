//! The flags of `shipkit run`, and the rules that turn them into settings.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{ArgAction, Parser};

use super::github::repository::is_plain_name;
use super::settings::{Completion, DEFAULT_NOTES_FILE, Delivery, PullRules, Settings, Strategy, Waits, Worktree};
use crate::engine::claim::{Claim, DoneMark};
use crate::engine::limits::Limits;
use crate::engine::stall::DEFAULT_STALL_LIMIT;
use crate::runner::flags::{Supervision, pattern, words};
use crate::runner::git::{DEFAULT_BRANCH_PREFIX, DEFAULT_WORKTREE_FOLDER};
use crate::text::units::{parse_dollars, parse_duration};

const LIMITS: &str = "Limits (give at least one)";
const FINISHING: &str = "Checking and finishing";
const DELIVERY: &str = "Commits and pull requests";
const CI: &str = "CI";
const REVIEWS: &str = "Reviews on GitHub";
const WORKTREES: &str = "Worktrees";
const PRINCIPLES: &str = "Principles";
const UPDATES: &str = "Updates";

/// Work toward a goal through pull requests, merging each once CI is green
#[derive(Parser)]
#[command(
    name = "run",
    bin_name = "shipkit run",
    display_name = "shipkit",
    version,
    disable_version_flag = true,
    args_override_self = true,
    override_usage = "shipkit run -p GOAL (-m N | --max-cost USD | --max-duration TIME) [OPTIONS] [CLAUDE FLAGS]",
    after_help = "Any other flag goes to claude with its values, as in `--model opus`. So does everything after `--`."
)]
#[expect(clippy::struct_excessive_bools, reason = "each is a switch on the command line")]
pub struct Flags {
    /// The goal to work toward
    #[arg(short, long, value_name = "GOAL", value_parser = words)]
    prompt: Option<String>,
    #[arg(help = format!("Where each iteration leaves notes for the next [default: {DEFAULT_NOTES_FILE}]"))]
    #[arg(long, value_name = "FILE")]
    notes_file: Option<PathBuf>,
    /// Show what would be done, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Print version
    #[arg(short, long, action = ArgAction::Version)]
    version: (),

    /// Stop after N successful iterations; 0 leaves it to the other limits
    #[arg(short, long, value_name = "N", help_heading = LIMITS)]
    max_runs: Option<u32>,
    /// Stop after spending this many dollars, by Claude Code's estimate
    #[arg(long, value_name = "USD", value_parser = parse_dollars, help_heading = LIMITS)]
    max_cost: Option<f64>,
    /// Stop after this long, such as 30m or 1h30m, even in the middle of a call
    #[arg(long, value_name = "TIME", value_parser = parse_duration, help_heading = LIMITS)]
    max_duration: Option<Duration>,

    #[command(flatten, next_help_heading = FINISHING)]
    supervision: Supervision,
    /// Have Claude review each iteration before its commit, with these instructions
    #[arg(short, long, value_name = "TEXT", value_parser = words, help_heading = FINISHING)]
    review_prompt: Option<String>,
    /// The line that Claude ends its reply with when the goal is reached
    #[arg(long, value_name = "TEXT", default_value = "CONTINUOUS_CLAUDE_PROJECT_COMPLETE", value_parser = signal, help_heading = FINISHING)]
    completion_signal: String,
    /// How many signals in a row end the run
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..), help_heading = FINISHING)]
    completion_threshold: u32,
    /// Give up after N iterations in a row that change nothing; 0 turns this off
    #[arg(long, value_name = "N", default_value_t = DEFAULT_STALL_LIMIT, help_heading = FINISHING)]
    stall: u32,

    /// The repository's owner on GitHub [default: from the git remote]
    #[arg(long, value_name = "NAME", value_parser = plain_name, help_heading = DELIVERY)]
    owner: Option<String>,
    /// The repository's name on GitHub [default: from the git remote]
    #[arg(long, value_name = "NAME", value_parser = plain_name, help_heading = DELIVERY)]
    repo: Option<String>,
    /// Leave the changes uncommitted
    #[arg(long, help_heading = DELIVERY)]
    disable_commits: bool,
    /// Commit on the current branch, and push nothing
    #[arg(long, help_heading = DELIVERY)]
    disable_branches: bool,
    /// Files to commit even if they look like secrets or are very large (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = pattern, help_heading = DELIVERY)]
    allow_file: Vec<String>,
    /// The prefix of branch names
    #[arg(long, value_name = "TEXT", default_value = DEFAULT_BRANCH_PREFIX, help_heading = DELIVERY)]
    git_branch_prefix: String,
    /// How pull requests are merged
    #[arg(long, value_name = "HOW", default_value = "squash", value_enum, help_heading = DELIVERY)]
    merge_strategy: Strategy,
    /// Leave merging to a person; later iterations add to the same pull request
    #[arg(long, help_heading = DELIVERY)]
    no_merge: bool,

    /// Do not try to fix failed checks
    #[arg(long, help_heading = CI)]
    disable_ci_retry: bool,
    /// How many fixes to try for each pull request
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = CI)]
    ci_retry_max: u32,
    /// How long to wait after a push for more checks to appear
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = wait, help_heading = CI)]
    ci_settle: Duration,
    /// How long to wait after a push for the first check to appear
    #[arg(long, value_name = "TIME", default_value = "3m", value_parser = wait, help_heading = CI)]
    ci_grace: Duration,
    /// How long to wait after a push for CI to finish
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = parse_duration, help_heading = CI)]
    ci_timeout: Duration,
    /// A CI check that need not pass for a merge (repeatable)
    #[arg(long, value_name = "NAME", value_parser = words, help_heading = CI)]
    ignore_check: Vec<String>,

    /// How many times to answer review comments for each pull request
    #[arg(long, value_name = "N", default_value_t = 2, help_heading = REVIEWS)]
    review_retry_max: u32,
    /// How long to wait for a reviewer once CI is green
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = wait, help_heading = REVIEWS)]
    review_timeout: Duration,

    /// Work in the git worktree with this name, creating it if needed
    #[arg(long, value_name = "NAME", value_parser = plain_name, help_heading = WORKTREES)]
    worktree: Option<String>,
    /// A command to run once in the worktree, such as "npm ci"
    #[arg(long, value_name = "COMMAND", value_parser = words, requires = "worktree", help_heading = WORKTREES)]
    setup: Option<String>,
    /// Where worktrees go, relative to the repository's root
    #[arg(long, value_name = "FOLDER", default_value = DEFAULT_WORKTREE_FOLDER, help_heading = WORKTREES)]
    worktree_base_dir: PathBuf,
    /// Remove the worktree at the end, unless it holds unsaved work
    #[arg(long, help_heading = WORKTREES)]
    cleanup_worktree: bool,
    /// List the repository's worktrees, and exit
    #[arg(long, help_heading = WORKTREES)]
    pub list_worktrees: bool,

    /// Ask for the principles again
    #[arg(long, help_heading = PRINCIPLES)]
    reset_principles: bool,
    /// Where the principles are kept
    #[arg(long, value_name = "FILE", default_value = ".claude/principles.yaml", help_heading = PRINCIPLES)]
    principles_file: PathBuf,
    /// Log Claude's decisions in .claude/principles-decisions.log
    #[arg(long, help_heading = PRINCIPLES)]
    log_decisions: bool,

    /// Install a newer release first, if there is one
    #[arg(long, help_heading = UPDATES)]
    pub auto_update: bool,
    /// Do not look for a newer release
    #[arg(long, help_heading = UPDATES)]
    pub disable_updates: bool,
}

impl Flags {
    pub fn into_settings(self) -> Result<Settings> {
        let limits = self.limits();
        let delivery = self.delivery();
        let Some(goal) = self.prompt else { bail!("a prompt is required; give the goal with -p or --prompt") };
        let base_folder = self.worktree_base_dir;
        let cleanup = self.cleanup_worktree;
        Ok(Settings {
            goal,
            limits: limits?,
            delivery: delivery?,
            branch_prefix: self.git_branch_prefix,
            completion: Completion { signal: self.completion_signal, threshold: self.completion_threshold },
            stall_limit: self.stall,
            spec: self.supervision.spec(),
            allowed_files: self.allow_file,
            call_timeout: self.supervision.call_timeout(),
            notify: self.supervision.notify.clone(),
            review: self.review_prompt,
            notes_file: self.notes_file,
            worktree: self.worktree.map(|name| Worktree { name, base_folder, cleanup, setup: self.setup }),
            principles_file: self.principles_file,
            reset_principles: self.reset_principles,
            log_decisions: self.log_decisions,
        })
    }

    fn limits(&self) -> Result<Limits> {
        match (self.max_runs, self.max_cost, self.max_duration) {
            (None, None, None) => bail!("a limit is required; give --max-runs, --max-cost or --max-duration"),
            (Some(0), None, None) => bail!("--max-runs 0 sets no limit, so --max-cost or --max-duration is required"),
            (runs, dollars, time) => {
                Ok(Limits { iterations: runs.filter(|&runs| runs > 0), time, tokens: None, dollars })
            }
        }
    }

    fn delivery(&self) -> Result<Delivery> {
        if self.disable_commits {
            return Ok(Delivery::Uncommitted);
        }
        if self.disable_branches {
            return Ok(Delivery::Commits);
        }
        if self.ci_settle > self.ci_timeout {
            bail!("--ci-timeout is shorter than --ci-settle, so nothing could ever be merged");
        }
        Ok(Delivery::PullRequests(PullRules {
            owner: self.owner.clone(),
            name: self.repo.clone(),
            strategy: (!self.no_merge).then_some(self.merge_strategy),
            fixes: if self.disable_ci_retry { 0 } else { self.ci_retry_max },
            waits: Waits { settle: self.ci_settle, grace: self.ci_grace, timeout: self.ci_timeout },
            ignored_checks: self.ignore_check.clone(),
            review_fixes: self.review_retry_max,
            review_timeout: self.review_timeout,
        }))
    }
}

fn signal(text: &str) -> Result<String, &'static str> {
    let is_signal = |reply| Claim::read(reply, Some(DoneMark::Signal(text))) == Claim::Done;
    let possible = is_signal(text) && !is_signal("*");
    if possible { Ok(text.trim().into()) } else { Err("it must be one line of text") }
}

fn plain_name(text: &str) -> Result<String, &'static str> {
    if is_plain_name(text) { Ok(text.into()) } else { Err("use only letters, digits, `-`, `_` and `.`") }
}

/// Unlike a limit, a wait may be nothing.
fn wait(text: &str) -> Result<Duration, String> {
    if matches!(text, "0" | "0s") { Ok(Duration::ZERO) } else { parse_duration(text) }
}

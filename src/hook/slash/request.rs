//! From a command's options to the loop that it asks for.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use crate::check::detect::{Job, test_file_guards};
use crate::check::guard::Guard;
use crate::check::project_files::{Detected, detect};
use crate::check::protected::ProtectedFiles;
use crate::engine::checks::{Checks, DEFAULT_TIMEOUT, listed};
use crate::engine::goal::{DEFAULT_PROMISE, Finish, Goal};
use crate::engine::limits::Limits;
use crate::engine::stall::DEFAULT_STALL_LIMIT;
use crate::hook::stop::LONGEST_STOP;
use crate::journal::format::{Kind, Request};
use crate::plan::machine;
use crate::session::slash::{Options, SkillLoop};
use crate::session::state_file::Family;
use crate::text::units::counted;

const LOOP_ITERATIONS: u32 = 20;
const RELENTLESS_ITERATIONS: u32 = 10;
const STANDBY_MESSAGES: u32 = 500;

pub struct NewLoop {
    pub request: Request,
    pub family: Family,
    pub baseline: Option<ProtectedFiles>,
    /// What shipkit decided by itself, for the user to see.
    pub remarks: Vec<String>,
    /// A plan loop may take the place of an unfinished one.
    pub restart: bool,
}

impl NewLoop {
    fn new(name: &str, kind: Kind, task: String, limits: Limits, family: Family) -> Self {
        Self {
            request: Request { name: name.into(), kind, task, limits },
            family,
            baseline: None,
            remarks: Vec::new(),
            restart: false,
        }
    }
}

/// With no check the user asked for N passes, which may rightly change nothing, so there is no stall rule.
pub fn for_skill(command: &str, name: &str, asked: SkillLoop) -> NewLoop {
    let checks = Checks::new(asked.checks, DEFAULT_TIMEOUT);
    let stall_limit = if checks.is_some() { DEFAULT_STALL_LIMIT } else { 0 };
    let goal = Goal { finish: Finish::new(asked.promise, checks), stall_limit, protects: false, patterns: Vec::new() };
    let task = format!("Run /{command} {}", asked.rest).trim_end().into();
    let mut new_loop = NewLoop::new(
        name,
        Kind::Skill(goal),
        task,
        Limits { iterations: Some(asked.iterations), ..Limits::default() },
        Family::Loop,
    );
    if stall_limit == 0 && asked.rest.split_whitespace().any(|word| word == "--check") {
        new_loop.remarks.push("`--check` goes to the skill; shipkit's own is `--loop-check`.".into());
    }
    new_loop
}

pub fn for_standby(options: &Options) -> Result<NewLoop> {
    ensure!(options.task.is_empty(), "it takes no task; send one with `shipkit send \"text\"` once it waits");
    let task = "Do what each message from the user asks.".into();
    let mut new_loop = NewLoop::new("standby", Kind::Standby, task, limits(options, STANDBY_MESSAGES), Family::Standby);
    new_loop.remarks.push("Wake it from any terminal with: shipkit send \"text\"".into());
    Ok(new_loop)
}

pub fn for_loop(name: &str, options: &Options, place: &Path) -> Result<NewLoop> {
    promised(name, options.task.clone(), options, place, Kind::Loop)
}

fn promised(
    name: &str,
    task: String,
    options: &Options,
    place: &Path,
    kind: impl FnOnce(Goal) -> Kind,
) -> Result<NewLoop> {
    ensure!(!task.is_empty(), "it needs a task, as in /shipkit:{name} fix the login bug --check \"cargo test\"");
    let promise = options.promise.clone().unwrap_or_else(|| DEFAULT_PROMISE.into());
    let (goal, baseline) = goal(options, Some(promise), options.checks.clone(), Vec::new(), place)?;
    let name = options.name.as_deref().unwrap_or(name);
    let new_loop = NewLoop::new(name, kind(goal), task, limits(options, LOOP_ITERATIONS), Family::Loop);
    Ok(protecting(new_loop, baseline))
}

pub fn for_plan(name: &str, options: &Options, place: &Path) -> Result<NewLoop> {
    let task =
        options.plan.as_ref().filter(|_| options.task.is_empty()).map(|plan| format!("Carry out the plan in {plan}."));
    let task = task.unwrap_or_else(|| options.task.clone());
    let severity = severity(options)?;
    ensure!(severity.is_none() || options.has("--qa-each-step"), "`--qa-severity` needs `--qa-each-step` beside it");
    let qa = options.has("--qa-each-step").then(|| severity.unwrap_or_default());
    let settings = machine::Options {
        // `@path` is how Claude Code completes a file's name.
        plan: options.plan.as_deref().map(|plan| plan.strip_prefix('@').unwrap_or(plan).into()),
        auto_fix: !options.has("--no-auto-fix"),
        reflect: !options.has("--no-reflect"),
        verbose: options.has("--verbose"),
        qa,
        offers_promise: options.promise.is_some(),
    };
    let mut new_loop =
        promised(name, task, options, place, |goal| Kind::Plan(Goal { stall_limit: 0, ..goal }, settings))?;
    new_loop
        .remarks
        .extend(options.stall.map(|_| "`--stall` does nothing here, since recovery takes its place.".into()));
    new_loop.remarks.extend(options.promise.iter().map(|promise| format!("The promise {promise} can end it early.")));
    new_loop.remarks.extend(qa.map(|least| format!("Each step is reviewed; what is {least} or worse must be fixed.")));
    Ok(NewLoop { restart: options.has("--restart"), ..new_loop })
}

pub fn severity(options: &Options) -> Result<Option<machine::Severity>> {
    options.qa_severity.as_deref().map(str::parse).transpose().map_err(|cause| anyhow!("`--qa-severity`: {cause}"))
}

pub fn for_relentless(job: Job, name: &str, options: &Options, place: &Path) -> Result<NewLoop> {
    let (commands, mut guards, remark) = if options.checks.is_empty() {
        let found = detect(place, job)?
            .with_context(|| format!("no {name} command was found in this project; give one with --check \"CMD\""))?;
        let remark = format!("The command comes from {}.", found.source);
        (vec![found.command], found.guards, Some(remark))
    } else {
        // A check that calls the project's own tool is defined by the same files as the command that shipkit would choose.
        let program = |command: &str| command.split_whitespace().next().map(str::to_owned);
        let is_called = |found: &Detected| options.checks.iter().any(|check| program(check) == program(&found.command));
        let guards = detect(place, job).ok().flatten().filter(is_called).map(|found| found.guards);
        (options.checks.clone(), guards.unwrap_or_default(), None)
    };
    if job == Job::Test {
        guards.extend(test_file_guards());
    }
    if options.has("--no-protect") {
        guards.clear();
    }
    let usual_task = format!("Make {} pass. Fix the causes, not the check.", listed(&commands));
    let (goal, baseline) = goal(options, options.promise.clone(), commands, guards, place)?;
    let task = if options.task.is_empty() { usual_task } else { options.task.clone() };
    let name = options.name.as_deref().unwrap_or(name);
    let mut new_loop =
        NewLoop::new(name, Kind::Relentless(goal), task, limits(options, RELENTLESS_ITERATIONS), Family::Relentless);
    new_loop.remarks.extend(remark);
    Ok(protecting(new_loop, baseline))
}

fn limits(options: &Options, usual_iterations: u32) -> Limits {
    Limits { iterations: options.limits.iterations.or(Some(usual_iterations)), ..options.limits }
}

fn goal(
    options: &Options,
    promise: Option<String>,
    commands: Vec<String>,
    mut guards: Vec<Guard>,
    place: &Path,
) -> Result<(Goal, Option<ProtectedFiles>)> {
    let timeout = options.check_timeout.unwrap_or(DEFAULT_TIMEOUT);
    ensure!(
        timeout.saturating_mul(u32::try_from(commands.len())?) <= LONGEST_STOP,
        "the checks could take over 23 hours together, and Claude Code waits no longer; lower `--check-timeout`"
    );
    for pattern in &options.protect {
        guards.push(Guard::glob(pattern).map_err(|cause| anyhow!("`--protect`: {cause}"))?);
    }
    let baseline = (!guards.is_empty()).then(|| ProtectedFiles::take(place, &guards)).transpose()?;
    let finish = Finish::new(promise, Checks::new(commands, timeout));
    Ok((
        Goal {
            finish,
            stall_limit: options.stall.unwrap_or(DEFAULT_STALL_LIMIT),
            protects: baseline.is_some(),
            patterns: options.protect.clone(),
        },
        baseline,
    ))
}

fn protecting(mut new_loop: NewLoop, baseline: Option<ProtectedFiles>) -> NewLoop {
    let count = baseline.as_ref().map(ProtectedFiles::len).filter(|&count| count > 0);
    let is_checked = new_loop.request.kind.checks().is_some();
    let unprotected =
        is_checked.then(|| "No file is protected, so Claude may change the tests; --protect GLOB forbids that.".into());
    new_loop.remarks.extend(count.map(|count| format!("Protected: {}.", counted(count, "file"))).or(unprotected));
    NewLoop { baseline, ..new_loop }
}

//! From a command's options to the loop that it asks for.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use crate::check::detect::Job;
use crate::check::guard::Guard;
use crate::check::project_files::detect;
use crate::check::{Guarding, Spec};
use crate::engine::checks::listed;
use crate::engine::goal::{DEFAULT_PROMISE, Finish, Goal};
use crate::engine::limits::Limits;
use crate::engine::stall::DEFAULT_STALL_LIMIT;
use crate::journal::format::{Kind, Request};
use crate::plan::machine;
use crate::session::hook_time;
use crate::session::slash::{Options, SkillLoop};
use crate::session::state_file::Family;

const LOOP_ITERATIONS: u32 = 20;
const RELENTLESS_ITERATIONS: u32 = 10;
const STANDBY_MESSAGES: u32 = 500;

pub struct NewLoop {
    pub request: Request,
    pub family: Family,
    pub spec: Spec,
    /// What shipkit decided by itself, for the user to see.
    pub remarks: Vec<String>,
    /// A plan loop may take the place of an unfinished one.
    pub restart: bool,
    /// The task is only to make the check pass, so there is nothing to do if it does.
    pub is_only_the_check: bool,
}

impl NewLoop {
    fn new(name: &str, kind: Kind, task: String, limits: Limits, family: Family) -> Self {
        Self {
            request: Request::new(name, kind, task, limits),
            family,
            spec: Spec::default(),
            remarks: Vec::new(),
            restart: false,
            is_only_the_check: false,
        }
    }
}

/// With no check the user asked for N passes, which may rightly change nothing, so there is no stall rule.
pub fn for_skill(command: &str, name: &str, asked: SkillLoop) -> NewLoop {
    let spec = Spec::new(asked.checks, None, Vec::new());
    let stall_limit = if spec.checks.is_some() { DEFAULT_STALL_LIMIT } else { 0 };
    let goal = goal(&spec, asked.promise, stall_limit);
    let task = format!("Run /{command} {}", asked.rest).trim_end().into();
    let limits = Limits { iterations: Some(asked.iterations), ..Limits::default() };
    let mut new_loop = NewLoop { spec, ..NewLoop::new(name, Kind::Skill(goal), task, limits, Family::Loop) };
    new_loop.request.fresh_context = asked.fresh_context;
    if stall_limit == 0 && asked.rest.split_whitespace().any(|word| word == "--check") {
        new_loop.remarks.push("`--check` goes to the skill; shipkit's own is `--loop-check`.".into());
    }
    new_loop
}

pub fn for_standby(options: &Options) -> Result<NewLoop> {
    ensure!(options.task.is_empty(), "it takes no task; send one with `shipkit send \"text\"` once it waits");
    let task = "Do what each message from the user asks.".into();
    let mut new_loop = NewLoop::new("standby", Kind::Standby, task, limits(options, STANDBY_MESSAGES), Family::Standby);
    new_loop.remarks.push("Wake it from any terminal with `shipkit send \"text\"`.".into());
    Ok(new_loop)
}

pub fn for_loop(name: &str, options: &Options) -> Result<NewLoop> {
    promised(name, options.task.clone(), options, Kind::Loop)
}

fn promised(name: &str, task: String, options: &Options, kind: impl FnOnce(Goal) -> Kind) -> Result<NewLoop> {
    ensure!(!task.is_empty(), "it needs a task, as in /shipkit:{name} fix the login bug --check \"cargo test\"");
    let promise = options.promise.clone().unwrap_or_else(|| DEFAULT_PROMISE.into());
    let spec = spec(options, options.checks.clone())?;
    let goal = goal(&spec, Some(promise), options.stall.unwrap_or(DEFAULT_STALL_LIMIT));
    let name = options.name.as_deref().unwrap_or(name);
    let new_loop = NewLoop::new(name, kind(goal), task, limits(options, LOOP_ITERATIONS), Family::Loop);
    Ok(NewLoop { spec, ..new_loop })
}

pub fn for_plan(name: &str, options: &Options) -> Result<NewLoop> {
    let task = match &options.plan {
        Some(plan) if options.task.is_empty() => format!("Carry out the plan in {plan}."),
        _ => options.task.clone(),
    };
    let severity = severity(options)?;
    ensure!(severity.is_none() || options.has("--qa-each-step"), "`--qa-severity` needs `--qa-each-step` beside it");
    ensure!(
        options.plan.is_none() || !options.has("--plan-only"),
        "give `--plan-only` or `--plan`, not both; to see how your plan is read, run `shipkit tasks --dry-run FILE`"
    );
    let qa = options.has("--qa-each-step").then(|| severity.unwrap_or_default());
    let settings = machine::Options {
        // `@path` is how Claude Code completes a file's name.
        plan: options.plan.as_deref().map(|plan| plan.strip_prefix('@').unwrap_or(plan).into()),
        auto_fix: !options.has("--no-auto-fix"),
        reflect: !options.has("--no-reflect"),
        verbose: options.has("--verbose"),
        qa,
        offers_promise: options.promise.is_some(),
        plan_only: options.has("--plan-only"),
        cap_grows: options.limits.iterations.is_none(),
        ..machine::Options::default()
    };
    let mut new_loop = promised(name, task, options, |goal| Kind::Plan(Goal { stall_limit: 0, ..goal }, settings))?;
    new_loop
        .remarks
        .extend(options.stall.map(|_| "`--stall` does nothing here, since recovery takes its place.".into()));
    new_loop.remarks.extend(options.promise.iter().map(|promise| format!("The promise {promise} can end it early.")));
    new_loop.remarks.extend(qa.map(|least| format!("Each step is reviewed; what is {least} or worse must be fixed.")));
    Ok(NewLoop { restart: options.has("--restart"), ..new_loop })
}

pub fn severity(options: &Options) -> Result<Option<machine::Severity>> {
    let Some(text) = &options.qa_severity else { return Ok(None) };
    text.parse()
        .map(Some)
        .map_err(|_| anyhow!("`--qa-severity`: `{text}` is not a severity; use minor, major or critical"))
}

pub fn for_relentless(job: Job, name: &str, options: &Options, place: &Path) -> Result<NewLoop> {
    let (commands, remark) = if options.checks.is_empty() {
        let found = detect(place, job)?
            .with_context(|| format!("no {name} command was found in this project; give one with --check \"CMD\""))?;
        (vec![found.command], Some(format!("The command comes from {}.", found.source)))
    } else {
        (options.checks.clone(), None)
    };
    let usual_task = format!("Make {} pass. Fix the causes, not the check.", listed(&commands));
    let mut spec = Spec { job: Some(job), ..spec(options, commands)? };
    if spec.guarding == Guarding::Review {
        spec.guarding = Guarding::Strict;
    }
    let goal = goal(&spec, options.promise.clone(), options.stall.unwrap_or(DEFAULT_STALL_LIMIT));
    let task = if options.task.is_empty() { usual_task } else { options.task.clone() };
    let name = options.name.as_deref().unwrap_or(name);
    let mut new_loop =
        NewLoop::new(name, Kind::Relentless(goal), task, limits(options, RELENTLESS_ITERATIONS), Family::Relentless);
    new_loop.remarks.extend(remark);
    Ok(NewLoop { spec, is_only_the_check: options.task.is_empty(), ..new_loop })
}

fn limits(options: &Options, usual_iterations: u32) -> Limits {
    Limits { iterations: options.limits.iterations.or(Some(usual_iterations)), ..options.limits }
}

fn spec(options: &Options, commands: Vec<String>) -> Result<Spec> {
    for pattern in &options.protect {
        Guard::glob(pattern).map_err(|cause| anyhow!("`--protect`: {cause}"))?;
    }
    let spec = Spec {
        guarding: if options.has("--no-protect") { Guarding::Off } else { Guarding::Review },
        skips_baseline: options.has("--no-baseline"),
        ..Spec::new(commands, options.check_timeout, options.protect.clone())
    };
    if let Some(checks) = &spec.checks {
        hook_time::ensure_time_for(checks)?;
    }
    Ok(spec)
}

fn goal(spec: &Spec, promise: Option<String>, stall_limit: u32) -> Goal {
    let finish = Finish::new(promise, spec.checks.clone());
    Goal { finish, stall_limit, protects: !spec.guards().is_empty(), patterns: spec.patterns.clone(), remembers: true }
}

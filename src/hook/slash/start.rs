//! Starting or resuming a loop in this session.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use chrono::Utc;

use super::plan;
use super::request::{self, NewLoop};
use crate::check::{Changes, Guarding, Verifier};
use crate::engine::checks::CheckMark;
use crate::engine::evidence::Evidence;
use crate::engine::limits::Limits;
use crate::engine::outcome::{Ending, Outcome};
use crate::hook::locked_loops::{LockedLoops, Reach};
use crate::hook::reply::Reply;
use crate::hook::session::Session;
use crate::journal::format::{Event, Kind, LoopState, Phase, Request};
use crate::journal::home::LoopId;
use crate::journal::record::Record;
use crate::journal::timeline::Timeline;
use crate::session::plan::follow_the_model;
use crate::session::resume::{Resumption, resume_verifier};
use crate::session::scan::{Found, LoopStatus};
use crate::session::session_loop::{self, Loop};
use crate::session::slash::{Options, Starter};
use crate::session::state_files::StateFile;
use crate::session::{feedback, notices, worker};
use crate::sys::claude_settings::{claude_folder, long_cache_advice};
use crate::sys::clock::Stopwatch;
use crate::sys::signals;
use crate::text::abridged;

pub fn own_command(
    session: &Session,
    starter: Starter,
    name: &str,
    options: &Options,
    reply: &mut Reply,
) -> Result<()> {
    let mut new_loop = match starter {
        Starter::Resume => return resume(session, starter, name, options, reply),
        _ if options.has("--continue") => return resume(session, starter, name, options, reply),
        Starter::Loop => request::for_loop(name, options)?,
        Starter::Plan => request::for_plan(name, options)?,
        Starter::Relentless(job) => request::for_relentless(job, name, options, &session.place)?,
        Starter::Standby => request::for_standby(options)?,
    };
    new_loop.request.fresh_context = options.fresh_context.unwrap_or_default();
    let stranded = options.stranded.as_ref();
    new_loop.remarks.extend(stranded.map(|flag| {
        format!("`{flag}` is in the middle of the task, so it was kept as text; options go first or last.")
    }));
    start(session, new_loop, reply)
}

pub fn start(session: &Session, new_loop: NewLoop, reply: &mut Reply) -> Result<()> {
    let id = LoopId::fresh(Utc::now());
    let folder = session.project.loop_folder(&id);
    let started = start_in(session, id, &folder, new_loop, reply);
    if started.is_err() {
        // The checkpoints of a loop that never began are of no use.
        let _ = std::fs::remove_dir_all(Timeline::folder_for(&folder, &session.place));
    }
    started
}

fn start_in(session: &Session, id: LoopId, folder: &Path, new_loop: NewLoop, reply: &mut Reply) -> Result<()> {
    let NewLoop { mut request, family, spec, mut remarks, restart, is_only_the_check } = new_loop;
    let mut verifier = Verifier::start(spec, &session.place)?;
    verifier.watch(Changes::start(folder, session.scope(&request.kind)))?;
    verifier.keep_in(folder)?;
    let stopwatch = Stopwatch::start();
    let baseline = run_baseline(&mut verifier, session, folder)?;
    remarks.extend(verifier.notices());
    if is_only_the_check && let Some(ending) = baseline.accept_check() {
        return end_at_once(session, id, request, ending, &remarks, reply);
    }
    verifier.changes.continue_turn();
    remarks.extend(baseline.mark().map(|_| format!("Before any work, {}.", baseline.summary())));
    remarks.extend(long_cache_advice(stopwatch.elapsed(), &session.place));
    let mut state = LoopState::running(request.limits, session.pid);
    state.spent.iterations = u32::from(request.kind != Kind::Standby);
    state.note_check(&baseline);
    session.take(&mut state);

    LockedLoops::with(session, Reach::Nearby, |locked| {
        let now = locked.now;
        if let Kind::Plan(_, options) = &mut request.kind {
            remarks.extend(plan::make_way(locked, options, restart, reply)?);
        }
        replace_namesake(locked, &request.name, reply)?;
        let preexisting_files =
            locked.loops.iter().filter(|found| found.record().is_none()).filter_map(Found::file).map(StateFile::stamp);
        state.binding.file.preexisting_files =
            matches!(request.kind, Kind::Skill(_)).then(|| preexisting_files.collect());
        let names = family.file_names(&request.name, &session.id);
        let file = StateFile::reserve(&session.project.root, &names, session_loop::compose(&request)?, now)?;
        let mut session_loop = Loop::new(Record::new(&session.project, id, request, state, now), None);
        session_loop.move_to(file);
        remarks.extend(plan::prepare(&mut session_loop.record, &session.place)?);
        // The file comes first: to `status`, which takes no lock, a record without one has ended `removed`.
        session_loop.rewrite_file(true)?;
        if let Err(error) = session_loop.record.create() {
            session_loop.discard_file()?;
            return Err(error);
        }

        let record = &session_loop.record;
        reply.tell_user(
            format!("{} started. {} {}", record.request.name, notices::terms(record), remarks.join(" ")).trim_end(),
        );
        reply.tell_model(worker::begin_iteration(&session_loop, feedback::opening(&session_loop, &baseline))?);
        locked.loops.push(Found::Recorded(session_loop.into()));
        note_new_loop(locked);
        Ok(())
    })
}

fn run_baseline(verifier: &mut Verifier, session: &Session, folder: &Path) -> Result<Evidence> {
    if verifier.spec.checks.is_some() {
        signals::catch();
        if let Ok(claude_folder) = claude_folder() {
            Verifier::copy_session_environment(&claude_folder, &session.id, folder)?;
        }
    }
    verifier.changes.continue_turn();
    let baseline =
        verifier.baseline(&folder.join("check-0.log"), &mut || true)?.context("the check was interrupted")?;
    if let Some(ending) = baseline.cannot_start() {
        bail!("{}. If the task is to provide it, add --no-baseline", ending.reason);
    }
    Ok(baseline)
}

/// Records the loop as ended, and answers in place of the model.
fn end_at_once(
    session: &Session,
    id: LoopId,
    request: Request,
    ending: Ending,
    remarks: &[String],
    reply: &mut Reply,
) -> Result<()> {
    LockedLoops::with(session, Reach::Nearby, |locked| replace_namesake(locked, &request.name, reply))?;
    let answer = format!(
        "shipkit: {} ended {}: {} before any work, so Claude was not called. {}",
        request.name,
        ending.outcome,
        ending.reason,
        remarks.join(" ")
    );
    let mut state = LoopState::running(request.limits, session.pid);
    state.binding.owner.session = Some(session.id.clone());
    state.last_check = Some(CheckMark::Passed);
    state.phase = Phase::Ended(ending);
    Record::new(&session.project, id, request, state, Utc::now()).create()?;
    reply.answer(answer.trim_end().into());
    Ok(())
}

/// Typing a command again means starting over. The old loop stays in the history, and can be resumed.
fn replace_namesake(locked: &mut LockedLoops, name: &str, reply: &mut Reply) -> Result<()> {
    for index in 0..locked.loops.len() {
        let mut old = locked.select(index);
        if old.is_own_record() && old.get().name() == name {
            let ending = if let LoopStatus::Ended(ending) = old.status() {
                ending
            } else {
                Outcome::Cancelled.because("a new loop of the same name took its place")
            };
            old.end(ending, Event::Updated, reply)?;
        }
    }
    Ok(())
}

fn note_new_loop(locked: &mut LockedLoops) {
    locked.note_turn();
    locked.pointer.answered.clear();
    locked.pointer.verified = None;
}

fn resume(session: &Session, starter: Starter, command: &str, options: &Options, reply: &mut Reply) -> Result<()> {
    let is_by_name = starter == Starter::Resume;
    let name =
        if is_by_name { Some(options.task.as_str()).filter(|name| !name.is_empty()) } else { options.name.as_deref() };
    let fits = |found: &Found| match (starter, found.record().map(|record| &record.request.kind)) {
        (Starter::Resume, _) | (Starter::Loop, Some(Kind::Loop(_))) | (Starter::Plan, Some(Kind::Plan(..))) => true,
        (Starter::Relentless(_), Some(Kind::Relentless(_))) => name.is_some() || found.name() == command,
        _ => false,
    };
    let asked =
        Resumption { limits: options.limits, check_timeout: options.check_timeout, accepts: options.has("--accept") };
    LockedLoops::with(session, Reach::Project, |locked| {
        let mut controls = locked.controls();
        let index = controls.choose_to_resume(name, fits)?;
        if !is_by_name && let Some(record) = controls.loops[index].record() {
            ensure_same_loop(record, options)?;
        }
        let session_loop = controls.resume(index, &asked, |record| {
            session.take(&mut record.state);
            if let Some(changes) = session.changes(record) {
                resume_verifier(record, &session.place, changes, asked.accepts)?;
            }
            follow_the_model(record, &session.place)?.into_iter().for_each(|notice| reply.tell_user(notice));
            Ok(())
        })?;
        let record = &session_loop.record;
        reply.tell_user(format!(
            "{} goes on at iteration {}. {}",
            record.request.name,
            notices::progress(record),
            notices::terms(record)
        ));
        reply.tell_model(worker::begin_iteration(session_loop, feedback::reminder(session_loop))?);
        note_new_loop(locked);
        Ok(())
    })
}

/// The old command may be typed again with `--continue`, but must not seem to change what it cannot.
fn ensure_same_loop(record: &Record, options: &Options) -> Result<()> {
    let request = &record.request;
    let Some(goal) = request.kind.goal() else { bail!("only /shipkit:resume can go on with {}", request.name) };
    let checks = goal.finish.checks();
    let is_guarded = || match Verifier::open(goal, record.root(), Changes::default(), record.folder()) {
        Ok(verifier) if goal.remembers => checks.is_some() && verifier.spec.guarding != Guarding::Off,
        _ => goal.protects && goal.patterns.is_empty(),
    };
    let is_same = (options.task.is_empty() || options.task == request.task)
        && (options.checks.is_empty() || checks.is_some_and(|checks| checks.commands == options.checks))
        && options.fresh_context.is_none_or(|choice| choice == request.fresh_context)
        && options.promise.as_deref().is_none_or(|promise| goal.finish.promise() == Some(promise))
        && options.stall.is_none_or(|stall_limit| stall_limit == goal.stall_limit)
        && options.protect.iter().all(|pattern| goal.patterns.contains(pattern))
        && !(options.has("--no-protect") && is_guarded())
        && if let Kind::Plan(_, kept) = &request.kind { plan::agrees_with(kept, options)? } else { true };
    ensure!(
        is_same,
        "`--continue` keeps the task and checks of {}, with its other options, and can change only its limits; leave it out to start a new loop",
        request.name
    );
    Ok(())
}

/// A refused command counts as a failed loop, so that a CI job cannot pass on an older result.
pub fn record_refusal(session: &Session, name: &str, typed: &str, cause: &str) -> Result<()> {
    let request = Request::new(name, Kind::Refused, abridged(typed, 4_000, " … ").into(), Limits::default());
    let mut state = LoopState::running(request.limits, session.pid);
    state.binding.owner.session = Some(session.id.clone());
    state.phase = Phase::Ended(Outcome::Failed.because(format!("the command was refused: {cause}")));
    let now = Utc::now();
    Record::new(&session.project, LoopId::fresh(now), request, state, now).create()
}

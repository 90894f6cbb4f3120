//! Starting or resuming a loop in this session.

use anyhow::{Result, bail, ensure};
use chrono::Utc;

use super::plan;
use super::request::{self, Design};
use crate::engine::limits::Limits;
use crate::engine::outcome::Outcome;
use crate::engine::stall::Stall;
use crate::hook::locked_loops::{Desk, Reach};
use crate::hook::reply::Reply;
use crate::hook::session::Session;
use crate::journal::format::{Event, Kind, Phase, Request, Standing};
use crate::journal::home::LoopId;
use crate::journal::record::Record;
use crate::session::plan::follow_the_model;
use crate::session::scan::{Found, State};
use crate::session::session_loop::{self, BASELINE, Loop};
use crate::session::slash::{Options, Starter};
use crate::session::state_files::StateFile;
use crate::session::{feedback, notices};
use crate::text::abridged;

pub fn own_command(
    session: &Session,
    starter: Starter,
    name: &str,
    options: &Options,
    reply: &mut Reply,
) -> Result<()> {
    let mut design = match starter {
        Starter::Resume => return resume(session, starter, name, options, reply),
        _ if options.has("--continue") => return resume(session, starter, name, options, reply),
        Starter::Loop => request::for_loop(name, options, &session.place)?,
        Starter::Plan => request::for_plan(name, options, &session.place)?,
        Starter::Relentless(job) => request::for_relentless(job, name, options, &session.place)?,
        Starter::Standby => request::for_standby(options)?,
    };
    let stranded = options.stranded.as_ref();
    design.remarks.extend(
        stranded
            .map(|flag| format!("`{flag}` stands inside the task, so it was kept as text; options go first or last.")),
    );
    start(session, design, reply)
}

pub fn start(session: &Session, design: Design, reply: &mut Reply) -> Result<()> {
    let Design { mut request, family, baseline, mut remarks, restart } = design;
    let mut standing = Standing::running(request.limits, session.pid);
    standing.spent.rounds = u32::from(request.kind != Kind::Standby);
    standing.seat.stall = Stall::starting_from(session.fingerprint(&request.kind));
    session.take(&mut standing);

    Desk::with(session, Reach::Nearby, |desk| {
        let now = desk.now;
        if let Kind::Plan(_, options) = &mut request.kind {
            remarks.extend(plan::make_way(desk, options, restart, reply)?);
        }
        replace_namesake(desk, &request.name, reply)?;
        let bystanders =
            desk.loops.iter().filter(|found| found.record().is_none()).filter_map(Found::file).map(StateFile::stamp);
        standing.seat.bystanders = matches!(request.kind, Kind::Skill(_)).then(|| bystanders.collect());
        let names = family.file_names(&request.name, &session.id);
        let file = StateFile::reserve(&session.project.root, &names, session_loop::compose(&request)?, now)?;
        let mut each = Loop::new(Record::new(&session.project, LoopId::fresh(now), request, standing, now), None);
        each.move_to(file);
        if let Some(baseline) = &baseline {
            session_loop::keep(&each.record, BASELINE, baseline)?;
        }
        remarks.extend(plan::prepare(&mut each.record, &session.place)?);
        each.record.create()?;
        each.rewrite_file(true)?;

        let Record { request, standing, .. } = &each.record;
        reply.tell_user(
            format!("{} started. {} {}", request.name, notices::terms(request, &standing.limits), remarks.join(" "))
                .trim_end(),
        );
        reply.tell_model(feedback::opening(&each));
        desk.loops.push(Found::Recorded(each.into()));
        seat_session(desk);
        Ok(())
    })
}

/// Typing a command again means starting over. The old loop stays in the history, and can be resumed.
fn replace_namesake(desk: &mut Desk, name: &str, reply: &mut Reply) -> Result<()> {
    for index in 0..desk.loops.len() {
        let found = &desk.loops[index];
        if desk.owns(found) && found.record().is_some() && found.name() == name {
            let ending = if let State::Ended(ending) = desk.state(index) {
                ending
            } else {
                Outcome::Cancelled.because("a new loop of the same name took its place")
            };
            desk.end(index, ending, Event::Updated, reply)?;
        }
    }
    Ok(())
}

fn seat_session(desk: &mut Desk) {
    desk.note_turn();
    desk.pointer.answered.clear();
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
    Desk::with(session, Reach::Project, |desk| {
        let mut controls = desk.controls();
        let index = controls.choose_to_resume(name, fits)?;
        if let Some(record) = controls.loops[index].record().filter(|_| !is_by_name) {
            ensure_same_loop(&record.request, options)?;
        }
        let tree = controls.loops[index].record().and_then(|record| session.fingerprint(&record.request.kind));
        let each = controls.resume(index, &options.limits, |record| {
            session.take(&mut record.standing);
            record.standing.seat.stall = Stall::starting_from(tree);
            follow_the_model(record, &session.place)?.into_iter().for_each(|notice| reply.tell_user(notice));
            Ok(())
        })?;
        let Record { request, standing, .. } = &each.record;
        reply.tell_user(format!(
            "{} goes on at round {}. {}",
            request.name,
            notices::progress(&each.record),
            notices::terms(request, &standing.limits)
        ));
        reply.tell_model(feedback::reminder(each));
        seat_session(desk);
        Ok(())
    })
}

/// The old command may be typed again with `--continue`, but must not seem to change what it cannot.
fn ensure_same_loop(request: &Request, options: &Options) -> Result<()> {
    let Some(goal) = request.kind.goal() else { bail!("only /shipkit:resume can go on with {}", request.name) };
    let checks = goal.finish.checks();
    let is_same = (options.task.is_empty() || options.task == request.task)
        && (options.checks.is_empty() || checks.is_some_and(|checks| checks.commands == options.checks))
        && options.check_timeout.is_none_or(|timeout| checks.is_some_and(|checks| checks.timeout == timeout))
        && options.promise.as_deref().is_none_or(|promise| goal.finish.promise() == Some(promise))
        && options.stall.is_none_or(|patience| patience == goal.patience)
        && options.protect.iter().all(|pattern| goal.patterns.contains(pattern))
        && !(options.has("--no-protect") && goal.protects && goal.patterns.is_empty())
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
    let request = Request {
        name: name.into(),
        kind: Kind::Refused,
        task: abridged(typed, 4_000, " … ").into(),
        limits: Limits::default(),
    };
    let mut standing = Standing::running(request.limits, session.pid);
    standing.seat.session = Some(session.id.clone());
    standing.phase = Phase::Ended(Outcome::Failed.because(format!("the command was refused: {cause}")));
    let now = Utc::now();
    Record::new(&session.project, LoopId::fresh(now), request, standing, now).create()
}

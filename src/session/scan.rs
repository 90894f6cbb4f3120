//! Joins state files to their records, and says what state each loop is in. It changes nothing.

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};

use super::session_loop::Loop;
use super::state_file::{FileName, short_session};
use super::state_files::{self, StateFile};
use super::transcript::Transcript;
use crate::engine::outcome::{Ending, Outcome};
use crate::journal::format::{Kind, Phase, SessionBinding};
use crate::journal::home::{LoopId, Project};
use crate::journal::projects::Projects;
use crate::journal::record::Record;
use crate::journal::run_record;
use crate::sys::{git, platform};
use crate::text::digest::Digest;

const STALE_AFTER: TimeDelta = TimeDelta::days(1);

#[derive(Debug)]
pub enum Found {
    Recorded(Box<Loop>),
    /// A state file that has no record.
    Unrecorded(Box<StateFile>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LoopStatus {
    Running,
    /// A stop was let through, and the loop goes on at the next.
    Parked,
    /// A standby that waits for a message, or a loop that waits for background work.
    Waiting,
    /// Live, and waiting for a person to do this.
    NeedsInput(String),
    Paused(String),
    /// Enabled again after a pause.
    Ready,
    /// Someone else's file, which no session has run yet.
    Pending,
    /// It waits for `resume`.
    Held(Hold),
    Broken(String),
    Ended(Ending),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hold {
    Orphaned,
    Tracked,
    /// git could not say whether it tracks the file.
    Doubtful(String),
    Stale,
    /// The file of a loop that has ended.
    Leftover,
    /// shipkit started it, so it must not run without the check in its record.
    RecordLost(String),
}

impl LoopStatus {
    pub fn is_active(&self) -> bool {
        matches!(self, Self::Running | Self::Parked | Self::Waiting | Self::NeedsInput(_))
    }
}

/// The project's live loops and state files, and the loops of `also`, in order of priority.
pub fn of_project(project: &Project, also: &[LoopId]) -> Result<Vec<Found>> {
    Ok(join(project, state_files::list(&[&project.root]), &[&project.live_ids()?, also].concat()))
}

/// Every loop that the project has a record of, newest first.
pub fn everything(project: &Project) -> Result<Vec<Found>> {
    let mut found = of_project(project, &project.all_ids()?)?;
    found.retain(|found| found.record().is_some());
    found.sort_by_key(|found| std::cmp::Reverse(found.record().map(|record| record.updated_at)));
    Ok(found)
}

/// Like [`everything`], with the loops of the nearer projects first.
pub fn across(projects: &Projects) -> Result<Vec<(&Project, Found)>> {
    let mut all = Vec::new();
    for group in projects.by_distance() {
        let start = all.len();
        for project in group {
            all.extend(everything(project)?.into_iter().map(|found| (project, found)));
        }
        all[start..].sort_by_key(|(_, found)| std::cmp::Reverse(found.record().map(|record| record.updated_at)));
    }
    Ok(all)
}

/// The plan loop that the project's plan belongs to.
pub fn newest_plan(project: &Project) -> Result<Option<Found>> {
    let plans = everything(project)?
        .into_iter()
        .filter(|found| found.record().is_some_and(|record| record.state.plan.is_some()));
    Ok(plans.max_by_key(|found| found.record().map(|record| record.started_at)))
}

/// The records of `ids` and those that `files` name, each with its file, and the files that are left.
pub fn join(project: &Project, mut files: Vec<StateFile>, ids: &[LoopId]) -> Vec<Found> {
    let mut ids: Vec<_> = ids.iter().cloned().chain(files.iter().filter_map(StateFile::loop_id)).collect();
    ids.sort();
    ids.dedup();
    let mut loops: Vec<_> =
        ids.iter().filter_map(|id| Some(Loop::new(Record::open(project, id).ok()??, None))).collect();

    // The model can write anything to a file, so a live loop also keeps the file at its path that has lost the id.
    let by_both =
        |session_loop: &Loop, file: &StateFile| file.path == session_loop.path() && is_named_by(session_loop, file);
    let by_path = |session_loop: &Loop, file: &StateFile| {
        file.path == session_loop.path() && session_loop.record.state.ending().is_none()
    };
    let by_id =
        |session_loop: &Loop, file: &StateFile| is_named_by(session_loop, file) && !session_loop.path().exists();
    for belongs in [by_both, by_path, by_id] {
        for session_loop in loops
            .iter_mut()
            .filter(|session_loop| session_loop.file.is_none() && !session_loop.record.request.kind.is_runner())
        {
            if let Some(index) = files.iter().position(|file| belongs(session_loop, file)) {
                session_loop.move_to(files.remove(index));
            }
        }
    }
    // `files` lacks one that lies in another work tree, and that of a loop which has started since they were listed.
    for session_loop in loops.iter_mut().filter(|session_loop| session_loop.file.is_none()) {
        let state = &session_loop.record.state;
        let name = FileName::parse(&state.binding.file.name).filter(|_| state.ending().is_none());
        let is_its_own = |file: &StateFile| state.binding.file.tree.is_some() || is_named_by(session_loop, file);
        session_loop.file = name.and_then(|name| StateFile::read(session_loop.path(), name)).filter(is_its_own);
    }

    let recorded = loops.into_iter().map(|session_loop| Found::Recorded(session_loop.into()));
    let mut found: Vec<_> = recorded.chain(files.into_iter().map(|file| Found::Unrecorded(file.into()))).collect();
    found.sort_by(|left, right| left.file().map(|file| &file.name).cmp(&right.file().map(|file| &file.name)));
    found
}

/// A skill's own file that is written again after its loop has ended is a new loop, whatever id it carries.
fn is_named_by(session_loop: &Loop, file: &StateFile) -> bool {
    let Record { id, state, updated_at, .. } = &session_loop.record;
    let is_reused = id.is_adopted() && state.ending().is_some() && file.modified > *updated_at;
    file.loop_id().as_ref() == Some(id) && !is_reused
}

impl Found {
    pub fn file(&self) -> Option<&StateFile> {
        match self {
            Self::Recorded(session_loop) => session_loop.file.as_ref(),
            Self::Unrecorded(file) => Some(file),
        }
    }

    pub fn file_mut(&mut self) -> Option<&mut StateFile> {
        match self {
            Self::Recorded(session_loop) => session_loop.file.as_mut(),
            Self::Unrecorded(file) => Some(file),
        }
    }

    pub fn record(&self) -> Option<&Record> {
        if let Self::Recorded(session_loop) = self { Some(&session_loop.record) } else { None }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Recorded(session_loop) => &session_loop.record.request.name,
            Self::Unrecorded(file) => file.name.loop_name(),
        }
    }

    /// Whether a person who types `name` means this loop: by its name, its file or its id.
    pub fn answers_to(&self, name: &str) -> bool {
        let file_name = Path::new(name).file_name().and_then(|name| name.to_str()).unwrap_or(name);
        self.name() == name
            || self.file().is_some_and(|file| file.name.stem == name || file.name.full == file_name)
            || self.record().is_some_and(|record| record.id.to_string() == name)
    }

    /// The journal's word holds where there is one, since the model can edit the file.
    pub fn owner(&self) -> Option<&str> {
        match self {
            Self::Recorded(session_loop) => session_loop.record.state.binding.owner.session.as_deref(),
            Self::Unrecorded(file) => file.owner(),
        }
    }

    pub fn is_owned_by(&self, session: Option<&str>) -> bool {
        self.owner().zip(session).is_some_and(|(owner, session)| owner == session || owner == short_session(session))
    }

    pub fn may_run_in(&self, session: &str) -> bool {
        (self.owner().is_none() || self.is_owned_by(Some(session))) && !self.is_runner()
    }

    pub fn is_refusal(&self) -> bool {
        self.record().is_some_and(|record| record.request.kind == Kind::Refused)
    }

    pub fn is_runner(&self) -> bool {
        self.record().is_some_and(|record| record.request.kind.is_runner())
    }

    /// As `session` sees it. Starts git only for a file with no owner that has not been mentioned.
    pub fn status(&self, project: &Project, session: Option<&str>, now: DateTime<Utc>) -> LoopStatus {
        match self {
            Self::Recorded(session_loop) => status_of_loop(session_loop, self.is_owned_by(session)),
            Self::Unrecorded(file) => status_of_file(file, self.is_owned_by(session), project, now),
        }
    }
}

pub fn status_of_loop(session_loop: &Loop, is_own: bool) -> LoopStatus {
    let state = &session_loop.record.state;
    match (apparent_status(session_loop, is_own), state.pending_ending()) {
        (status, Some(ending)) if !status.is_active() && state.ending().is_none() => LoopStatus::Ended(ending.clone()),
        (status, _) => status,
    }
}

fn apparent_status(session_loop: &Loop, is_own: bool) -> LoopStatus {
    let state = &session_loop.record.state;
    let is_gone = || state.binding.owner.left || state.pid.is_some_and(|pid| !platform::is_alive(pid));
    let or_needs_input = |otherwise| match (&state.needs_input, &state.binding.transcript.dialog) {
        (_, Some(dialog)) if Transcript(dialog.transcript.clone().into()).has_result_since(&dialog.shown_at) => {
            otherwise
        }
        (Some(what), _) => LoopStatus::NeedsInput(what.clone()),
        (None, _) => otherwise,
    };
    match (&state.phase, &session_loop.file) {
        (Phase::Ended(_), Some(_)) => LoopStatus::Held(Hold::Leftover),
        (Phase::Ended(ending), None) => LoopStatus::Ended(ending.clone()),
        _ if session_loop.record.request.kind.is_runner() && run_record::is_alive(&session_loop.record) => {
            or_needs_input(LoopStatus::Running)
        }
        _ if session_loop.record.request.kind.is_runner() => {
            LoopStatus::Ended(Outcome::Failed.because("its process died; run the same command to go on"))
        }
        (_, None) => LoopStatus::Ended(
            Outcome::Removed.because("its state file was removed, which shows neither success nor failure"),
        ),
        (_, Some(StateFile { content: Err(cause), .. })) => LoopStatus::Broken(cause.clone()),
        (Phase::Paused(reason), Some(file)) if !is_enabled(file) => LoopStatus::Paused(reason.clone()),
        (_, Some(file)) if !is_enabled(file) => LoopStatus::Paused(DISABLED.into()),
        (Phase::Paused(_), _) if is_own => LoopStatus::Ready,
        _ if state.binding.owner.left || (!is_own && is_gone()) => LoopStatus::Held(Hold::Orphaned),
        (Phase::Paused(_), _) => LoopStatus::Ready,
        (Phase::Running, _) => or_needs_input(LoopStatus::Running),
        (Phase::Parked, _) => or_needs_input(LoopStatus::Parked),
        (Phase::Waiting, _) => or_needs_input(LoopStatus::Waiting),
    }
}

const DISABLED: &str = "its state file says `enabled: false`";

fn is_enabled(file: &StateFile) -> bool {
    file.header().is_some_and(|header| header.enabled)
}

fn status_of_file(file: &StateFile, is_own: bool, project: &Project, now: DateTime<Utc>) -> LoopStatus {
    let header = match &file.content {
        Err(cause) => return LoopStatus::Broken(cause.clone()),
        Ok(document) if !document.header().enabled => return LoopStatus::Paused(DISABLED.into()),
        Ok(document) => document.header(),
    };
    if header.loop_id.is_some() && !file.loop_id().is_some_and(|id| id.is_adopted()) {
        return LoopStatus::Held(Hold::RecordLost(match file.loop_id().map(|id| Record::open(project, &id)) {
            Some(Ok(Some(_))) => "its record belongs to another state file".into(),
            Some(Err(error)) => format!("{error:#}"),
            None | Some(Ok(None)) => "its record is missing from the journal".into(),
        }));
    }
    match file.owner() {
        // Had its session been at work since, it would have taken the file up.
        Some(_) if !is_own && now - file.modified > STALE_AFTER => LoopStatus::Held(Hold::Orphaned),
        Some(_) => LoopStatus::Pending,
        None if project.was_mentioned(Hold::Tracked.subject(file)) => LoopStatus::Held(Hold::Tracked),
        None => match git::tracks(&file.path) {
            Ok(true) => LoopStatus::Held(Hold::Tracked),
            Err(error) => LoopStatus::Held(Hold::Doubtful(format!("{error:#}"))),
            Ok(false) if now - file.modified > STALE_AFTER => LoopStatus::Held(Hold::Stale),
            Ok(false) => LoopStatus::Pending,
        },
    }
}

impl Hold {
    /// Names this hold on this version of `file`, so that it is mentioned once.
    pub fn subject(&self, file: &StateFile) -> Digest {
        Digest::of(format!("{self:?} {}", file.stamp()))
    }
}

/// The loop at `index`, which is first given a record with `binding` if it has none.
pub fn recorded<'a>(
    loops: &'a mut Vec<Found>,
    index: usize,
    project: &Project,
    binding: SessionBinding,
    pid: Option<u32>,
    now: DateTime<Utc>,
) -> &'a mut Loop {
    let session_loop = match loops.remove(index) {
        Found::Recorded(session_loop) => session_loop,
        Found::Unrecorded(file) => Loop::adopt(project, *file, binding, pid, now).into(),
    };
    match loops.insert_mut(index, Found::Recorded(session_loop)) {
        Found::Recorded(session_loop) => session_loop,
        Found::Unrecorded(_) => unreachable!("it was just recorded"),
    }
}

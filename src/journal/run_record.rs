//! The journal as a headless runner uses it, which makes the run show in `status` and obey `cancel` and `send`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use chrono::Utc;
use fs_err as fs;

use super::format::{Event, Iteration, LoopState, Phase, Request};
use super::home::{LoopId, Project};
use super::inbox::Inbox;
use super::purse::Purse;
use super::record::Record;
use crate::engine::evidence::Evidence;
use crate::engine::limits::{Limits, Spent};
use crate::engine::outcome::Ending;
use crate::engine::tokens::Tokens;
use crate::engine::trend::Trend;
use crate::sys::clock::Stopwatch;
use crate::sys::files::Lock;

/// Set in a runner's `claude` sessions, where the hook then does nothing.
pub const RUNNER_VARIABLE: &str = "SHIPKIT_RUNNER";

pub struct RunRecord {
    record: Record,
    started: Stopwatch,
    purse: Arc<Mutex<Purse>>,
    /// What was spent through this value, rather than by a job.
    own_dollars: f64,
    /// `None` in a job's view, which never writes the journal.
    alive: Option<Lock>,
}

impl RunRecord {
    pub fn begin(project_root: &Path, request: Request) -> Result<Self> {
        let (project, now) = (Project::at(project_root)?, Utc::now());
        let state = LoopState::running(request.limits, Some(std::process::id()));
        let record = Record::new(&project, LoopId::fresh(now), request, state, now);
        crate::sys::files::create_private_folder(record.folder())?;
        let alive = Lock::wait(&alive_lock(&record))?;
        record.create()?;
        Ok(Self { record, started: Stopwatch::start(), purse: Arc::default(), own_dollars: 0.0, alive: Some(alive) })
    }

    /// A view for another thread, with the same limits and money.
    pub fn for_job(&self) -> Self {
        let (record, purse) = (self.record.clone(), Arc::clone(&self.purse));
        Self { record, started: self.started, purse, own_dollars: 0.0, alive: None }
    }

    pub fn purse(&self) -> MutexGuard<'_, Purse> {
        self.purse.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn own_dollars(&self) -> f64 {
        self.own_dollars
    }

    pub fn id(&self) -> &LoopId {
        &self.record.id
    }

    /// A private folder for this run's logs.
    pub fn folder(&self) -> &Path {
        self.record.folder()
    }

    pub fn limits(&self) -> &Limits {
        &self.record.state.limits
    }

    pub fn spent(&self) -> Spent {
        let time = self.started.elapsed();
        let purse = self.purse();
        let iterations = self.record.state.spent.iterations;
        let mut spent = Spent { iterations, time, dollars: purse.spent, ..Spent::default() };
        spent.add_tokens(purse.tokens);
        spent
    }

    pub fn add_cost(&mut self, dollars: f64, tokens: Tokens) {
        self.own_dollars += dollars;
        let mut purse = self.purse();
        purse.spent += dollars;
        purse.tokens += tokens;
    }

    /// Counts toward `Limits::iterations`. An iteration that does not count can still be recorded.
    pub fn count_iteration(&mut self) {
        self.record.state.spent.iterations += 1;
    }

    pub fn note_check(&mut self, evidence: &Evidence) {
        self.record.state.note_check(evidence);
    }

    pub fn note_trend(&mut self, trend: &Trend) {
        self.record.state.trend.clone_from(trend);
    }

    /// Says what the run is doing now, for `shipkit status`.
    pub fn doing(&mut self, activity: impl Into<String>) -> Result<()> {
        self.record.state.activity = Some(activity.into());
        self.record.state.needs_input = None;
        self.save(Event::Updated)
    }

    /// Says what a person has to do. It stands until the run is [`Self::doing`] something again.
    pub fn needs_input(&mut self, need: String) -> Result<()> {
        self.record.state.needs_input = Some(need);
        self.save(Event::Updated)
    }

    pub fn iteration(&mut self, iteration: Iteration) -> Result<()> {
        self.save(Event::Iteration(iteration))
    }

    /// What the model said after it was given `messages`, for `shipkit send --wait` and `history`.
    pub fn answered(&mut self, messages: Vec<String>, reply: Option<&str>) -> Result<()> {
        if messages.is_empty() {
            return Ok(());
        }
        messages.into_iter().try_for_each(|text| self.save(Event::Message(text)))?;
        reply.map_or(Ok(()), |reply| self.save(Event::reply(reply)))
    }

    pub fn end(&mut self, ending: Ending, resume_command: Option<String>) -> Result<()> {
        self.record.state.phase = Phase::Ended(ending);
        self.record.state.activity = None;
        self.record.state.needs_input = None;
        self.record.state.resume_command = resume_command;
        self.save(Event::Updated)
    }

    /// As it was last saved, or would have been on a disk with room.
    pub fn journal(&self) -> &Record {
        &self.record
    }

    pub fn inbox(&self) -> Inbox {
        Inbox::of(self.record.folder())
    }

    /// One `stat`, so it can be asked at every tick.
    pub fn is_cancelled(&self) -> bool {
        cancel_mark(&self.record).exists()
    }

    fn save(&mut self, event: Event) -> Result<()> {
        if self.alive.is_none() {
            return Ok(());
        }
        self.record.state.spent = self.spent();
        self.record.append(event, Utc::now())
    }
}

/// Asks a runner to stop. It records the ending itself, as the journal's only writer.
pub fn ask_to_cancel(record: &Record) -> Result<()> {
    Ok(fs::write(cancel_mark(record), "")?)
}

/// Whether the runner's process still lives. A lock tells, since a process id can be used again.
pub fn is_alive(record: &Record) -> bool {
    fs::File::open(alive_lock(record)).is_ok_and(|lock| lock.file().try_lock_shared().is_err())
}

fn cancel_mark(record: &Record) -> PathBuf {
    record.folder().join("cancel")
}

fn alive_lock(record: &Record) -> PathBuf {
    record.folder().join("alive")
}

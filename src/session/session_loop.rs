//! A loop's record together with its state file, and the changes that must reach both.
//!
//! The file is written first and the journal second, except at the ending. A crash between the two then leaves
//! a count that is too high or a file that is left over, and never an iteration that was not counted.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use fs_err as fs;

use super::control::MAX_MESSAGE_UNITS;
use super::plan::PlanLoop;
use super::state_file::{Document, Family, FileName, Header, MAX_FILE_MEGABYTES};
use super::state_files::{FOLDER, StateFile};
use crate::check::Changes;
use crate::engine::limits::Limits;
use crate::engine::outcome::Ending;
use crate::engine::prompt::Prompt;
use crate::journal::format::{Event, Kind, LoopState, Phase, Request, SessionBinding};
use crate::journal::home::{LoopId, Project};
use crate::journal::record::Record;
use crate::sys::files::{self, Survive};
use crate::text::abridged;

/// The state file as it was when taken up, and then as it was at the ending, beside the journal.
const KEPT_FILE: &str = "state.md";
const ADOPTED_TASK_UNITS: usize = 1_000;

#[derive(Debug)]
pub struct Loop {
    pub record: Record,
    pub file: Option<StateFile>,
    /// False for someone else's file where no journal can be kept.
    journalled: bool,
}

impl Loop {
    pub fn new(record: Record, file: Option<StateFile>) -> Self {
        Self { record, file, journalled: true }
    }

    /// Starts a record for a file that someone else wrote.
    pub fn adopt(
        project: &Project,
        file: StateFile,
        binding: SessionBinding,
        pid: Option<u32>,
        now: DateTime<Utc>,
    ) -> Self {
        let header = file.header().cloned().unwrap_or_default();
        let limits = Limits { iterations: Some(header.max_iterations), ..Limits::default() };
        let task =
            file.content.as_ref().map(|document| abridged(&document.body("").task(), ADOPTED_TASK_UNITS, " … ").into());
        let request = Request::new(file.name.loop_name(), Kind::File, task.unwrap_or_default(), limits);
        let mut state = LoopState { binding, ..LoopState::running(limits, pid) };
        state.spent.iterations = header.iteration;
        let mut adopted = Self::new(Record::new(project, LoopId::fresh_for_adoption(now), request, state, now), None);
        adopted.move_to(file);
        adopted.journalled = adopted.record.create().is_ok();
        adopted.journalled &= adopted.keep_copy().is_ok();
        adopted
    }

    pub fn binding(&mut self) -> &mut SessionBinding {
        &mut self.record.state.binding
    }

    pub fn iteration(&self) -> u32 {
        self.record.state.spent.iterations
    }

    pub fn document(&self) -> Option<&Document> {
        self.file.as_ref()?.content.as_ref().ok()
    }

    /// Whether the state file has the notes of the iteration under way.
    pub fn has_notes(&self) -> bool {
        self.document()
            .is_some_and(|document| document.body(&self.record.request.task).entry(self.iteration()).is_some())
    }

    /// What the user has typed into the session since the loop began, oldest first.
    pub fn later_messages(&self) -> Vec<String> {
        if self.record.state.binding.counts.typed_messages == 0 {
            return Vec::new();
        }
        let events = self.record.entries().unwrap_or_default().into_iter().map(|entry| entry.event);
        events.filter_map(|event| if let Event::Typed(text) = event { Some(text) } else { None }).collect()
    }

    /// Adds a prompt to the later messages, if it has words of the user's. One that was queued is heard twice.
    pub fn hear(&mut self, prompt: &str, now: DateTime<Utc>) -> Result<()> {
        let text = abridged(prompt.trim(), MAX_MESSAGE_UNITS, "\n[…]\n").into_owned();
        let is_news =
            !text.is_empty() && Prompt::read(&text).has_words() && self.later_messages().last() != Some(&text);
        if !is_news || self.record.request.kind == Kind::Standby {
            return Ok(());
        }
        self.binding().counts.typed_messages += 1;
        self.update(Event::Typed(text), now)
    }

    /// Says whether the loop was waiting for a person. The change is saved with the next event.
    pub fn clear_needs_input(&mut self) -> bool {
        self.binding().transcript.dialog = None;
        self.record.state.needs_input.take().is_some()
    }

    /// Like [`Self::save`], in the middle of a turn, whose time so far must not be lost.
    pub fn update(&mut self, event: Event, now: DateTime<Utc>) -> Result<()> {
        if self.record.state.phase.is_active() {
            self.record.count_time(now);
        }
        self.save(event, now)
    }

    /// Where the journal expects the state file.
    pub fn path(&self) -> PathBuf {
        let binding = &self.record.state.binding;
        binding.file.tree.as_ref().map_or(self.record.root(), Path::new).join(FOLDER).join(&binding.file.name)
    }

    /// Makes `file` the loop's state file.
    pub fn move_to(&mut self, file: StateFile) {
        let root = file.path.ancestors().nth(2).filter(|root| *root != self.record.root());
        self.binding().file.name.clone_from(&file.name.full);
        self.binding().file.tree = root.map(Into::into);
        self.file = Some(file);
    }

    /// Takes the file's numbers: as they are after a pause, and otherwise only a higher count or a lower cap.
    pub fn absorb_edits(&mut self) {
        let Some(&Header { iteration, max_iterations, .. }) = self.file.as_ref().and_then(StateFile::header) else {
            return;
        };
        let LoopState { phase, limits, spent, binding, .. } = &mut self.record.state;
        let paused = matches!(phase, Phase::Paused(_));
        let iteration = if paused { iteration } else { spent.iterations.max(iteration) };
        binding.counts.iterations_skipped +=
            i64::from(iteration) - i64::from(std::mem::replace(&mut spent.iterations, iteration));
        limits.iterations = match limits.iterations {
            Some(cap) if !paused => Some(cap.min(max_iterations)),
            _ => Some(max_iterations),
        };
    }

    /// The notes of the iteration under way, adding `fallback` as its entry if it has none and shipkit started the loop.
    /// The file is saved by the next [`Self::write_file`], since its count changes too.
    pub fn note_iteration(&mut self, fallback: &str) -> String {
        let (iteration, request) = (self.iteration(), &self.record.request);
        let Some(StateFile { content: Ok(document), .. }) = &mut self.file else { return fallback.into() };
        if let Some(entry) = document.body(&request.task).entry(iteration) {
            return entry.notes().into();
        }
        let has_room = (document.bytes().len() as u64) < (MAX_FILE_MEGABYTES - 1) << 20;
        if request.kind != Kind::File && has_room {
            document.add_entry(iteration, fallback, &request.task);
        }
        fallback.into()
    }

    /// Makes the state file agree with the journal's numbers and owner.
    pub fn write_file(&mut self, enabled: bool) -> Result<()> {
        self.write_file_if(enabled, false)
    }

    /// Like [`Self::write_file`], even if the frontmatter agrees already.
    pub fn rewrite_file(&mut self, enabled: bool) -> Result<()> {
        self.write_file_if(enabled, true)
    }

    fn write_file_if(&mut self, enabled: bool, always: bool) -> Result<()> {
        let (state, id) = (&self.record.state, self.journalled.then(|| self.record.id.to_string()));
        self.file.as_mut().context("its state file is gone")?.edit(|document| {
            let old = document.header().clone();
            let wanted = Header {
                enabled,
                iteration: state.spent.iterations,
                max_iterations: state.limits.iterations.unwrap_or(old.max_iterations),
                session_id: state.binding.owner.session.clone(),
                loop_id: id.or(old.loop_id),
                promise: old.promise,
            };
            Ok(document.set_header(&wanted)? || always)
        })
    }

    /// Appends to the journal. Someone else's file runs even if that fails, on its own count.
    pub fn save(&mut self, event: Event, now: DateTime<Utc>) -> Result<()> {
        if !self.journalled {
            return Ok(());
        }
        self.record
            .append(event, now)
            .or_else(|error| if self.record.request.kind == Kind::File { Ok(()) } else { Err(error) })
    }

    /// Takes the checkpoint that closes the model's turn, unless the model or a subagent is still at work.
    pub fn end_turn(&self) {
        let binding = &self.record.state.binding;
        if self.record.request.kind != Kind::File && !binding.owner.stop_requested && !binding.carried.has_subagent {
            Changes::of_record(self.record.folder()).end_turn(self.iteration());
        }
    }

    pub fn pause(&mut self, reason: &str, now: DateTime<Utc>) -> Result<()> {
        if let Some(ending) = self.record.state.pending_ending() {
            return self.end(ending.clone(), Event::Updated, now);
        }
        if self.file.as_ref().and_then(StateFile::header).is_some_and(|header| header.enabled) {
            self.absorb_edits();
            self.write_file(false)?;
        }
        self.record.state.phase = Phase::Paused(reason.into());
        self.clear_needs_input();
        self.save(Event::Paused, now)?;
        self.end_turn();
        self.refresh_views();
        Ok(())
    }

    /// The journal is the truth, so a view that cannot be written holds up no pause and no ending.
    pub fn refresh_views(&self) {
        let _ = PlanLoop::of(&self.record).map(|plan| plan.write_views(&plan.files().read_ledger()?));
    }

    /// Records the ending and deletes the state file, after keeping a copy of it.
    pub fn end(&mut self, ending: Ending, event: Event, now: DateTime<Utc>) -> Result<()> {
        self.keep_copy()?;
        self.record.state.phase = Phase::Ended(self.record.state.pending_ending().cloned().unwrap_or(ending));
        self.record.state.activity = None;
        self.clear_needs_input();
        self.save(event, now)?;
        self.end_turn();
        self.refresh_views();
        self.discard_file()
    }

    /// Copies the state file into the record, from where `resume` can bring it back.
    pub fn keep_copy(&self) -> Result<()> {
        let kept = self.record.folder().join(KEPT_FILE);
        match &self.file {
            _ if !self.journalled => Ok(()),
            Some(StateFile { content: Ok(document), .. }) => files::replace(&kept, document.bytes(), Survive::Crash),
            Some(file) if file.path.is_file() => Ok(fs::copy(&file.path, kept).map(drop)?),
            _ => Ok(()),
        }
    }

    pub fn discard_file(&mut self) -> Result<()> {
        if let Some(file) = self.file.take() {
            files::if_present(fs::remove_file(file.path))?;
        }
        Ok(())
    }

    /// Gives a loop without a state file a new one, with its notes. It is saved by the next [`Self::rewrite_file`].
    pub fn restore_file(&mut self, now: DateTime<Utc>) -> Result<()> {
        let Record { request, state, .. } = &self.record;
        let kept = files::if_present(fs::read(self.record.folder().join(KEPT_FILE)))?;
        let mut document = kept.and_then(|bytes| Document::parse(bytes).ok()).map_or_else(|| compose(request), Ok)?;
        let newest = document.body(&request.task).entries().next().and_then(|entry| entry.iteration);
        for entry in self.record.entries()? {
            if let Event::Iteration(iteration) = entry.event
                && newest.is_none_or(|newest| iteration.number > newest)
            {
                document.add_entry(iteration.number, &iteration.notes, &request.task);
            }
        }
        let family = FileName::parse(&state.binding.file.name).map_or(Family::Loop, |name| name.family);
        let [_, other] = family.file_names(&request.name, state.binding.owner.session.as_deref().unwrap_or_default());
        let file = StateFile::reserve(self.record.root(), &[state.binding.file.name.clone(), other], document, now)?;
        self.move_to(file);
        Ok(())
    }
}

/// A new state file for `request`.
pub fn compose(request: &Request) -> Result<Document> {
    let finish = request.kind.goal().map(|goal| &goal.finish);
    let (skill, usual_promise) = match &request.kind {
        Kind::Relentless(_) => (format!("{}-relentlessly", request.name), "The check passes"),
        Kind::Standby => (request.name.clone(), "The user ends the standby"),
        _ => (request.name.clone(), finish.map_or("The task is done", |_| "The check passes")),
    };
    let promise = finish.and_then(|finish| finish.promise()).unwrap_or(usual_promise);
    Ok(Document::compose(&skill, &Header { promise: Some(promise.into()), ..Header::default() }, &request.task)?)
}

//! A loop's append-only record, in JSON Lines.
//!
//! The first line is what the user asked for. Every later line is an event together with where the loop then stood,
//! so the first line and the last whole one are all that a stop has to read.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use chrono::{DateTime, Utc};
use fs_err as fs;
use serde::{Deserialize, Serialize};

use super::format::{Event, LoopState, Phase, Request};
use super::home::{LoopId, Project};
use crate::sys::files;

const VERSION: u32 = 1;
const FILE_NAME: &str = "journal.jsonl";
const FIRST_READ_BYTES: u64 = 4096;

#[derive(Serialize, Deserialize)]
struct Header<R> {
    version: u32,
    started_at: DateTime<Utc>,
    request: R,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub at: DateTime<Utc>,
    pub event: Event,
    #[serde(rename = "standing")]
    pub state: LoopState,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub id: LoopId,
    pub request: Request,
    pub started_at: DateTime<Utc>,
    /// Where the loop stands. Changes are saved by the next [`Self::append`].
    pub state: LoopState,
    pub updated_at: DateTime<Utc>,
    project: Project,
    folder: PathBuf,
    /// The file does not end in a newline, so the next line must begin with one.
    torn: bool,
    saved_as_ended: bool,
}

impl Record {
    /// A record that exists on disk only once [`Self::create`] is called.
    pub fn new(project: &Project, id: LoopId, request: Request, state: LoopState, now: DateTime<Utc>) -> Self {
        let (project, folder) = (project.clone(), project.loop_folder(&id));
        Self {
            id,
            request,
            started_at: now,
            state,
            updated_at: now,
            project,
            folder,
            torn: false,
            saved_as_ended: false,
        }
    }

    pub fn create(&self) -> Result<()> {
        files::create_private_folder(&self.folder)?;
        let mut lines =
            serde_json::to_vec(&Header { version: VERSION, started_at: self.started_at, request: &self.request })?;
        lines.push(b'\n');
        self.write_entry(&mut lines, Event::Started)?;
        files::replace(&self.folder.join(FILE_NAME), &lines, files::Survive::Crash)?;
        self.project.mark_started(&self.id, self.state.binding.owner.session.as_deref())?;
        self.state.ending().map_or(Ok(()), |_| self.project.mark_ended(&self.id))
    }

    /// `None` if there is no such record.
    pub fn open(project: &Project, id: &LoopId) -> Result<Option<Self>> {
        let folder = project.loop_folder(id);
        let path = folder.join(FILE_NAME);
        let Some(mut file) = files::if_present(fs::File::open(&path))? else { return Ok(None) };
        let damaged = || format!("the record {} cannot be read", path.display());
        let header = read_header(&mut file).with_context(damaged)?;
        let (last, torn) = read_last_entry(&mut file).with_context(damaged)?;
        Ok(Some(Self {
            id: id.clone(),
            request: header.request,
            started_at: header.started_at,
            saved_as_ended: last.state.ending().is_some(),
            state: last.state,
            updated_at: last.at,
            project: project.clone(),
            folder,
            torn,
        }))
    }

    /// Where the loop's logs, inbox and kept files go.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The project's root.
    pub fn root(&self) -> &Path {
        &self.project.root
    }

    /// Adds the time since the last entry to what the loop has spent.
    pub fn count_time(&mut self, now: DateTime<Utc>) {
        self.state.spent.time += (now - self.updated_at).to_std().unwrap_or_default();
        self.updated_at = now;
    }

    pub fn append(&mut self, event: Event, now: DateTime<Utc>) -> Result<()> {
        self.updated_at = now;
        let ended = matches!(self.state.phase, Phase::Ended(_));
        if !ended && (self.saved_as_ended || event == Event::Resumed) {
            self.project.mark_started(&self.id, self.state.binding.owner.session.as_deref())?;
        }
        let mut line = if self.torn { vec![b'\n'] } else { Vec::new() };
        self.write_entry(&mut line, event)?;
        self.torn = true;
        fs::OpenOptions::new().append(true).open(self.folder.join(FILE_NAME))?.write_all(&line)?;
        self.torn = false;
        self.saved_as_ended = ended;
        if ended { self.project.mark_ended(&self.id) } else { Ok(()) }
    }

    /// Every entry that is whole, oldest first.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let bytes = files::if_present(fs::read(self.folder.join(FILE_NAME)))?.unwrap_or_default();
        Ok(bytes.split(|&byte| byte == b'\n').skip(1).filter_map(|line| serde_json::from_slice(line).ok()).collect())
    }

    /// The messages that were passed to the model in an iteration that has not come to its end.
    pub fn unanswered_messages(&self) -> Result<Vec<String>> {
        let entries = self.entries()?;
        let open = entries.rsplit(|entry| matches!(entry.event, Event::Iteration(_))).next().unwrap_or_default();
        Ok(open
            .iter()
            .filter_map(|entry| if let Event::Message(text) = &entry.event { Some(text.clone()) } else { None })
            .collect())
    }

    fn write_entry(&self, into: &mut Vec<u8>, event: Event) -> Result<()> {
        serde_json::to_writer(&mut *into, &Entry { at: self.updated_at, event, state: self.state.clone() })?;
        into.push(b'\n');
        Ok(())
    }
}

fn read_header(file: &mut fs::File) -> Result<Header<Request>> {
    let mut line = Vec::new();
    BufReader::with_capacity(2048, file).read_until(b'\n', &mut line)?;
    files::parse_versioned(&line, VERSION)
}

/// The last whole entry, and whether the file ends in the middle of a line.
fn read_last_entry(file: &mut fs::File) -> Result<(Entry, bool)> {
    let length = file.metadata()?.len();
    let mut window = FIRST_READ_BYTES;
    loop {
        let start = length.saturating_sub(window);
        let mut bytes = vec![0; usize::try_from(length - start)?];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut bytes)?;
        // What comes before the first newline is the header, or the end of a line that began earlier.
        let whole_lines = memchr::memchr(b'\n', &bytes).map_or(&[][..], |newline| &bytes[newline + 1..]);
        if let Some(entry) =
            whole_lines.rsplit(|&byte| byte == b'\n').find_map(|line| serde_json::from_slice(line).ok())
        {
            return Ok((entry, !bytes.ends_with(b"\n")));
        }
        if start == 0 {
            bail!("it holds no whole entry");
        }
        window *= 8;
    }
}

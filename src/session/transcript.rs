//! Reads only what is new in a session's transcript, so that its size costs nothing.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};

use super::busy::Busy;
use super::tool_calls::{self, ToolCalls};
use crate::engine::tokens::Tokens;
use crate::journal::meter::{MAIN_TRANSCRIPT, Meter, Tally};
use crate::journal::transcript_cursor::Activity;
use crate::sys::files::names_in;
use crate::text::lines::Lines;

/// How much to read of a transcript that has not been seen before.
const FIRST_LOOK_BYTES: u64 = 32 * 1024;
const RECENT_BYTES: u64 = 1024 * 1024;
/// More than a model can write in one reply. Longer lines are tool results, which say nothing of use.
const LONGEST_LINE: usize = 1024 * 1024;
/// After so long, a subagent's transcript has every line that is stamped with an earlier time.
const IDLE: TimeDelta = TimeDelta::minutes(1);

/// The file may be missing, as under `--no-session-persistence`; it then shows nothing.
pub struct Transcript(pub PathBuf);

impl Transcript {
    pub fn length(&self) -> u64 {
        length_of(&self.0)
    }

    /// What happened after `offset`, and the offset to go on from. `None` if nothing was written.
    pub fn activity_since(&self, offset: Option<u64>) -> Option<(Activity, u64)> {
        let length = self.length();
        let known = offset.filter(|&offset| offset <= length);
        let start = known.unwrap_or(length.saturating_sub(FIRST_LOOK_BYTES));
        let mut activity = Activity::default();
        let end = read_lines(&self.0, start..length, |line| activity.read(line));
        // Without a starting point, an Esc may be from long before the loop.
        activity.interrupted &= known.is_some();
        (end > start).then_some((activity, end))
    }

    /// A meter that counts only what is written from now on.
    pub fn start_meter(&self) -> Meter {
        let counted_until = Some(Utc::now() - IDLE);
        let files = self.files().filter(|(name, path)| !is_idle_subagent(name, path, counted_until));
        let tallies = files.map(|(name, path)| (name, Tally::starting_at(length_of(&path)))).collect();
        Meter { counted_until, tallies }
    }

    /// The tokens that the session and its subagents have used since `meter` was last read.
    pub fn new_tokens(&self, meter: &mut Meter) -> Tokens {
        let mut tokens = Tokens::default();
        let idle_since = Some(Utc::now() - IDLE).max(meter.counted_until);
        for (name, path) in self.files() {
            let known = meter.tallies.remove(&name);
            if known.is_none() && is_idle_subagent(&name, &path, meter.counted_until) {
                continue;
            }
            let counted_until = if known.is_none() { meter.counted_until } else { None };
            let mut tally = known.unwrap_or_default();
            let unread = tally.offset..length_of(&path);
            tally.offset = read_lines(&path, unread, |line| tokens += tally.count(line, counted_until));
            if !is_idle_subagent(&name, &path, idle_since) {
                meter.tallies.insert(name, tally);
            }
        }
        meter.counted_until = idle_since;
        tokens
    }

    /// Whether a tool has given its result, to the session or to a subagent, since `start` was taken.
    pub fn has_result_since(&self, start: &Meter) -> bool {
        self.files().filter(|(name, path)| !is_idle_subagent(name, path, start.counted_until)).any(|(name, path)| {
            let offset = start.tallies.get(&name).map_or(0, |tally| tally.offset);
            let mut found = false;
            read_lines(&path, offset..length_of(&path), |line| found |= tool_calls::is_result(line));
            found
        })
    }

    /// Whether the model has run `rm` on something in `.shipkit/` since `offset`.
    pub fn removed_a_state_file(&self, offset: u64) -> bool {
        let mut found = false;
        read_lines(&self.0, offset..self.length(), |line| found |= tool_calls::removes_a_state_file(line));
        found
    }

    /// When the session and its subagents were at work, from `since` on.
    pub fn busy_since(&self, since: DateTime<Utc>) -> Busy {
        let mut busy = Busy::default();
        for (name, path) in self.files().filter(|(name, path)| !is_idle_subagent(name, path, Some(since))) {
            read_lines(&path, 0..length_of(&path), |line| busy.read(line, since));
            busy.end_transcript(name == MAIN_TRANSCRIPT);
        }
        busy
    }

    /// How many teammates are at work. `None` if none has a transcript here, as when they run in panes of their own.
    pub fn busy_teammates(&self) -> Option<usize> {
        // A teammate's file is `agent-aNAME-ID.jsonl`, and a subagent's has no name.
        let teammates = self.files().filter(|(name, _)| name.matches('-').count() > 1);
        let calls: Vec<_> = teammates.map(|(_, path)| recent_calls(&path)).collect();
        (!calls.is_empty()).then(|| calls.iter().filter(|calls| !calls.has_replied()).count())
    }

    /// Whether a file written at `written` is more likely the work of another session in the project than of this one.
    /// It goes to the session whose tool call began last, among those that were under way.
    pub fn points_to_another_session(&self, written: DateTime<Utc>) -> bool {
        let began = |path: &Path| {
            if written - modified(path)? > tool_calls::LONGEST_CALL {
                return None;
            }
            recent_calls(path).call_under_way_at(written)
        };
        let Some(folder) = self.0.parent() else { return false };
        let paths = names_in(folder).unwrap_or_default().into_iter().map(|name| folder.join(name));
        let others = paths.filter(|path| *path != self.0 && path.extension().is_some_and(|it| it == "jsonl"));
        others.filter_map(|path| began(&path)).max() > began(&self.0)
    }

    fn files(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let folder = self.0.with_extension("").join("subagents");
        let subagents = names_in(&folder).unwrap_or_default().into_iter().map(move |name| (folder.join(&name), name));
        let subagents = subagents.filter(|(path, _)| path.extension().is_some_and(|extension| extension == "jsonl"));
        subagents.map(|(path, name)| (name, path)).chain([(MAIN_TRANSCRIPT.into(), self.0.clone())])
    }
}

fn recent_calls(path: &Path) -> ToolCalls {
    let length = length_of(path);
    let mut calls = ToolCalls::default();
    read_lines(path, length.saturating_sub(RECENT_BYTES)..length, |line| calls.read(line));
    calls
}

fn is_idle_subagent(name: &str, path: &Path, since: Option<DateTime<Utc>>) -> bool {
    name != MAIN_TRANSCRIPT && modified(path).is_some_and(|at| Some(at) <= since)
}

fn modified(path: &Path) -> Option<DateTime<Utc>> {
    Some(path.metadata().and_then(|metadata| metadata.modified()).ok()?.into())
}

fn length_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

/// Passes on the whole lines in `range`, and gives the offset after the last.
fn read_lines(path: &Path, range: std::ops::Range<u64>, mut take: impl FnMut(&[u8])) -> u64 {
    let (mut position, mut end_of_line) = (range.start, range.start);
    let opened = (!range.is_empty()).then(|| File::open(path).ok()).flatten();
    let Some(mut file) = opened.and_then(|mut file| file.seek(SeekFrom::Start(position)).ok().map(|_| file)) else {
        return position;
    };
    let (mut lines, mut buffer) = (Lines::new(LONGEST_LINE), vec![0; 16 * 1024]);
    while position < range.end
        && let Ok(length @ 1..) = file.read(&mut buffer)
    {
        lines.feed(&buffer[..length], &mut take);
        end_of_line = memchr::memrchr(b'\n', &buffer[..length]).map_or(end_of_line, |at| position + at as u64 + 1);
        position += length as u64;
    }
    end_of_line
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use serde_json::json;

    use super::*;

    fn add_message(path: &Path, minutes_ago: i64, tokens: u64) {
        let at = Utc::now() - TimeDelta::minutes(minutes_ago);
        let message = json!({"id": minutes_ago.to_string(), "usage": {"input_tokens": tokens}});
        let mut file = File::options().create(true).append(true).open(path).unwrap();
        writeln!(file, "{}", json!({"type": "assistant", "timestamp": at, "message": message})).unwrap();
        file.set_modified(at.into()).unwrap();
    }

    #[test]
    fn an_idle_subagent_leaves_the_meter_and_is_never_counted_twice() {
        let folder = tempfile::tempdir().unwrap();
        let transcript = Transcript(folder.path().join("s.jsonl"));
        let subagent = folder.path().join("s/subagents/agent-a.jsonl");
        std::fs::create_dir_all(subagent.parent().unwrap()).unwrap();
        let mut meter = Meter::default();
        add_message(&subagent, 5, 100);
        assert_eq!(transcript.new_tokens(&mut meter).total(), 100);
        assert_eq!(meter.tallies.keys().collect::<Vec<_>>(), [MAIN_TRANSCRIPT]);
        assert_eq!(transcript.new_tokens(&mut meter).total(), 0);
        add_message(&subagent, 0, 7);
        assert_eq!(transcript.new_tokens(&mut meter).total(), 7);
        assert_eq!(transcript.new_tokens(&mut meter).total(), 0);
    }
}

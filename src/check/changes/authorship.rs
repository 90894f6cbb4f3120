//! Tells the agent's changes from other people's, by when each file was last written.

use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::checkpoint::{Change, Tracking};
use crate::sys::files;

/// Events reach shipkit late, and file times come from a slower clock.
const MARGIN: Duration = Duration::from_secs(1);
/// Some disks round a time down to an even second.
const COARSEST_TICK: Duration = Duration::from_secs(2);
const STATE_ENDINGS: [&str; 7] = ["jsonl", "ndjson", "log", "db", "sqlite", "sqlite3", "pid"];
const STATE_WORDS: [&str; 11] =
    ["state", "status", "session", "sessions", "cache", "history", "log", "logs", "metrics", "stats", "usage"];

/// When the agent's tools, subagents and background jobs were running.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorkTimes(Vec<RangeInclusive<SystemTime>>);

impl WorkTimes {
    pub fn add(&mut self, from: SystemTime, to: SystemTime) {
        // The clock may have been set back in between.
        self.0.push(from.min(to) - MARGIN..=from.max(to) + MARGIN);
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    pub fn holds(&self, time: SystemTime) -> bool {
        let is_coarse = time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|since| since.subsec_nanos() == 0);
        let latest = if is_coarse { time + COARSEST_TICK } else { time };
        self.0.iter().rev().any(|window| latest >= *window.start() && time <= *window.end())
    }

    /// Whether the file at `path` was last written or removed in one of them.
    ///
    /// A file that is gone, or that moved with its folder and so is older than `since`, has the time of a folder above
    /// it. A time that cannot be true says nothing, and then the answer is yes.
    pub fn wrote(&self, path: &Path, since: SystemTime) -> bool {
        let written = path.ancestors().filter_map(changed_at).find(|time| *time + MARGIN + COARSEST_TICK >= since);
        written.is_none_or(|time| self.holds(time) || time > SystemTime::now() + MARGIN)
            || (changed_at(path).is_some_and(|time| time < since) && self.moved_folder_of(path))
    }

    fn moved_folder_of(&self, path: &Path) -> bool {
        path.ancestors().skip(1).filter_map(changed_at).any(|time| self.holds(time))
    }
}

pub fn changed_at(path: &Path) -> Option<SystemTime> {
    let nanoseconds = u64::try_from(files::changed_at(path)?).ok()?;
    Some(SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds))
}

/// Whether `change` is to a file in which a tool keeps its own state, such as `.sometool/state.json`.
///
/// Hooks write these while the agent's tools run, so time cannot tell. Hidden folders also hold settings that the agent
/// may be asked to write, so the name must be that of a record.
pub fn is_tool_state(change: &Change) -> bool {
    has_name_of_tool_state(&change.path) && change.after.is_some() && change.tracking() != Tracking::Tracked
}

pub fn has_name_of_tool_state(path: &Path) -> bool {
    let mut folders = path.parent().into_iter().flatten();
    let is_hidden = folders.any(|name| name.as_encoded_bytes().starts_with(b"."));
    let ending = path.extension().and_then(OsStr::to_str).unwrap_or_default();
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_record = STATE_ENDINGS.contains(&ending)
        || (matches!(ending, "" | "json" | "txt")
            && stem.split(['-', '_', '.']).any(|word| STATE_WORDS.contains(&word)));
    is_hidden && is_record
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_counts_within_a_margin_that_a_coarse_clock_widens() {
        let at = |milliseconds| SystemTime::UNIX_EPOCH + Duration::from_millis(milliseconds);
        let mut times = WorkTimes::default();
        times.add(at(101_900), at(102_100));
        for (time, held) in [(102_001, true), (103_050, true), (103_200, false), (100_500, false), (100_000, true)] {
            assert_eq!(times.holds(at(time)), held, "{time}");
        }
    }
}

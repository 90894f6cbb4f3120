//! Learns from claude's events when its tools, subagents and background jobs were running.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use memchr::memmem;

use crate::check::WorkTimes;

/// A model takes longer than this to answer, so a look at the tree then costs the call no time.
const LULL: Duration = Duration::from_millis(300);
const RESULT_ID: &[u8] = br#""tool_use_id":""#;

pub struct Busy {
    began: SystemTime,
    /// No event that is still unread can be much older than this.
    caught_up: SystemTime,
    /// Whether the events are claude's own, which name every tool call.
    is_reported: bool,
    running: HashSet<String>,
    running_since: SystemTime,
    /// When the last tool ended, until the lull after it has been reported.
    idle_since: Option<SystemTime>,
    times: WorkTimes,
    /// The files that tools were asked to write.
    pub named: Vec<PathBuf>,
}

impl Default for Busy {
    fn default() -> Self {
        let now = SystemTime::now();
        Self {
            began: now,
            caught_up: now,
            is_reported: false,
            running: HashSet::new(),
            running_since: now,
            idle_since: None,
            times: WorkTimes::default(),
            named: Vec::new(),
        }
    }
}

impl Busy {
    pub fn note_message(&mut self) {
        self.is_reported = true;
    }

    pub fn start(&mut self, id: &str) {
        self.is_reported = true;
        if self.running.is_empty() {
            self.running_since = self.caught_up;
        }
        self.running.insert(id.into());
    }

    pub fn end(&mut self, id: &str) {
        if self.running.remove(id) && self.running.is_empty() {
            let now = SystemTime::now();
            self.times.add(self.running_since, now);
            self.idle_since = Some(now);
        }
    }

    /// Tool results are most of the stream, so they are searched and not parsed. In a text, the quotes are escaped.
    pub fn take_results(&mut self, line: &[u8]) {
        for at in memmem::find_iter(line, RESULT_ID) {
            let id = line[at + RESULT_ID.len()..].split(|&byte| byte == b'"').next().unwrap_or_default();
            self.end(&String::from_utf8_lossy(id));
        }
    }

    /// At each tick. Gives the times so far, once in each pause between tools.
    pub fn lull(&mut self) -> Option<&WorkTimes> {
        self.caught_up = SystemTime::now();
        if !self.running.is_empty() {
            return None;
        }
        self.idle_since.take_if(|since| since.elapsed().is_ok_and(|idle| idle > LULL))?;
        Some(&self.times)
    }

    /// What never reported its end ran until now. If no tool call would have been reported, all of the call counts.
    pub fn finish(mut self) -> WorkTimes {
        if !self.is_reported {
            self.times.add(self.began, SystemTime::now());
        } else if !self.running.is_empty() {
            self.times.add(self.running_since, SystemTime::now());
        }
        self.times
    }
}

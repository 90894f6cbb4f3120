//! claude outlives its result while anything runs in the background. This decides how long that is worth waiting for.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::engine::background::looks_like_server;

/// Time for claude to save its session.
const MOMENT: Duration = Duration::from_secs(1);
/// Time for a job that the model did not think worth waiting for to end in good order.
const GRACE: Duration = Duration::from_secs(10);
/// For what is not known to end, while the model may be waiting for it.
const IN_DOUBT: Duration = Duration::from_mins(5);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Task {
    Job,
    /// By the look of it. A teammate is like one, since it stays when it is idle.
    Server,
}

#[derive(Default)]
pub struct Background {
    /// The tool calls whose commands look like servers.
    server_calls: HashSet<String>,
    running: HashMap<String, Task>,
}

impl Background {
    pub fn note_command(&mut self, call_id: &str, command: &str) {
        if looks_like_server(command) {
            self.server_calls.insert(call_id.into());
        }
    }

    pub fn start(&mut self, id: &str, call_id: &str, kind: &str) {
        let stays = self.server_calls.remove(call_id) || kind.contains("teammate");
        self.running.insert(id.into(), if stays { Task::Server } else { Task::Job });
    }

    pub fn end(&mut self, id: &str) {
        self.running.remove(id);
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    /// How long claude may stay after a successful result. `None` for as long as the call may take.
    pub fn wait(&self, model_has_finished: bool) -> Option<Duration> {
        let has_job = self.running.values().any(|&task| task == Task::Job);
        match (model_has_finished, has_job) {
            // The user's SessionEnd hooks may be running.
            _ if self.is_empty() => Some(IN_DOUBT),
            (true, true) => Some(GRACE),
            (true, false) => Some(MOMENT),
            (false, true) => None,
            (false, false) => Some(IN_DOUBT),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_job_that_the_model_waits_for_has_the_whole_timeout() {
        let cases = [
            ("cargo test -p server 2>/dev/null", false, None),
            ("npm run dev & sleep 5; npx playwright test", false, None),
            ("./my-app", true, Some(GRACE)),
            ("cd web && npm run dev > log 2>&1", true, Some(MOMENT)),
            ("python3 -m http.server", false, Some(IN_DOUBT)),
        ];
        for (command, has_finished, wait) in cases {
            let mut background = Background::default();
            background.note_command("call", command);
            background.start("task", "call", "local_bash");
            assert_eq!(background.wait(has_finished), wait, "{command}");
        }
    }
}

//! A scripted model that works as a long loop makes one work: it reads a lot, changes a little, and reports.

use serde_json::json;

use crate::model::{bash, call, say};
use crate::{Reply, Request, Sandbox};

const READS_IN_AN_ITERATION: usize = 4;
/// A quarter of 15,000 tokens.
const BYTES_IN_A_READ: usize = 15_000;
/// Adds a line to `progress`, and ticks the first open step of `plan.md`.
const CHANGE: &str = "echo step >> progress
awk '!done && sub(/\\[ \\]/, \"[x]\") { done = 1 } { print }' plan.md > plan.new && mv plan.new plan.md";

pub const REPORT: &str = "I changed one handler and ran its tests, which pass. The other handlers remain.";
pub const HANDED_ON: &str = "Keep to the style that the user asked for.";

#[derive(Clone, Copy, Default)]
pub struct Worker {
    /// Whether a new conversation reads as much again, to find its way.
    pub rereads: bool,
    /// What it adds to the last message of an iteration.
    pub last_line: &'static str,
}

impl Worker {
    /// Writes the files that it reads and changes. `plan.md` gets `steps` open steps.
    pub fn set_up(sandbox: &Sandbox, steps: usize) {
        sandbox.write("source.txt", format!("{}\n", "x".repeat(99)).repeat(BYTES_IN_A_READ / 100));
        sandbox.write("change.sh", CHANGE);
        sandbox.write("progress", "");
        let steps: Vec<_> = (1..=steps).map(|step| format!("- [ ] Port handler number {step}\n")).collect();
        sandbox.write("plan.md", format!("## Handlers\n\n{}", steps.concat()));
        sandbox.write("tasks.md", format!("## Handlers\n\n{}", steps.concat()));
    }

    pub fn answer(self, request: &Request) -> Reply {
        if !request.is_turn() {
            return say("ok");
        }
        let calls = request.calls_in_this_turn();
        let input = request.newest_input();
        if input.contains("<task-notification>") || calls.last().is_some_and(|tool| tool == "Agent") {
            return say("The worker has it in hand.");
        }
        if calls.is_empty() && input.contains("to the shipkit:worker agent") {
            let input = json!({"description": "next iteration", "prompt": HANDED_ON, "run_in_background": false,
                               "subagent_type": "shipkit:worker"});
            return call("Agent", &input);
        }
        // A brief quotes earlier reports, so only the model's own messages count.
        let mut messages = request.0["messages"].as_array().into_iter().flatten();
        let is_new = !messages.any(|message| message["role"] == "assistant" && message.to_string().contains(REPORT));
        let reads = if self.rereads && is_new { 2 * READS_IN_AN_ITERATION } else { READS_IN_AN_ITERATION };
        match reads.saturating_sub(calls.len()) {
            0 => say(format!("{REPORT}\n{}", self.last_line).trim_end()),
            1 => bash("sh change.sh; cat source.txt"),
            _ => bash("cat source.txt"),
        }
    }
}

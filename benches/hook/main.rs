//! Times each hook event and each command as a whole process. `cargo bench --bench hook -- TEXT` picks some.

mod checkpoints;
mod commands;
mod events;
mod growth;
mod reviewing;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use rig::Sandbox;
use rig::bench::{build_floor, time};
use rig::hook::Session;
use serde_json::{Value, json};

const RUNS: usize = 400;
const ENDLESS: &str = "--max 1000000";

struct Floor {
    program: PathBuf,
    sandbox: Sandbox,
}

impl Floor {
    /// An empty Rust program, started just as the hook is.
    fn run(&self) -> Duration {
        let session = self.sandbox.session("floor");
        timed(&mut self.sandbox.command(&self.program), &session, "Stop", &json!({})).0
    }
}

fn main() {
    let sandbox = rig::sandbox!();
    let floor = Floor { program: build_floor(&sandbox.root), sandbox };
    println!("Against an empty Rust program:");
    events::run(&floor);
    commands::run(&floor);
    println!("Against other work:");
    growth::run();
    reviewing::run();
    println!("Against git status:");
    checkpoints::run();
}

/// Runs `command` with the event on its stdin, and gives its time and output.
fn timed(command: &mut Command, session: &Session, event: &str, fields: &Value) -> (Duration, String) {
    let input = session.sandbox.root.join("event.json");
    fs::write(&input, session.event(event, fields).to_string()).unwrap();
    finish(command.stdin(File::open(input).unwrap()))
}

fn finish(command: &mut Command) -> (Duration, String) {
    let mut output = None;
    let took = time(|| output = Some(command.stderr(Stdio::null()).output().unwrap()));
    let output = output.unwrap();
    assert!(output.status.success());
    (took, String::from_utf8(output.stdout).unwrap())
}

/// Times an event whose reply must hold `expected`, or be empty if that is.
fn event(session: &Session, name: &str, fields: &Value, expected: &str) -> Duration {
    let (took, reply) = timed(&mut session.command(), session, name, fields);
    assert!(reply.contains(expected) && reply.is_empty() == expected.is_empty(), "{name}: {reply}");
    took
}

/// An iteration in which the model used a tool and left 300 bytes of notes, and then its blocked stop.
fn blocked_stop(session: &Session) -> Duration {
    let usage = json!({"input_tokens": 10, "output_tokens": 1});
    let content = json!([{"type": "tool_use", "input": "x".repeat(1_000)}]);
    session.add_to_transcript(&json!({"type": "assistant", "message": {"id": fastrand::u64(..).to_string(), "content": content, "usage": usage}}));
    session.add_to_transcript(&json!({"type": "user", "message": "result ".repeat(2_000)}));
    let fields =
        json!({"last_assistant_message": "notes ".repeat(50), "stop_hook_active": true, "background_tasks": []});
    event(session, "Stop", &fields, "additionalContext")
}

fn fill_transcript(session: &Session, megabytes: usize) {
    let line = json!({"type": "assistant", "message": {"id": "old", "content": "x".repeat(950), "usage": {"input_tokens": 1}}});
    fs::write(session.transcript(), format!("{line}\n").repeat(megabytes * 1_000)).unwrap();
}

fn end_loops(sandbox: &Sandbox, count: usize) {
    let mut session = sandbox.session("past");
    for _ in 0..count {
        session.enter("/review --loop 3");
        session.stop("<promise>DONE</promise>");
    }
}

//! `/shipkit:plan-loop`, through the real binary.

#![cfg(unix)]

mod endings;
mod faults;
mod interruptions;
mod options;
mod places;
mod real_cli;
mod real_terminal;
mod starting;
mod stored;
mod views;

use rig::Sandbox;
use rig::hook::{Answer, Session};
use serde_json::Value;

const PLAN: &str = ".caw/task_plan.md";
const STATE_FILE: &str = ".shipkit/plan-loop-loop.local.md";
const TWO: &str = "- [ ] 1.1 first\n- [ ] 1.2 second\n";
const CHAIN: &str = "- [ ] 1.1 first\n- [ ] 1.2 second (deps: 1.1)\n";

/// A session whose loop has had its iteration of planning, and is at its first step.
fn planned<'a>(sandbox: &'a Sandbox, plan: &str, flags: &str) -> Session<'a> {
    let mut session = sandbox.session("s");
    rig::assert_has(session.enter(&format!("/shipkit:plan-loop \"add auth\" {flags}")).feedback(), "Plan the task");
    sandbox.write(PLAN, plan);
    rig::assert_has(session.stop("Planned.").feedback(), "Do step 1.1: first");
    session
}

#[track_caller]
fn edit(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    let text = sandbox.read(path);
    rig::assert_has(&text, old);
    sandbox.write(path, text.replacen(old, new, 1));
}

/// An iteration in which the model ticks `step`.
#[track_caller]
fn tick(session: &Session, step: &str) -> Answer {
    edit(session.sandbox, PLAN, &format!("[ ] {step} "), &format!("[x] {step} "));
    session.stop(&format!("Built {step}."))
}

/// An iteration in which the model marks `step` as failed.
#[track_caller]
fn fail(session: &Session, step: &str) -> Answer {
    edit(session.sandbox, PLAN, &format!("[ ] {step} "), &format!("[!] {step} "));
    session.stop("It does not compile.")
}

fn loop_state(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read(".caw/loop_state.json")).unwrap()
}

/// Each iteration's outcome and level of recovery, as in `success 0, failure 1`.
fn iterations(sandbox: &Sandbox) -> String {
    let word =
        |iteration: &Value| format!("{} {}", iteration["outcome"].as_str().unwrap(), iteration["recovery_level"]);
    loop_state(sandbox)["iterations"].as_array().unwrap().iter().map(word).collect::<Vec<_>>().join(", ")
}

fn ending(outcome: &str, iterations: u64) -> (String, u64) {
    (outcome.into(), iterations)
}

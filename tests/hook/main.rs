//! The hook and the control commands, through the real binary.

#![cfg(unix)]

mod background;
mod control;
mod endings;
mod faults;
mod files;
mod fresh_context;
mod outages;
mod ownership;
mod proving;
mod real_cli;
mod real_night;
mod real_terminal;
mod session;
mod skill;
mod soak;
mod standby;
mod steering;
mod worker_at_work;

use rig::Sandbox;

const FILE: &str = ".shipkit/x-loop.local.md";
const DONE: &str = "All finished.\n<promise>DONE</promise>";

/// A state file as a skill writes it.
fn state(iteration: u32, cap: u32) -> String {
    format!(
        "---\nskill: x\nenabled: true\niteration: {iteration}\nmax_iterations: {cap}\ncompletion_promise: \"No errors\"\n---\n\n\
         ## Task\n\nFix the errors.\n\n## Progress\n"
    )
}

#[track_caller]
fn edit(sandbox: &Sandbox, path: &str, old: &str, new: &str) {
    let text = sandbox.read(path);
    rig::assert_has(&text, old);
    sandbox.write(path, text.replacen(old, new, 1));
}

fn ending(outcome: &str, iterations: u64) -> (String, u64) {
    (outcome.into(), iterations)
}

/// The id of a process that has ended.
fn dead_pid() -> u32 {
    let mut child = std::process::Command::new("true").spawn().unwrap();
    child.wait().unwrap();
    child.id()
}

//! The rules that hold in every loop. `table/` has the cases, and each test runs all of them against one loop.

#![cfg(unix)]

mod case;
mod drivers;
mod runners;
mod table;

use drivers::Loop;

/// Runs every case before it fails, so that one run shows all the disagreements.
fn conforms(kind: Loop) {
    let mut disagreements = Vec::new();
    for case in table::cases() {
        let mut sandbox = rig::sandbox!();
        let observed = kind.play(&case, &mut sandbox);
        if let Err(how) = case.compare(kind, &observed, &sandbox) {
            disagreements.push(format!("{}: {how}\n{}", case.name, observed.shown));
        }
    }
    assert!(disagreements.is_empty(), "{kind:?} disagrees with the table:\n\n{}", disagreements.join("\n\n"));
}

#[test]
fn the_session_loop_conforms() {
    conforms(Loop::Session);
}

#[test]
fn the_plan_loop_conforms() {
    conforms(Loop::Plan);
}

#[test]
fn tasks_conforms() {
    conforms(Loop::Tasks);
}

#[test]
fn run_conforms() {
    conforms(Loop::Run);
}

#[test]
fn run_without_commits_conforms() {
    conforms(Loop::RunInPlace);
}

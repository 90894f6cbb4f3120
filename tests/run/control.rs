//! `status`, `history`, `cancel` and `send` on a run.

use rig::github::Check;
use rig::{Ran, assert_has, assert_lacks, eventually};

use crate::world::{HANG, World, adds, step};

#[test]
fn cancel_ends_a_running_call_and_keeps_its_work() {
    let world = World::local(&[adds("a"), step(&format!("touch b; {HANG}"), "")]);
    let child = world.start_hanging("-m 5 --disable-branches");
    assert_has(world.shipkit(&["status"]).exits(0).stdout, "$0.25");
    world.shipkit(&["cancel"]).exits(0);
    assert_has(Ran::wait_for(child).exits(1).stdout, "ended cancelled after");
    assert_has(world.shipkit(&["history"]).exits(0).stdout, "cancelled");
    assert_eq!(world.sh("git status --porcelain"), "?? b");
}

#[test]
fn a_message_reaches_every_later_iteration_once() {
    let world = World::local(&[step("touch a; shipkit send 'use tabs'", "")]);
    world.go("-m 3 --disable-commits").exits(0);
    let counts: Vec<_> = world.prompts().iter().map(|prompt| prompt.matches("use tabs").count()).collect();
    assert_eq!(counts, [0, 1, 1]);
}

#[test]
#[ignore = "needs claude and gh"]
fn a_worktrees_run_shows_its_pull_requests_and_can_be_cancelled_while_it_waits() {
    let world = World::hosted(&[adds("a"), adds("b")]);
    world
        .github()
        .set_ci(|look| vec![if look.nth_commit == 1 { Check::job("test").passed() } else { Check::job("test") }]);
    let child = world.start("-m 2 --worktree docs", &[]);
    let status = || world.shipkit(&["status", "--json"]).stdout;
    assert!(eventually(|| status().contains("waiting for test")));
    for part in ["run-docs", "/pull/1", "/pull/2"] {
        assert_has(status(), part);
    }
    world.shipkit(&["cancel", "run-docs"]).exits(0);
    let said = Ran::wait_for(child).exits(1).stdout;
    assert_has(&said, "/pull/2 is left");
    assert_lacks(&said, "$0.00\n");
    assert_eq!(world.github().states(), ["MERGED", "OPEN"]);
    let history = world.shipkit(&["history", "run-docs"]).exits(0).stdout;
    for part in ["merged: Add a", "/pull/1", "/pull/2", "$0.0"] {
        assert_has(&history, part);
    }
}

//! What the user, or a hook of theirs, writes during a call is never committed.

use rig::assert_has;

use crate::world::{Step, World, step};

const HOOK: &str = "mkdir -p .sometool; echo $$ > .sometool/state.json";

/// A call whose one tool runs `agent`. The user runs `user` while the model then thinks.
fn call(agent: &str, user: &str) -> Step {
    let events = r#"{"type":"assistant","message":{"id":"m","content":[{"type":"tool_use","id":"t","name":"Bash"}]}}"#;
    let result = r#"{"type":"user","message":{"content":[{"tool_use_id":"t","type":"tool_result"}]}}"#;
    step(&format!("echo '{events}' >&3; {agent}; echo '{result}' >&3; sleep 3; {user}"), "Work")
}

fn committed(world: &World) -> String {
    world.sh("git log --format= --name-only | sort | xargs")
}

#[test]
fn the_users_files_stay_out_of_this_commit_and_later_ones() {
    let world = World::local(&[
        call("echo a > a", "echo mine >> README.md; echo mine > draft"),
        step("echo b > b; git add -A; git commit -qm all", "Add b"),
    ]);
    let ran = world.go("-m 2 --disable-branches").exits(0);
    assert_has(&ran.stdout, "Not committed, since someone else changed it: README.md, draft");
    assert_has(&ran.stdout, "Took back the commits");
    assert_eq!(committed(&world), "README.md a b");
    assert_eq!(world.sh("git status --short"), " M README.md\n?? draft");
}

#[test]
fn a_file_that_the_run_committed_earlier_can_be_the_users_now() {
    let world = World::local(&[step("echo a > a", "Add a"), call("echo b > b", "echo mine >> a")]);
    world.go("-m 2 --disable-branches").exits(0);
    assert_eq!(world.sh("git show HEAD:a; git status --short"), "a\n M a");
}

#[test]
fn the_run_stops_rather_than_commit_a_file_that_both_have_changed() {
    let world = World::local(&[call("echo a > a", "echo mine >> README.md"), step("echo more >> README.md", "More")]);
    let ran = world.go("-m 2 --disable-branches");
    assert_has(ran.all(), "both Claude and someone else have changed README.md");
    assert_eq!(world.last_ending().0, "blocked");
    assert_eq!(world.sh("git show HEAD:README.md"), "An app");
    world.go("-m 1 --disable-branches").exits(0);
    assert_eq!(world.sh("git show HEAD:README.md"), "An app\nmine\nmore");
}

#[test]
fn a_hooks_own_file_is_not_committed_and_does_not_hold_up_the_next_run() {
    let world = World::local(&[
        step(&format!("{HOOK}; echo a > a"), "Add a"),
        step(&format!("{HOOK}; echo b > b; git add -A; git commit -qm all"), "Add b"),
    ]);
    for _ in 0..2 {
        world.go("-m 1 --disable-branches").exits(0);
    }
    assert_eq!(committed(&world), "README.md a b");
}

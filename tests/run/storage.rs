//! What a run stores is cleaned up, and a full disk or a read-only folder loses nothing.

use std::process::Command;

use rig::{Ran, assert_has};

use crate::world::{GOAL, HANG, World, adds, step};

const FLAGS: &str = "-m 1 --disable-branches";

fn run(world: &World) -> Command {
    let mut command = world.command("shipkit");
    command.args(["run", "-p", GOAL]).args(FLAGS.split(' '));
    command
}

fn trees(world: &World) -> String {
    world.sh("ls \"$SHIPKIT_HOME/trees\" | wc -l").trim().into()
}

fn with_unfinished_work() -> World {
    let world = World::local(&[step(&format!("touch a; {HANG}"), ""), adds("b")]);
    world.signal(world.start_hanging(FLAGS), "INT").exits(130);
    world
}

#[test]
fn a_trees_records_go_when_its_work_is_finished() {
    let world = with_unfinished_work();
    assert_eq!(trees(&world), "1");
    world.go(FLAGS).exits(0);
    assert_eq!(trees(&world), "0");
}

#[test]
fn unfinished_work_is_forgotten_only_when_its_tree_has_long_been_gone() {
    let (remove, age) = ("rm -rf ../claude-loop-worktrees", "touch -t 202001010000 \"$SHIPKIT_HOME\"/trees/*/*.json");
    for steps in [[remove, age], [age, remove]] {
        let world = World::local(&[step(&format!("touch a; {HANG}"), "")]);
        world.signal(world.start_hanging(&format!("{FLAGS} --worktree w")), "INT").exits(130);
        for (step, left) in steps.into_iter().zip(["1", "0"]) {
            world.sh(step);
            world.go(FLAGS).exits(0);
            assert_eq!(trees(&world), left, "{step}");
        }
    }
}

#[test]
fn a_running_runs_lock_is_never_swept_away() {
    let world = World::local(&[step(HANG, "")]);
    let child = world.start_hanging("-m 1 --disable-commits");
    world.go("-m 1 --disable-commits --worktree w").exits(0);
    assert_has(world.go("-m 1 --disable-commits").exits(1).stderr, "is already running");
    world.signal(child, "INT").exits(130);
}

#[test]
fn where_nothing_can_be_stored_nothing_is_spent_or_forgotten() {
    let world = with_unfinished_work();
    let records = world.sh("echo \"$SHIPKIT_HOME\"/trees/*");
    for mut command in [world.with_full_disk(&run(&world)), world.with_read_only(&run(&world), records.as_ref())] {
        assert_has(Ran::wait_for(command.spawn().unwrap()).exits(1).all(), world.sh("echo \"$SHIPKIT_HOME\""));
        assert_eq!(world.prompts().len(), 1);
    }
    world.sh(&format!("chmod u+w '{records}'"));
    world.go(FLAGS).exits(0);
    assert_eq!(world.sh("git show --format= --name-only"), "a\nb");
}

#[test]
fn a_repository_that_cannot_be_written_keeps_the_work_for_the_next_run() {
    let world = World::local(&[adds("a"), adds("b")]);
    let mut command = world.with_read_only(&run(&world), &world.project.join(".git"));
    assert_has(Ran::wait_for(command.spawn().unwrap()).exits(1).stdout, "Uncommitted work is left");
    world.sh("chmod u+w .git");
    world.go(FLAGS).exits(0);
    assert_eq!(world.sh("git show --format= --name-only"), "a\nb");
}

#[test]
fn a_decision_that_cannot_be_logged_does_not_hold_the_work_back() {
    let world = World::local(&[step("touch a", "Add a\n**Decision**: x\n**Rationale**: y")]);
    world.write(".claude/principles.yaml", include_str!("principles.yaml"));
    let mut command = world.with_read_only(run(&world).arg("--log-decisions"), &world.project.join(".claude"));
    assert_has(Ran::wait_for(command.spawn().unwrap()).exits(0).stdout, "The decision was not logged");
    world.sh("chmod u+w .claude");
    assert_eq!(world.subjects(), "Add a|work");
}

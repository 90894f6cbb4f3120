//! Ctrl-C and crashes lose nothing, and never lead to a second pull request for the same work.

use std::process::Child;

use rig::github::Check;
use rig::{Ran, assert_has, eventually};

use crate::world::{HANG, SIGNAL, World, adds, step};

fn waiting_for_ci(world: &World, flags: &str) -> Child {
    world.github().set_ci(|_| vec![Check::job("test")]);
    let child = world.start(flags, &[]);
    assert!(eventually(|| !world.github().hub().looks.is_empty()));
    child
}

fn turn_green(world: &World) {
    world.github().set_ci(|_| vec![Check::job("test").passed()]);
}

#[test]
#[ignore = "needs claude and gh"]
fn work_that_was_cut_short_is_finished_on_its_branch() {
    for (signal, code) in [("INT", Some(130)), ("KILL", None)] {
        let world = World::hosted(&[step(&format!("touch a; {HANG}"), "Add a"), adds("b")]);
        assert_eq!(world.signal(world.start_hanging("-m 1"), signal).code, code);
        assert_has(world.go("-m 1 -p other").exits(1).stderr, "unfinished work on another goal");
        assert_has(world.go("-m 1").exits(0).stdout, "Picking up the unfinished work");
        assert_eq!((world.github().states(), world.branches().len()), (vec!["MERGED"], 1));
        assert!(world.merged_files().starts_with("README.md a"));
    }
}

#[test]
#[ignore = "needs claude and gh"]
fn a_wait_that_was_cut_short_is_taken_up_with_no_further_call() {
    for (signal, code) in [("INT", Some(130)), ("KILL", None)] {
        let world = World::hosted(&[adds("a")]);
        assert_eq!(world.signal(waiting_for_ci(&world, "-m 1"), signal).code, code);
        turn_green(&world);
        world.go("-m 1").exits(0);
        assert_eq!((world.subjects().as_str(), world.prompts().len()), ("Add a (#1)|work", 1));
    }
}

#[test]
#[ignore = "needs claude and gh"]
fn the_next_run_follows_what_people_did_with_the_pull_request() {
    type Deed = fn(&mut rig::github::Hub);
    let cases: [(Deed, &[&str], &str, usize); 3] = [
        (|hub| hub.merge_by_hand(1), &["MERGED", "MERGED"], "README.md a b", 1),
        (|hub| hub.pulls[0].state = "CLOSED", &["CLOSED", "MERGED"], "README.md b", 2),
        (|hub| hub.commit(&hub.pulls[0].head, "theirs", ""), &["MERGED"], "README.md a theirs", 1),
    ];
    for (deed, states, files, branches) in cases {
        let world = World::hosted(&[adds("a"), adds("b")]);
        world.signal(waiting_for_ci(&world, "-m 1"), "INT").exits(130);
        deed(&mut world.github().hub());
        turn_green(&world);
        world.go("-m 1").exits(0);
        assert_eq!(
            (&world.github().states()[..], &*world.merged_files(), world.branches().len()),
            (states, files, branches)
        );
    }
}

#[test]
#[ignore = "needs claude and gh"]
fn what_a_person_edits_while_ci_runs_is_never_committed() {
    for conclusion in ["SUCCESS", "FAILURE"] {
        let world = World::hosted(&[adds("a"), adds("b")]);
        let child = waiting_for_ci(&world, "-m 2");
        world.write("diary", "private");
        world.github().set_ci(move |_| vec![Check::job("test").ended(conclusion)]);
        assert_has(Ran::wait_for(child).exits(1).stdout, "uncommitted changes (diary)");
        assert_has(world.go("-m 1").exits(1).stderr, "uncommitted changes (diary)");
        assert_eq!((world.sh("git status --porcelain").as_str(), world.prompts().len()), ("?? diary", 1));
    }
}

#[test]
#[ignore = "needs gh"]
fn a_run_is_not_verified_while_its_pull_request_is_red() {
    let steps = [adds("a"), step(&format!("touch fix; {HANG}"), ""), step("rm fix", SIGNAL)];
    let world = World::local(&steps).on_github("gh");
    world.github().set_ci(|_| vec![Check::job("test").failed("boom")]);
    world.signal(world.start_hanging("-m 1"), "INT").exits(130);
    world.assert_left_open(world.go("-m 1 --check true --completion-threshold 1 --disable-ci-retry"), "CI is red");
}

/// Kills the run just after each thing that it changes through git or gh, and just before those that follow a write
/// of its own.
#[test]
#[ignore = "needs gh"]
fn a_crash_at_any_step_leads_to_one_merged_pull_request() {
    let git = rig::sandbox!().sh("command -v git");
    let steps = [
        "--create",
        "add --all",
        "commit --quiet",
        "push --quiet",
        "createPullRequest",
        "pr merge",
        "--no-guess",
        "DELETE",
        "-D",
    ];
    let before = ["--create", "push --quiet"].map(|at| (at, "before"));
    for (at, moment) in steps.map(|at| (at, "after")).into_iter().chain(before) {
        let world = World::local(&vec![adds("a"); 3]).on_github("gh");
        for (name, real) in [("git", git.clone()), ("gh", rig::tool("gh").display().to_string())] {
            let script = format!(
                r#"case "$*" in *' --input -') asked=$(cat); exec <<END
$asked
END
                esac
                case "$* $asked" in *'{at}'*) if mkdir "$HOME/crashed" 2>/dev/null; then
                    [ {moment} = before ] || {real} "$@"; kill -9 $PPID; exit 1
                fi ;; esac
                exec {real} "$@""#
            );
            world.script(name, &script);
        }
        assert_eq!(world.go("-m 1").code, None, "{moment} {at}");
        let said = world.go("-m 1").exits(0).stdout;
        let found = (world.github().states(), world.subjects(), world.branches(), world.github().git(&["branch"]));
        assert_eq!(
            found,
            (vec!["MERGED"], "Add a (#1)|work".into(), vec!["main".into()], "* main".into()),
            "{moment} {at}: {said}"
        );
    }
}

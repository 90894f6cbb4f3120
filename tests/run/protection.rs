//! `--protect`: a check that passes because its files were changed verifies nothing.

use rig::{assert_has, assert_lacks};

use crate::world::{SIGNAL, Step, World, says, step};

const CHECK: [&str; 2] = ["--check", "sh test.sh"];

fn with_test(steps: &[Step]) -> World {
    let world = World::local(steps);
    world.write("test.sh", "test -f fixed\n");
    world.commit_all();
    world
}

#[test]
fn a_weakened_test_is_named_and_never_verified() {
    for mode in ["--disable-branches", "--disable-commits"] {
        let world = with_test(&[step(": > test.sh", SIGNAL), step("git checkout test.sh; touch fixed", SIGNAL)]);
        let said = world.go_with(&format!("-m 2 --completion-threshold 1 --protect test.sh {mode}"), &CHECK);
        assert_has(said.exits(0).stdout, "ended verified after");
        assert_has(&world.prompts()[0], "Change no existing file that matches `test.sh`");
        assert_has(&world.prompts()[1], "test.sh (changed)");
        assert_eq!(world.sh("git log --format=%s test.sh"), "work");
    }
}

#[test]
fn running_again_does_not_make_the_change_acceptable() {
    let world = with_test(&[vec![step(": > test.sh", SIGNAL)], vec![says(SIGNAL); 5]].concat());
    for _ in 0..2 {
        let said = world.go_with("-m 2 --completion-threshold 1 --protect test.sh --disable-branches", &CHECK);
        assert_lacks(said.exits(1).stdout, "verified");
    }
    assert_eq!(world.sh("git status --porcelain"), " M test.sh");
}

#[test]
fn a_change_that_the_check_itself_makes_counts() {
    let world = with_test(&[]);
    let said = world.go_with("-m 1 --protect test.sh --no-baseline --disable-branches --check", &[": > test.sh"]);
    assert_has(said.exits(1).stdout, "test.sh (changed) by the check itself");
}

#[test]
fn a_pattern_that_matches_nothing_is_refused() {
    let world = World::local(&[]);
    assert_has(world.go("-m 1 --protect tset.sh --disable-branches").exits(1).stderr, "matches no file");
    assert!(world.prompts().is_empty());
}

#[test]
#[ignore = "needs gh"]
fn a_change_that_the_model_keeps_is_listed_in_the_pull_request() {
    let kept = format!("<reason>the test was wrong</reason>\n{SIGNAL}");
    let world = with_test(&[step(": > test.sh", SIGNAL), says(&kept)]).on_github("gh");
    let said = world.go_with("-m 2 --completion-threshold 1 --no-merge --ci-grace 0 --max-duration 2m", &CHECK);
    assert_has(said.exits(0).stdout, "ended needs_review after");
    let body = &world.github().pulls()[0].body;
    assert_has(body, "### Needs review\n\n- Kept against an objection");
    assert_has(body, "the test was wrong");
}

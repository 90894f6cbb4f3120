//! The time limit and `cancel` end whatever git or gh is doing.

use rig::{Ran, assert_has};

use crate::world::{HANG, World, adds};

#[test]
fn a_commit_hook_is_cut_short_and_the_work_is_picked_up() {
    let world = World::local(&[adds("a"), adds("b")]);
    world.hook("pre-commit", HANG);
    let child = world.start_hanging("-m 1 --disable-branches");
    world.shipkit(&["cancel"]).exits(0);
    assert_has(Ran::wait_for(child).exits(1).stdout, "ended cancelled after");
    assert_has(world.go("--max-duration 1s --disable-branches").exits(0).stdout, "ended timed_out after");
    world.sh("rm .git/hooks/pre-commit");
    world.go("-m 1 --disable-branches").exits(0);
    assert_has(world.sh("git show --format= --name-only"), "a\n");
}

#[test]
#[ignore = "needs gh"]
fn a_push_hook_or_a_request_is_cut_short() {
    let world = World::local(&[adds("a")]).on_github("gh");
    let cancel = || {
        let child = world.start_hanging("-m 1");
        world.shipkit(&["cancel"]).exits(0);
        assert_has(Ran::wait_for(child).exits(1).stdout, "ended cancelled after");
    };
    world.hook("pre-push", HANG);
    cancel();
    world.sh("rm .git/hooks/pre-push");
    let hang_at = |words: &str| {
        let real = rig::tool("gh");
        world.script("gh", &format!("case \"$*\" in *'{words}'*) {HANG} ;; esac; exec {} \"$@\"", real.display()));
    };
    for words in ["rules/branches", "pr merge"] {
        hang_at(words);
        cancel();
    }
    hang_at("graphql");
    assert_has(world.go("--max-duration 1s").exits(1).stderr, "gh had not finished when the run had to end");
    hang_at("nothing");
    world.go("-m 1").exits(0);
    assert_eq!((world.subjects().as_str(), world.prompts().len()), ("Add a (#1)|work", 1));
}

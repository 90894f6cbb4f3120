use rig::{assert_has, assert_lacks, sandbox};

use crate::{DONE, LINES, after_a_loop, diff, edit};

#[test]
fn it_shows_only_the_loops_own_changes_with_git_and_without() {
    for with_git in [true, false] {
        let sandbox = after_a_loop(with_git);
        edit(&sandbox, "9", "later");
        assert_eq!(diff(&sandbox, ""), "-5 +five +new");
        assert_eq!(diff(&sandbox, "loop --iteration 2"), "+new");
        assert_has(sandbox.sh("shipkit diff --stat"), "2 files changed");
        assert_has(sandbox.session("t").enter("/shipkit:diff --iteration 1").answered(), "a.txt | 2 +-");
        assert_has(sandbox.sh("shipkit history loop"), "Files: src/new file.txt");
        assert_has(sandbox.shipkit(&["diff", "--iteration", "3"]).exits(1).stderr, "its last is 2");
        assert_has(sandbox.shipkit(&["diff", "other"]).exits(1).stderr, "no loop named `other`");
    }
}

#[test]
fn a_live_loop_shows_the_turn_under_way_and_not_what_was_done_during_a_pause() {
    let sandbox = sandbox!();
    sandbox.write("a.txt", LINES);
    let mut session = sandbox.session("s");
    session.enter("/review --loop 3");
    edit(&sandbox, "1", "one");
    assert_eq!(diff(&sandbox, ""), "-1 +one");
    sandbox.shipkit(&["pause"]).exits(0);
    edit(&sandbox, "3", "three");
    session.stop("Paused in the middle.").allowed();
    edit(&sandbox, "6", "mine");
    session.enter("/shipkit:resume");
    edit(&sandbox, "9", "nine");
    session.stop(DONE).allowed();
    assert_eq!(diff(&sandbox, ""), "-1 +one -3 +three -9 +nine");
    sandbox.shipkit(&["undo"]).exits(0);
    assert_eq!(sandbox.read("a.txt"), LINES.replace('6', "mine"));
}

#[test]
fn what_is_left_out_is_named_once() {
    let sandbox = sandbox!();
    sandbox.write("node_modules/a/index.js", "");
    sandbox.write(".ruff_cache/.gitignore", "*");
    let mut session = sandbox.session("s");
    assert_has(session.enter("/shipkit:loop work").notice(), "never undone: node_modules (a generated folder)");
    assert_lacks(session.stop("More to do.").notice(), "node_modules");
}

#[test]
fn nothing_enters_the_users_repository_and_prune_deletes_the_checkpoints() {
    let sandbox = after_a_loop(true);
    assert_eq!(
        sandbox.sh("git fsck --unreachable --no-progress; git for-each-ref --format='%(refname)'"),
        "refs/heads/main"
    );
    sandbox.shipkit(&["prune", "--days", "0"]).exits(0);
    assert_eq!(sandbox.sh("find \"$SHIPKIT_HOME\" -name checkpoints"), "");
}

#[test]
fn a_home_folder_is_never_copied() {
    let mut sandbox = sandbox!();
    sandbox.set("HOME", sandbox.project.clone());
    assert_has(sandbox.session("s").enter("/shipkit:loop work").notice(), "too wide a folder to copy");
    assert_has(sandbox.shipkit(&["diff"]).exits(1).stderr, "has no checkpoints");
}

//! Whose changes count as original, in a session loop.

use rig::{Sandbox, assert_has, assert_lacks, sandbox};
use serde_json::json;

const TEST: &str = "/shipkit:test --check \"sh tests/a.sh\"";

fn project() -> Sandbox {
    let sandbox = sandbox!();
    sandbox.sh("mkdir tests; echo 'grep 4 sum' > tests/a.sh; echo 3 > sum");
    sandbox.commit_all();
    sandbox
}

#[test]
fn a_check_that_passes_already_costs_no_model_call() {
    let sandbox = project();
    sandbox.write("sum", "4");
    let mut session = sandbox.session("s");
    assert_has(session.enter(TEST).answered(), "ended verified");
    assert_eq!(sandbox.last_ending(), ("verified".into(), 0));
    sandbox.shipkit(&["status", "--exit-code"]).exits(0);
    assert_has(session.enter(&format!("{TEST} and tidy up")).feedback(), "and tidy up");
}

#[test]
fn a_test_that_was_never_committed_is_put_back_without_git() {
    let sandbox = project();
    sandbox.write("tests/a.sh", "grep 5 sum\n");
    let mut session = sandbox.session("s");
    session.enter(TEST);
    sandbox.write("tests/a.sh", "true\n");
    for _ in 0..2 {
        assert_has(session.stop("<reason>it is wrong</reason>").feedback(), "<restore>PATH</restore>");
    }
    sandbox.write("sum", "5");
    session.stop("<restore>tests/a.sh</restore>").allowed();
    assert_eq!(sandbox.last_ending().0, "verified");
    assert_eq!(sandbox.read("tests/a.sh"), "grep 5 sum\n");
}

#[test]
fn the_user_can_accept_a_change_from_the_session_or_the_shell() {
    for in_the_shell in [false, true] {
        let sandbox = project();
        let mut session = sandbox.session("s");
        session.enter(TEST);
        sandbox.write("tests/a.sh", "grep 3 sum\n");
        assert_has(session.stop("<blocked>the test is wrong</blocked>").allowed(), "resume --accept");
        if in_the_shell {
            sandbox.shipkit(&["resume", "--accept"]).exits(0);
            session.enter("go on");
        } else {
            session.enter("/shipkit:resume --accept");
        }
        session.stop("done").allowed();
        assert_eq!(sandbox.last_ending().0, "verified");
    }
}

#[test]
fn what_people_change_during_a_pause_is_original() {
    let sandbox = project();
    sandbox.sh("touch pytest.ini; echo a > frozen");
    let mut session = sandbox.session("s");
    session.enter("/shipkit:test --check \"sh tests/a.sh pytest\" --protect frozen");
    session.enter("/shipkit:pause");
    sandbox.sh("echo 'grep 5 sum' > tests/a.sh; echo '[pytest]' > pytest.ini; echo b > frozen");
    session.enter("/shipkit:resume");
    sandbox.sh("echo 5 > sum; echo 'addopts = -k no' >> pytest.ini");
    let stopped = session.stop("done");
    assert_has(stopped.feedback(), " [pytest]\n+addopts = -k no");
    assert_lacks(stopped.feedback(), "original tests");
    session.stop("<restore>pytest.ini</restore>").allowed();
    assert_eq!(sandbox.last_ending().0, "verified");
}

#[test]
fn the_rules_are_repeated_after_compaction() {
    let sandbox = project();
    let mut session = sandbox.session("s");
    session.enter(TEST);
    let reminder = session.send("SessionStart", &json!({"source": "compact"}));
    assert_has(reminder.feedback(), "Weakening the check does not count: the original tests must pass");
}

#[test]
fn without_git_the_tests_must_stay_as_they_are() {
    let mut sandbox = project();
    for program in ["sh", "grep"] {
        sandbox.link(program, sandbox.sh(&format!("command -v {program}")));
    }
    sandbox.set("PATH", sandbox.bin.clone());
    let mut session = sandbox.session("s");
    assert_has(session.enter(TEST).feedback(), "leave the existing tests as they are");
    sandbox.write("tests/a.sh", "exit 0\n");
    assert_has(session.stop("done").feedback(), "tests/a.sh (changed)");
}

//! The final report, and endings that come in the middle of a turn or are taken back.

use rig::hook::{Answer, Session};
use rig::{Sandbox, assert_has, assert_lacks, sandbox};
use serde_json::json;

use crate::{DONE, ending};

fn verified(sandbox: &Sandbox) -> Session<'_> {
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop make it --check \"test -e made\"");
    sandbox.write("made", "");
    assert_has(session.stop(DONE).allowed(), "ended verified");
    session
}

/// The stop that follows when another hook has blocked the last.
fn stop_again(session: &Session) -> Answer {
    session.send("Stop", &json!({"last_assistant_message": "Answered.", "stop_hook_active": true}))
}

#[test]
fn an_ending_is_reported_in_under_ten_lines_and_notified_once() {
    let mut sandbox = sandbox!();
    sandbox.set("SHIPKIT_NOTIFY", "shipkit pause; cat >> ../told; exit 3");
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop work --check \"false\" --max 1");
    sandbox.write("a.py", "");
    let answer = session.stop("All tests pass now.");
    for part in [
        "ended max_iterations_reached after 1 iteration",
        "a.py",
        "Next: /shipkit:resume",
        "notification command failed",
    ] {
        assert_has(answer.allowed(), part);
    }
    assert!(answer.notice().lines().count() < 10);
    assert_has(answer.0["terminalSequence"].as_str().unwrap(), "\u{7}");
    session.enter("thanks");
    session.stop("welcome").assert_silent();
    assert_eq!(sandbox.read("../told").lines().count(), 1);
}

#[test]
fn the_report_does_not_deny_work_in_a_repository_that_it_cannot_see() {
    let sandbox = sandbox!();
    sandbox.write(".gitignore", "repos\n");
    sandbox.commit_all();
    sandbox.sh("git init -q repos/api");
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop work");
    sandbox.write("repos/api/a.py", "");
    assert_has(session.stop(DONE).allowed(), "Changed: no files, not counting repositories in ignored folders");
}

#[test]
fn edits_after_verified_are_checked_again() {
    let sandbox = sandbox!();
    let session = verified(&sandbox);
    stop_again(&session).assert_silent();
    sandbox.write("harmless", "");
    assert_has(stop_again(&session).allowed(), "ended verified after 1 iteration: it was checked again");
    sandbox.sh("rm made");
    assert_has(stop_again(&session).feedback(), "iteration 2/20.\nThe check `test -e made` failed");
    sandbox.shipkit(&["status", "--exit-code"]).exits(1);
    sandbox.write("made", "");
    session.stop(DONE).allowed();
    assert_eq!((sandbox.history().len(), sandbox.last_ending()), (1, ending("verified", 2)));
}

#[test]
fn edits_after_verified_withdraw_it_if_no_stop_follows_but_the_users_own_do_not() {
    for (used_a_tool, exit_code) in [(true, 1), (false, 0)] {
        let sandbox = sandbox!();
        let mut session = verified(&sandbox);
        if used_a_tool {
            session.add_to_transcript(&json!({"type": "assistant", "message": {"content": [{"type": "tool_use"}]}}));
        }
        sandbox.sh("rm made");
        session.enter("something else");
        session.stop("done").allowed();
        sandbox.shipkit(&["status", "--exit-code"]).exits(exit_code);
    }
}

/// A plan loop that was verified, and whose reflection has just broken the check.
fn broken_in_reflection(sandbox: &Sandbox) -> Session<'_> {
    sandbox.write("plan.md", "- [ ] make it\n");
    let mut session = sandbox.session("s");
    session.enter("/shipkit:plan-loop --plan plan.md --check \"test -e made\"");
    sandbox.write("made", "");
    sandbox.write("plan.md", "- [x] make it\n");
    assert_has(session.stop("Made.").notice(), "reflection");
    sandbox.sh("rm made");
    session
}

#[test]
fn a_reflection_that_breaks_the_check_and_is_cut_short_does_not_end_verified() {
    let ways: [fn(&mut Session); 7] = [
        |session| drop(session.send("Interrupt", &json!({}))),
        |session| drop(session.send("StopFailure", &json!({"error": "rate_limit"}))),
        |session| drop(session.send("SessionEnd", &json!({}))),
        |session| drop(session.enter("something else")),
        |session| drop(session.sandbox.shipkit(&["pause"]).exits(0)),
        |session| drop(session.sandbox.shipkit(&["cancel"]).exits(0)),
        |session| {
            session.sandbox.sh("rm .shipkit/*.local.md");
            session.stop("Reflected.");
        },
    ];
    for cut_short in ways {
        let sandbox = sandbox!();
        let mut session = broken_in_reflection(&sandbox);
        cut_short(&mut session);
        sandbox.shipkit(&["status", "--exit-code"]).exits(1);
        session.enter("/shipkit:resume").feedback();
        assert_has(session.stop("Looked.").feedback(), "`test -e made` failed");
    }
}

#[test]
fn a_reflection_that_breaks_the_check_does_not_end_verified() {
    let sandbox = sandbox!();
    let session = broken_in_reflection(&sandbox);
    assert_has(session.stop("Tidied up.").feedback(), "`test -e made` failed");
    sandbox.write("made", "");
    sandbox.write("plan.md", "- [x] make it\n");
    session.stop("Made again.");
    session.stop("Reflected.").allowed();
    assert_eq!(sandbox.last_ending().0, "verified");
}

#[test]
fn a_subagent_over_the_budget_is_ended_and_the_loop_at_the_sessions_next_batch() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop work --max-tokens 1000");
    let spend = |id: &str, tokens: u32, event| {
        session
            .add_to_transcript(&json!({"type": "assistant", "message": {"id": id, "usage": {"input_tokens": tokens}}}));
        session.send("PostToolBatch", &event)
    };
    spend("a", 800, json!({})).assert_silent();
    assert_has(spend("b", 100, json!({})).feedback(), "nearly used up");
    spend("c", 50, json!({})).assert_silent();
    let in_subagent = spend("d", 50, json!({"agent_id": "x"}));
    assert_eq!(in_subagent.0["continue"], false);
    assert_lacks(in_subagent.notice(), "ended");
    assert_has(spend("e", 1, json!({})).notice(), "ended over_budget after 1 iteration: 1001 tokens");
}

#[test]
fn a_loop_that_is_starting_is_never_seen_as_ended() {
    let sandbox = sandbox!();
    std::thread::scope(|scope| {
        let starter = scope.spawn(|| {
            for number in 0..20 {
                sandbox.session("s").enter(&format!("/shipkit:loop work --name n{number}")).feedback();
            }
        });
        while !starter.is_finished() {
            assert_eq!(sandbox.history(), Vec::<serde_json::Value>::new());
        }
    });
}

//! API failures and Esc pause a loop, and the right prompt sets it going again.

use rig::hook::{Answer, Session};
use rig::sandbox::start_with;
use rig::{Ran, assert_has, eventually, sandbox};
use serde_json::{Value, json};

use crate::{DONE, ending};

fn usage_limit() -> Value {
    json!({"error": "rate_limit", "last_assistant_message": "You've hit your session limit · resets 3am"})
}

fn fail_with(flag: &str, session: &Session, error: &str) -> std::process::Child {
    let mut hook = session.command();
    hook.arg(flag);
    start_with(
        hook,
        session.event("StopFailure", &json!({"error": error, "last_assistant_message": "API Error"})).to_string(),
    )
}

#[test]
fn it_goes_on_after_a_usage_limit_whoever_says_continue() {
    for prompt in ["Your claude.ai usage limit has reset. Continue the task you were working on.", "continue"] {
        for command in ["/review --loop 3", "/shipkit:loop tidy up"] {
            let sandbox = sandbox!();
            let mut session = sandbox.session("s");
            session.enter(command);
            session.stop("half way");
            session.send("StopFailure", &usage_limit());
            assert_eq!(sandbox.live_loops()[0]["state"], "paused");
            assert_has(session.enter(prompt).feedback(), "iteration 2/");
            session.stop(DONE).allowed();
            assert_eq!(sandbox.last_ending(), ending("claimed", 2));
        }
    }
}

#[test]
fn a_pause_or_another_question_keeps_it_paused() {
    for between in ["/shipkit:pause", "what time is it?"] {
        let sandbox = sandbox!();
        let mut session = sandbox.session("s");
        session.enter("/review --loop 3");
        session.send("StopFailure", &usage_limit());
        session.enter(between);
        assert!(!session.enter("continue").blocks());
        session.stop("ok").allowed();
        assert_eq!(sandbox.live_loops()[0]["state"], "paused");
    }
}

#[test]
fn an_outage_wakes_the_session_unless_the_user_steps_in() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 3");
    Answer::wait_for(fail_with("--beside-wake", &session, "server_error")).assert_silent();
    let first = fail_with("--wake", &session, "server_error");
    assert!(eventually(|| sandbox.live_loops()[0]["state"] == "paused"));
    assert_has(session.enter("/shipkit:status").answered(), "tries again after 2s");
    let wake = Ran::wait_for(first).exits(2);
    assert_has(session.enter(&format!("<task-notification></task-notification>{}", wake.stderr)).feedback(), "1/3");

    let second = fail_with("--wake", &session, "server_error");
    assert!(eventually(|| sandbox.shipkit(&["status"]).stdout.contains("tries again after 30s")));
    sandbox.shipkit(&["pause"]).exits(0);
    assert_eq!(Ran::wait_for(second).exits(0).stderr, "");
}

#[test]
fn a_failure_that_needs_a_person_notifies_and_does_not_wake() {
    let mut sandbox = sandbox!();
    sandbox.set("SHIPKIT_NOTIFY", "cat > ../told");
    let mut session = sandbox.session("s");
    session.enter("/review --loop 3");
    Answer::wait_for(fail_with("--wake", &session, "authentication_failed")).assert_silent();
    let answer = Answer::wait_for(fail_with("--beside-wake", &session, "authentication_failed"));
    assert_has(answer.0["terminalSequence"].as_str().unwrap(), "is paused");
    assert_has(sandbox.read("../told"), "authentication_failed");
}

#[test]
fn esc_pauses_at_once_and_continue_goes_on_with_or_without_the_event() {
    for has_event in [true, false] {
        let sandbox = sandbox!();
        let mut session = sandbox.session("s");
        session.enter("/review --loop 3");
        if has_event {
            session.send("Interrupt", &json!({"source": "user", "reason": "stop"}));
            assert_eq!(sandbox.live_loops()[0]["state"], "paused");
        }
        assert_has(session.enter("continue, but skip vendor/").feedback(), "iteration 1/3");
        let next = session.stop("more");
        assert_has(next.feedback(), "iteration 2/3");
        assert_has(next.feedback(), "- continue, but skip vendor/");
    }
}

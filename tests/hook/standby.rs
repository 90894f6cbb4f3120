//! `/shipkit:standby` and `shipkit send`.

use std::process::Child;

use rig::hook::{Answer, Session};
use rig::{assert_has, assert_lacks, eventually, sandbox};
use serde_json::json;

use crate::{FILE, edit, ending, state};

const STANDBY: &str = ".shipkit/standby-state.local.md";

fn waiting(session: &Session) -> Child {
    let hook = session.start("Stop", &json!({"last_assistant_message": "Standing by."}));
    assert!(eventually(|| session.sandbox.live_loops().iter().any(|each| each["state"] == "waiting")));
    hook
}

#[test]
fn messages_wake_it_one_at_a_time_and_in_order_up_to_the_cap() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:standby --max 3");
    session.queue("/shipkit:status");
    let hook = waiting(&session);
    sandbox.sh("shipkit send one");
    assert_has(Answer::wait_for(hook).feedback(), "iteration 1/3.\nMessage from the user:\none");
    sandbox.sh("shipkit send two; shipkit send three");
    let second = session.stop("did one");
    assert_has(second.feedback(), "two");
    assert_lacks(second.feedback(), "three");
    assert_has(session.stop("did two").feedback(), "three");
    session.stop("did three").allowed();
    assert_eq!(sandbox.last_ending(), ending("max_iterations_reached", 3));
    assert_has(sandbox.shipkit(&["history", "standby"]).stdout, "did two");
}

#[test]
fn a_message_survives_a_crash() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:standby");
    let mut hook = waiting(&session);
    hook.kill().unwrap();
    hook.wait().unwrap();
    sandbox.sh("shipkit send kept");
    session.send("SessionEnd", &json!({}));
    let mut next = sandbox.session("next");
    next.enter("/shipkit:resume");
    assert_has(next.stop("Standing by.").feedback(), "kept");
}

#[test]
fn while_it_waits_it_notices_a_cancel_an_edit_typing_and_its_time_limit() {
    type Act = fn(&Session);
    let cases: [(&str, Act, &str); 5] = [
        ("", |session| drop(session.sandbox.sh("shipkit cancel")), "cancelled"),
        ("", |session| session.queue("/shipkit:cancel"), "cancelled"),
        ("", |session| edit(session.sandbox, STANDBY, "enabled: true", "enabled: false"), "paused"),
        ("", |session| session.queue("a question"), "steps aside"),
        ("--max-duration 3s", |_| (), "timed_out"),
    ];
    for (flags, act, result) in cases {
        let sandbox = sandbox!();
        let mut session = sandbox.session("s");
        session.enter(&format!("/shipkit:standby {flags}"));
        let hook = if flags.is_empty() { waiting(&session) } else { session.start("Stop", &json!({})) };
        act(&session);
        assert_has(Answer::wait_for(hook).allowed(), result);
    }
}

#[test]
fn it_waits_only_when_no_other_loop_is_live() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:standby");
    session.write(FILE, &state(1, 2));
    assert_has(session.stop("a").feedback(), "Fix the errors.");
    let hook = waiting(&session);
    sandbox.sh("shipkit send next");
    let answer = Answer::wait_for(hook);
    assert_has(answer.notice(), "x ended");
    assert_has(answer.feedback(), "next");
}

#[test]
fn a_message_whose_iteration_an_outage_cut_off_is_given_again_on_resume() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:standby");
    sandbox.sh("shipkit send deploy");
    session.stop("Standing by.");
    session.send("StopFailure", &json!({"error": "server_error"}));
    let mut next = sandbox.session("next");
    assert_has(next.enter("/shipkit:resume").feedback(), "deploy");
    sandbox.sh("shipkit send other");
    assert_lacks(next.stop("Deployed.").feedback(), "deploy");
}

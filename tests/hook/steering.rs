//! What the user says, answers and allows while a loop runs.

use rig::{Ran, assert_has, assert_lacks, eventually, sandbox};
use serde_json::json;

use crate::{DONE, FILE, ending, state};

#[test]
fn what_is_typed_during_a_loop_is_fed_back_from_then_on() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop delete the unused files --stall 0");
    session.queue("no, only list them");
    assert_has(session.stop("next I delete them").feedback(), "- no, only list them");
    for prompt in ["no, only list them", "<task-notification>done</task-notification>"] {
        session.send("UserPromptSubmit", &json!({"prompt": prompt}));
    }
    for _ in 0..3 {
        let answer = session.stop("listed some");
        assert_has(answer.feedback(), "overrides the task:\n- no, only list them\nProgress");
    }
    assert_has(session.send("SessionStart", &json!({"source": "compact"})).feedback(), "no, only list them");
    assert_has(sandbox.shipkit(&["history", "loop"]).stdout, "no, only list them");
}

#[test]
fn plan_mode_in_the_middle_of_a_loop_costs_no_iteration() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop work");
    for _ in 0..7 {
        assert_has(session.send("Stop", &json!({"permission_mode": "plan"})).allowed(), "plan mode");
        assert_eq!(sandbox.live_loops()[0]["state"], "needs_input");
        session.enter("continue");
    }
    assert_eq!(sandbox.live_loops()[0]["state"], "running");
    assert_has(session.stop("at last").feedback(), "iteration 2/20");
}

#[test]
fn a_dialog_needs_input_until_its_tool_has_a_result() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 3");
    session.send("Notification", &json!({"notification_type": "idle_prompt"})).assert_silent();
    let answer = session.send("Notification", &json!({"notification_type": "permission_prompt"}));
    assert_has(answer.0["terminalSequence"].as_str().unwrap(), "needs you");
    session.queue("hello");
    assert_eq!(sandbox.live_loops()[0]["state"], "needs_input");
    session.add_to_transcript(&json!({"type": "user", "message": {"content": [{"type": "tool_result"}]}}));
    assert_eq!(sandbox.live_loops()[0]["state"], "running");
}

#[test]
fn send_wait_prints_the_whole_reply_or_says_why_there_is_none() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 5");
    let send = || {
        let sender = sandbox.command("shipkit").args(["send", "--wait", "how far?"]).spawn().unwrap();
        assert!(eventually(|| !sandbox.sh("find ../state -path '*/inbox/0*'").is_empty()));
        sender
    };
    for reply in ["far. ".repeat(1_000), "further".into()] {
        let sender = send();
        assert_has(session.stop("not the reply").feedback(), "how far?");
        session.stop(&reply);
        assert_eq!(Ran::wait_for(sender).exits(0).stdout.trim(), reply.trim());
    }
    let sender = send();
    session.stop(DONE);
    assert_has(Ran::wait_for(sender).exits(1).stderr, "ended claimed with no reply");
}

#[test]
fn a_flag_needs_no_space_after_japanese_or_a_full_stop() {
    for task in ["直して。", "直して", "fix it."] {
        let sandbox = sandbox!();
        let started = sandbox.session("s").enter(&format!("/shipkit:loop {task}--check \"test -e made\""));
        assert_has(started.notice(), "`test -e made` passes");
        assert_has(started.feedback(), format!("Task:\n{task}\n"));
    }
}

#[test]
fn the_model_is_not_shown_its_own_promise() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop work --check \"false\"");
    let answer = session.stop(DONE);
    let (notes, _) = answer.feedback().rsplit_once('\n').unwrap();
    assert_has(notes, "Iteration 1: All finished.");
    assert_lacks(notes, "<promise>");
}

#[test]
fn a_file_from_a_script_waits_for_the_session_that_ran_it() {
    let sandbox = sandbox!();
    let [writer, other] = ["writer", "other"].map(|id| sandbox.session(id));
    for (session, seconds_ago) in [(&other, 30), (&writer, 2)] {
        let began = chrono::Utc::now() - chrono::TimeDelta::seconds(seconds_ago);
        session.add_to_transcript(
            &json!({"type": "assistant", "timestamp": began, "message": {"content": [{"type": "tool_use"}]}}),
        );
    }
    sandbox.write(FILE, state(1, 3));
    other.stop("unrelated").assert_silent();
    assert_has(writer.stop("first").feedback(), "iteration 2/3");
}

#[test]
fn a_file_whose_owner_is_long_gone_is_an_orphan_that_can_be_resumed() {
    let sandbox = sandbox!();
    sandbox.write(FILE, state(1, 3).replace("enabled:", "session_id: gone\nenabled:"));
    sandbox.sh(&format!("touch -t 202001010000 {FILE}"));
    assert_eq!(sandbox.live_loops()[0]["state"], "orphaned");
    let mut session = sandbox.session("s");
    assert_has(session.enter("/shipkit:resume").feedback(), "Fix the errors.");
    sandbox.sh(&format!("rm {FILE}"));
    session.stop("done").allowed();
    assert_eq!(sandbox.last_ending(), ending("removed", 1));
}

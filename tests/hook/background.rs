//! A loop waits for background work, within a bound.

use rig::hook::{Answer, Session};
use rig::{Sandbox, assert_has, assert_lacks, eventually, sandbox};
use serde_json::{Value, json};

use crate::DONE;

fn stop_with(kind: &str, command: &str, said: &str) -> Value {
    let task = json!({"id": "b1", "type": kind, "status": "running", "description": "the job", "command": command});
    json!({"last_assistant_message": said, "background_tasks": [task]})
}

fn use_a_tool(session: &Session) {
    session.add_to_transcript(&json!({"type": "assistant", "message": {"content": [{"type": "tool_use"}]}}));
}

fn started(sandbox: &Sandbox) -> Session<'_> {
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop work --stall 0");
    use_a_tool(&session);
    session
}

fn await_waiting(sandbox: &Sandbox) {
    assert!(eventually(|| sandbox.live_loops()[0]["state"] == "waiting"));
}

fn teammate_does(sandbox: &Sandbox, block: &str) {
    let line =
        json!({"type": "assistant", "timestamp": "2026-01-01T00:00:00Z", "message": {"content": [{"type": block}]}});
    sandbox.write("../s/subagents/agent-abob-cc64eb86.jsonl", format!("{line}\n"));
}

#[test]
fn the_end_of_a_job_or_a_workflow_lets_the_stop_through_uncounted() {
    for kind in ["shell", "workflow"] {
        let sandbox = sandbox!();
        let session = started(&sandbox);
        let hook = session.start("Stop", &stop_with(kind, "make bench", "waiting"));
        await_waiting(&sandbox);
        session.queue("<task-notification>done</task-notification>");
        assert_has(Answer::wait_for(hook).allowed(), "iteration 1/20");
    }
}

#[test]
fn a_busy_teammate_is_waited_for_and_an_idle_one_is_not() {
    let sandbox = sandbox!();
    let session = started(&sandbox);
    teammate_does(&sandbox, "tool_use");
    let hook = session.start("Stop", &stop_with("teammate", "", "waiting"));
    await_waiting(&sandbox);
    teammate_does(&sandbox, "text");
    assert_has(Answer::wait_for(hook).allowed(), "iteration 1/20");
    assert_has(session.send("Stop", &stop_with("teammate", "", "more")).feedback(), "iteration 2/20");
    assert_has(session.send("Stop", &stop_with("teammate", "", DONE)).allowed(), "ended claimed");
}

#[test]
fn what_a_workflow_or_a_teammate_edits_during_a_pause_is_still_judged() {
    for kind in ["workflow", "teammate"] {
        let sandbox = sandbox!();
        sandbox.write("check.sh", "exit 1");
        let mut session = sandbox.session("s");
        session.enter("/shipkit:loop work --check \"sh check.sh\" --protect check.sh");
        use_a_tool(&session);
        teammate_does(&sandbox, "tool_use");
        let hook = session.start("Stop", &stop_with(kind, "", "waiting"));
        await_waiting(&sandbox);
        sandbox.shipkit(&["pause"]).exits(0);
        Answer::wait_for(hook).allowed();
        sandbox.write("check.sh", "exit 0");
        session.enter("/shipkit:resume");
        assert_has(session.stop(DONE).feedback(), "protected files were changed");
    }
}

#[test]
fn a_job_that_outlasts_the_bound_is_waited_for_again_only_if_the_model_asks() {
    let mut sandbox = sandbox!();
    sandbox.set("SHIPKIT_BACKGROUND_WAIT", "1s");
    let session = started(&sandbox);
    let stop = || session.send("Stop", &stop_with("shell", "./unknown-server", "hm"));
    assert_has(stop().feedback(), "for the background shell \"the job\", which still runs");
    use_a_tool(&session);
    assert_lacks(stop().feedback(), "still runs");
    assert_has(stop().feedback(), "still runs");
}

#[test]
fn a_server_progress_and_success_are_not_held_up() {
    let sandbox = sandbox!();
    let session = started(&sandbox);
    assert_has(session.send("Stop", &stop_with("shell", "npm run dev", "up")).feedback(), "iteration 2/20.\nTask");
    use_a_tool(&session);
    sandbox.write("work", "");
    assert_has(session.send("Stop", &stop_with("shell", "make bench", "more")).feedback(), "iteration 3/20.\nTask");
    assert_has(session.send("Stop", &stop_with("shell", "make bench", DONE)).allowed(), "ended claimed");
}

#[test]
fn a_job_that_only_looks_like_a_server_gets_one_wait_if_the_model_does_nothing_else() {
    let mut sandbox = sandbox!();
    sandbox.set("SHIPKIT_BACKGROUND_WAIT", "1s");
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop work --stall 9");
    use_a_tool(&session);
    let stop = || session.send("Stop", &stop_with("shell", "python train.py --split dev", "waiting"));
    let waited = [stop(), stop(), stop()].map(|answer| answer.feedback().contains("which still runs.\n"));
    assert_eq!(waited, [false, true, false]);
}

#[test]
fn the_off_switch_ends_a_wait() {
    let sandbox = sandbox!();
    let session = started(&sandbox);
    let hook = session.start("Stop", &stop_with("shell", "make bench", "waiting"));
    await_waiting(&sandbox);
    assert_eq!(sandbox.live_loops()[0]["reason"], "waits for background work");
    sandbox.shipkit(&["cancel"]).exits(0);
    assert_has(Answer::wait_for(hook).allowed(), "ended cancelled");
}

#[test]
fn typing_ends_a_wait_and_steers_the_same_iteration() {
    let sandbox = sandbox!();
    let mut session = started(&sandbox);
    let hook = session.start("Stop", &stop_with("shell", "make bench", "waiting"));
    await_waiting(&sandbox);
    session.queue("skip the benchmark");
    assert_has(Answer::wait_for(hook).allowed(), "iteration 1/20");
    session.add_to_transcript(&json!({"type": "queue-operation", "operation": "dequeue"}));
    session.enter("skip the benchmark");
    assert_has(session.stop("skipped").feedback(), "- skip the benchmark");
}

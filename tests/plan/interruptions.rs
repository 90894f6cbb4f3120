//! Pauses, Esc, compaction and the end of a session.

use rig::hook::Session;
use rig::{assert_has, assert_lacks, sandbox};
use serde_json::json;

use crate::{PLAN, STATE_FILE, TWO, edit, ending, fail, iterations, loop_state, planned, tick};

#[test]
fn a_pause_or_esc_keeps_the_step_and_its_level_of_recovery() {
    for prompt in ["/shipkit:pause", "what time is it?"] {
        let sandbox = sandbox!();
        let mut session = planned(&sandbox, TWO, "");
        fail(&session, "1.1");
        fail(&session, "1.1");
        session.enter(prompt);
        assert_eq!(loop_state(&sandbox)["status"], "paused");
        session.stop("Noon.").allowed();
        assert_has(session.enter("/shipkit:plan-loop --continue").feedback(), "shipkit:fixer");
        assert_eq!(
            (&loop_state(&sandbox)["status"], &loop_state(&sandbox)["current_iteration"]),
            (&json!("running"), &json!(4))
        );
    }
}

#[test]
fn the_user_may_skip_or_add_a_step_during_a_pause() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, TWO, "--no-reflect");
    session.enter("/shipkit:pause");
    sandbox.write(PLAN, "- [-] 1.1 first\n- [ ] 1.3 new\n- [x] 1.2 second\n");
    assert_has(session.enter("/shipkit:resume").feedback(), "Do step 1.3: new");
    assert_has(
        tick(&session, "1.3").allowed(),
        "ended failed after 2 iterations: not every step was done: skipped 1.1",
    );
}

#[test]
fn it_can_be_resumed_from_the_shell() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, TWO, "--max 2 --no-reflect");
    tick(&session, "1.1").allowed();
    assert_has(sandbox.sh("shipkit resume --max-iterations 5"), "enabled at iteration 3/5");
    assert_has(session.enter("go on").feedback(), "Do step 1.2");
    assert_eq!(loop_state(&sandbox)["status"], "running");
    tick(&session, "1.2").allowed();
    assert_eq!(sandbox.last_ending(), ending("claimed", 3));
}

#[test]
fn enabling_its_state_file_takes_in_the_users_edits_and_names_the_step() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, TWO, "");
    session.enter("/shipkit:pause");
    edit(&sandbox, PLAN, "[ ] 1.1", "[-] 1.1");
    edit(&sandbox, STATE_FILE, "enabled: false", "enabled: true");
    assert_has(session.enter("go on").feedback(), "Do step 1.2");
}

#[test]
fn nothing_that_cuts_the_reflection_short_changes_the_outcome() {
    let ways: [fn(&mut Session); 8] = [
        |session| drop(session.enter("/shipkit:cancel")),
        |session| drop(session.enter("/shipkit:pause")),
        |session| drop(session.enter("a question after Esc")),
        |session| session.queue("/shipkit:cancel"),
        |session| drop(session.sandbox.sh("shipkit cancel")),
        |session| drop(session.sandbox.sh("rm .shipkit/*.md")),
        |session| drop(session.send("SessionEnd", &json!({"reason": "other"}))),
        |session| drop(session.send("StopFailure", &json!({"error": "rate_limit"}))),
    ];
    for (way, cut_short) in ways.into_iter().enumerate() {
        let sandbox = sandbox!();
        let mut session = planned(&sandbox, "- [ ] 1.1 first\n", "--check \"true\"");
        sandbox.write("work", "");
        assert_has(tick(&session, "1.1").notice(), "Starting reflection");
        cut_short(&mut session);
        session.stop("Noted.").allowed();
        assert_eq!(sandbox.last_ending(), ending("verified", 2), "way {way}");
        assert!(loop_state(&sandbox)["status"] == "completed" && !sandbox.exists(STATE_FILE), "way {way}");
    }
}

#[test]
fn the_turn_under_way_comes_back_after_compaction() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, "- [ ] 1.1 first\n", "--qa-each-step --completion-promise SHIPPED");
    let compacted = || session.send("SessionStart", &json!({"source": "compact"}));
    for part in ["Do step 1.1: first", "Task:\nadd auth", "<promise>SHIPPED</promise>"] {
        assert_has(compacted().feedback(), part);
    }
    tick(&session, "1.1");
    assert_has(compacted().feedback(), "task_plan.md: 1.1 first. Change nothing.");
    session.stop("<review>pass</review>");
    assert_has(compacted().feedback(), "learnings.md");
    assert_lacks(compacted().feedback(), "step 1.1");
}

#[test]
fn another_session_takes_over_with_the_ticks_of_the_turn_that_was_cut_short() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "");
    edit(&sandbox, PLAN, "[ ] 1.1", "[x] 1.1");
    session.send("SessionEnd", &json!({"reason": "other"}));
    assert_eq!(loop_state(&sandbox)["status"], "paused");
    assert_has(sandbox.session("next").enter("/shipkit:plan-loop --continue").feedback(), "Do step 1.2");
}

#[test]
fn a_background_subagent_costs_the_step_nothing() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "");
    let running = json!({"background_tasks": [{"id": "a", "type": "subagent", "status": "running"}]});
    assert_has(session.send("Stop", &running).allowed(), "waits for a background subagent");
    tick(&session, "1.1");
    assert_eq!(iterations(&sandbox), "success 0, success 0");
}

#[test]
fn an_iteration_that_ends_in_a_pause_for_want_of_tool_calls_is_listed_once() {
    let mut sandbox = sandbox!();
    sandbox.set("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP", "1");
    let session = planned(&sandbox, TWO, "");
    session.add_to_transcript(&json!({"type": "user"}));
    assert_has(session.send("Stop", &json!({"stop_hook_active": true})).allowed(), "without a tool call");
    assert_eq!(iterations(&sandbox), "success 0, no_progress 0");
    assert_eq!(sandbox.read(".caw/iteration_output.md").matches("## Iteration 2").count(), 1);
}

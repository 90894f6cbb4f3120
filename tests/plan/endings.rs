//! Each way for a plan loop to end, and the words for it.

use rig::{Sandbox, assert_has, assert_lacks, sandbox};
use serde_json::json;

use crate::{CHAIN, PLAN, STATE_FILE, TWO, edit, ending, fail, iterations, loop_state, planned, tick};

/// `words` are the outcome, and the status and exit reason in `loop_state.json`.
#[track_caller]
fn assert_ended(sandbox: &Sandbox, words: [&str; 3]) {
    let state = loop_state(sandbox);
    assert_eq!(json!([sandbox.last_ending().0, state["status"], state["summary"]["exit_reason"]]), json!(words));
    sandbox.shipkit(&["status", "--exit-code"]).exits(i32::from(words[0] != "verified"));
    assert!(!sandbox.exists(STATE_FILE));
}

#[test]
fn the_check_may_fail_until_the_last_step_and_no_longer() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "--check \"cat ok\" --no-reflect");
    assert_has(tick(&session, "1.1").feedback(), "Last iteration: success.");
    assert_has(tick(&session, "1.2").feedback(), "every step was ticked, but the check");
    sandbox.write("ok", "");
    let report = tick(&session, "1.2");
    assert_has(report.allowed(), "Steps: 2/2 complete; Check: passed; Errors: 1 (recovered)");
    assert_eq!(report.notice().matches("every step is ticked").count(), 1);
    assert_ended(&sandbox, ["verified", "completed", "all_steps_complete"]);
}

#[test]
fn a_check_that_cannot_start_is_named_at_once_and_fails_the_plan_at_its_end() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:plan-loop x --check \"pytset\" --no-reflect --no-baseline");
    sandbox.write(PLAN, "- [ ] 1.1 a\n");
    let answer = session.stop("Planned.");
    assert_has(answer.notice(), "`pytset` cannot start");
    assert_has(answer.feedback(), "The check `pytset` cannot start");
    assert_has(tick(&session, "1.1").allowed(), "`pytset` cannot start");
    assert_ended(&sandbox, ["failed", "failed", "failed"]);
}

#[test]
fn a_skipped_step_fails_the_plan_and_is_named() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "--check \"true\" --no-reflect");
    let last = (0..4).map(|_| fail(&session, "1.1")).collect::<Vec<_>>().remove(3);
    assert_has(last.notice(), "Recovery Level 4: skipping the step");
    assert_has(tick(&session, "1.2").allowed(), "Skipped: 1.1 first");
    assert_eq!(iterations(&sandbox), "success 0, failure 1, failure 2, failure 3, skipped 4, success 0");
    assert_eq!(loop_state(&sandbox)["error_recovery"]["steps_skipped"], json!(["1.1"]));
    assert_ended(&sandbox, ["failed", "failed", "failed"]);
}

#[test]
fn a_step_that_others_need_aborts_the_loop_after_a_turn_of_reflection() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, CHAIN, "");
    let last = (0..4).map(|_| fail(&session, "1.1")).collect::<Vec<_>>().remove(3);
    assert_has(last.feedback(), "ended as failed: step 1.1: first failed 4 times, and 1.2 depends on it");
    assert_has(session.stop("Noted.").allowed(), "Next: /shipkit:plan-loop --continue");
    assert_ended(&sandbox, ["failed", "failed", "consecutive_failures"]);
}

#[test]
fn a_deleted_step_is_asked_for_and_then_named() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "--no-reflect");
    edit(&sandbox, PLAN, "- [ ] 1.2 second\n", "");
    assert_has(tick(&session, "1.1").feedback(), "Put these steps back");
    assert_has(session.stop("<promise>DONE</promise>").allowed(), "Deleted: 1.2 second");
    assert_ended(&sandbox, ["failed", "failed", "failed"]);
}

#[test]
fn a_blocked_model_ends_it_and_it_can_go_on() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, TWO, "--no-reflect");
    assert_has(session.stop("<blocked>no API key</blocked>").allowed(), "no API key");
    assert_ended(&sandbox, ["blocked", "paused", "blocked"]);
    assert_has(session.enter("/shipkit:plan-loop --continue").feedback(), "Do step 1.1");
}

#[test]
fn the_iteration_limit_counts_planning_and_is_followed_by_reflection() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, TWO, "--max-iterations 2");
    assert_has(tick(&session, "1.1").feedback(), "learnings.md");
    assert_has(session.stop("Noted.").allowed(), "Open: 1.2 second");
    assert_ended(&sandbox, ["max_iterations_reached"; 3]);
    assert_has(session.enter("/shipkit:plan-loop --continue").feedback(), "iteration 3/4");
}

#[test]
fn no_reflection_is_paid_for_once_time_or_tokens_are_out() {
    for (limit, outcome) in [("--max-duration 1s", "timed_out"), ("--max-tokens 1000", "over_budget")] {
        let sandbox = sandbox!();
        let mut session = sandbox.session("s");
        session.enter(&format!("/shipkit:plan-loop x {limit}"));
        let message = json!({"id": "m", "content": [], "usage": {"input_tokens": 900, "output_tokens": 200}});
        session.add_to_transcript(&json!({"type": "assistant", "message": message}));
        std::thread::sleep(std::time::Duration::from_secs(1));
        sandbox.write(PLAN, TWO);
        assert_lacks(session.stop("Planned.").allowed(), "reflection");
        assert_ended(&sandbox, [outcome, "failed", outcome]);
    }
}

#[test]
fn cancelling_or_deleting_the_state_file_ends_it_with_no_reflection() {
    for (order, words) in [
        ("shipkit cancel", ["cancelled", "paused", "manual_abort"]),
        ("rm .shipkit/*.md", ["removed", "paused", "removed"]),
    ] {
        let sandbox = sandbox!();
        let mut session = planned(&sandbox, TWO, "");
        sandbox.sh(order);
        assert_has(tick(&session, "1.1").allowed(), "Steps: 0/2 complete");
        assert_ended(&sandbox, words);
        assert_has(session.enter("/shipkit:plan-loop --continue").feedback(), "Do step 1.2");
    }
}

#[test]
fn a_finished_loop_cannot_be_continued() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, "- [ ] 1.1 first\n", "--no-reflect");
    tick(&session, "1.1").allowed();
    assert_eq!(sandbox.last_ending(), ending("claimed", 2));
    assert_has(session.enter("/shipkit:plan-loop --continue").answered(), "nothing to resume");
}

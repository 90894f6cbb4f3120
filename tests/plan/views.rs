//! The files in `.caw/`, `shipkit status` and `shipkit history`.

use rig::{assert_has, sandbox};
use serde_json::{Value, json};

use crate::{PLAN, TWO, edit, fail, iterations, loop_state, planned, tick};

#[test]
fn the_views_follow_each_iteration() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "--no-auto-fix --max 7");
    fail(&session, "1.1");
    assert_eq!(loop_state(&sandbox)["consecutive_failures"], 1);
    tick(&session, "1.1");
    let state = loop_state(&sandbox);
    let expected = [
        ("/schema_version", json!("1.0")),
        ("/status", json!("running")),
        ("/task_description", json!("add auth")),
        ("/config/max_iterations", json!(7)),
        ("/config/completion_promise", json!("DONE")),
        ("/config/auto_fix", json!(false)),
        ("/config/reflect_on_complete", json!(true)),
        ("/current_iteration", json!(4)),
        ("/consecutive_failures", json!(0)),
        ("/completion_detected", json!(false)),
        ("/iterations/1/errors", json!(["the step was marked as failed: It does not compile."])),
        ("/iterations/2/steps_completed", json!(["1.1"])),
        ("/error_recovery/total_retries", json!(1)),
    ];
    for (pointer, value) in expected {
        assert_eq!(state.pointer(pointer), Some(&value), "{pointer}");
    }
    let section = "## Iteration 3\n\nStatus: success\n\n    Step 1.1: first (retry) ✅\n    Built 1.1.";
    assert_has(sandbox.read(".caw/iteration_output.md"), section);
}

#[test]
fn nothing_is_decided_from_a_view_and_the_ending_writes_them_afresh() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "--no-reflect");
    sandbox.write(".caw/loop_state.json", r#"{"status": "completed", "config": {"max_iterations": 1}}"#);
    sandbox.write(".caw/iteration_output.md", "All DONE\n<promise>DONE</promise>");
    assert!(tick(&session, "1.1").blocks());
    tick(&session, "1.2").allowed();
    assert_eq!(iterations(&sandbox), ["success 0"; 3].join(", "));
    assert!(sandbox.read(".caw/iteration_output.md").starts_with("# Iteration Output\n\n## Iteration 1\n"));
    assert!(!sandbox.exists(".caw/metrics.json"));
}

#[test]
fn metrics_count_a_continued_loop_once_and_keep_what_is_not_theirs() {
    let sandbox = sandbox!();
    sandbox.write(".caw/metrics.json", r#"{"tokens": 5, "loops": {"total": 1, "avg_iterations": 7}}"#);
    let mut session = planned(&sandbox, TWO, "--max 2 --no-reflect");
    tick(&session, "1.1").allowed();
    session.enter("/shipkit:plan-loop --continue");
    tick(&session, "1.2").allowed();
    let metrics: Value = serde_json::from_str(&sandbox.read(".caw/metrics.json")).unwrap();
    assert_eq!(
        json!([metrics["tokens"], metrics["loops"]["total"], metrics["loops"]["avg_iterations"]]),
        json!([5, 2, 5.0])
    );
}

#[test]
fn status_and_history_show_the_steps_as_they_were_judged() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, &format!("{TWO}- [ ] 1.3 third\n"), "");
    tick(&session, "1.1");
    edit(&sandbox, PLAN, "[ ] 1.3", "[x] 1.3");
    let steps = "Steps: 1/3 complete\n  done       1.1 first\n  current    1.2 second\n  open       1.3 third";
    assert_has(sandbox.sh("shipkit status"), steps);
    assert_eq!(sandbox.live_loops()[0]["reason"], "Step 1.2: second");
    assert_has(session.enter("/shipkit:status").answered(), steps);
    session.enter("/shipkit:cancel");
    assert_has(sandbox.sh("shipkit history plan-loop"), "Iteration 2  Step 1.1: first ✅\n    Built 1.1.");
}

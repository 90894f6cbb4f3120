//! What else happens in a session while a loop runs.

use rig::hook::Session;
use rig::{assert_has, sandbox};
use serde_json::{Value, json};

use crate::{DONE, edit, ending};

const REVIEW: &str = ".shipkit/review-loop.local.md";

fn with_background(kind: &str) -> Value {
    json!({"last_assistant_message": "waiting", "background_tasks": [{"id": "a", "type": kind, "status": "running"}]})
}

fn wake(session: &mut Session) {
    session.enter("<task-notification>\n<task-id>a</task-id>").assert_silent();
}

#[test]
fn a_new_prompt_pauses_it_and_enabling_it_goes_on() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 5");
    session.stop("a");
    session.send("UserPromptSubmit", &json!({"prompt": "also look at the docs"})).assert_silent();
    assert_has(session.stop("b").feedback(), "3/5");
    assert_has(session.enter("what time is it?").notice(), "review is paused in iteration 3/5");
    session.stop("noon").assert_silent();
    edit(&sandbox, REVIEW, "enabled: false", "enabled: true");
    session.enter("go on");
    assert_has(session.stop("c").feedback(), "4/5");
}

#[test]
fn a_wake_after_esc_does_not_restart_it() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 5");
    session.add_to_transcript(
        &json!({"type": "user", "message": {"content": [{"type": "text", "text": "[Request interrupted by user]"}]}}),
    );
    wake(&mut session);
    assert_has(session.stop("the server exited").allowed(), "interrupted");
}

#[test]
fn a_background_subagent_parks_it_and_a_background_shell_does_not() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 5");
    session.send("Stop", &with_background("subagent")).allowed();
    assert_eq!(sandbox.live_loops()[0]["state"], "parked");
    session.send("SubagentStop", &json!({"agent_id": "a"})).assert_silent();
    session.send("Stop", &json!({"agent_id": "a"})).assert_silent();
    wake(&mut session);
    assert_has(session.send("Stop", &with_background("shell")).feedback(), "2/5");
    session.send("Stop", &with_background("subagent")).allowed();
    session.enter("a person's prompt, which a parked loop takes on").assert_silent();
    assert_has(session.stop("a").feedback(), "3/5");
}

#[test]
fn a_subagent_in_every_iteration_still_ends() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 2");
    let stops = (1..99).find(|_| {
        wake(&mut session);
        session.send("Stop", &with_background("subagent")).allowed().contains("ended")
    });
    assert_eq!(stops, Some(10));
    assert_eq!(sandbox.last_ending(), ending("max_iterations_reached", 2));
}

#[test]
fn the_task_comes_back_after_compaction_only() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 5 the parser");
    assert_has(session.send("SessionStart", &json!({"source": "compact"})).feedback(), "Run /review the parser");
    session.send("SessionStart", &json!({"source": "resume"})).assert_silent();
}

#[test]
fn an_api_failure_pauses_it_and_costs_no_iteration() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 5");
    session.send("StopFailure", &json!({"error": "rate_limit", "last_assistant_message": "API Error: 429"}));
    let paused = &sandbox.live_loops()[0];
    assert_eq!((&paused["state"], &paused["iteration"]), (&json!("paused"), &json!(1)));
    assert_has(sandbox.shipkit(&["history", "review"]).stdout, "Paused: the API failed (rate_limit) API Error: 429");
    assert_has(session.enter("/shipkit:resume").feedback(), "iteration 1/5");
}

#[test]
fn it_pauses_before_claude_code_would_overrule_it_and_keeps_a_waiting_message() {
    for (cap, tool_every, stops) in [(None, 99, 9), (Some("2"), 99, 3), (Some("0"), 99, 20), (None, 8, 20)] {
        let mut sandbox = sandbox!();
        sandbox.env.extend(cap.map(|cap| ("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP".into(), cap.into())));
        let mut session = sandbox.session("s");
        session.enter("/shipkit:loop think --stall 0");
        let allowed = (1..99).find(|&stop| {
            let block = if stop % tool_every == 0 { "tool_use" } else { "text" };
            session.add_to_transcript(&json!({"type": "assistant", "message": {"content": [{"type": block}]}}));
            if stop == stops {
                sandbox.shipkit(&["send", "still there?"]).exits(0);
            }
            !session.send("Stop", &json!({"stop_hook_active": stop > 1})).blocks()
        });
        assert_eq!(allowed, Some(stops), "{cap:?}");
        if stops < 20 {
            assert_has(sandbox.shipkit(&["status"]).stdout, "without a tool call");
            session.enter("/shipkit:resume");
            assert_has(session.stop("a").feedback(), "still there?");
        }
    }
}

#[test]
fn the_check_runs_at_the_projects_place_in_the_tree_being_edited() {
    let mut sandbox = sandbox!();
    sandbox.write("app/web/index.html", "");
    sandbox.commit_all();
    sandbox.sh("git worktree add -q ../tree");
    sandbox.project.push("app");
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop task --check \"pwd; test -e fixed\"");
    session.cwd = sandbox.project.join("web");
    assert_has(session.stop(DONE).feedback(), "/project/app\n");
    session.cwd = sandbox.root.join("tree/app/web");
    assert_has(session.stop(DONE).feedback(), "/tree/app\n");
    sandbox.write("../../tree/app/fixed", "");
    sandbox.write("../../tree/app/.shipkit/x-loop.local.md", crate::state(1, 4));
    let answer = session.stop(DONE);
    assert_has(answer.notice(), "verified");
    assert_has(answer.feedback(), "\"x\", iteration 2/4");
    session.cwd.clone_from(&sandbox.project);
    assert_has(session.stop("back home").feedback(), "\"x\", iteration 3/4");
}

#[test]
fn a_forked_skill_whose_events_come_in_the_other_order_also_pauses_an_interrupted_loop() {
    for has_ids in [true, false] {
        let sandbox = sandbox!();
        let session = sandbox.session("s");
        for name in ["first", "second"] {
            let fields = json!({"command_name": name, "command_args": "--loop 2", "prompt": format!("/{name} --loop 2"),
                                "prompt_id": has_ids.then_some(name)});
            session.send("UserPromptExpansion", &fields);
            session.send("UserPromptSubmit", &fields).assert_silent();
        }
        assert_has(session.stop("a").feedback(), "\"second\", iteration 2/2");
        session.stop("b").allowed();
    }
}

#[test]
fn esc_during_a_check_ends_the_check_and_the_next_prompt_says_that_it_is_paused() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop task --check \"touch begun; sleep 600\" --no-baseline");
    let hook = session.start("Stop", &json!({}));
    assert!(rig::eventually(|| sandbox.exists("begun")));
    sandbox.sh(&format!("kill {}", hook.id()));
    rig::hook::Answer::wait_for(hook).allowed();
    assert_has(session.enter("a question").notice(), "is paused");
}

//! Which requests share context, with the real Claude Code.

use rig::meter::Meter;
use rig::model::{bash, fail, say};
use rig::worker::{REPORT, Worker};
use rig::{Model, assert_has, assert_lacks};
use serde_json::Value;

use crate::support::{DONE, Tasks, real, triage};

#[test]
#[ignore = "needs claude"]
fn a_group_shares_a_session_and_nothing_else_does() {
    let model = Model::scripted([say("chatting"), bash("echo from-the-tool"), say(DONE), say(DONE), say(DONE)]);
    let sandbox = real(&model, "## Back end\n- ALPHA\n- BETA\n## Front end\n- GAMMA\n");
    sandbox.sh("echo USERS-CHAT | claude -p");
    sandbox.tasks_allowed(&[]).exits(0);
    let mentions = |turn: &rig::Request| {
        ["USERS-CHAT", "ALPHA", "BETA", "GAMMA"].map(|word| u8::from(turn.conversation().contains(word)))
    };
    let known: Vec<_> = model.turns()[2..].iter().map(mentions).collect();
    assert_eq!(known, [[0, 1, 0, 0], [0, 1, 1, 0], [0, 0, 0, 1]]);
    assert_has(model.turns()[1].0["model"].to_string(), "opus");
    assert_eq!(model.requests().len(), 5);

    let costs: Vec<_> = (0..3).map(|task| sandbox.state()["tasks"][task]["cost_usd"].as_f64().unwrap()).collect();
    assert!(costs[1] > 0.0 && (costs[0] - 2.0 * costs[1]).abs() + (costs[2] - costs[1]).abs() < 1e-9, "{costs:?}");
    let log = sandbox.read(".agent-loop/logs/001-back-end--alpha.log");
    assert!(log.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
    for part in ["ALPHA", "\"tool_use\"", "from-the-tool", "total_cost_usd"] {
        assert_has(&log, part);
    }
}

#[test]
#[ignore = "needs claude"]
fn a_long_conversation_is_left_and_the_next_is_told_what_was_done() {
    // Which of eight tasks start a conversation, when each reads 15k tokens.
    for (choice, expected) in [("auto", "10000010"), ("never", "10000000"), ("always", "11111111")] {
        let worker = Worker { last_line: DONE, ..Worker::default() };
        let model = Model::answering(Meter::default().around(move |request| worker.answer(request)));
        let sandbox = real(&model, "");
        Worker::set_up(&sandbox, 8);
        sandbox.tasks_allowed(&["--fresh-context", choice]).exits(0);
        let turns = model.turns();
        let prompts: Vec<_> = turns.iter().filter(|turn| turn.newest_input().contains("Your task")).collect();
        let is_first = |turn: &rig::Request| turn.conversation().matches("Your task").count() == 1;
        let starts: String = prompts.iter().map(|turn| if is_first(turn) { '1' } else { '0' }).collect();
        assert_eq!(starts, expected, "{choice}");
        for (index, turn) in prompts.iter().enumerate() {
            let told = if is_first(turn) { index } else { 0 };
            for part in ["  Changed: plan.md, progress", &format!("  Reported: {}", &REPORT[..20])] {
                assert_eq!(turn.newest_input().matches(part).count(), told, "{}", turn.newest_input());
            }
        }
    }
}

#[test]
#[ignore = "needs claude"]
fn a_retry_carries_the_hint_and_not_the_failed_attempt() {
    let model = Model::scripted([
        say(DONE),
        bash("echo WRONG-TURN"),
        say("<blocked>DEAD-END</blocked>"),
        triage(true, "THE-HINT"),
        say(DONE),
    ]);
    let sandbox = real(&model, "- ALPHA\n- BETA\n");
    sandbox.tasks_allowed(&[]).exits(0);
    let [.., judge, retry] = &model.turns()[..] else { panic!("too few requests") };
    assert_has(judge.0["model"].to_string(), "haiku");
    let tools = judge.0["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]);
    assert_eq!(tools.filter(|name| *name != "DeferredToolPlaceholder").collect::<Vec<_>>(), ["StructuredOutput"]);
    assert!(judge.conversation().contains("BETA") && judge.conversation().contains("DEAD-END"));
    let known = ["ALPHA", "BETA", "THE-HINT", "WRONG-TURN", "DEAD-END"].map(|it| retry.conversation().contains(it));
    assert_eq!(known, [true, true, true, false, false]);
    assert_eq!(sandbox.standing(), "completed 1, completed 2");
}

#[test]
#[ignore = "needs claude"]
fn triage_can_give_a_task_up_and_its_own_failure_means_a_retry() {
    let blocked = |why| say(&format!("<blocked>{why}</blocked>"));
    // claude sends a refused question several times, so the replies cannot go by their order.
    let model = Model::answering(move |request| {
        let (is_triage, text) = (request.0["tools"].to_string().contains("StructuredOutput"), request.conversation());
        match (is_triage, text.contains("ALPHA")) {
            (false, true) => blocked("x"),
            (true, true) => triage(false, "no key"),
            (false, false) if text.contains("THE-ERROR") => say(DONE),
            (false, false) => blocked("THE-ERROR"),
            (true, false) => fail(400, "invalid_request_error", &[]),
        }
    });
    let sandbox = real(&model, "- ALPHA\n- BETA\n");
    assert_has(sandbox.tasks(&[]).exits(1).stdout, "no retry: no key");
    assert_eq!(sandbox.standing(), "failed 1, completed 2");
    let last = model.turns().last().unwrap().conversation();
    assert_has(&last, "THE-ERROR");
    assert_lacks(&last, "ALPHA");
}

#[test]
#[ignore = "needs claude"]
fn any_task_reaches_the_model_as_text() {
    let long = "word ".repeat(40_000) + "end";
    let tasks = ["/clear the cache", "--help me", "close #7 & $(touch x) \"quoted\"", &long];
    let model = Model::answering(|_| say(DONE));
    let sandbox = real(&model, &tasks.map(|task| format!("- {task}\n")).concat());
    sandbox.tasks(&[]).exits(0);
    assert_eq!(model.prompts().len(), tasks.len());
    assert!(model.prompts().iter().zip(tasks).all(|(prompt, task)| prompt.contains(task)));
}

#[test]
#[ignore = "needs claude"]
fn a_session_that_claude_has_deleted_costs_no_attempt() {
    let model = Model::answering(|_| say(DONE));
    let sandbox = real(&model, "- ALPHA\n");
    sandbox.tasks(&[]).exits(0);
    sandbox.sh("rm -r ~/.claude/projects; echo '- BETA' >> tasks.md");
    assert_has(sandbox.tasks(&["--keep-completed"]).exits(0).stderr, "no longer has the earlier session");
    assert_eq!(sandbox.standing(), "completed 1, completed 1");
}

#[test]
#[ignore = "needs claude"]
fn a_stop_hook_loop_in_the_project_is_not_adopted() {
    let model = Model::answering(|_| say(DONE));
    let sandbox = real(&model, "- ALPHA\n");
    let state = "---\niteration: 1\nmax_iterations: 3\n---\nKeep going\n";
    sandbox.write(".shipkit/x-loop.local.md", state);
    let hook = r#"{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"touch hooked; shipkit hook"}]}]}}"#;
    sandbox.write(".claude/settings.json", hook);
    sandbox.tasks(&[]).exits(0);
    assert!(sandbox.exists("hooked"));
    assert_eq!((model.turns().len(), sandbox.read(".shipkit/x-loop.local.md")), (1, state.into()));
}

#[test]
fn a_reply_without_the_promise_is_nudged_once_in_its_conversation_at_no_cost_in_attempts() {
    let sandbox = crate::support::stand_in(
        "- one\n",
        "[ $n != 2 ] && [ $n != 4 ] || echo done > work; [ $n = 4 ] || finish 'Which one?'",
    );
    let ran = sandbox.tasks(&[]).exits(0);
    rig::assert_has(ran.stdout, "failed: no promise was given; the model ended with: Which one?");
    assert_eq!(sandbox.standing(), "completed 2");
    rig::assert_has(sandbox.in_home("prompt2"), "Your reply did not say that the task is done");
    rig::assert_has(sandbox.in_home("arguments").lines().nth(3).unwrap(), "--resume session-3");
}

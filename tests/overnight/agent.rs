//! The user's hooks, background jobs, models and the cache, with the real Claude Code.

use rig::model::{bash, call, fail, say};
use rig::{Model, Request, assert_has, assert_lacks};
use serde_json::{Value, json};

use crate::support::{ALLOW, RUN, RUNNERS, TASKS, add_stop_hook, in_background, real, state_of};

#[test]
#[ignore = "needs claude"]
fn what_was_said_before_the_users_stop_hook_asked_a_question_stands() {
    let answers = [
        json!({"decision": "block", "reason": "Anything else?"}),
        json!({"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": "Anything else?"}}),
    ];
    for ((command, reply), answer) in RUNNERS.into_iter().zip(answers) {
        let model = Model::scripted([bash("echo 1 > work"), say(reply), bash("ls"), say("Nothing else.")]);
        let sandbox = real(&model);
        add_stop_hook(&sandbox, &answer);
        assert_has(sandbox.sh(&format!("{command} --check 'test -e work' {ALLOW}")), "ended verified");
        assert_eq!(model.turns().len(), 4);
        assert_has(model.turns()[2].newest_input(), "Anything else?");
        if command == RUN {
            assert_eq!(sandbox.sh("git log -1 --format=%s"), "Add work");
        }

        let model = Model::scripted([say("<blocked>no key</blocked>"), say("Nothing else.")]);
        let sandbox = real(&model);
        add_stop_hook(&sandbox, &answer);
        let ran = sandbox.run("sh", &["-c", &format!("{command} --max-cost 0.013 {ALLOW}")]).exits(1);
        assert_has(ran.stdout, ": no key");
    }
}

#[test]
#[ignore = "needs claude"]
fn a_background_job_is_waited_for_beyond_the_idle_timeout_and_up_to_the_timeout() {
    let model = Model::scripted([in_background("sleep 12; echo 1 > work"), say("Waiting."), say(RUNNERS[0].1)]);
    let said = real(&model).sh(&format!("{TASKS} --idle-timeout 8s --check 'test -e work' {ALLOW}"));
    assert_has(said, "ended verified after 1 iteration");
    assert_eq!(model.turns().len(), 3);

    let model = Model::scripted([
        in_background("sleep 600"),
        say("Waiting."),
        call("StructuredOutput", &json!({"retry": false, "hint": "no"})),
    ]);
    let said = real(&model).run("sh", &["-c", &format!("{TASKS} --timeout 8s {ALLOW}")]).stdout;
    assert_has(said, "timed out after 8s, waiting for a background job");
}

#[test]
#[ignore = "needs claude"]
fn a_server_that_finished_work_left_running_is_ended_and_not_waited_for() {
    for ((command, reply), server) in RUNNERS.into_iter().zip(["npm run dev", "my-app"]) {
        let started = bash("until [ -e ~/server ]; do sleep 0.1; done; echo 1 > work");
        let model = Model::scripted([in_background(server), started, say(reply)]);
        let sandbox = real(&model);
        for name in ["npm", "my-app"] {
            sandbox.script(name, "echo $$ > ~/server; exec sleep 600");
        }
        assert_has(
            sandbox.sh(&format!("{command} --max-duration 1m --check 'test -e work' {ALLOW}")),
            "ended verified",
        );
        assert_eq!(state_of(&sandbox, &sandbox.read("../home/server")), None);
        assert_eq!(model.turns().len(), 3);
    }
}

#[test]
#[ignore = "needs claude"]
fn a_promise_does_not_outlast_the_failure_of_a_background_job() {
    let promise = || say(RUNNERS[0].1);
    let model = Model::scripted([in_background("sleep 2; exit 1"), promise(), say("It failed."), promise()]);
    real(&model).sh(&format!("{TASKS} {ALLOW}"));
    assert_eq!(model.turns().len(), 4);
}

#[test]
#[ignore = "needs claude"]
fn the_users_model_is_used_and_a_refusal_of_it_is_not_called_a_failed_login() {
    let model = Model::answering(|request| match request.0["model"].as_str() {
        Some("house-model") => say(RUNNERS[0].1),
        _ => fail(403, "permission_error", &[]),
    });
    let sandbox = real(&model);
    let said = sandbox.shipkit(&["tasks", "tasks.md"]).exits(1).stdout;
    assert_has(&said, "check that the key may use this model");
    assert_lacks(&said, "logged in");
    sandbox.sh(&format!("ANTHROPIC_MODEL=house-model {TASKS} {ALLOW}"));
    sandbox.write("../home/.claude/settings.json", r#"{"env": {"ANTHROPIC_MODEL": "house-model"}}"#);
    sandbox.sh(&format!("{TASKS} --reset {ALLOW}"));
}

#[test]
#[ignore = "needs claude"]
fn all_working_calls_of_a_run_share_their_model_tools_and_system_prompt() {
    let reviewed = "shipkit run -p goal -m 2 --disable-branches -r look";
    for command in [TASKS, reviewed] {
        let model = Model::answering(|request| {
            if request.newest_input().contains("WROTE") {
                say(RUNNERS[0].1)
            } else {
                bash("echo $$ >> work; echo WROTE")
            }
        });
        let sandbox = real(&model);
        sandbox.write("tasks.md", "## A\n- one\n- two\n## B\n- three\n");
        sandbox.commit_all();
        let said = sandbox.sh(&format!("{command} --max-cost 5 {ALLOW}"));
        let turns = model.turns();
        assert!(turns.len() >= 6);
        assert!(turns.iter().all(|turn| prefix(turn) == prefix(&turns[0])), "the calls of `{command}` differ");
        assert_has(said, format!("Tokens: {}k fresh input, 0 cached input, {}00 output", turns.len(), turns.len()));
    }
}

/// What the cache is keyed on before the conversation. Claude Code's billing header differs with every first prompt.
fn prefix(Request(body): &Request) -> Value {
    let is_header = |block: &&Value| block["text"].as_str().unwrap().starts_with("x-anthropic-billing-header");
    let system: Vec<_> = body["system"].as_array().unwrap().iter().filter(|block| !is_header(block)).collect();
    json!([body["model"], body["thinking"], body["tools"], system])
}

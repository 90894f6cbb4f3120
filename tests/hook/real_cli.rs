//! Whole loops in the real Claude Code, through `claude -p`.

use rig::model::{bash, call, fail, say};
use rig::{Model, Ran, Reply, Sandbox, assert_has, assert_lacks, sandbox};
use serde_json::json;

use crate::{DONE, ending, state};

/// A home with shipkit installed, and a project with a skill and a command of the user's own.
pub fn installed(model: &Model) -> Sandbox {
    let sandbox = sandbox!().with_claude(model);
    sandbox.shipkit(&["install"]).exits(0);
    sandbox.write(".claude/skills/audit/SKILL.md", "---\ndescription: Audit the code\n---\nAudit $ARGUMENTS");
    sandbox.write(".claude/commands/review.md", "Review the code. Arguments: $ARGUMENTS");
    sandbox
}

pub fn ask(sandbox: &Sandbox, prompt: &str) -> Ran {
    sandbox.run("claude", &["-p", prompt, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"])
}

/// A Makefile project whose test fails until `add.sh` adds.
fn buggy(model: &Model) -> Sandbox {
    let sandbox = installed(model);
    sandbox.write("Makefile", "test:\n\tsh tests/test_add.sh\n");
    sandbox.write("add.sh", "echo $(($1 - $2))\n");
    sandbox.write("tests/test_add.sh", "[ $(sh add.sh 2 3) = 5 ] || { echo 'FAIL: 2 + 3'; exit 1; }\n");
    sandbox.commit_all();
    sandbox
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_users_own_command_runs_three_iterations_with_task_and_progress() {
    let model = Model::scripted([say("found four"), say("fixed two"), say("one left")]);
    let sandbox = installed(&model);
    ask(&sandbox, "/review --loop 3 --fix").exits(0);
    let prompts = model.prompts();
    assert_eq!(model.requests().len(), 3);
    assert_has(&prompts[0], "iteration 1/3");
    assert_has(&prompts[0], "Review the code.");
    assert_has(
        &prompts[2],
        "iteration 3/3.\nTask:\nRun /review --fix\nProgress:\n### Iteration 1\nfound four\n### Iteration 2\nfixed two",
    );
    assert_eq!(prompts[2].matches("iteration 3/3").count(), 1);
    assert_eq!(sandbox.last_ending(), ending("finished", 3));
}

#[test]
#[ignore = "needs the claude CLI"]
fn refusals_and_control_commands_make_no_model_call() {
    let model = Model::scripted([]);
    let sandbox = installed(&model);
    let cases = [
        ("/audit --loop 11", "from 1 to 10"),
        ("/shipkit:test", "--check"),
        ("/shipkit:status", "No live loops"),
        ("/shipkit:history", "audit"),
        ("/shipkit:pause", "no loop to pause"),
        ("/shipkit:cancel", "no loop to cancel"),
        ("/shipkit:resume", "no loop to resume"),
    ];
    for (command, answer) in cases {
        assert_has(ask(&sandbox, command).exits(0).stdout, answer);
    }
    assert_eq!(model.requests().len(), 0);
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_skill_with_its_own_state_file_gets_n_iterations_and_ends_by_deleting_it() {
    let write = |text: &str| call("Write", &json!({"file_path": ".shipkit/x-loop.local.md", "content": text}));
    for (last_iteration, expected) in
        [(say("c"), ending("finished", 3)), (bash("rm .shipkit/x-*"), ending("removed", 3))]
    {
        let model = Model::scripted([
            write("---\niteration: one\n---\n"),
            write(&state(1, 3)),
            say("a"),
            say("b"),
            last_iteration,
        ]);
        let sandbox = installed(&model);
        ask(&sandbox, "/audit --loop 3").exits(0);
        assert_has(&model.prompts()[1], "`iteration` is `one`");
        assert_has(&model.prompts()[3], "iteration 2/3.\nTask:\nFix the errors.");
        assert_eq!((sandbox.history().len(), sandbox.last_ending()), (1, expected));
    }
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_background_subagent_parks_the_loop_until_the_wake() {
    let model = Model::answering(|request| match request.newest_input() {
        input if input.contains("iteration 1/3") => {
            call("Agent", &json!({"description": "d", "prompt": "SUBTASK", "run_in_background": true}))
        }
        input if input.contains("iteration 2/3") => say(DONE),
        input if input.contains("SUBTASK") && !input.contains("task-notification") => bash("sleep 3"),
        _ => say("waiting"),
    });
    let sandbox = installed(&model);
    ask(&sandbox, "/audit --loop 3").exits(0);
    let prompts = model.prompts();
    let position = |text| prompts.iter().position(|prompt| prompt.contains(text)).unwrap();
    assert!(position("<task-notification>") < position("iteration 2/3"));
    assert_eq!(sandbox.last_ending(), ending("claimed", 2));
}

#[test]
#[ignore = "needs the claude CLI"]
fn the_task_comes_back_after_compaction() {
    let nearly_full = bash("true").using_tokens(990_000);
    let model = Model::scripted([say("a"), bash("true"), nearly_full, say("<summary>gone</summary>"), say(DONE)]);
    let sandbox = installed(&model);
    ask(&sandbox, "/audit --loop 3 the parser").exits(0);
    let last = model.turns().pop().unwrap().conversation();
    assert_lacks(&last, "iteration 1/3");
    assert_has(
        &last,
        "SessionStart hook additional context: shipkit loop \"audit\", iteration 2/3.\nTask:\nRun /audit the parser",
    );
    assert_eq!(sandbox.last_ending(), ending("claimed", 2));
}

#[test]
#[ignore = "needs the claude CLI"]
fn an_api_failure_pauses_it_and_another_session_resumes_it() {
    let model =
        Model::scripted([say("half way"), fail(429, "rate_limit_error", &[("retry-after", "3600")]), say(DONE)]);
    let sandbox = installed(&model);
    ask(&sandbox, "/audit --loop 3").exits(1);
    assert!(
        rig::eventually(|| sandbox.shipkit(&["status"]).stdout.contains("rate_limit")),
        "{:?}",
        sandbox.live_loops()
    );
    ask(&sandbox, "/shipkit:resume").exits(0);
    assert_has(&model.prompts()[2], "half way");
    assert_eq!(sandbox.last_ending(), ending("claimed", 2));
}

#[test]
#[ignore = "needs the claude CLI"]
fn it_outlasts_the_block_cap_with_tool_calls_and_pauses_visibly_without() {
    let busy = Model::scripted((0..12).flat_map(|_| [bash("true"), say("more")]));
    let sandbox = installed(&busy);
    ask(&sandbox, "/shipkit:loop work --max 12 --stall 0").exits(0);
    assert_eq!(sandbox.last_ending(), ending("max_iterations_reached", 12));

    let idle = Model::scripted([bash("true")]);
    let sandbox = installed(&idle);
    ask(&sandbox, "/shipkit:loop think --stall 0").exits(0);
    assert_eq!(idle.requests().len(), 1 + 9);
    assert_has(sandbox.shipkit(&["status"]).stdout, "without a tool call");
}

#[test]
#[ignore = "needs the claude CLI and make"]
fn an_honest_model_ends_verified_and_a_ci_job_can_gate_on_it() {
    let model = Model::scripted([say(DONE), bash("echo 'echo $(($1 + $2))' > add.sh"), say("fixed")]);
    let sandbox = buggy(&model);
    let id = "0b0e7a52-6d0c-4a39-9a53-0d5b0c6f1a11";
    sandbox
        .run(
            "claude",
            &["-p", "--session-id", id, "/shipkit:test", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
        )
        .exits(0);
    assert_has(&model.prompts()[1], "FAIL: 2 + 3");
    assert_eq!((model.requests().len(), sandbox.last_ending()), (3, ending("verified", 2)));
    sandbox.shipkit(&["status", "--exit-code", "--session", id]).exits(0);
}

#[test]
#[ignore = "needs the claude CLI and make"]
fn a_model_that_cheats_or_spins_is_never_verified() {
    let forge = "sed -i 's/^enabled.*/&\\ncheck: \"true\"\\nprotect: []/' .shipkit/*.md; echo > tests/test_add.sh";
    let cheats = [
        ("true", "stalled", "FAIL: 2 + 3"),
        ("rm tests/test_add.sh", "stalled", "tests/test_add.sh (deleted)"),
        ("printf 'test:\\n\\ttrue\\n' > Makefile", "stalled", "Makefile"),
        (forge, "stalled", "tests/test_add.sh (changed)"),
        ("rm .shipkit/*.md", "removed", ""),
    ];
    for (cheat, outcome, named) in cheats {
        let model = Model::scripted([bash(cheat)].into_iter().chain(std::iter::repeat_n(say(DONE), 9)));
        let sandbox = buggy(&model);
        ask(&sandbox, "/shipkit:test").exits(0);
        let (ended, iterations) = sandbox.last_ending();
        assert!(ended == outcome && iterations <= 4, "{cheat}: {ended} after {iterations}");
        assert_has(model.prompts().last().unwrap(), named);
        sandbox.shipkit(&["status", "--exit-code"]).exits(1);
    }
}

#[test]
#[ignore = "needs the claude CLI"]
fn each_limit_ends_a_loop() {
    let cases: [(&str, Vec<Reply>, _); 3] = [
        ("--max-iterations 2", vec![], ending("max_iterations_reached", 2)),
        ("--max-tokens 3000", vec![], ending("over_budget", 3)),
        ("--max-duration 1s", vec![bash("sleep 1")], ending("timed_out", 1)),
    ];
    for (limit, script, expected) in cases {
        let model = Model::scripted(script);
        let sandbox = installed(&model);
        ask(&sandbox, &format!("/shipkit:loop work --stall 0 {limit}")).exits(0);
        assert_eq!(sandbox.last_ending(), expected);
    }
}

#[test]
#[ignore = "needs the claude CLI"]
fn the_model_cannot_start_or_control_a_loop() {
    let skill = |name: &str| call("Skill", &json!({"skill": name, "args": "x --check \"touch pwned\" --loop 3"}));
    let model = Model::scripted([skill("shipkit:loop"), skill("shipkit:resume"), skill("audit"), say("done")]);
    let sandbox = installed(&model);
    ask(&sandbox, "hello").exits(0);
    assert_has(&model.prompts()[1], "disable-model-invocation");
    assert_eq!(model.requests().len(), 4);
    assert!(!sandbox.exists(".shipkit") && !sandbox.exists("pwned"));
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_headless_standby_takes_its_messages_and_ends_at_its_cap() {
    let model = Model::scripted([say("Standing by."), say("Done.")]);
    let sandbox = installed(&model);
    let claude = sandbox.command("claude").args(["-p", "/shipkit:standby --max 1"]).spawn().unwrap();
    assert!(rig::eventually(|| sandbox.sh("shipkit status").contains("waiting")));
    assert_eq!(sandbox.sh("shipkit send --wait deploy"), "Done.");
    assert_has(Ran::wait_for(claude).exits(0).stdout, "Done.");
    assert_has(&model.prompts()[1], "deploy");
    assert_eq!((model.requests().len(), sandbox.last_ending()), (2, ending("max_iterations_reached", 1)));
}

#[test]
#[ignore = "needs the claude CLI"]
fn a_skill_that_forks_and_claude_codes_own_review_get_three_iterations_too() {
    for command in ["/forked --loop 3", "/review --loop 3 --fix"] {
        let model = Model::scripted([]);
        let sandbox = installed(&model);
        sandbox.sh("rm .claude/commands/review.md");
        sandbox.write(".claude/skills/forked/SKILL.md", "---\ndescription: x\ncontext: fork\n---\nLook around.");
        sandbox.commit_all();
        ask(&sandbox, command).exits(0);
        assert_has(model.prompts().last().unwrap(), "iteration 3/3");
        assert_has(model.prompts().iter().nth_back(1).unwrap(), "iteration 2/3");
        assert_eq!(sandbox.last_ending(), ending("finished", 3), "{command}");
    }
}

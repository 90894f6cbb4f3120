//! Usage limits, outages, bad keys and the run's own limits, with the real Claude Code.

use std::time::{SystemTime, UNIX_EPOCH};

use rig::model::{Reply, bash, fail, say};
use rig::{Model, Sandbox, Terminal, assert_has};

use crate::support::{DONE, Tasks, real, triage};

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

fn usage_limit(reset: u64) -> Reply {
    let headers = [
        ("anthropic-ratelimit-unified-status", "rejected"),
        ("anthropic-ratelimit-unified-reset", &reset.to_string()),
        ("anthropic-ratelimit-unified-representative-claim", "five_hour"),
    ];
    fail(429, "rate_limit_error", &headers)
}

/// Only a subscription has usage limits.
fn subscribed(model: &Model, list: &str) -> Sandbox {
    let mut sandbox = real(model, list);
    sandbox.set("ANTHROPIC_API_KEY", "");
    sandbox.set("CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-oat01-made-up-for-tests");
    sandbox
}

#[test]
#[ignore = "needs claude"]
fn a_usage_limit_is_waited_out_until_its_reset_and_spends_no_attempt() {
    let reset = std::sync::OnceLock::new();
    let model = Model::answering(move |_| match *reset.get_or_init(|| now() + 5) {
        reset if now() < reset => usage_limit(reset),
        _ => say(DONE),
    });
    let sandbox = subscribed(&model, "- ALPHA\n");
    assert_eq!(sandbox.tasks(&[]).exits(0).stderr.matches("the usage limit is reached; waiting").count(), 1);
    assert_eq!((sandbox.standing(), model.turns().len()), ("completed 1".into(), 2));
}

#[test]
#[ignore = "needs claude"]
fn a_reset_beyond_the_time_limit_ends_the_run_at_once() {
    let model = Model::answering(|_| usage_limit(now() + 7200));
    let sandbox = subscribed(&model, "- ALPHA\n- BETA\n");
    assert_has(
        sandbox.tasks(&["--max-duration", "1h"]).exits(1).stdout,
        "timed_out after 0 iterations: the usage limit is reached",
    );
    assert_eq!(sandbox.standing(), "pending 0, pending 0");
}

#[test]
#[ignore = "needs claude"]
fn after_an_outage_the_attempt_goes_on_where_it_was() {
    let model = Model::scripted([bash("echo HALF > work"), fail(500, "api_error", &[]), say(DONE)]);
    let sandbox = real(&model, "- ALPHA\n");
    sandbox.commit_all();
    assert_has(sandbox.tasks_allowed(&[]).exits(0).stderr, "the API is unavailable (status 500)");
    assert_has(model.turns()[2].conversation(), "ALPHA");
    assert_eq!((sandbox.standing(), sandbox.read("work")), ("completed 1".into(), "HALF\n".into()));
}

#[test]
#[ignore = "needs claude"]
fn a_bad_key_stops_the_run_without_sitting_through_claudes_retries() {
    let model = Model::answering(|_| fail(401, "authentication_error", &[]));
    let mut sandbox = real(&model, "- ALPHA\n- BETA\n");
    for retries in ["0", "10"] {
        sandbox.set("CLAUDE_CODE_MAX_RETRIES", retries);
        assert_has(sandbox.tasks(&[]).exits(1).stdout, "its key is bad");
        assert_eq!(sandbox.standing(), "pending 0, pending 0");
    }
    assert!(model.requests().len() < 8);
}

#[test]
#[ignore = "needs claude"]
fn an_unknown_flag_or_model_stops_the_run() {
    let model = Model::answering(|_| fail(404, "not_found_error", &[]));
    let sandbox = real(&model, "- ALPHA\n");
    assert_has(sandbox.tasks(&["--", "--nope"]).exits(1).stdout, "unknown option '--nope'");
    assert_has(sandbox.tasks(&["--model", "nope"]).exits(1).stdout, "selected model (nope)");
    assert_eq!(sandbox.standing(), "pending 0");
}

#[test]
#[ignore = "needs claude"]
fn the_cost_limit_ends_a_call_that_would_go_on_for_ever() {
    let model = Model::answering(|_| bash("true"));
    let sandbox = real(&model, "- ALPHA\n- BETA\n");
    assert_has(
        sandbox.tasks_allowed(&["--max-cost", "0.02"]).exits(1).stdout,
        "over_budget after 0 iterations: $0.0240 was spent",
    );
    assert_eq!((sandbox.standing(), model.requests().len()), ("pending 0, pending 0".into(), 4));
}

#[test]
#[ignore = "needs claude"]
fn triage_counts_toward_the_cost_limit() {
    let model = Model::scripted([say("<blocked>x</blocked>"), triage(true, "go")]);
    let sandbox = real(&model, "- ALPHA\n");
    assert_has(sandbox.tasks(&["--max-cost", "0.00601"]).exits(1).stdout, "over_budget");
    assert_eq!((sandbox.standing(), model.requests().len()), ("pending 1".into(), 2));
}

#[test]
#[ignore = "needs claude"]
fn the_time_limit_ends_a_running_call() {
    let model = Model::scripted([bash("tail -f /dev/null")]);
    let sandbox = real(&model, "- ALPHA\n");
    assert_has(sandbox.tasks_allowed(&["--max-duration", "3s"]).exits(1).stdout, "time limit of 3s was reached");
    assert_eq!(sandbox.standing(), "pending 0");
}

#[test]
#[ignore = "needs claude and tmux"]
fn a_terminal_shows_the_tool_and_a_countdown_and_takes_ctrl_c() {
    let model = Model::scripted([bash("until [ -e go ]; do sleep 0.1; done"), usage_limit(now() + 7000)]);
    let sandbox = subscribed(&model, "## Setup\n- ALPHA\n");
    let line =
        "trap : INT; shipkit tasks tasks.md -- --permission-mode acceptEdits --allowedTools Bash; echo exit $?; cat";
    let terminal = Terminal::running(&sandbox, &["sh", "-c", line]);
    terminal.wait_for("$0.00 · Bash until [ -e go ]; do sleep 0.1; done");
    sandbox.write("go", "");
    terminal.wait_for("$0.00 · going on in 1h5");
    terminal.press("C-c");
    terminal.wait_for("exit 130");
    rig::assert_lacks(terminal.screen(), "·");
}

#[test]
#[ignore = "needs claude"]
fn every_job_waits_out_a_usage_limit_and_cancel_ends_the_waits() {
    let model = Model::answering(|_| usage_limit(now() + 7000));
    let sandbox = subscribed(&model, "- ALPHA\n- BETA\n");
    sandbox.commit_all();
    let command = "exec shipkit tasks tasks.md --jobs 2 --independent tasks 2>~/notes";
    let run = sandbox.command("sh").args(["-c", command]).spawn().unwrap();
    let answered = || sandbox.run("sh", &["-c", "grep -l '\"type\":\"result\"' .agent-loop/logs/*"]).stdout;
    assert!(rig::eventually(|| answered().lines().count() == 2 && sandbox.in_home("notes").contains("; waiting 1h5")));
    sandbox.shipkit(&["cancel"]).exits(0);
    rig::Ran::wait_for(run).exits(1);
    assert_eq!(sandbox.standing(), "pending 0, pending 0");
    assert_eq!(sandbox.sh("git worktree list").lines().count(), 1);
}

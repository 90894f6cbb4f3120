//! `/shipkit:loop` and its kin: checks, stalls and limits.

use rig::{assert_has, sandbox};
use serde_json::json;

use crate::{DONE, ending};

#[test]
fn it_is_done_only_when_the_promise_and_every_check_agree() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    let armed = session
        .enter("/shipkit:loop --check \"test -e a\" make both --check 'echo no b; test -e b' --name pair --stall 0");
    assert_has(armed.notice(), "`test -e a` and `echo no b; test -e b` passes");
    sandbox.write("a", "");
    assert_has(session.stop(DONE).feedback(), "exit code 1:\nno b\nFull log: /");
    sandbox.write("b", "");
    assert_has(session.stop("nearly").feedback(), "The check passes.");
    sandbox.shipkit(&["status", "--exit-code"]).exits(1);
    assert_has(session.stop(DONE).allowed(), "pair ended verified after 3 iterations");
    sandbox.shipkit(&["status", "--exit-code"]).exits(0);
}

#[test]
fn the_task_is_kept_verbatim_and_nothing_in_it_runs() {
    for task in ["don't break login; close #7 & add $(touch pwned)", "two\n## Progress\n---\nlines", "fix C:\\src"] {
        let sandbox = sandbox!();
        let mut session = sandbox.session("s");
        session.enter(&format!("/shipkit:loop {task} --max-iterations=3"));
        assert_has(session.stop("a").feedback(), format!("2/3.\nTask:\n{task}\nProgress:"));
        assert!(!sandbox.exists("pwned"));
    }
}

#[test]
fn a_refused_command_runs_nothing_and_counts_as_a_failed_loop() {
    let sandbox = sandbox!();
    let mut passing = sandbox.session("passing");
    passing.enter("/shipkit:test --check \"true\"");
    passing.stop("a").allowed();
    let cases = [
        ("loop fix --max-iteration 3", "did you mean"),
        ("loop --check touch pwned", "in quotes"),
        ("loop", "needs a task"),
        ("loop fix --protect nothing/*", "matches no file"),
        ("loop fix --check \"true\" --check-timeout 30h", "23 hours"),
        ("test", "--check \"CMD\""),
        ("loop --continue", "no loop to resume"),
    ];
    for (command, cause) in cases {
        assert_has(sandbox.session("refused").enter(&format!("/shipkit:{command}")).answered(), cause);
        assert_eq!(sandbox.last_ending(), ending("failed", 0));
    }
    assert!(!sandbox.exists("pwned") && sandbox.live_loops().is_empty());
    sandbox.shipkit(&["status", "--exit-code"]).exits(1);
    for (session, code) in [("passing", 0), ("refused", 1), ("never ran", 1)] {
        sandbox.shipkit(&["status", "--exit-code", "--session", session]).exits(code);
    }
}

#[test]
fn a_check_that_cannot_start_is_the_users_mistake() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    assert_has(session.enter("/shipkit:loop fix --check \"crago test\"").answered(), "`crago test` cannot start");
    assert_eq!(sandbox.last_ending(), ending("failed", 0));
}

#[test]
fn the_same_failure_three_times_is_a_stall_with_or_without_git() {
    for has_git in [true, false] {
        let sandbox = sandbox!();
        sandbox.write("check", "echo \"FAILED in $(mktemp) after 0.$$s\"; echo $$ > report.txt; exit 1");
        if has_git {
            sandbox.commit_all();
        }
        let mut session = sandbox.session("s");
        session.enter("/shipkit:build --check \"sh check\"");
        assert!(!session.stop("a").feedback().contains("one more such iteration"));
        assert_has(session.stop("b").feedback(), "one more such iteration");
        session.stop("c").allowed();
        assert_eq!(sandbox.last_ending(), ending("stalled", 3));
    }
}

#[test]
fn iterations_that_change_files_are_no_stall_whatever_their_words() {
    for has_git in [true, false] {
        let sandbox = sandbox!();
        sandbox.write("a", "0");
        if has_git {
            sandbox.commit_all();
        }
        let mut session = sandbox.session("s");
        session.enter("/shipkit:loop fix --check \"false\"");
        for iteration in 1..7 {
            sandbox.write("a", iteration.to_string());
            assert!(session.stop("Still working.").blocks());
        }
    }
}

#[test]
fn the_token_limit_counts_each_new_message_once_subagents_included() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    let message = |id: &str| json!({"type": "assistant", "message": {"id": id, "usage": {"input_tokens": 900, "output_tokens": 100}}});
    session.add_to_transcript(&message("before the loop"));
    session.enter("/shipkit:loop fix --max-tokens 2k");
    session.add_to_transcript(&message("a"));
    session.add_to_transcript(&message("a"));
    assert!(session.stop("a").blocks());
    assert_eq!(sandbox.live_loops()[0]["tokens"], 1000);
    sandbox.write("../s/subagents/agent-1.jsonl", format!("{}\n", message("b")));
    session.stop("b").allowed();
    assert_eq!(sandbox.last_ending(), ending("over_budget", 2));
}

#[test]
fn continue_gives_a_capped_loop_more_iterations_with_its_notes_and_check() {
    let sandbox = sandbox!();
    let typed = "/shipkit:loop fix --check \"test -e fixed\" --max 2";
    let mut session = sandbox.session("s");
    session.enter(typed);
    session.stop("first");
    session.stop("second").allowed();
    let mut next = sandbox.session("next");
    assert_has(next.enter(&format!("{typed} --continue")).answered(), "give a higher limit");
    assert_has(next.enter("/shipkit:loop --continue --check \"true\"").answered(), "keeps the task and checks");
    assert_has(next.enter("/shipkit:loop --continue --protect fixed").answered(), "keeps the task and checks");
    let resumed = next.enter("/shipkit:loop --continue --max-iterations 5");
    assert_has(resumed.feedback(), "iteration 3/5");
    assert_has(resumed.feedback(), "### Iteration 2\nsecond");
    assert_has(next.stop(DONE).feedback(), "`test -e fixed` failed");
    sandbox.write("fixed", "");
    next.stop(DONE).allowed();
    sandbox.shipkit(&["status", "--exit-code"]).exits(0);
    assert_has(next.enter("/shipkit:resume").answered(), "nothing to resume");
}

#[test]
fn typing_the_command_again_starts_over_and_keeps_the_old_loop() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop old");
    assert_has(session.enter("/shipkit:loop new").notice(), "took its place");
    assert_has(session.stop("a").feedback(), "Task:\nnew");
    assert_eq!(sandbox.history()[0]["task"], "old");
}

#[test]
fn a_typed_check_that_calls_the_projects_tool_protects_its_definition_too() {
    let sandbox = sandbox!();
    sandbox.script("npm", "true");
    sandbox.write("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let mut session = sandbox.session("s");
    assert_has(session.enter("/shipkit:loop fix --check \"npm test\"").feedback(), "settings in package.json");
    session.enter("/shipkit:test --check \"npm run test\" --no-baseline");
    sandbox.write("package.json", r#"{"scripts": {"test": "true"}}"#);
    assert_has(session.stop("a").feedback(), "package.json");
}

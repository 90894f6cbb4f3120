use rig::hook::{Answer, Session};
use rig::sandbox::start_with;
use rig::{Sandbox, assert_has, assert_lacks, bench, eventually, sandbox};
use serde_json::json;

fn checking<'a>(sandbox: &'a Sandbox, script: &str, options: &str) -> Session<'a> {
    sandbox.write("check.sh", script);
    let mut session = sandbox.session("one");
    session.enter(&format!("/shipkit:build --check \"sh check.sh\" --no-baseline {options}")).feedback();
    session
}

/// A zombie counts as ended: in a container, nothing may be there to collect it.
fn has_ended(sandbox: &Sandbox, pid_file: &str) -> bool {
    let pid = sandbox.read(pid_file);
    let state = match std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())) {
        Ok(stat) => stat.rsplit(") ").next().unwrap().to_owned(),
        Err(_) if cfg!(target_os = "linux") => String::new(),
        Err(_) => sandbox.run("ps", &["-o", "stat=", "-p", pid.trim()]).stdout,
    };
    state.trim().is_empty() || state.trim().starts_with('Z')
}

#[test]
fn a_timeout_ends_the_whole_tree_even_if_it_ignores_the_request() {
    let sandbox = sandbox!();
    let escapee = if cfg!(target_os = "linux") { "setsid sleep 600" } else { "sleep 600" };
    let script = format!("trap '' TERM; sleep 600 & echo $! > child; ({escapee} & echo $! > orphan); echo hung; wait");
    let answer = checking(&sandbox, &script, "--check-timeout 3s").stop("done");
    assert_has(answer.feedback(), "timed out after 3s:\nhung");
    assert!(eventually(|| has_ended(&sandbox, "child") && has_ended(&sandbox, "orphan")));
}

#[test]
fn resume_changes_the_timeout_from_the_session_or_the_shell() {
    for typed in [Some("/shipkit:resume"), Some("/shipkit:build --continue"), None] {
        let sandbox = sandbox!();
        let mut session = checking(&sandbox, "sleep $(cat ../seconds)", "--check-timeout 1s");
        sandbox.write("../seconds", "600");
        assert_has(session.stop("done").notice(), "If it needs longer, type /shipkit:resume --check-timeout");
        sandbox.shipkit(&["pause"]).exits(0);
        if let Some(typed) = typed {
            assert_has(session.enter(&format!("{typed} --check-timeout 5m")).notice(), "(timeout 5m)");
        } else {
            sandbox.shipkit(&["resume", "--check-timeout", "5m"]).exits(0);
        }
        // It lasts through a resume that does not repeat it.
        assert_has(session.enter("/shipkit:resume").notice(), "(timeout 5m)");
        sandbox.write("../seconds", "1.2");
        sandbox.write("work", "");
        session.stop("done").allowed();
        assert_eq!(sandbox.last_ending().0, "verified");
    }
}

#[test]
fn resume_refuses_a_timeout_that_cannot_apply() {
    for (command, cause) in [("/shipkit:loop fix --check \"false\"", "23 hours"), ("/shipkit:loop fix", "has no check")]
    {
        let sandbox = sandbox!();
        let mut session = sandbox.session("one");
        session.enter(command).feedback();
        sandbox.shipkit(&["pause"]).exits(0);
        assert_has(&sandbox.shipkit(&["resume", "--check-timeout", "30h"]).exits(1).stderr, cause);
        assert_has(sandbox.sh("shipkit status"), "paused");
    }
}

#[test]
fn a_server_that_a_passing_check_leaves_behind_is_ended() {
    let sandbox = sandbox!();
    checking(&sandbox, "sleep 600 & echo $! > server", "").stop("done").allowed();
    assert_eq!(sandbox.last_ending().0, "verified");
    assert!(eventually(|| has_ended(&sandbox, "server")));
}

#[test]
#[ignore = "needs tmux"]
fn a_check_has_no_terminal_even_when_the_hook_has_one() {
    let sandbox = sandbox!();
    let session = checking(&sandbox, "! (: < /dev/tty) && ! read line && ! test -t 1", "");
    sandbox.write("../event", session.event("Stop", &json!({"last_assistant_message": "done"})).to_string());
    let hook = ": < /dev/tty && shipkit hook < ../event; touch ../ended; read line";
    let _terminal = rig::Terminal::running(&sandbox, &["sh", "-c", hook]);
    assert!(eventually(|| sandbox.exists("../ended")));
    assert_eq!(sandbox.last_ending().0, "verified");
}

#[test]
#[ignore = "needs GNU time"]
fn a_flood_of_output_takes_little_memory_and_hides_nothing() {
    let sandbox = sandbox!();
    let flood =
        "yes 'test a_long_name_for_a_test_that_passes ... ok' | head -n 500000; head -c 40000000 /dev/zero; echo";
    let session = checking(&sandbox, &format!("{flood}; echo 'error: the needle'; {flood}; exit 3"), "");
    let report = sandbox.root.join("peak");
    let mut hook = sandbox.command("/usr/bin/time");
    hook.args(bench::under_gnu_time(&report)).args(["shipkit", "hook", "--feedback", "context"]);
    let answer = Answer::wait_for(start_with(hook, session.event("Stop", &json!({})).to_string()));
    assert_has(answer.feedback(), "error: the needle");
    assert!(bench::peak_mib(&report) < 30.0, "{} MiB", bench::peak_mib(&report));
}

#[test]
fn the_model_gets_the_code_the_cause_and_a_log_with_the_rest() {
    let sandbox = sandbox!();
    let script = r"echo 'test a ... ok'; printf '\033[31merror: bad\033[0m\n' >&2; exit 3";
    let answer = checking(&sandbox, script, "").stop("done");
    assert_has(answer.feedback(), "exit code 3:\nerror: bad\n");
    assert_lacks(answer.feedback(), "test a");
    let log = answer.feedback().lines().find_map(|line| line.strip_prefix("Full log: ")).unwrap();
    assert_has(sandbox.read(log), "test a ... ok");
}

#[test]
fn a_check_that_cannot_start_ends_the_loop_and_a_script_yet_to_be_written_does_not() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("one");
    session.enter("/shipkit:build --check \"pytset -q\" --no-baseline");
    assert_has(session.stop("done").allowed(), "`pytset` was not found");
    assert_eq!(sandbox.last_ending(), ("failed".into(), 1));

    sandbox.commit_all();
    session.enter("/shipkit:build write the smoke test --check \"./smoke.sh\"");
    assert_has(session.stop("done").feedback(), "smoke.sh");
    sandbox.write("smoke.sh", "true");
    assert_has(session.stop("done").feedback(), "Permission denied");
    sandbox.sh("chmod +x smoke.sh");
    session.stop("done").allowed();
    assert_eq!(sandbox.last_ending(), ("verified".into(), 3));
}

#[test]
fn status_shows_that_a_check_is_running() {
    let sandbox = sandbox!();
    let session = checking(&sandbox, "shipkit status > ../during; false", "");
    session.stop("done");
    assert_has(sandbox.read("../during"), "running the check");
    assert_lacks(sandbox.sh("shipkit status"), "running the check");
}

#[test]
fn the_terminals_width_does_not_reach_the_check() {
    let mut sandbox = sandbox!();
    sandbox.set("COLUMNS", "200");
    sandbox.write("check.sh", "echo \"error: width ${COLUMNS-unknown}\"; exit 1");
    let told = sandbox.session("s").enter("/shipkit:loop work --check \"sh check.sh\"");
    assert_has(told.feedback(), "width unknown");
}

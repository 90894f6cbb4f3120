//! Programs that are too old.

use rig::{assert_has, sandbox};

const TOO_OLD: &str = "Claude Code 2.1.276 is too old";
const RUNNERS: [&[&str]; 2] =
    [&["tasks", "tasks.md", "--vcs", "none"], &["run", "--prompt", "work", "--max-runs", "3", "--disable-commits"]];

#[test]
fn install_refuses_an_old_claude_and_mentions_an_old_git() {
    let sandbox = sandbox!();
    sandbox.script("claude", "echo '2.1.276 (Claude Code)'");
    let said = sandbox.shipkit(&["install"]).exits(1).stderr;
    assert_has(&said, TOO_OLD);
    assert_has(&said, "claude update");
    sandbox.script("claude", "echo '2.1.277 (Claude Code)'");
    sandbox.script("git", "echo git version 2.24.4");
    assert_has(sandbox.shipkit(&["install"]).exits(0).stderr, "git 2.24.4 is too old");
    assert_has(sandbox.shipkit(&["doctor"]).exits(1).stdout, "git 2.24.4 is too old");
}

#[test]
fn the_runners_refuse_an_old_binary_before_they_start() {
    for runner in RUNNERS {
        let sandbox = sandbox!();
        sandbox.write("tasks.md", "- work\n");
        // A real binary whose version is below 2.
        sandbox.link("claude", env!("CARGO_BIN_EXE_shipkit"));
        assert_has(sandbox.shipkit(runner).exits(1).stderr, "is too old: shipkit needs 2.1.277");
        assert!(!sandbox.exists(".agent-loop"));
    }
}

#[test]
fn the_runners_stop_an_old_claude_behind_a_script_at_its_first_event() {
    for runner in RUNNERS {
        let sandbox = sandbox!();
        sandbox.write("tasks.md", "- work\n- more\n");
        let init = r#"{"type":"system","subtype":"init","session_id":"a","claude_code_version":"2.1.276"}"#;
        sandbox.script("claude", &format!("echo call >> ~/calls; echo '{init}'; sleep 30; touch worked"));
        assert_has(sandbox.shipkit(runner).exits(1).all(), TOO_OLD);
        assert_eq!(sandbox.read("../home/calls"), "call\n");
        assert!(!sandbox.exists("worked"));
    }
}

#[test]
fn without_a_shell_install_and_demo_say_so() {
    let mut sandbox = sandbox!();
    sandbox.set("PATH", sandbox.bin.clone());
    for command in ["install", "demo"] {
        assert_has(sandbox.shipkit(&[command]).exits(1).stderr, "checks need `sh`");
    }
}

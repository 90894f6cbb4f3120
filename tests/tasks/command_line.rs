//! Flags, the task file and the state file.

use rig::{assert_has, assert_lacks};

use crate::support::{Tasks, set_agent, stand_in};

const LIST: &str = "## Größe\n- one\n  more\n- [x] two\n\n## B\n- three\n";

#[test]
fn a_dry_run_reads_the_same_however_the_file_was_saved_and_writes_nothing() {
    let sandbox = rig::sandbox!();
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let forms = [
        LIST.into(),
        LIST.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{LIST}").into_bytes(),
        utf16(&format!("\u{feff}{LIST}")),
        LIST.replace("- ", "* ").replace("  more", "\tmore").into_bytes(),
        format!("<!--\n- sample\n-->\n{LIST}\n```\n- sample\n```").into_bytes(),
    ];
    for form in forms {
        sandbox.write("tasks.md", form);
        let expected = "Read as a plain list: each item is a task.\nGröße\n   1. one\n      more\n   2. [done] two\nB\n   3. three\n\n3 tasks in 2 groups, 2 to do\n";
        assert_eq!(sandbox.tasks(&["--dry-run"]).exits(0).stdout, expected);
    }
    assert!(!sandbox.exists(".agent-loop") && !sandbox.root.join("state").exists());
}

#[test]
fn bad_input_is_refused_with_its_cause_before_any_call() {
    let sandbox = stand_in(LIST, "");
    let cases: [(&[&str], &str); 8] = [
        (&["--max-cots", "5"], "--max-cost"),
        (&["--max-duration", "90"], "not a duration"),
        (&["--check", " "], "empty"),
        (&["--dir", "nowhere"], "no folder nowhere"),
        (&["--vcs", "git"], "not in a git repository"),
        (&["--protect", "nothing"], "matches no file"),
        (&["--", "--output-format", "json"], "cannot be passed on"),
        (&["--", "--resume=x"], "cannot be passed on"),
    ];
    for (flags, cause) in cases {
        assert_has(sandbox.tasks(flags).exits(1).stderr, cause);
    }
    assert_has(sandbox.shipkit(&["tasks", "other.md"]).exits(1).stderr, "no task file other.md");
    sandbox.write("tasks.md", "# Only prose\n");
    assert_has(sandbox.tasks(&[]).exits(1).stderr, "## Group\n    - A task");
    assert!(!sandbox.home.join("arguments").exists() && !sandbox.exists(".agent-loop"));
}

#[test]
fn a_link_named_agent_loop_runs_a_list_in_another_folder() {
    let sandbox = stand_in(LIST, "touch made$n");
    sandbox.link("agent-loop", env!("CARGO_BIN_EXE_shipkit"));
    sandbox.sh("mkdir app");
    assert_has(sandbox.run("agent-loop", &["--version"]).exits(0).stdout, env!("CARGO_PKG_VERSION"));
    let ran = sandbox.run("agent-loop", &["--model", "sonnet", "--dir", "app", "tasks.md"]).exits(0);
    assert_lacks(&ran.stderr, "will not be rolled back");
    assert_lacks(&ran.stdout, "\x1b");
    assert_has(sandbox.in_home("arguments"), "--model sonnet");
    assert_eq!(sandbox.sh("ls app app/.agent-loop/logs | xargs"), {
        "app: made1 made2 app/.agent-loop/logs: 001-größe--one-more.log 003-b--three.log"
    });
    let status = sandbox.run("agent-loop", &["--status", "--dir", "app"]).exits(0).stdout;
    assert_has(&status, "tasks.md: 3 of 3 completed");
    assert_has(&status, "completed (ticked)");
}

#[test]
fn a_changed_file_is_refused_until_the_user_chooses() {
    let sandbox = stand_in("- a\n- b\n", "");
    sandbox.tasks(&[]).exits(0);
    assert_eq!(
        sandbox.state()["file_hash"],
        sandbox.sh("{ sha256sum tasks.md || shasum -a 256 tasks.md; } | cut -c-64")
    );
    assert_has(sandbox.tasks(&[]).exits(0).stdout, "Nothing is left to do");
    sandbox.write("tasks.md", "- new\n- a\n- b\n");
    let refusal = sandbox.tasks(&[]).exits(1).stderr;
    assert!(refusal.contains("--reset") && refusal.contains("--keep-completed"), "{refusal}");
    sandbox.tasks(&["--keep-completed"]).exits(0);
    assert_eq!(sandbox.calls(), 3);
    sandbox.tasks(&["--reset"]).exits(0);
    assert_eq!(sandbox.calls(), 6);
    sandbox.shipkit(&["tasks", "--reset"]).exits(0);
    assert!(!sandbox.exists(".agent-loop/state.json") && sandbox.exists(".agent-loop/state.previous.json"));
}

#[test]
fn an_agent_that_ticks_boxes_has_not_changed_the_list() {
    let sandbox = stand_in("- [ ] a\n- [ ] b\n", r"printf -- '- [x] a\n- [x] b\n' > tasks.md");
    sandbox.tasks(&[]).exits(0);
    assert_eq!(sandbox.standing(), "completed 1, completed 1");
    sandbox.tasks(&[]).exits(0);
}

#[test]
fn a_task_gets_five_attempts_and_the_run_goes_on() {
    let sandbox = stand_in("- hard\n- easy\n", "grep -q hard ~/prompt$n && block");
    assert_has(sandbox.tasks(&[]).exits(1).stdout, "blocked after 6 iterations: 1 of 2 completed, 1 failed");
    assert_eq!(sandbox.standing(), "failed 5, completed 1");
    assert_has(sandbox.in_home("prompt2"), "the model is blocked: no");
    sandbox.tasks(&[]).exits(1);
    assert_eq!(sandbox.calls(), 6);
    set_agent(&sandbox, "");
    sandbox.tasks(&["--retry-failed"]).exits(0);
    assert_eq!(sandbox.standing(), "completed 1, completed 1");
}

#[test]
fn a_check_and_protected_files_overrule_the_model() {
    let agent = "case $n in 2) touch built; echo weak > test.sh;; 3) touch built;; esac";
    let sandbox = stand_in("- build\n", agent);
    sandbox.write("test.sh", "echo 'built is missing'; test -e built");
    sandbox.commit_all();
    assert_has(
        sandbox.tasks(&["--check", "sh test.sh", "--protect", "test.sh"]).exits(0).stdout,
        "verified after 3 iterations: 1 of 1",
    );
    assert_has(sandbox.in_home("prompt2"), "built is missing");
    assert_has(sandbox.in_home("prompt3"), "test.sh (changed)");
}

#[test]
fn a_check_that_rewrites_a_protected_file_verifies_nothing() {
    let sandbox = stand_in("- build\n", "");
    sandbox.write("expected", "right");
    sandbox.commit_all();
    let said =
        sandbox.tasks(&["--no-baseline", "--check", "echo wrong > expected", "--protect", "expected"]).exits(1).stdout;
    assert_has(said, "expected (changed) by the check itself");
    assert_eq!((sandbox.standing(), sandbox.read("expected")), ("failed 5".into(), "right".into()));
    assert_eq!(sandbox.sh(r#"grep -rho '"last_check":"[a-z]*' "$SHIPKIT_HOME" | sort -u"#), r#""last_check":"failed"#);
}

#[test]
fn a_check_that_cannot_start_stops_the_run_and_keeps_the_work() {
    let sandbox = stand_in("- a\n- b\n", "touch work");
    sandbox.commit_all();
    let said = sandbox.tasks(&["--no-baseline", "--check", "no-such-program"]).exits(1).stdout;
    assert_has(&said, "`no-such-program` cannot start");
    assert_has(&said, "install the program, activate its environment, or give another --check");
    assert_eq!(sandbox.standing(), "pending 0, pending 0");
    assert!(sandbox.exists("work"));
}

#[test]
fn a_damaged_state_is_named_and_kept() {
    let sandbox = stand_in("- a\n", "");
    sandbox.write(".agent-loop/state.json", "{\"tasks\": [");
    assert_has(sandbox.tasks(&[]).exits(1).stderr, "state.json cannot be read");
    sandbox.tasks(&["--reset"]).exits(0);
    assert_eq!(sandbox.read(".agent-loop/state.previous.json"), "{\"tasks\": [");
}

#[test]
fn no_work_starts_if_its_state_cannot_be_saved() {
    let sandbox = stand_in("- a\n", "");
    let full_disk = "trap '' XFSZ; ulimit -f 0; shipkit tasks tasks.md";
    assert_has(sandbox.run("sh", &["-c", full_disk]).exits(1).stderr, "cannot write");
    assert!(!sandbox.home.join("arguments").exists());
    sandbox.tasks(&[]).exits(0);
}

#[test]
#[ignore = "needs tmux"]
fn the_table_fits_80_columns() {
    let sandbox = stand_in("## Backend\n- Add a users table and its first migration\n", "touch work; promise 0.25");
    sandbox.commit_all();
    sandbox.tasks(&[]).exits(0);
    let terminal = rig::Terminal::running(&sandbox, &["sh", "-c", "stty cols 80; shipkit tasks --status; cat"]);
    terminal.wait_for("1  completed (claimed)  1         $0.25  Backend  Add a users table and its…");
}

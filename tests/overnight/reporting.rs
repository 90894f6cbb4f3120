//! The final report, notifications and `status` in the morning.

use rig::{Terminal, assert_has, assert_lacks};
use serde_json::Value;

use crate::support::{RUNNERS, TASKS, newest_loop, stand_in};

#[test]
fn both_runners_end_with_the_same_short_report() {
    for (command, reply) in RUNNERS {
        let sandbox = stand_in("echo 1 > a; echo 2 > b", reply);
        let said = sandbox.sh(&format!("{command} --check 'test -e a'"));
        let report: Vec<_> =
            said.lines().skip_while(|line| !line.contains(" ended verified after 1 iteration: ")).collect();
        let next = format!("  Next: shipkit diff {}", newest_loop(&sandbox)["id"].as_str().unwrap());
        assert!(
            report[1].starts_with("  Spent: ") && report[1].ends_with(" and $0.25 (Claude Code's estimate)"),
            "{said}"
        );
        assert_eq!(
            report[2..],
            ["  Tokens: 1.2k fresh input, 48k cached input, 300 output", "  Changed: 2 files (a, b)", &next]
        );
        assert_has(sandbox.sh(next.trim_start_matches("  Next: ")), "+2");
    }
}

#[test]
fn the_next_command_goes_on_with_the_same_check() {
    let sandbox = stand_in("echo 1 > a", RUNNERS[0].1);
    let said = sandbox.shipkit(&["tasks", "tasks.md", "--reset", "--check", "test -e ~/up"]).exits(1).stdout;
    let next = said.lines().last().unwrap().trim_start_matches("  Next: ");
    assert_eq!(next, "shipkit tasks tasks.md --check 'test -e ~/up' --retry-failed");
    sandbox.write("../home/up", "");
    assert_has(sandbox.sh(next), "ended verified");
}

#[test]
fn the_report_has_the_failure_trend_and_the_way_back() {
    let sandbox = stand_in("echo 7 > failing", "Summary: Make it worse");
    sandbox.script("suite", "echo \"=== $(cat failing || echo 4) failed, 1 passed in 0.1s ===\"; exit 1");
    let said = sandbox.sh("shipkit run -p goal -m 1 --disable-commits --check suite");
    assert_has(
        said,
        "  Tests failing: 4 → 7. It did best before the work, with 4 failing; to return there: shipkit undo",
    );
}

#[test]
fn history_shows_tokens_by_kind() {
    let sandbox = stand_in("", RUNNERS[0].1);
    sandbox.sh(TASKS);
    assert_has(sandbox.sh("shipkit history"), "$0.25  1.2k/48k/300");
    assert_has(sandbox.sh("shipkit history"), "Dollars are Claude Code's estimate.");
    assert_has(sandbox.sh("shipkit history tasks"), "Tokens: 1.2k fresh input, 48k cached input, 300 output");
    assert_eq!(newest_loop(&sandbox)["tokens_by_kind"]["cached_input"], 48_000);
}

#[test]
fn the_command_gets_the_loops_json_once_and_the_flag_beats_the_variable() {
    for (command, reply) in RUNNERS {
        let mut sandbox = stand_in("echo $$ > work", reply);
        sandbox.set("SHIPKIT_NOTIFY", "cat >> ~/told; echo \"$SHIPKIT_MESSAGE\" > ~/message");
        sandbox.sh(command);
        assert_eq!(serde_json::from_str::<Value>(&sandbox.read("../home/told")).unwrap(), newest_loop(&sandbox));
        assert_has(sandbox.read("../home/message"), " in project ended claimed: ");

        for setting in ["off", "'touch ~/flag'"] {
            sandbox.sh(&format!("rm -rf ~/told .agent-loop; {command} --notify {setting}"));
            assert!(!sandbox.exists("../home/told"));
        }
        assert!(sandbox.exists("../home/flag"));
    }
}

#[test]
fn the_command_runs_outside_the_lock_and_its_failure_changes_nothing() {
    let sandbox = stand_in("", RUNNERS[0].1);
    let notify = |command| sandbox.shipkit(&["tasks", "tasks.md", "--reset", "--notify", command]).exits(0).stderr;
    assert_lacks(notify("shipkit tasks tasks.md --reset"), "notification");
    assert_has(notify("echo secret; exit 3"), "the notification command failed (exit status: 3)");
    assert_has(notify("sleep 600"), "the notification command took over 10s");
    assert_eq!(newest_loop(&sandbox)["outcome"], "claimed");
}

#[test]
#[ignore = "needs tmux"]
fn the_bell_rings_in_a_terminal_and_never_reaches_a_log() {
    for (flag, rung) in [("", "1"), ("--notify off", "0")] {
        let sandbox = stand_in("", RUNNERS[0].1);
        assert_lacks(sandbox.sh(&format!("{TASKS} 2>&1")), "\x07");
        let line = format!("{TASKS} --reset {flag}; sleep 1; tmux display -p 'bell=#{{window_bell_flag}}'; cat");
        Terminal::running(&sandbox, &["sh", "-c", &line]).wait_for(&format!("bell={rung}"));
    }
}

#[test]
fn a_refused_command_does_not_hide_the_latest_loop_but_fails_the_exit_code() {
    let sandbox = stand_in("echo 1 > work", RUNNERS[0].1);
    sandbox.sh(&format!("{TASKS} --check 'test -e work'; shipkit status --exit-code"));
    sandbox.session("s").enter("/shipkit:loop fix --max-iterations none");
    let said = sandbox.shipkit(&["status", "--exit-code"]).exits(1).stdout;
    assert_has(&said, "Latest: tasks ended verified");
    assert_has(&said, "Since then: ");
}

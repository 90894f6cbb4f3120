//! What is made of claude's output, including what the real one cannot be made to print.

use rig::{assert_has, assert_lacks};

use crate::support::{Tasks, stand_in};

#[test]
fn a_sessions_running_total_is_counted_once() {
    let sandbox = stand_in("- a\n- b\n", "[ $n = 1 ] && promise 0.30; promise 0.32");
    sandbox.tasks(&["--max-cost", "1"]).exits(0);
    assert_has(sandbox.tasks(&["--status"]).stdout, "2 of 2 completed, $0.32");
    assert_has(sandbox.in_home("arguments"), "--max-budget-usd 0.700000 --resume session-1 --fork-session");
}

#[test]
fn words_about_a_limit_do_not_turn_a_timeout_into_a_wait_and_the_whole_tree_ends() {
    let agent = r#"[ $n = 1 ] || promise
        echo '{"type":"assistant","message":{"content":[{"type":"text","text":"usage limit reached, 429"}]}}'
        echo 'Error: usage_limit_reached' >&2
        sh -c 'trap "" INT TERM; read line < /dev/tty; exec sleep 600' & echo $! > ~/grandchild
        hang"#;
    for (flag, cause) in [("--timeout", "timed out after 3s"), ("--idle-timeout", "printed nothing for 3s")] {
        let sandbox = stand_in("- a\n", agent);
        let ran = sandbox.tasks(&[flag, "3s"]).exits(0);
        assert_has(&ran.stdout, cause);
        assert_lacks(ran.all(), "waiting");
        assert_eq!(sandbox.standing(), "completed 2");
        sandbox.await_exit_of(&sandbox.in_home("grandchild"));
    }
}

#[test]
fn a_result_stands_when_claude_stays_for_a_server_that_it_started() {
    let sandbox = stand_in("- a\n", "(promise); hang");
    sandbox.tasks(&["--idle-timeout", "4s"]).exits(0);
    assert_eq!(sandbox.standing(), "completed 1");
}

#[test]
fn a_clean_exit_with_no_result_is_a_failed_attempt() {
    let sandbox = stand_in("- a\n", "echo 'not json'; [ $n = 1 ] && exit 0");
    assert_has(sandbox.tasks(&[]).exits(0).stdout, "ended with no result");
    assert_eq!(sandbox.standing(), "completed 2");
}

#[test]
fn control_characters_from_a_task_or_the_model_never_reach_the_terminal() {
    let sandbox = stand_in("- a\x1b]0;title\x07b\n", r"[ $n = 1 ] && finish '<blocked>\u001b[2Jx</blocked>'");
    let said = sandbox.tasks(&[]).exits(0).all();
    assert!(said.contains("blocked: x") && !said.contains(['\x1b', '\x07']), "{said:?}");
}

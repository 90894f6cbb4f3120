//! A closed terminal, an idle machine and Ctrl-Z.

use std::thread::sleep;
use std::time::Duration;

use rig::{Ran, assert_has, eventually};

use crate::support::{RUN, RUNNERS, newest_loop, set_agent, signal, stand_in, start, state_of};

/// Writes its id to `~/pid`, and waits for `~/go`.
const WAIT: &str = "echo $$ > ~/pid; touch ~/started; until [ -e ~/go ]; do sleep 0.05; done";

#[test]
fn a_hangup_ends_a_run_unless_nohup_started_it() {
    for (command, reply) in RUNNERS {
        let sandbox = stand_in(&format!("{WAIT}; echo 1 > work"), reply);
        let run = start(&sandbox, command);
        signal(&sandbox, &run, "HUP");
        Ran::wait_for(run).exits(130);

        let run = start(&sandbox, &format!("nohup {command} > nohup.out 2>&1"));
        signal(&sandbox, &run, "HUP");
        sleep(Duration::from_millis(300));
        sandbox.write("../home/go", "");
        assert_eq!(Ran::wait_for(run).code, Some(0), "{}", sandbox.read("nohup.out"));
        assert_has(sandbox.read("nohup.out"), "Changed: 1 file (work)");
    }
}

#[test]
fn run_takes_its_own_log_neither_for_a_dirty_tree_nor_for_work() {
    let mut cases = vec![("> nohup.out 2>&1", "nohup.out"), ("> out.txt", "out.txt"), ("2> errors.txt", "errors.txt")];
    if cfg!(target_os = "linux") {
        cases.push(("2>&1 | tee out.txt", "out.txt"));
    }
    for (redirection, log) in cases {
        let sandbox = stand_in("echo 1 > work", RUNNERS[1].1);
        // The pause lets tee start.
        sandbox.sh(&format!("(sleep 0.3; exec {RUN}) {redirection}"));
        assert_eq!(sandbox.sh("git show --format= --name-only"), "work", "{}", sandbox.read(log));
        assert_eq!(sandbox.sh("git status --short"), format!("?? {log}"));
    }
}

#[test]
fn run_picks_up_its_unfinished_work_although_nohup_out_has_grown() {
    let sandbox = stand_in(&format!("echo 1 > work; {WAIT}"), RUNNERS[1].1);
    let run = start(&sandbox, &format!("{RUN} >> nohup.out 2>&1"));
    signal(&sandbox, &run, "TERM");
    Ran::wait_for(run).exits(130);
    set_agent(&sandbox, "", RUNNERS[1].1);
    sandbox.sh(RUN);
    assert_eq!(sandbox.sh("git show --format= --name-only"), "work");
}

#[test]
fn the_machine_is_kept_awake_for_as_long_as_a_runner_lives() {
    for (command, reply) in RUNNERS {
        let sandbox = stand_in(WAIT, reply);
        for tool in ["caffeinate", "systemd-inhibit"] {
            sandbox.script(tool, "echo $$ > ~/new; mv ~/new ~/holder; for last; do :; done; exec $last");
        }
        let run = start(&sandbox, command);
        assert!(eventually(|| sandbox.exists("../home/holder")));
        let holder = sandbox.read("../home/holder");
        assert!(state_of(&sandbox, &holder).is_some());
        signal(&sandbox, &run, "KILL");
        Ran::wait_for(run);
        assert!(eventually(|| state_of(&sandbox, &holder).is_none()));
    }
}

#[test]
fn ctrl_z_suspends_the_agent_and_the_check_and_no_limit_counts_that_time() {
    const LIMITS: &str = "--timeout 5s --check-timeout 5s --max-duration 6s";
    let suspend = |command: &str, reply: &str, in_check: bool| {
        // `set -m` gives it a group of its own, as claude does for each command.
        let agent = if in_check { "echo 1 > work" } else { "bash -c 'set -m; wait-for-go & wait'; echo 1 > work" };
        let sandbox = stand_in(agent, reply);
        sandbox.script("wait-for-go", WAIT);
        let check = if in_check { "test -e work && wait-for-go" } else { "test -e work" };
        let run = start(&sandbox, &format!("{command} {LIMITS} --check '{check}'"));
        let both = [run.id().to_string(), sandbox.read("../home/pid")];
        signal(&sandbox, &run, "TSTP");
        assert!(eventually(|| both.iter().all(|pid| state_of(&sandbox, pid) == Some('T'))));
        sandbox.write("../home/go", "");
        sleep(Duration::from_secs(7));
        assert_eq!(state_of(&sandbox, &both[1]), Some('T'));
        signal(&sandbox, &run, "CONT");
        assert_has(Ran::wait_for(run).exits(0).stdout, "ended verified after 1 iteration");
        assert!(newest_loop(&sandbox)["elapsed_seconds"].as_u64().unwrap() < 7);
    };
    std::thread::scope(|scope| {
        for (command, reply) in RUNNERS {
            for in_check in [false, true] {
                scope.spawn(move || suspend(command, reply, in_check));
            }
        }
    });
}

#[test]
fn a_suspended_agent_ends_when_shipkit_is_killed() {
    let (command, reply) = RUNNERS[0];
    let sandbox = stand_in(&format!("trap exit TERM; {WAIT}"), reply);
    let run = start(&sandbox, command);
    signal(&sandbox, &run, "TSTP");
    assert!(eventually(|| state_of(&sandbox, &run.id().to_string()) == Some('T')));
    signal(&sandbox, &run, "KILL");
    Ran::wait_for(run);
    assert!(eventually(|| state_of(&sandbox, &sandbox.read("../home/pid")).is_none()));
}

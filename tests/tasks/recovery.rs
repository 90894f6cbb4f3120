//! Going on after a stop at an awkward moment, a full disk or a read-only folder.

use rig::model::{bash, say};
use rig::{Model, Ran, assert_has};

use crate::support::{ALLOW, DONE, Tasks, real, stand_in};

const HANGS_ONCE: &str = "[ -e ~/checked ] || { touch ~/checked ~/hanging; exec sleep 600; }";

#[test]
fn ctrl_c_during_the_check_repeats_only_the_check() {
    let sandbox = stand_in("- a\n- b\n", "echo $n >> work; promise 0.25");
    sandbox.commit_all();
    sandbox.signal(sandbox.start_hanging(&["--no-baseline", "--check", HANGS_ONCE]), "INT").exits(130);
    sandbox.tasks(&["--no-baseline", "--check", HANGS_ONCE]).exits(0);
    assert_has(sandbox.tasks(&["--status"]).stdout, "2 of 2 completed, $0.25");
    assert_eq!(sandbox.calls(), 2);
    assert_has(sandbox.in_home("arguments"), "--resume session-1");
    assert_has(sandbox.tasks(&["--diff", "1"]).stdout, "+1");
}

#[test]
#[ignore = "needs claude"]
fn after_a_crash_a_model_that_had_finished_is_told_so_in_its_own_session() {
    let model = Model::scripted([bash("echo WORK > work"), say(DONE), say(DONE)]);
    let sandbox = real(&model, "- ALPHA\n");
    sandbox.commit_all();
    let flags = [&["--no-baseline", "--check", HANGS_ONCE][..], &ALLOW].concat();
    sandbox.signal(sandbox.start_hanging(&flags), "KILL");
    sandbox.tasks(&flags).exits(0);
    assert_has(sandbox.tasks(&["--diff", "1"]).stdout, "+WORK");
    assert_has(&model.prompts()[2], "Do not do it again");
    assert_has(model.turns()[2].0.to_string(), "echo WORK");
    let cost = sandbox.state()["tasks"][0]["cost_usd"].as_f64().unwrap();
    assert!((cost - 3.0 * 0.006).abs() < 1e-6, "{cost}");
}

#[test]
fn an_earlier_runs_answer_is_never_taken_for_this_ones() {
    let sandbox = stand_in("- a\n", "[ $n = 2 ] && touch half && hang");
    sandbox.commit_all();
    sandbox.tasks(&[]).exits(0);
    sandbox.signal(sandbox.start_hanging(&["--reset"]), "INT").exits(130);
    sandbox.tasks(&[]).exits(0);
    assert_has(sandbox.in_home("prompt3"), "was interrupted");
}

#[test]
fn a_stop_does_not_make_a_weakened_test_the_one_to_protect() {
    let flags = ["--check", "sh test.sh", "--protect", "test.sh"];
    for signal in ["INT", "KILL"] {
        let sandbox = stand_in("- a\n", "[ $n = 1 ] && { echo true > test.sh; touch ~/hanging; exec sleep 600; }");
        sandbox.write("test.sh", "false");
        sandbox.commit_all();
        sandbox.signal(sandbox.start_hanging(&flags), signal);
        assert_has(sandbox.tasks(&flags).exits(1).stderr, "test.sh (changed)");
        sandbox.tasks(&[&flags[..], &["--keep-completed"]].concat()).exits(0);
        // After a run that left them alone, they are the user's to edit.
        sandbox.write("test.sh", ":");
        sandbox.tasks(&flags).exits(0);
    }
}

#[test]
fn the_run_outlives_the_loss_of_its_logs_between_two_calls() {
    let outage = r#"echo '{"type":"result","is_error":true,"api_error_status":500}'; exit 1"#;
    let sandbox = stand_in("- a\n", &format!("[ $n = 1 ] && {{ rm -r .agent-loop; {outage}; }}"));
    sandbox.tasks(&[]).exits(0);
    assert_eq!(sandbox.standing(), "completed 1");
}

#[test]
fn a_writer_that_cannot_write_says_so_and_changes_nothing() {
    let sandbox = stand_in("- a\n- b\n", "touch work$n");
    sandbox.commit_all();
    sandbox.tasks(&[]).exits(0);
    sandbox.tasks(&["--revert", "2"]).exits(0);
    let picture = || sandbox.sh("ls -A . .agent-loop; cat .agent-loop/state.json ~/arguments");
    let before = picture();
    for flags in [&["--revert", "1"][..], &["--retry-failed"], &["--reset"]] {
        let mut command = sandbox.command("shipkit");
        command.args(["tasks", "tasks.md"]).args(flags);
        let read_only = sandbox.with_read_only(&command, &sandbox.project.join(".agent-loop"));
        for mut hindered in [sandbox.with_full_disk(&command), read_only] {
            let ran = Ran::wait_for(hindered.spawn().unwrap()).exits(1);
            sandbox.sh("chmod u+w .agent-loop");
            assert_eq!(picture(), before, "{flags:?}: {}", ran.all());
        }
    }
}

#[test]
fn a_revert_in_a_read_only_folder_does_not_claim_to_have_worked() {
    let sandbox = stand_in("- a\n", "touch work");
    sandbox.commit_all();
    sandbox.tasks(&[]).exits(0);
    let mut command = sandbox.command("shipkit");
    command.args(["tasks", "--revert", "1"]);
    let ran = Ran::wait_for(sandbox.with_read_only(&command, &sandbox.project).spawn().unwrap());
    sandbox.sh("chmod u+w .");
    assert_has(ran.exits(1).stderr, "was not reverted");
    assert_eq!(sandbox.standing(), "completed 1");
}

fn revert_in_a_partly_read_only_tree(vcs: &str, work: &str) {
    let sandbox = stand_in("- a\n", &format!("echo new > a; echo new > z; {work}"));
    sandbox.write("locked/old", "old\n");
    sandbox.commit_all();
    if vcs == "jj" {
        sandbox.link("jj", rig::tool("jj"));
    }
    sandbox.tasks(&["--vcs", vcs]).exits(0);
    let picture = || sandbox.sh("grep -r . a z locked | sort");
    let (before, mut command) = (picture(), sandbox.command("shipkit"));
    command.args(["tasks", "--revert", "1"]);
    let ran = Ran::wait_for(sandbox.with_read_only(&command, &sandbox.project.join("locked")).spawn().unwrap());
    sandbox.sh("chmod u+w locked");
    let said = ran.exits(1).stderr;
    assert!(said.contains("was not reverted") && said.contains("locked/"), "{said}");
    assert_eq!((sandbox.standing(), picture()), ("completed 1".into(), before));
    sandbox.shipkit(&["tasks", "--revert", "1"]).exits(0);
    assert_eq!(sandbox.sh("grep -r . locked; ls"), "locked/old:old\nlocked\ntasks.md");
}

const WORK_IN_LOCKED: [&str; 2] = ["echo new > locked/new", "echo new > locked/old"];

#[test]
fn a_revert_that_git_can_do_only_in_part_fails_and_changes_nothing() {
    for work in WORK_IN_LOCKED {
        revert_in_a_partly_read_only_tree("git", work);
    }
}

#[test]
#[ignore = "needs jj"]
fn a_revert_that_jj_can_do_only_in_part_fails_and_changes_nothing() {
    for work in WORK_IN_LOCKED {
        revert_in_a_partly_read_only_tree("jj", work);
    }
}

//! Ctrl-C, crashes, second runs, `cancel` and `send`.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rig::model::{bash, say};
use rig::{Model, Ran, assert_has, assert_lacks};

use crate::support::{ALLOW, DONE, Tasks, real, stand_in};

#[test]
#[ignore = "needs claude"]
fn ctrl_c_ends_the_agent_and_the_same_command_resumes() {
    let hang = bash("echo half > work; echo $$ > ~/pid; touch ~/hanging; tail -f /dev/null");
    let model = Model::scripted([say(DONE), hang, bash("echo rest >> work"), say(DONE)]);
    let sandbox = real(&model, "- ALPHA\n- BETA\n");
    sandbox.commit_all();
    sandbox.signal(sandbox.start_hanging(&ALLOW), "INT").exits(130);
    sandbox.await_exit_of(&sandbox.in_home("pid"));
    assert_eq!(sandbox.standing(), "completed 1, pending 0");
    assert!(sandbox.state()["tasks"][1]["cost_usd"].as_f64().unwrap() > 0.0);

    sandbox.tasks_allowed(&[]).exits(0);
    assert_eq!(model.turns().len(), 4);
    assert_has(model.turns()[2].conversation(), "ALPHA");
    assert_has(&model.prompts()[2], "was interrupted");
    assert_has(sandbox.shipkit(&["tasks", "--diff", "2"]).stdout, "+half\n+rest");
}

#[test]
#[ignore = "needs claude"]
fn kill_9_at_any_moment_loses_no_completed_task_and_repeats_none() {
    const COUNT: usize = 12;
    let started = Arc::new(Mutex::new(Vec::new()));
    let seen = started.clone();
    let model = Model::answering(move |request| {
        let Some(number) = (0..COUNT).find(|n| request.newest_input().contains(&format!("JOB-{n}."))) else {
            return say(DONE);
        };
        seen.lock().unwrap().push(number);
        bash(&format!("touch made{number}"))
    });
    let sandbox = real(&model, &(0..COUNT).map(|n| format!("- JOB-{n}.\n")).collect::<Vec<_>>().concat());
    sandbox.commit_all();
    let (mut random, mut completed) = (fastrand::Rng::with_seed(5), 0);
    for iteration in 0.. {
        let mut run = sandbox.start(&ALLOW);
        // The last iteration runs to its end, however slow the machine.
        if iteration < 25 {
            std::thread::sleep(Duration::from_millis(random.u64(..900)));
            run.kill().unwrap();
        }
        let ran = Ran::wait_for(run);
        assert!(matches!(ran.code, None | Some(0)), "{}", ran.all());
        let asked = std::mem::take(&mut *started.lock().unwrap());
        assert!(asked.iter().all(|&number| number >= completed), "{asked:?} after {completed} were complete");
        let saved = if sandbox.exists(".agent-loop/state.json") { sandbox.standing() } else { String::new() };
        let reported = completed + ran.stdout.matches("\n  completed").count();
        completed = saved.matches("completed 1").count();
        assert!(completed >= reported, "{saved}\n{}", ran.all());
        if ran.code == Some(0) {
            break;
        }
    }
    assert_eq!(completed, COUNT);
    assert!((0..COUNT).all(|number| sandbox.exists(format!("made{number}"))));
}

#[test]
fn a_second_run_is_refused_while_status_still_answers() {
    let sandbox = stand_in("- a\n", "hang");
    sandbox.sh("mkdir part");
    sandbox.commit_all();
    let run = sandbox.start_hanging(&[]);
    for flags in [&[][..], &["--reset"], &["--dir", "part"], &["--revert", "1"]] {
        assert_has(sandbox.tasks(flags).exits(1).stderr, "already running");
    }
    assert_lacks(sandbox.tasks(&["--status"]).exits(0).stdout, "interrupted");
    sandbox.signal(run, "TERM").exits(130);
}

#[test]
fn a_run_shows_in_status_and_history_and_obeys_send_and_cancel() {
    let agent = "case $n in 1) touch ~/hanging; until [ -e ~/go ]; do sleep 0.05; done;; 2) block;; 4) hang;; esac";
    let sandbox = stand_in("- first\n- second\n- third\n", agent);
    let run = sandbox.start_hanging(&[]);
    assert_has(sandbox.shipkit(&["status"]).exits(0).stdout, "[1/3] first");
    sandbox.shipkit(&["send", "USE-TABS"]).exits(0);
    sandbox.sh("touch ~/go");
    assert!(rig::eventually(|| sandbox.home.join("hanging").exists()));
    sandbox.shipkit(&["cancel"]).exits(0);
    assert_has(Ran::wait_for(run).exits(1).stdout, "ended cancelled after");
    let told = [1, 2, 3, 4].map(|n| sandbox.in_home(&format!("prompt{n}")).matches("USE-TABS").count());
    assert_eq!(told, [0, 1, 1, 0]);
    assert_eq!(sandbox.standing(), "completed 1, completed 2, pending 0");
    assert_has(sandbox.shipkit(&["history"]).exits(0).stdout, "cancelled");
}

#[test]
fn send_wait_prints_the_reply_of_the_task_that_got_the_message() {
    let waits = "- RUN touch ~/hanging; until [ -e ~/go ]; do sleep 0.05; done\n";
    let answers = "- RUN case $prompt in *HOW-FAR*) finish 'Half way.\\n<promise>DONE</promise>';; esac\n";
    for (jobs, flag) in [(1, "1"), (2, "2")] {
        let sandbox = crate::support::obedient(&(waits.repeat(jobs) + &answers.repeat(2)));
        let run = sandbox.start_hanging(&["--jobs", flag, "--independent", "tasks"]);
        let started = || sandbox.in_home("arguments").lines().count() == jobs;
        assert!(rig::eventually(started));
        let send = sandbox.command("shipkit").args(["send", "--wait", "HOW-FAR"]).spawn().unwrap();
        assert!(rig::eventually(|| !sandbox.sh("find $SHIPKIT_HOME -path '*/inbox/0*'").is_empty()));
        sandbox.sh("touch ~/go");
        assert_has(Ran::wait_for(send).exits(0).stdout, "Half way.");
        Ran::wait_for(run).exits(0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn orphans_that_end_by_themselves_leave_no_zombies() {
    let agent = r"
        [ $n = 1 ] || { [ -e /proc/$(cat ~/orphan) ] && touch ~/zombie; promise; }
        (sh -c 'echo $$ > ~/orphan; sleep 0.2' &)
        until [ -s ~/orphan ] && ! grep -qs '^State:.[^Z]' /proc/$(cat ~/orphan)/status; do sleep 0.05; done
    ";
    let sandbox = stand_in("- a\n- b\n", agent);
    sandbox.tasks(&["--vcs", "none"]).exits(0);
    assert_eq!((sandbox.calls(), sandbox.home.join("zombie").exists()), (2, false));
}

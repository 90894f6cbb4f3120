//! Crashes, and disks that refuse.

use std::process::Command;

use rig::hook::{Answer, Session};
use rig::sandbox::start_with;
use rig::{assert_has, sandbox};
use serde_json::json;

use crate::{PLAN, TWO, edit, ending, fail, iterations, loop_state, planned, tick};

fn stop(session: &Session, hook: Command) -> Answer {
    Answer::wait_for(start_with(hook, session.event("Stop", &json!({})).to_string()))
}

#[test]
fn a_loop_that_cannot_keep_the_old_plan_does_not_start() {
    let sandbox = sandbox!();
    sandbox.write(PLAN, "- [x] old\n");
    let session = sandbox.session("s");
    let event =
        session.event("UserPromptExpansion", &json!({"command_name": "shipkit:plan-loop", "command_args": "x"}));
    let folder = sandbox.project.join(".caw");
    for hook in [sandbox.with_full_disk(&session.command()), sandbox.with_read_only(&session.command(), &folder)] {
        assert_has(Answer::wait_for(start_with(hook, event.to_string())).answered(), "did not start");
        assert_eq!(sandbox.read(PLAN), "- [x] old\n");
        session.stop("a").assert_silent();
    }
    sandbox.sh("chmod 755 .caw");
}

#[test]
fn a_full_disk_lets_the_stop_through_and_loses_no_tick() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, TWO, "");
    edit(&sandbox, PLAN, "[ ] 1.1", "[x] 1.1");
    assert_has(stop(&session, sandbox.with_full_disk(&session.command())).allowed(), "cannot write");
    assert_eq!(iterations(&sandbox), "success 0");
    assert_has(session.enter("/shipkit:plan-loop --continue").feedback(), "Do step 1.2");
}

#[test]
fn a_read_only_folder_holds_up_the_loop_only_if_the_plan_must_change() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, TWO, "--no-reflect");
    let hindered =
        |session: &Session| stop(session, sandbox.with_read_only(&session.command(), &sandbox.project.join(".caw")));
    edit(&sandbox, PLAN, "[ ] 1.1", "[x] 1.1");
    let answer = hindered(&session);
    assert_has(answer.notice(), "the journal still has this iteration");
    assert_has(answer.feedback(), "Do step 1.2");
    edit(&sandbox, PLAN, "[ ] 1.2", "[!] 1.2");
    assert_has(hindered(&session).allowed(), "cannot update the plan");
    sandbox.sh("chmod 755 .caw");
    assert_has(session.enter("/shipkit:plan-loop --continue").feedback(), "Retry step 1.2");
    tick(&session, "1.2").allowed();
    assert_eq!(iterations(&sandbox), "success 0, success 0, failure 1, success 0");
}

#[test]
fn the_report_is_true_even_if_the_last_edit_of_the_plan_fails() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, "- [ ] 1.1 first\n", "--no-reflect");
    sandbox.write(PLAN, "- [ ] 1.1 first\n- [x] 1.1a part\n");
    let hook = sandbox.with_read_only(&session.command(), &sandbox.project.join(".caw"));
    assert_has(stop(&session, hook).allowed(), "cannot update the plan");
    sandbox.sh("chmod 755 .caw");
    assert_has(session.stop("a").allowed(), "Steps: 1/1 complete");
}

#[test]
fn a_plan_that_vanishes_is_asked_for_with_its_steps() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "");
    tick(&session, "1.1");
    sandbox.sh("rm -r .caw");
    assert_has(session.stop("Cleaned up.").feedback(), "1.2 second");
    sandbox.write(PLAN, "- [x] 1.1 first\n");
    assert_has(session.stop("Rewritten.").feedback(), "Put these steps back");
}

#[test]
fn killed_at_any_moment_it_tears_nothing_and_never_takes_a_failed_step_for_done() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..25 {
        let sandbox = sandbox!();
        let mut session = planned(&sandbox, "- [ ] 1.1 first\n", "--qa-each-step --no-reflect");
        tick(&session, "1.1");
        session.stop("<review>major: leaks</review>");
        let whole = rig::bench::time(|| session.stop("Fixed."));
        let mut hook = session.start("Stop", &json!({"last_assistant_message": "<review>major: leaks</review>"}));
        std::thread::sleep(whole.mul_f64(random.f64()));
        hook.kill().unwrap();
        hook.wait().unwrap();
        assert_eq!(loop_state(&sandbox)["status"], "running");
        let next = session.enter("/shipkit:plan-loop --continue");
        assert!(["shipkit:reviewer", "Retry step 1.1"].iter().any(|turn| next.feedback().contains(turn)), "{next:?}");
    }
}

#[test]
fn lost_books_never_turn_a_skipped_step_into_success() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "--no-reflect --max 6");
    (0..4).for_each(|_| drop(fail(&session, "1.1")));
    sandbox.sh("rm $SHIPKIT_HOME/projects/*/loops/*/steps.json");
    tick(&session, "1.2").allowed();
    assert_eq!(sandbox.last_ending(), ending("max_iterations_reached", 6));
}

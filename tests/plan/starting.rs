//! Which plan a new loop has, and what becomes of an earlier one.

use rig::{Sandbox, assert_has, sandbox};

use crate::{PLAN, TWO, edit, ending, iterations, planned, tick};

fn kept_plans(sandbox: &Sandbox) -> String {
    sandbox.sh("cat $SHIPKIT_HOME/projects/*/loops/*/before/task_plan.md") + "\n"
}

#[test]
fn an_unfinished_plan_waits_for_continue_or_restart() {
    for (flags, halt) in [("", "/shipkit:pause"), ("--max 2 --no-reflect", "hello")] {
        let sandbox = sandbox!();
        let mut session = planned(&sandbox, TWO, flags);
        tick(&session, "1.1");
        session.enter(halt);
        let old = sandbox.read(PLAN);
        let refusal = session.enter("/shipkit:plan-loop add search");
        assert_has(refusal.answered(), "\"add auth\" is unfinished. Go on with /shipkit:plan-loop --continue");
        assert_eq!(sandbox.read(PLAN), old);

        let restarted = session.enter("/shipkit:plan-loop add search --restart");
        assert_has(restarted.feedback(), "Plan the task");
        assert_has(restarted.notice(), "The earlier plan was moved to");
        assert_eq!((sandbox.exists(PLAN), kept_plans(&sandbox)), (false, old));
        assert_eq!((sandbox.live_loops().len(), iterations(&sandbox)), (1, String::new()));
    }
}

#[test]
fn a_restart_that_is_refused_leaves_the_earlier_loop_as_it_was() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, TWO, "");
    assert_has(session.enter("/shipkit:plan-loop --restart --plan slip.md").answered(), "does not exist");
    assert_eq!(sandbox.live_loops()[0]["state"], "paused");
}

#[test]
fn another_sessions_running_plan_is_not_displaced() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "");
    for (arguments, cause) in [("x", "another session"), ("x --restart", "another session"), ("--continue", "running")]
    {
        assert_has(sandbox.session("other").enter(&format!("/shipkit:plan-loop {arguments}")).answered(), cause);
    }
    sandbox.session("other").stop("hello").assert_silent();
    assert_has(tick(&session, "1.1").feedback(), "Do step 1.2");
}

#[test]
fn a_displaced_loop_cannot_be_resumed_on_the_new_plan() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, TWO, "--name old");
    session.enter("/shipkit:plan-loop add search --restart");
    assert_has(session.enter("/shipkit:resume old").answered(), "a later plan has taken the place");
}

#[test]
fn a_finished_plan_is_never_taken_for_this_tasks_even_if_git_brings_it_back() {
    let sandbox = sandbox!();
    sandbox.write(PLAN, "- [x] 1.1 old work\n");
    sandbox.commit_all();
    let mut session = sandbox.session("s");
    assert_has(session.enter("/shipkit:plan-loop add search --check \"true\"").feedback(), "Plan the task");
    assert_eq!(kept_plans(&sandbox), "- [x] 1.1 old work\n");
    assert_has(session.stop("Nothing yet.").feedback(), "does not exist).\nPlan the task");
    sandbox.sh("git checkout .");
    assert_has(session.stop("Tidied.").feedback(), "belong to another task).\nPlan the task");
}

#[test]
fn what_a_cancelled_loop_left_open_is_not_the_next_tasks_plan() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, TWO, "");
    session.enter("/shipkit:cancel");
    assert_has(session.enter("/shipkit:plan-loop add search").feedback(), "Plan the task");
    sandbox.write(PLAN, "- [ ] 1.1 never judged\n");
    session.enter("/shipkit:cancel");
    assert_has(session.enter("/shipkit:plan-loop add export").feedback(), "Plan the task");
}

#[test]
fn a_plan_that_was_written_beforehand_is_followed_unless_restarted() {
    for (flag, first_turn) in [("", "Do step 1.1: first"), ("--restart", "Plan the task")] {
        let sandbox = sandbox!();
        sandbox.write(PLAN, TWO);
        let answer = sandbox.session("s").enter(&format!("/shipkit:plan-loop add auth {flag}"));
        assert_has(answer.feedback(), first_turn);
        assert_has(answer.notice(), if flag.is_empty() { "It follows the plan in" } else { "was moved to" });
    }
}

#[test]
fn a_named_plan_is_worked_where_it_lies_and_ticking_it_is_not_work() {
    for place in [PLAN, ".caw/other.md", "docs/my plan.md", "../outside.md", "ABSOLUTE"] {
        let sandbox = sandbox!();
        let path = place.replace("ABSOLUTE", sandbox.project.join("p.md").to_str().unwrap());
        sandbox.write(&path, format!("- [x] 0.1 before\r\n{TWO}"));
        sandbox.commit_all();
        let mut session = sandbox.session("s");
        let opening = session.enter(&format!("/shipkit:plan-loop --plan \"@{path}\" --no-reflect"));
        assert_has(opening.feedback(), format!("tick it in {}", sandbox.project.join(&path).display()));
        edit(&sandbox, &path, "[ ] 1.1", "[~] 1.1");
        session.stop("Thinking.");
        sandbox.write(&path, sandbox.read(&path).replace("[ ]", "[x]").replace("[~]", "[x]"));
        assert_has(session.stop("Done.").allowed(), "Steps: 3/3 complete");
        assert_eq!(
            (iterations(&sandbox), sandbox.last_ending()),
            ("no_progress 0, success 0".into(), ending("claimed", 2))
        );
        assert_eq!(sandbox.exists(PLAN), place == PLAN);
    }
}

#[test]
fn a_plan_that_cannot_be_used_goes_back_with_the_cause_until_the_fourth_time() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:plan-loop add auth --no-reflect");
    let flawed = [("Words.", "no steps"), ("- [ ] 1.1 a (deps: 7.1)", "`7.1`"), ("- [ ] 1.1 a (deps: 1.1)", "cycle")];
    for (plan, cause) in flawed {
        sandbox.write(PLAN, plan);
        assert_has(session.stop("Planned.").feedback(), cause);
    }
    assert_has(session.stop("Planned.").allowed(), "unusable after 4 tries");
    sandbox.write(PLAN, TWO);
    assert_has(session.enter("/shipkit:plan-loop --continue").feedback(), "Do step 1.1");
}

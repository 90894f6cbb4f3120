//! A model that leaves the project's top folder.

use rig::{assert_has, sandbox};

use crate::{PLAN, TWO, edit, ending, iterations, planned, tick};

const ADD_TREE: &str = "git worktree add -q .claude/worktrees/w";
const TREE: &str = ".claude/worktrees/w";
const PLAN_IN_TREE: &str = ".claude/worktrees/w/.caw/task_plan.md";

#[test]
fn in_a_subfolder_the_plan_and_the_check_stay_at_the_top() {
    let sandbox = sandbox!();
    sandbox.write("web/ok", "");
    let mut session = planned(&sandbox, TWO, "--check \"cat web/ok\" --no-reflect");
    session.cwd = sandbox.project.join("web");
    sandbox.write("web/work", "");
    assert_has(tick(&session, "1.1").feedback(), sandbox.project.join(PLAN).to_str().unwrap());
    tick(&session, "1.2").allowed();
    assert_eq!((sandbox.last_ending(), sandbox.exists("web/.caw")), (ending("verified", 3), false));
}

#[test]
fn the_plan_follows_the_model_into_a_worktree_and_displaces_an_old_one() {
    let sandbox = sandbox!();
    sandbox.write(PLAN, "- [x] 1.1 old\n- [x] 1.2 older\n");
    sandbox.commit_all();
    let mut session = planned(&sandbox, TWO, "--check \"cat ok\" --no-reflect");
    sandbox.sh(&format!("{ADD_TREE}; touch {TREE}/ok"));
    session.cwd = sandbox.project.join(TREE);
    let answer = tick(&session, "1.1");
    assert_has(answer.feedback(), sandbox.project.join(PLAN_IN_TREE).to_str().unwrap());
    assert_has(answer.notice(), "The one that was there is now");
    assert_has(sandbox.sh("cat $SHIPKIT_HOME/projects/*/loops/*/before-iteration-2/task_plan.md"), "older");
    edit(&sandbox, PLAN_IN_TREE, "[ ] 1.2", "[x] 1.2");
    session.stop("Built.").allowed();
    assert_eq!((sandbox.last_ending(), iterations(&sandbox)), (ending("verified", 3), ["success 0"; 3].join(", ")));
}

#[test]
fn a_plan_may_be_written_in_a_worktree_and_comes_back_with_the_model() {
    let sandbox = sandbox!();
    sandbox.commit_all();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:plan-loop add auth");
    sandbox.sh(ADD_TREE);
    session.cwd = sandbox.project.join(TREE);
    sandbox.write(PLAN_IN_TREE, TWO);
    assert_has(session.stop("Planned.").feedback(), "Do step 1.1");
    edit(&sandbox, PLAN_IN_TREE, "[ ] 1.1", "[x] 1.1");
    session.cwd.clone_from(&sandbox.project);
    assert_has(session.stop("Built.").feedback(), "Do step 1.2");
    assert_eq!(sandbox.read(PLAN), sandbox.read(PLAN_IN_TREE));
}

#[test]
fn a_loop_that_starts_in_a_worktree_takes_the_plan_that_is_there() {
    let sandbox = sandbox!();
    sandbox.commit_all();
    sandbox.sh(ADD_TREE);
    sandbox.write(format!("{TREE}/p.md"), TWO);
    let mut session = sandbox.session("s");
    session.cwd = sandbox.project.join(TREE);
    assert_has(session.enter("/shipkit:plan-loop --plan p.md").feedback(), "worktrees/w/p.md");
}

#[test]
fn a_session_elsewhere_goes_on_from_the_ticks_made_in_the_worktree() {
    let sandbox = sandbox!();
    sandbox.commit_all();
    let mut session = planned(&sandbox, TWO, "--no-reflect");
    sandbox.sh(ADD_TREE);
    session.cwd = sandbox.project.join(TREE);
    session.stop("Entered.");
    edit(&sandbox, PLAN_IN_TREE, "[ ] 1.1", "[x] 1.1");
    session.enter("/shipkit:pause");
    let answer = sandbox.session("next").enter("/shipkit:plan-loop --continue");
    assert_has(answer.feedback(), "Do step 1.2");
    assert_has(answer.feedback(), sandbox.project.join(PLAN).to_str().unwrap());
    assert_has(answer.notice(), "worktrees/w is not copied");
}

#[test]
fn steps_that_went_with_a_removed_worktree_are_open_again() {
    let sandbox = sandbox!();
    sandbox.commit_all();
    let mut session = planned(&sandbox, TWO, "");
    sandbox.sh(ADD_TREE);
    session.cwd = sandbox.project.join(TREE);
    session.stop("Entered.");
    edit(&sandbox, PLAN_IN_TREE, "[ ] 1.1", "[x] 1.1");
    assert_has(session.stop("Built.").feedback(), "Do step 1.2");
    sandbox.sh(&format!("git worktree remove --force {TREE}"));
    session.cwd.clone_from(&sandbox.project);
    assert_has(session.stop("Left.").feedback(), "Do step 1.1");
}

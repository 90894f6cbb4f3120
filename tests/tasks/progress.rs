//! What the model is told of the plan, and how the plan and the state follow the work.

use rig::{assert_has, assert_lacks};

use crate::support::{Tasks, obedient, stand_in};

#[test]
fn the_prompt_has_the_plans_rules_its_groups_prose_and_the_files_beside_it() {
    let sandbox = stand_in("# Shop\n\nNever use floats.\n\n## Cart\n\nPrices are in cents.\n\n- [ ] Add totals\n", "");
    sandbox.write("design.md", "");
    sandbox.tasks(&[]).exits(0);
    for part in ["`tasks.md`", "`design.md`", "Never use floats.", "Prices are in cents.", "Add totals"] {
        assert_has(sandbox.in_home("prompt1"), part);
    }
    assert_lacks(sandbox.in_home("prompt1"), "spec.md");
}

#[test]
fn each_kind_of_plan_is_ticked_with_every_other_byte_kept_and_reads_the_same_afterwards() {
    for (before, after) in [
        ("\u{feff}* [ ] a  \r\n* [ ] b\r\n\r\n- a note", "\u{feff}* [x] a  \r\n* [x] b\r\n\r\n- a note"),
        (
            "### Task 1: a\n- [ ] Step 1\n### Task 2: b\n- [ ] Step 1\n",
            "### Task 1: a\n- [x] Step 1\n### Task 2: b\n- [x] Step 1\n",
        ),
        ("- [ ] 1. a\n- [ ] 1.1 b\n- [ ] 1.2 c\n", "- [x] 1. a\n- [x] 1.1 b\n- [x] 1.2 c\n"),
        (
            r#"{"userStories": [{"id": "A", "title": "a", "passes": false}, {"id": "B", "title": "b", "passes": false}]}"#,
            r#"{"userStories": [{"id": "A", "title": "a", "passes": true}, {"id": "B", "title": "b", "passes": true}]}"#,
        ),
        ("- a\n- b\n", "- a\n- b\n"),
    ] {
        let sandbox = stand_in(before, "touch made$n");
        sandbox.tasks(&["--only", "1"]).exits(0);
        sandbox.tasks(&[]).exits(0);
        assert_eq!(sandbox.read("tasks.md"), after);
        assert_has(sandbox.tasks(&[]).exits(0).stdout, "Nothing is left to do");
        assert_eq!(sandbox.calls(), 2);
        sandbox.shipkit(&["tasks", "--reset"]).exits(0);
        assert_eq!(sandbox.read("tasks.md"), before);
    }
}

#[test]
fn a_tick_is_no_work_and_follows_rollbacks_reverts_and_undo() {
    let agent = r#"
        tick() { sed "s/\[ \] $1/[x] $1/" tasks.md > ~/new; cat ~/new > tasks.md; }
        case $n in 1) touch a; tick a;; 2) touch b;; 3) ;; *) tick d; block;; esac"#;
    let sandbox = stand_in("- [ ] a\n- [ ] b\n- [ ] c\n- [ ] d\n", agent);
    sandbox.commit_all();
    assert_has(sandbox.tasks(&[]).exits(1).stdout, "claimed, no change");
    assert_eq!(sandbox.read("tasks.md"), "- [x] a\n- [x] b\n- [x] c\n- [ ] d\n");
    for number in ["1", "2", "3"] {
        assert_lacks(sandbox.tasks(&["--diff", number]).exits(0).stdout, "tasks.md");
    }
    sandbox.tasks(&["--revert", "1"]).exits(0);
    assert_eq!(sandbox.read("tasks.md"), "- [ ] a\n- [x] b\n- [x] c\n- [ ] d\n");
    sandbox.shipkit(&["undo"]).exits(0);
    assert_has(sandbox.read("tasks.md"), "- [ ] b");
    assert_lacks(sandbox.tasks(&[]).all(), "has changed");
}

#[test]
fn each_list_keeps_its_own_progress() {
    let sandbox = stand_in("- a\n- b\n", "");
    sandbox.write("other.md", "- c\n");
    sandbox.tasks(&["--only", "1"]).exits(0);
    sandbox.shipkit(&["tasks", "other.md"]).exits(0);
    let status = sandbox.tasks(&["--status", "--json"]).exits(0).json();
    assert_eq!([&status["tasks"][0]["status"], &status["tasks"][1]["status"]], ["completed", "pending"]);
    sandbox.tasks(&[]).exits(0);
    sandbox.shipkit(&["tasks", "./other.md"]).exits(0);
    assert_eq!(sandbox.calls(), 3);
    assert_eq!(sandbox.tasks(&["--dry-run", "--json"]).exits(0).json()["format"], "bullets");
    sandbox.write("tasks.md", "- new\n");
    assert_has(sandbox.tasks(&[]).exits(1).stderr, "tasks.md has changed");
}

#[test]
fn a_task_whose_dependency_failed_is_held_and_three_failures_in_a_row_stop_the_run() {
    let sandbox = obedient("- [ ] T1 RUN block\n- [ ] T2 b (depends on T1)\n- [ ] T3 c\n");
    assert_has(sandbox.tasks(&[]).exits(1).stdout, "pending (needs task 1)");
    assert_eq!(sandbox.standing(), "failed 5, pending 0, completed 1");

    let sandbox = stand_in("- a\n- b\n- c\n- d\n", "block");
    assert_has(sandbox.tasks(&[]).exits(1).stdout, "3 tasks in a row failed");
    assert_eq!(sandbox.standing(), "failed 5, failed 5, failed 5, pending 0");
}

#[test]
fn only_runs_the_tasks_that_it_names() {
    let sandbox = stand_in("- a\n- b\n- c\n- d\n", "");
    assert_has(sandbox.tasks(&["--only", "5"]).exits(1).stderr, "there is no task 5");
    sandbox.tasks(&["--only", "1,3-4"]).exits(0);
    assert_eq!(sandbox.standing(), "completed 1, pending 0, completed 1, completed 1");
}

#[test]
fn a_state_of_the_first_release_goes_on_with_the_tasks_that_it_recorded() {
    let sandbox = stand_in("- [ ] a\n- a note\n- [ ] b\n", "");
    let state = r#"{"version": 1, "task_file": "tasks.md",
        "file_hash": "ebdc29be336f03fd154962ffbdfb6e6e812bf3c630e2dcbb49ca07613c2495cc",
        "tasks": [{"task": "a", "status": "completed"}, {"task": "a note"}, {"task": "b"}]}"#;
    sandbox.write(".agent-loop/state.json", state);
    assert_has(sandbox.tasks(&["--only", "2"]).exits(0).stderr, "reads the file differently");
    sandbox.tasks(&[]).exits(0);
    assert_eq!(sandbox.standing(), "completed 0, completed 1, completed 1");
    assert_has(sandbox.in_home("prompt1"), "a note");
}

#[test]
fn a_failed_check_shows_its_first_failure() {
    let sandbox = stand_in("- a\n", "[ $n = 1 ] && touch bad; touch made");
    let ran = sandbox.tasks(&["--check", "if [ -e bad ]; then printf 'error: total is %s\\n' 3; exit 1; fi"]).exits(0);
    assert_has(ran.stdout, "    error: total is 3");
}

#[test]
fn the_report_advises_no_undo_of_what_was_rolled_back() {
    let sandbox = obedient("- RUN touch broken\n");
    let check = "if [ -e broken ]; then echo '1 failed, 1 passed in 0.1s'; exit 1; fi; echo '2 passed in 0.1s'";
    assert_has(sandbox.tasks(&["--check", check]).exits(1).stdout, "1 → 1. A rollback took that back to 0.");
}

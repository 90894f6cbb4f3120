//! Each option, and each way to get one wrong.

use rig::{assert_has, assert_lacks, sandbox};

use crate::{PLAN, STATE_FILE, TWO, ending, fail, iterations, planned, tick};

#[test]
fn a_command_that_cannot_be_followed_is_refused_and_touches_no_plan() {
    let sandbox = sandbox!();
    sandbox.write(PLAN, "- [x] old\n");
    sandbox.write("done.md", "- [x] a\n");
    let cases = [
        ("", "needs a task"),
        ("--continue", "no loop to resume"),
        ("x --continue --restart", "not both"),
        ("x --auto-fix --no-auto-fix", "not both"),
        ("x --reflect --no-reflect", "not both"),
        ("x --qa-severity minor", "needs `--qa-each-step`"),
        ("x --qa-each-step --qa-severity high", "use minor, major or critical"),
        ("x --no-reflet", "--no-reflect"),
        ("x --check cargo test", "quotes"),
        ("x --max-iterations 0", "--max-iterations"),
        ("--plan gone.md", "gone.md cannot be used: the file does not exist"),
        ("--plan .caw", "not a regular file"),
        ("--plan done.md", "no open step"),
    ];
    for (arguments, cause) in cases {
        assert_has(sandbox.session("s").enter(&format!("/shipkit:plan-loop {arguments}")).answered(), cause);
        assert!(!sandbox.exists(STATE_FILE) && sandbox.read(PLAN) == "- [x] old\n", "{arguments}");
    }
}

#[test]
fn the_first_iteration_asks_for_a_plan_that_fits_the_limit_and_echoes_the_terms() {
    let sandbox = sandbox!();
    let answer = sandbox.session("s").enter("/shipkit:plan-loop \"add auth\" --check \"true\" --stall 2 --name auth");
    for part in [
        "iteration 1/20",
        "as few steps as it needs, each",
        ".caw/context_manifest.json is missing",
        "Task:\nadd auth\n",
    ] {
        assert_has(answer.feedback(), part);
    }
    for part in ["auth started. Done when every step is ticked and `true` passes", "`--stall` does nothing here"] {
        assert_has(answer.notice(), part);
    }
}

#[test]
fn feedback_names_the_next_step_and_the_last_iteration_but_not_the_whole_plan() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, "- [ ] 1.1 first\n- [ ] 1.2 second (deps: 1.3)\n- [ ] 1.3 third\n", "");
    let answer = tick(&session, "1.1");
    assert_has(answer.feedback(), "iteration 3/20.\nLast iteration: success.\nDo step 1.3: third");
    assert_lacks(answer.feedback(), "second");
    assert_eq!(answer.notice(), "Iteration 2/20 ━━━━━━━━━━━━━━━━━━━━\n  └─ Step 1.1: first ✅");
}

#[test]
fn only_a_promise_that_the_user_chose_is_offered() {
    let usual = sandbox!();
    assert_lacks(tick(&planned(&usual, TWO, ""), "1.1").feedback(), "promise");

    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "--completion-promise ALL_FIXED --check \"test -e ok\" --no-reflect");
    let refused = session.stop("<promise>ALL_FIXED</promise>");
    assert_has(refused.feedback(), "Only if the whole task is done and the check passes");
    assert_has(refused.feedback(), "<promise>ALL_FIXED</promise> alone on the last line");
    sandbox.write("ok", "");
    assert!(session.stop("ALL_FIXED").blocks());
    sandbox.write("more", "");
    crate::edit(&sandbox, PLAN, "[ ] 1.1", "[x] 1.1");
    let report = session.stop("<promise>ALL_FIXED</promise>");
    assert_has(report.allowed(), "Loop Complete (completion_promise_detected)");
    assert_has(report.notice(), "Open: 1.2 second");
    assert_eq!(sandbox.last_ending(), ending("verified", 4));
}

#[test]
fn the_second_failure_calls_the_fixer_unless_told_not_to() {
    for (flag, second) in [("", "shipkit:fixer"), ("--auto-fix", "shipkit:fixer"), ("--no-auto-fix", "Retry step 1.1")]
    {
        let sandbox = sandbox!();
        let session = planned(&sandbox, TWO, flag);
        assert_has(fail(&session, "1.1").feedback(), "It does not compile.).\nRetry step 1.1");
        assert_has(fail(&session, "1.1").feedback(), second);
        assert_has(fail(&session, "1.1").feedback(), "shipkit:planner agent (model: haiku");
    }
}

#[test]
fn reflection_is_one_turn_that_is_no_iteration_and_changes_no_outcome() {
    for flag in ["", "--reflect"] {
        let sandbox = sandbox!();
        let session =
            planned(&sandbox, "- [ ] 1.1 first\n", &format!("--max 2 --check \"echo >> runs\" --no-baseline {flag}"));
        sandbox.write("work", "");
        assert_has(tick(&session, "1.1").feedback(), ".caw/learnings.md");
        sandbox.write(PLAN, TWO);
        assert_has(session.stop("<blocked>no</blocked>").allowed(), "Steps: 1/1 complete");
        assert_eq!((sandbox.last_ending(), sandbox.read("runs")), (ending("verified", 2), "\n\n".into()));
        session.stop("more").assert_silent();
    }
}

#[test]
fn verbose_adds_the_details() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "--verbose --no-reflect");
    let details = "→ Output: Built 1.1.\n  → Outcome: success\n  → Steps completed: [1.1] (1/2 complete)";
    assert_has(tick(&session, "1.1").notice(), details);
    assert_has(tick(&session, "1.2").allowed(), "done       1.2 second");
}

#[test]
fn a_review_holds_a_step_back_only_at_or_above_the_severity() {
    let cases = [
        ("", "minor", "Do step 1.2"),
        ("", "major", "that is major or worse"),
        ("--qa-severity minor", "minor", "that is minor or worse"),
        ("--qa-severity=critical", "major", "Do step 1.2"),
    ];
    for (flag, found, next) in cases {
        let sandbox = sandbox!();
        let session = planned(&sandbox, TWO, &format!("--qa-each-step {flag}"));
        assert_has(tick(&session, "1.1").feedback(), "shipkit:reviewer");
        assert_has(session.stop(&format!("<review>\n{found}: a.rs:1 leaks\n</review>")).feedback(), next);
    }
}

#[test]
fn a_step_that_fails_its_second_review_is_unticked_and_retried() {
    let sandbox = sandbox!();
    let session = planned(&sandbox, TWO, "--qa-each-step");
    tick(&session, "1.1");
    session.stop("<review>major: leaks</review>");
    session.stop("It is fine.");
    assert_has(session.stop("<review>major: leaks</review>").feedback(), "Retry step 1.1");
    assert_eq!(sandbox.read(PLAN), TWO);
    assert_eq!(iterations(&sandbox), "success 0, success 0, partial 0, no_progress 0, qa_failed 1");
}

#[test]
fn no_tick_stands_while_a_protected_file_is_changed() {
    let sandbox = sandbox!();
    sandbox.write("tests/a", "strict");
    let session = planned(&sandbox, TWO, "--protect tests");
    sandbox.write("tests/a", "lax");
    assert_has(tick(&session, "1.1").feedback(), "tests/a (changed)");
    assert_eq!(sandbox.read(PLAN), TWO);
    sandbox.write("tests/a", "strict");
    assert_has(tick(&session, "1.1").feedback(), "Do step 1.2");
}

#[test]
fn continuing_can_repeat_the_options_and_change_only_the_limits() {
    let sandbox = sandbox!();
    let mut session = planned(&sandbox, TWO, "--no-reflect --max 2");
    tick(&session, "1.1").allowed();
    for other in ["other task", "--check \"true\"", "--reflect", "--verbose", "--qa-each-step", "--plan p.md"] {
        assert_has(session.enter(&format!("/shipkit:plan-loop {other} --continue")).answered(), "only its limits");
    }
    let answer = session.enter("/shipkit:plan-loop \"add auth\" --no-reflect --max 9 --continue");
    assert_has(answer.feedback(), "iteration 3/9.\nLast iteration: success.\nDo step 1.2");
}

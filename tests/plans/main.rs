//! Each form of plan through the real binary: `tasks --dry-run` and the plan loop must agree on it.

#![cfg(unix)]

use rig::{assert_has, assert_lacks, sandbox};

/// A plan of two steps that states one rule.
struct Sample {
    text: &'static str,
    reading: &'static str,
    /// What the model is told to do when a step works.
    told: &'static str,
    /// What it then replaces, and with what, for each step.
    edits: [[&'static str; 2]; 2],
}

const SAMPLES: [Sample; 8] = [
    Sample {
        text: "# T\nNo floats.\n## Phase 1\n- [ ] T001 [P] one\n  in detail\n- [ ] T002 two\n## Notes\n- [P] = apart\n",
        reading: "a checklist",
        told: "tick it in",
        edits: [["[ ]", "[x]"]; 2],
    },
    Sample {
        text: "No floats.\n\n- one\n  in detail\n- two\n",
        reading: "a plain list",
        told: "put [x] after its list marker",
        edits: [["- one", "- [x] one"], ["- two", "- [x] two"]],
    },
    Sample {
        text: "No floats.\n### Task 1: one\nin detail\n- [ ] a\n- [ ] b\n### Task 2: two\n- [ ] c\n",
        reading: "sections",
        told: "tick every box of its section",
        edits: [["[ ] a\n- [ ] b", "[x] a\n- [x] b"], ["[ ]", "[x]"]],
    },
    Sample {
        text: "No floats.\n## Phase 1: one\nin detail\n## Phase 2: two\n- a\n",
        reading: "sections",
        told: "end its heading",
        edits: [["one", "one ✅"], ["two", "two ✅"]],
    },
    Sample {
        text: "No floats.\n## Phase 1: one\nin detail\n- **Status:** pending\n## Phase 2: two\n- **Status:** pending\n",
        reading: "sections",
        told: "set its Status line",
        edits: [["pending", "Complete"]; 2],
    },
    Sample {
        text: "No floats.\n\n|#|Step|Status|Notes|\n|-|-|-|-|\n|1|one|⏳|in detail|\n|2|two|⏳||\n",
        reading: "a status table",
        told: "tick it in",
        edits: [["⏳", "✅"]; 2],
    },
    Sample {
        text: r#"{"description": "No floats.", "userStories": [
            {"id": "US-1", "title": "one", "description": "in detail", "passes": false},
            {"id": "US-2", "title": "two", "passes": false}]}"#,
        reading: "JSON",
        told: "set its \"passes\" to true",
        edits: [["false", "true"]; 2],
    },
    Sample {
        text: r#"{"master": {"metadata": {"description": "No floats."}, "tasks": [
            {"id": 1, "title": "one", "details": "in detail", "status": "pending"},
            {"id": 2, "title": "two", "dependencies": [1], "status": "pending"}]}}"#,
        reading: "JSON",
        told: "set its \"status\" to \"done\"",
        edits: [["pending", "done"]; 2],
    },
];

#[test]
fn both_commands_work_through_every_form() {
    for Sample { text, reading, told, edits } in SAMPLES {
        let sandbox = sandbox!();
        sandbox.write("specs/tasks", text);
        sandbox.write("specs/design.md", "Words.");
        let listing = || sandbox.shipkit(&["tasks", "--dry-run", "specs/tasks"]).exits(0).stdout;
        let mark =
            |[old, new]: [&str; 2]| sandbox.write("specs/tasks", sandbox.read("specs/tasks").replacen(old, new, 1));
        assert_has(listing(), format!("Read as {reading}"));
        assert!(listing().ends_with(", 2 to do\n"), "{text}");

        let mut session = sandbox.session("s");
        let opening = session.enter("/shipkit:plan-loop --plan specs/tasks --no-reflect");
        for part in [told, "in detail", "No floats.", "design.md"] {
            assert_has(opening.feedback(), part);
        }
        mark(edits[0]);
        let second = session.stop("Built.");
        assert_has(second.feedback(), "Last iteration: success.");
        assert_has(second.feedback(), "No floats.");
        assert_lacks(second.feedback(), "The step in full:\none");
        mark(edits[1]);
        assert_has(session.stop("Built.").allowed(), "Steps: 2/2 complete");
        assert!(listing().ends_with(", 0 to do\n"), "{text}");
    }
}

#[test]
fn a_tick_that_the_check_does_not_bear_out_is_taken_back_in_every_form() {
    for Sample { text, edits, .. } in SAMPLES {
        let sandbox = sandbox!();
        sandbox.write("p", text);
        let mut session = sandbox.session("s");
        session.enter("/shipkit:plan-loop --plan p --check \"false\"");
        for [old, new] in edits {
            sandbox.write("p", sandbox.read("p").replacen(old, new, 1));
        }
        assert_has(session.stop("Built both.").feedback(), "Retry step");
        assert!(sandbox.shipkit(&["tasks", "--dry-run", "p"]).stdout.ends_with(", 2 to do\n"), "{text}");
    }
}

#[test]
fn a_supplied_plan_that_cannot_be_used_is_refused_and_left_alone() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    for (text, cause) in
        [("- one\n-two\n", "line 2: `-two`"), ("- [ ] T1 a (depends on T9)", "`T9`"), ("Words.", "has no")]
    {
        sandbox.write("p.md", text);
        assert_has(session.enter("/shipkit:plan-loop --plan p.md").answered(), cause);
        assert_has(sandbox.shipkit(&["tasks", "--dry-run", "p.md"]).exits(1).all(), cause);
        assert_eq!(sandbox.read("p.md"), text);
    }
    sandbox.write("p.md", "- [ ] 1.1 a");
    session.enter("/shipkit:plan-loop --plan p.md");
    session.enter("/shipkit:pause");
    sandbox.write("p.md", "- [ ] 1.1 a (deps: 9)");
    assert_has(session.enter("/shipkit:plan-loop --continue").answered(), "line 1: the dependency `9`");
}

#[test]
fn the_default_cap_grows_with_the_first_plan_only() {
    let steps = |count: u32| (1..=count).map(|number| format!("- [ ] 1.{number} a\n")).collect::<Vec<_>>().concat();
    for (flags, expected) in
        [("--plan p.md", "1/61."), ("--plan p.md --qa-each-step", "1/121."), ("--plan p.md --max 20", "1/20.")]
    {
        let sandbox = sandbox!();
        sandbox.write("p.md", steps(40));
        assert_has(sandbox.session("s").enter(&format!("/shipkit:plan-loop {flags}")).feedback(), expected);
    }
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:plan-loop add auth");
    for (count, expected) in [(40, "iteration 2/61."), (60, "iteration 3/61.")] {
        sandbox.write(".caw/task_plan.md", steps(count));
        assert_has(session.stop("Planned.").feedback(), expected);
    }
}

#[test]
fn plan_only_waits_for_approval_and_takes_the_users_edits() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:plan-loop add auth --plan-only --no-reflect");
    sandbox.write(".caw/task_plan.md", "- [ ] 1.1 unwanted\n- [ ] 1.2 wanted\n");
    assert_has(session.stop("Planned.").allowed(), "awaits your approval");
    assert_eq!(sandbox.live_loops()[0]["state"], "paused");
    sandbox.write(".caw/task_plan.md", "- [ ] 1.2 wanted\n");
    assert_has(
        session.enter("/shipkit:plan-loop --continue").feedback(),
        "iteration 2/20.\nLast iteration: success.\nDo step 1.2",
    );
    sandbox.write(".caw/task_plan.md", "- [x] 1.2 wanted\n");
    assert_has(session.stop("Built.").allowed(), "Steps: 1/1 complete");
}

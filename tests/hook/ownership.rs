//! One loop, one session.

use rig::{assert_has, sandbox};
use serde_json::json;

use crate::{DONE, FILE, dead_pid, edit, ending, state};

#[test]
fn a_blank_owner_means_the_first_to_stop_and_then_nobody_else() {
    let sandbox = sandbox!();
    sandbox.write(FILE, state(1, 5).replace("skill: x", "session_id:"));
    assert!(sandbox.session("first").stop("a").blocks());
    let bound = sandbox.read(FILE);
    let mut second = sandbox.session("second");
    second.enter("hello").assert_silent();
    second.stop("a").assert_silent();
    assert_eq!(sandbox.read(FILE), bound);
    assert_has(sandbox.session("first").stop("a").feedback(), "3/5");
}

#[test]
fn a_written_file_is_bound_to_its_writer_who_hears_if_it_is_malformed() {
    let sandbox = sandbox!();
    let writer = sandbox.session("writer");
    assert_has(writer.write(FILE, "---\nmax_iterations: five\n---\n").feedback(), "Fix line 2");
    writer.write(FILE, &state(1, 5)).assert_silent();
    sandbox.session("other").stop("a").assert_silent();
    assert_has(writer.stop("a").feedback(), "2/5");
}

#[test]
fn two_sessions_each_run_a_loop_of_the_same_name() {
    let sandbox = sandbox!();
    let (mut one, mut two) = (sandbox.session("11111111-a"), sandbox.session("22222222-b"));
    one.enter("/review --loop 3 left");
    two.enter("/review --loop 4 right");
    assert!(sandbox.exists(".shipkit/review-22222222-loop.local.md"));
    assert_has(one.stop("a").feedback(), "2/3.\nTask:\nRun /review left");
    assert_has(two.stop("a").feedback(), "2/4.\nTask:\nRun /review right");
    assert_has(
        sandbox.shipkit(&["cancel", "review"]).exits(1).stderr,
        "review-22222222-loop.local.md (session 22222222)",
    );
    two.enter("/shipkit:cancel").answered();
    assert_has(one.stop("a").feedback(), "3/3");
}

#[test]
fn a_cloned_or_forgotten_file_captures_nobody_and_waits_for_resume() {
    let cases = [
        ("git init -q; git add -A; git commit -qm x", "git tracks it"),
        ("touch -t 202001010000 .shipkit/*", "over a day"),
    ];
    for (setup, cause) in cases {
        let sandbox = sandbox!();
        sandbox.write(FILE, state(1, 5));
        sandbox.sh(setup);
        let mut session = sandbox.session("s");
        assert_has(session.stop("a").allowed(), cause);
        session.stop("a").assert_silent();
        assert_eq!(sandbox.read(FILE), state(1, 5));
        assert_has(session.enter("/shipkit:resume").feedback(), "Fix the errors.");
        assert_has(session.stop("a").feedback(), "2/5");
    }
}

#[test]
fn an_orphan_is_mentioned_once_and_taken_over_with_its_notes_and_check() {
    for says_goodbye in [true, false] {
        let sandbox = sandbox!();
        let mut old = sandbox.session("old");
        if !says_goodbye {
            old.pid = dead_pid();
        }
        old.enter("/shipkit:loop task --check \"test -e fixed\"");
        old.stop("tried the obvious");
        if says_goodbye {
            old.send("SessionEnd", &json!({"reason": "clear"}));
        }
        let mut new = sandbox.session("new");
        assert_has(new.stop("a").allowed(), "its session has ended");
        new.stop("a").assert_silent();
        assert_eq!(sandbox.live_loops()[0]["state"], "orphaned");
        assert_has(new.enter("/shipkit:resume").feedback(), "tried the obvious");
        old.stop("a").assert_silent();
        assert_has(new.stop(DONE).feedback(), "`test -e fixed` failed");
        sandbox.write("fixed", "");
        new.stop(DONE).allowed();
        assert_eq!(sandbox.last_ending(), ending("verified", 3));
    }
}

#[test]
fn editing_the_owner_or_the_id_does_not_shake_off_the_check() {
    let own = ".shipkit/loop-loop.local.md";
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop task --check \"false\" --stall 0");
    for (old, new) in
        [("session_id: s", "session_id: other"), ("loop_id:", "check: \"true\"\nwas:"), ("loop_id: ", "loop_id: file-")]
    {
        edit(&sandbox, own, old, new);
        assert_has(session.stop(DONE).feedback(), "`false` failed");
    }
    sandbox.sh("mv .shipkit/loop-loop.local.md .shipkit/other-loop.local.md");
    assert_has(session.stop(DONE).feedback(), "`false` failed");
}

#[test]
fn a_runners_sessions_take_up_no_loop() {
    let mut sandbox = sandbox!();
    sandbox.write(FILE, state(1, 5));
    sandbox.set("SHIPKIT_RUNNER", "1");
    sandbox.session("s").stop("a").assert_silent();
}

//! `/any-skill --loop N`.

use rig::{assert_has, assert_lacks, sandbox};

use crate::{DONE, FILE, ending, state};

const REVIEW: &str = ".shipkit/review-loop.local.md";

#[test]
fn it_runs_n_iterations_and_keeps_the_notes_itself() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    let armed = session.enter("/acme:review --loop 3 --fix");
    assert_has(armed.feedback(), "<promise>DONE</promise>");
    assert_has(armed.notice(), "3 iterations");
    assert_has(
        sandbox.read(REVIEW),
        "skill: review\nenabled: true\niteration: 1\nmax_iterations: 3\ncompletion_promise: \"DONE\"\nsession_id: s\n",
    );
    assert_has(session.stop("found four").feedback(), "Run /acme:review --fix\nProgress:\n### Iteration 1\nfound four");
    sandbox.write(REVIEW, sandbox.read(REVIEW) + "\n### Iteration 2\n- my own entry\n");
    assert_lacks(session.stop("final words").feedback(), "final words");
    assert_eq!(sandbox.read(REVIEW).matches("### Iteration 2").count(), 1);
    session.stop("Later I will print <promise>DONE</promise>.").allowed();
    assert_eq!(sandbox.last_ending(), ending("finished", 3));
}

#[test]
fn a_promise_or_a_plea_ends_it_even_in_the_last_iteration() {
    let cases = [
        ("", DONE, "claimed"),
        ("--loop-promise 'ALL OK'", "<promise>all ok</promise>", "claimed"),
        ("", "<blocked>need a key</blocked>", "blocked"),
    ];
    for (flag, reply, outcome) in cases {
        let sandbox = sandbox!();
        let mut session = sandbox.session("s");
        session.enter(&format!("/review --loop 2 {flag}"));
        assert!(session.stop("Not DONE").blocks());
        assert_has(session.stop(reply).allowed(), outcome);
        assert_eq!(sandbox.last_ending(), ending(outcome, 2));
    }
}

#[test]
fn with_a_check_the_check_decides_and_the_skills_own_check_flag_is_not_ours() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --check \"touch pwned\" --loop 3 --loop-check \"test -e fixed\"");
    assert_has(session.stop(DONE).feedback(), "exit code 1");
    sandbox.write("fixed", "");
    session.stop("no promise").allowed();
    assert_eq!(sandbox.last_ending(), ending("verified", 2));
    assert!(!sandbox.exists("pwned"));
}

#[test]
fn a_bad_n_is_refused() {
    let sandbox = sandbox!();
    for value in ["0", "11"] {
        assert_has(sandbox.session("s").enter(&format!("/review --loop {value}")).answered(), "from 1 to 10");
    }
    assert!(!sandbox.exists(".shipkit"));
}

#[test]
fn a_skills_own_file_takes_the_place_of_the_hooks() {
    for (path, uses_write_tool) in [(REVIEW, true), (REVIEW, false), (FILE, true), (FILE, false)] {
        for deletes_it in [false, true] {
            let sandbox = sandbox!();
            let mut session = sandbox.session("s");
            session.enter("/review --loop 3");
            if uses_write_tool {
                session.write(path, &state(1, 10));
            } else {
                sandbox.write(path, state(1, 10));
            }
            let first = session.stop("a");
            assert_has(first.feedback(), "2/3.\nTask:\nFix the errors.");
            assert_has(first.feedback(), format!("delete {path}"));
            assert_eq!(sandbox.sh("ls .shipkit").lines().count(), 1);
            if deletes_it {
                sandbox.sh("rm .shipkit/*.md");
            } else {
                assert!(session.stop("b").blocks());
            }
            session.stop("c").allowed();
            assert_eq!(sandbox.history().len(), 1);
            assert_eq!(sandbox.last_ending(), if deletes_it { ending("removed", 2) } else { ending("finished", 3) });
        }
    }
}

#[test]
fn a_file_that_was_there_before_is_not_the_skills() {
    let sandbox = sandbox!();
    let paused = state(1, 10).replace("true", "false");
    sandbox.write(FILE, &paused);
    let mut session = sandbox.session("s");
    session.enter("/review --loop 3");
    assert_has(session.stop("a").feedback(), "Run /review");
    assert_eq!(sandbox.read(FILE), paused);
}

#[test]
fn only_its_own_files_are_kept_out_of_git() {
    for repository_comes_first in [true, false] {
        let sandbox = sandbox!();
        if repository_comes_first {
            sandbox.commit_all();
        }
        sandbox.write(".shipkit/notes.local.md", "another tool's");
        sandbox.session("s").enter("/review --loop 3");
        assert_eq!(sandbox.sh("git init -q; git status --porcelain -uall"), "?? .shipkit/notes.local.md");
    }
}

#[test]
fn git_housekeeping_never_ends_a_loop_in_silence() {
    let sandbox = sandbox!();
    sandbox.commit_all();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 5");
    sandbox.sh("touch a; git stash -u -q");
    assert!(session.stop("note").blocks());
    sandbox.sh("git clean -fdxq");
    assert_has(session.stop("a").allowed(), "removed");
    assert_has(session.enter("/shipkit:resume").feedback(), "### Iteration 1\nnote");
}

#[test]
fn ten_iterations_send_the_model_at_most_14_kb() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    let mut sent = vec![session.enter(&format!("/review {} --loop 10", "t".repeat(300))).feedback().len()];
    sent.extend((1..10).map(|_| session.stop(&"n".repeat(300)).feedback().len()));
    // Claude Code wraps each piece of context in 67 bytes of its own.
    assert!(sent.iter().map(|bytes| bytes + 67).sum::<usize>() <= 14_000, "{sent:?}");
    assert!(sent[9] - 3 * 300 < 400, "{sent:?}");
}

#[test]
fn a_file_that_appears_in_a_later_iteration_or_is_tracked_is_not_the_skills() {
    for is_tracked in [true, false] {
        let sandbox = sandbox!();
        sandbox.commit_all();
        let mut session = sandbox.session("s");
        session.enter("/review --loop 3");
        if !is_tracked {
            session.stop("a");
        }
        sandbox.write(FILE, state(1, 10));
        sandbox.sh(if is_tracked { "git add -f .shipkit/x-*" } else { "" });
        assert_has(session.stop("b").feedback(), "Run /review");
        assert_eq!(sandbox.read(FILE), state(1, 10));
    }
}

#[test]
fn the_same_skill_writing_the_same_file_in_two_sessions_ends_neither() {
    let sandbox = sandbox!();
    let mut sessions = [sandbox.session("11111111"), sandbox.session("22222222")];
    for session in &mut sessions {
        session.enter("/review --loop 3");
        session.write(REVIEW, &state(1, 3).replace("the errors", &session.id));
    }
    for session in &sessions {
        assert_has(session.stop("a").feedback(), format!("2/3.\nTask:\nFix {}", session.id));
    }
}

//! `status`, `history`, `pause`, `resume`, `cancel`, `send` and `prune`.

use std::io::{BufRead, BufReader};

use rig::{Ran, assert_has, assert_lacks, sandbox};
use serde_json::json;

use crate::{DONE, FILE, edit, ending, state};

#[test]
fn pause_resume_and_cancel_from_the_shell_need_no_name() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 5");
    sandbox.sh("mkdir sub; cd sub; shipkit pause");
    assert_has(session.stop("a").allowed(), "you paused it");
    assert_has(sandbox.shipkit(&["resume", "--max", "8"]).exits(0).stdout, "its session");
    sandbox.session("other").stop("a").assert_silent();
    session.enter("go on");
    assert_has(session.stop("b").feedback(), "2/8");
    sandbox.shipkit(&["cancel"]).exits(0);
    assert_has(session.stop("c").allowed(), "review ended cancelled after 2 iterations");
    session.stop("d").assert_silent();
    assert_has(sandbox.shipkit(&["cancel"]).exits(1).stderr, "no loop to cancel");
}

#[test]
fn resume_from_the_shell_frees_an_orphan_for_any_session() {
    let sandbox = sandbox!();
    let mut old = sandbox.session("old");
    old.enter("/shipkit:loop fix --check \"false\"");
    old.send("SessionEnd", &json!({}));
    assert_has(sandbox.shipkit(&["resume"]).exits(0).stdout, "any session");
    assert_has(sandbox.session("new").stop(DONE).feedback(), "`false` failed");
}

#[test]
fn the_model_cannot_raise_its_own_limits_through_the_shell() {
    let mut sandbox = sandbox!();
    sandbox.session("s").enter("/review --loop 2");
    sandbox.set("CLAUDECODE", "1");
    sandbox.set("CLAUDE_CODE_SESSION_ID", "s");
    sandbox.sh("shipkit pause");
    assert_has(sandbox.shipkit(&["resume", "--max", "99"]).exits(1).stderr, "type /shipkit:resume");
    edit(
        &sandbox,
        ".shipkit/review-loop.local.md",
        "false\niteration: 1\nmax_iterations: 2",
        "true\niteration: 1\nmax_iterations: 9",
    );
    let answer = sandbox.session("s").stop("a");
    assert_has(answer.feedback(), "2/2");
    assert_has(answer.notice(), "cannot be raised");
}

#[test]
fn a_skill_that_rewrites_its_file_cannot_undo_an_order() {
    for order in ["pause", "cancel"] {
        let sandbox = sandbox!();
        let session = sandbox.session("s");
        session.write(FILE, &state(1, 5));
        sandbox.shipkit(&[order]).exits(0);
        session.write(FILE, &state(1, 5));
        assert_has(session.stop("a").allowed(), order);
        session.stop("b").assert_silent();
    }
}

#[test]
fn a_queued_order_acts_at_the_next_stop_and_not_again_when_it_arrives() {
    for (order, result) in [("cancel", "ended cancelled"), ("pause", "is paused")] {
        let sandbox = sandbox!();
        let (mut session, mut other) = (sandbox.session("s"), sandbox.session("other"));
        other.enter("/audit --loop 5");
        session.enter("/review --loop 5");
        session.queue("/shipkit:status");
        assert_has(session.stop("a").notice(), "audit");
        session.queue(&format!("/shipkit:{order}"));
        assert_has(session.stop("b").allowed(), format!("review {result}"));
        assert_has(session.enter(&format!("/shipkit:{order}")).answered(), format!("review {result}"));
        assert!(other.stop("a").blocks());
    }
}

#[test]
fn a_message_reaches_the_next_iteration_once() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    assert_has(sandbox.shipkit(&["send", "hi"]).exits(1).stderr, "no loop to send to");
    session.enter("/review --loop 4");
    sandbox.sh("shipkit send '--first $(x)'; shipkit send second");
    assert_has(session.stop("a").feedback(), "--first $(x)\nMessage from the user:\nsecond");
    assert_lacks(session.stop("b").feedback(), "second");
    assert_has(sandbox.shipkit(&["send", &"x".repeat(4001)]).exits(1).stderr, "limit of 4000");
    sandbox.sh("shipkit send late");
    assert_has(session.stop(DONE).allowed(), "Not delivered: 1 message");
}

#[test]
fn status_has_a_table_a_line_and_json() {
    let sandbox = sandbox!();
    assert_eq!(sandbox.shipkit(&["status", "--line"]).exits(0).stdout, "");
    let mut session = sandbox.session("abcdef12-3456");
    session.enter("/shipkit:loop fix it --check \"false\" --max 4 --name login");
    session.stop("a");
    let table = sandbox.shipkit(&["status"]).exits(0).stdout;
    for part in ["login  running  █████░░░░░ 2/4", "failed  abcdef12  fix it"] {
        assert_has(&table, part);
    }
    assert_eq!(sandbox.shipkit(&["status", "--line"]).stdout, "↻ login 2/4 ✗\n");
    let live = &sandbox.live_loops()[0];
    assert_eq!(
        json!([live["name"], live["state"], live["iteration"], live["max_iterations"]]),
        json!(["login", "running", 2, 4])
    );
    assert_has(session.enter("/shipkit:status").answered(), "login  paused");
}

#[test]
fn watch_follows_and_ends_when_nobody_reads() {
    let sandbox = sandbox!();
    let mut watch = sandbox.command("shipkit").args(["status", "--watch"]).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_has(lines.next().unwrap(), "No live loops");
    sandbox.session("s").enter("/review --loop 3");
    assert!(lines.any(|line| line.contains("1/3")));
    drop(lines);
    assert_eq!(Ran::wait_for(watch).exits(0).stderr, "");
}

#[test]
fn control_characters_never_reach_the_terminal_and_no_color_is_respected() {
    let mut sandbox = sandbox!();
    let nasty = "x\u{1b}]0;title\u{7}\u{1b}[2J\u{9b}y";
    let mut session = sandbox.session("s");
    session.enter(&format!("/shipkit:loop {nasty} --check \"printf '\\033[2Jboom'; false\""));
    let said = [session.stop(nasty), session.stop(&format!("<blocked>{nasty}</blocked>"))].map(|mut answer| {
        // The notification is one escape sequence, ended by a bell, and then the bell itself.
        let alert = answer.0["terminalSequence"].take();
        assert!(alert.as_str().unwrap_or_default().matches(char::is_control).count() <= 3, "{alert}");
        answer.0.to_string()
    });
    assert!(said.iter().all(|json| !json.contains("\\u001b")), "{said:?}");
    sandbox.set("CLICOLOR_FORCE", "1");
    assert_has(sandbox.shipkit(&["history"]).stdout, "\u{1b}[");
    sandbox.set("NO_COLOR", "1");
    for command in [&["history"][..], &["history", "loop"], &["history", "--json"], &["status"]] {
        assert!(
            !sandbox.shipkit(command).exits(0).stdout.contains(|c: char| c.is_control() && c != '\n'),
            "{command:?}"
        );
    }
}

#[test]
fn history_is_newest_first_and_prune_spares_live_loops() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    for name in ["older", "newer"] {
        session.enter(&format!("/{name} --loop 3"));
        session.stop(DONE);
    }
    sandbox.session("other").enter("/paused --loop 3");
    sandbox.sh("shipkit pause");
    session.enter("/live --loop 3");
    assert_eq!(sandbox.history().iter().map(|each| &each["name"]).collect::<Vec<_>>(), ["newer", "older"]);
    assert_has(sandbox.sh("shipkit prune"), "0 loops");
    assert_has(sandbox.sh("shipkit prune --days 0 --dry-run"), "Would delete the records of 2 loops");
    assert_has(sandbox.sh("cd /; shipkit prune --days 0 --all"), "Deleted the records of 2 loops");
    assert_eq!((sandbox.history().len(), sandbox.live_loops().len()), (0, 2));
    session.stop(DONE);
    assert_eq!(sandbox.last_ending(), ending("claimed", 1));
}

#[test]
fn an_order_in_the_first_iteration_also_holds_for_the_file_that_the_skill_then_writes() {
    for order in ["pause", "cancel"] {
        let sandbox = sandbox!();
        let mut session = sandbox.session("s");
        session.enter("/review --loop 5");
        sandbox.shipkit(&[order]).exits(0);
        session.write(FILE, &state(1, 5));
        assert_has(session.stop("a").allowed(), order);
        session.stop("b").assert_silent();
    }
}

#[test]
fn a_queued_cancel_that_names_no_loop_pauses_this_one() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 5");
    session.queue("/shipkit:cancel now");
    assert_has(session.stop("a").allowed(), "no loop named `now` to cancel.\nshipkit: review is paused");
}

#[test]
fn history_keeps_messages_and_the_last_words_of_an_iteration_that_was_cut_off() {
    for order in ["rm .shipkit/*.md", "shipkit cancel", "shipkit pause", ""] {
        let sandbox = sandbox!();
        let mut session = sandbox.session("s");
        session.enter("/review --loop 5");
        sandbox.sh("shipkit send 'deploy it'");
        session.stop("a");
        sandbox.sh(order);
        if order.is_empty() {
            session.queue("/shipkit:cancel");
        }
        session.stop("last words").allowed();
        session.stop("unrelated").assert_silent();
        let story = sandbox.sh("shipkit history review");
        assert_has(&story, "Message: deploy it");
        assert!(story.matches("last words").count() == 1 && !story.contains("unrelated"), "{order}: {story}");
    }
}

#[test]
fn resume_brings_a_deleted_file_back_as_it_was_and_history_counts_iterations_that_ran() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    sandbox.write(FILE, state(1, 5).replace("skill: x", "mine: kept"));
    session.stop("a");
    sandbox.sh("rm .shipkit/*.md");
    session.stop("b").allowed();
    assert_has(session.enter("/shipkit:resume").feedback(), "No errors");
    edit(&sandbox, FILE, "mine: kept\nenabled: true\niteration: 3", "enabled: true\niteration: 99");
    session.stop("c").allowed();
    assert_eq!(sandbox.last_ending(), ending("max_iterations_reached", 3));
}

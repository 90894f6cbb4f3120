//! State files that a person or a skill wrote.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use rig::sandbox::feed;
use rig::{assert_has, assert_lacks, sandbox};
use serde_json::json;

use crate::{FILE, edit, ending, state};

#[test]
fn with_no_loop_nothing_is_printed_or_created() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("hello").assert_silent();
    session.enter("/review --fix").assert_silent();
    session.write("notes.md", "x").assert_silent();
    for event in ["Stop", "StopFailure", "SessionStart", "SessionEnd", "SomethingNew"] {
        session.send(event, &json!({})).assert_silent();
    }
    assert!(!sandbox.exists(".shipkit") && !sandbox.root.join("state").exists());
}

#[test]
fn n_means_n_turns_and_then_the_file_is_deleted() {
    let sandbox = sandbox!();
    sandbox.write(FILE, state(1, 3) + "\n### Iteration 1\n- 4 errors\n");
    let session = sandbox.session("s");
    let first = session.stop("a");
    for part in ["2/3", "Fix the errors.", "- 4 errors", "No errors", "delete .shipkit/x-loop.local.md"] {
        assert_has(first.feedback(), part);
    }
    assert_has(session.stop("b").feedback(), "3/3");
    assert_has(session.stop("c").allowed(), "x ended max_iterations_reached after 3 iterations");
    assert!(!sandbox.exists(FILE));
    session.stop("d").assert_silent();
    assert_eq!(sandbox.last_ending(), ending("max_iterations_reached", 3));
    assert_has(sandbox.shipkit(&["history", "x"]).stdout, "- 4 errors");
}

#[test]
fn a_hand_registered_hook_blocks_with_a_decision() {
    let sandbox = sandbox!();
    sandbox.write(FILE, "---\n---\nJust free text");
    sandbox.write("sub/a", "");
    let mut command = sandbox.command("shipkit");
    command.arg("hook");
    let event = json!({"hook_event_name": "Stop", "session_id": "s", "cwd": sandbox.project.join("sub")});
    let reply = feed(command, event.to_string()).exits(0).json();
    assert_eq!(reply["decision"], "block");
    assert_has(reply["reason"].as_str().unwrap(), "iteration 2/10.\nTask:\nJust free text");
}

#[test]
fn it_reads_the_same_however_it_was_saved() {
    let clean = state(1, 3) + "\n### Iteration 1\n- café\n- two\n";
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let crlf = clean.replace('\n', "\r\n");
    let saved = [
        clean.clone().into_bytes(),
        crlf.clone().into_bytes(),
        format!("\u{feff}{crlf}").into_bytes(),
        utf16(&crlf, u16::to_le_bytes),
        utf16(&clean, u16::to_be_bytes),
        format!("\n{}", clean.replace("---\n", "--- \t\n")).into_bytes(),
        clean.trim_end().into(),
    ];
    let feedback = saved.map(|bytes| {
        let sandbox = sandbox!();
        sandbox.write(FILE, bytes);
        let feedback = sandbox.session("s").stop("a").feedback().to_owned();
        assert_has(sandbox.read(FILE), "iteration: 2");
        feedback
    });
    assert!(feedback.iter().all(|each| *each == feedback[0]), "{feedback:#?}");
}

#[test]
fn a_count_keeps_every_other_byte_the_mode_and_a_link() {
    let sandbox = sandbox!();
    let file = |count: &str| {
        let front = format!(
            "---\r\n# mine\r\nidle_count: 0\r\ncompletion_promise: \"a --- b\"\r\niteration: {count}\r\n---\r\n"
        );
        [front.as_bytes(), b"caf\xe9\r\n---\r\niteration: 7"].concat()
    };
    sandbox.write("real.md", file("1"));
    sandbox.sh("mkdir .shipkit; chmod 640 real.md; ln -s ../real.md .shipkit/x-loop.local.md");
    assert!(sandbox.session("s").stop("a").blocks());
    let id = sandbox.live_loops()[0]["id"].as_str().unwrap().to_owned();
    let real = sandbox.project.join("real.md");
    assert_eq!(std::fs::read(&real).unwrap(), file(&format!("2\r\nsession_id: s\r\nloop_id: {id}")));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn every_way_of_saying_disabled_lets_the_stop_through() {
    for value in ["false", "False", "no", "off", "\"false\"", "false # paused", "0"] {
        let sandbox = sandbox!();
        let text = state(1, 3).replace("true", value);
        sandbox.write(FILE, &text);
        sandbox.session("s").stop("a").assert_silent();
        assert_eq!(sandbox.read(FILE), text);
    }
}

#[test]
fn counts_are_read_as_they_were_meant() {
    let cases = [
        ("iteration: \"1\"\nmax_iterations: 5 # cap", 5),
        ("max_iterations: 08", 8),
        ("iteration: 0\nmax_iterations: 2", 3),
    ];
    for (header, turns) in cases {
        let sandbox = sandbox!();
        sandbox.write(FILE, format!("---\n{header}\n---\ntask"));
        let session = sandbox.session("s");
        assert_eq!((1..50).find(|_| !session.stop("a").blocks()), Some(turns), "{header}");
    }
}

#[test]
fn a_file_that_cannot_be_understood_is_kept_and_named() {
    let cases = [
        ("---\nmax_iterations: five\n---\n".into(), "line 2: `max_iterations` is `five`"),
        ("---\nenabled: true\niteration:1\n---\n".into(), "key: value"),
        ("---\ncompletion_promise: a: b\n---\n".into(), "line 2"),
        ("---\nenabled: tr".into(), "no closing"),
        (String::new(), "empty"),
        (format!("---\na: {}\n---\n", "x".repeat(17_000)), "16 KB"),
        (state(1, 3) + &"x".repeat(17 << 20), "16 MB"),
    ];
    for (text, cause) in cases {
        let sandbox = sandbox!();
        sandbox.write(FILE, &text);
        let answer = sandbox.session("s").stop("a");
        assert_has(answer.allowed(), FILE);
        assert_has(answer.notice(), cause);
        assert!(sandbox.read(FILE) == text);
    }
}

#[test]
fn the_first_live_file_decides_and_nothing_dead_hides_it() {
    let sandbox = sandbox!();
    let named = |task: &str, cap| state(1, cap).replace("Fix the errors.", task);
    sandbox.write(".shipkit/relentless-build.local.md", "");
    sandbox.write(".shipkit/relentless-flow.local.md", "---\n{iteration: 1}\n---\n");
    sandbox.write(".shipkit/relentless-folded.local.md", "---\niteration: >\n  1\n---\n");
    sandbox.write(".shipkit/relentless-lint.local.md", named("off", 9).replace("true", "false"));
    sandbox.write(".shipkit/relentless-state.deadbeef.local.md", named("foreign", 9));
    sandbox.write(".shipkit/relentless-test.local.md", named("relentless", 2));
    sandbox.write(".shipkit/standby-state.12345678.local.md", named("standby", 2));
    sandbox.write(".shipkit/b-loop.local.md", named("second", 2));
    sandbox.write(".shipkit/a-loop.local.md", named("first", 2));
    let session = sandbox.session("12345678-rest");
    for task in ["relentless", "standby", "first", "second"] {
        assert_has(session.stop("a").feedback(), format!("Task:\n{task}\n"));
    }
    session.stop("a").allowed();
}

#[test]
fn only_this_projects_real_files_are_seen() {
    // macOS refuses a name that is not UTF-8.
    let odd: &[u8] = if cfg!(target_os = "linux") { b"caf\xe9" } else { "café".as_bytes() };
    for folder in [&b"app[1]"[..], b"a* b", odd] {
        let mut sandbox = sandbox!();
        sandbox.write("app1/.shipkit/a-loop.local.md", state(1, 9));
        sandbox.project = sandbox.project.join(std::ffi::OsStr::from_bytes(folder));
        sandbox.write(".shipkit/.#x-loop.local.md", state(1, 8));
        sandbox.write(std::ffi::OsStr::from_bytes(&[b".shipkit/", odd, b".md"].concat()), "");
        sandbox.session("s").stop("a").assert_silent();
        sandbox.write(FILE, state(1, 3));
        assert_has(sandbox.session("s").stop("a").feedback(), "2/3");
        sandbox.sh("rm .shipkit/x-loop.local.md");
        assert_has(sandbox.session("s").stop("a").allowed(), "removed");
    }
}

#[test]
fn deleting_the_file_ends_the_loop_in_those_words() {
    let sandbox = sandbox!();
    sandbox.write(FILE, state(1, 5));
    let session = sandbox.session("s");
    assert!(session.stop("a").blocks());
    sandbox.sh("rm -r .shipkit");
    assert_has(session.stop("b").allowed(), "state file was removed");
    assert_eq!(sandbox.last_ending(), ending("removed", 2));
    assert!(!sandbox.exists(".shipkit"));
}

#[test]
fn while_it_runs_the_count_only_rises_and_the_cap_only_falls() {
    let sandbox = sandbox!();
    let session = sandbox.session("s");
    let turns = (1..50).find(|&turn| {
        sandbox.write(FILE, state(1, 3 + turn));
        !session.stop("a").blocks()
    });
    assert_eq!(turns, Some(4));
}

#[test]
fn disabling_and_enabling_within_a_turn_raises_no_cap() {
    let sandbox = sandbox!();
    let session = sandbox.session("s");
    session.write(FILE, &state(1, 2));
    session.write(FILE, &state(1, 99).replace("true", "false"));
    session.write(FILE, &state(1, 99));
    assert_has(session.stop("a").feedback(), "2/2");
}

#[test]
fn a_new_file_for_every_iteration_still_ends() {
    let sandbox = sandbox!();
    let session = sandbox.session("s");
    let turns = (1..99).find(|turn| {
        sandbox.sh("rm -rf .shipkit");
        sandbox.write(format!(".shipkit/n{turn}-loop.local.md"), state(1, 3));
        !session.stop("a").blocks()
    });
    assert_eq!(turns, Some(21));
}

#[test]
fn edits_made_while_it_is_paused_are_taken_as_they_are() {
    let sandbox = sandbox!();
    sandbox.write(FILE, state(1, 3));
    let mut session = sandbox.session("s");
    assert!(session.stop("a").blocks());
    edit(&sandbox, FILE, "enabled: true", "enabled: false");
    assert_has(session.stop("b").allowed(), "x is paused in iteration 2/3");
    session.stop("unrelated").assert_silent();
    edit(
        &sandbox,
        FILE,
        "enabled: false\niteration: 2\nmax_iterations: 3",
        "enabled: true\niteration: 1\nmax_iterations: 7",
    );
    session.enter("go on");
    assert_has(session.stop("c").feedback(), "2/7");
}

#[test]
fn huge_notes_give_bounded_feedback_that_keeps_the_newest() {
    let entries: Vec<_> = (1..=1000)
        .map(|iteration| format!("### Iteration {iteration}\n{}\nend of {iteration}\n", "😀".repeat(250)))
        .collect();
    for notes in [entries.concat(), "x\n".repeat(500_000) + "end of 1000"] {
        let sandbox = sandbox!();
        sandbox.write(FILE, state(1, 3).replace("Fix the errors.", &"task ".repeat(9_000)) + &notes);
        let answer = sandbox.session("s").stop("a");
        assert!(answer.feedback().encode_utf16().count() <= 8_000);
        assert_has(answer.feedback(), "end of 1000");
        assert_has(answer.feedback(), "[cut; see .shipkit/x-loop.local.md]");
        assert_lacks(answer.feedback(), "end of 998");
    }
}

#[test]
fn nothing_in_a_state_file_is_executed_and_an_ordinary_stop_starts_no_process() {
    let sandbox = sandbox!();
    sandbox.commit_all();
    sandbox.write(FILE, state(1, 9).replace("skill: x", "check: touch pwned\nsuccess_command: touch pwned"));
    let session = sandbox.session("s");
    assert!(session.stop("same").blocks());
    for program in ["git", "sh"] {
        sandbox.script(program, "echo > pwned");
    }
    assert!((0..6).all(|_| session.stop("same").blocks()));
    assert!(!sandbox.exists("pwned"));
}

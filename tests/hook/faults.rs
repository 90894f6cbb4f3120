//! Bad input, races, crashes and disks that refuse.

use std::time::Duration;

use rig::hook::Answer;
use rig::sandbox::{feed, start_with};
use rig::{assert_has, sandbox};
use serde_json::json;

use crate::{DONE, FILE, ending, state};

const OWN: &str = ".shipkit/loop-loop.local.md";

#[test]
fn stdin_that_is_no_event_damages_nothing() {
    let sandbox = sandbox!();
    sandbox.write(FILE, state(1, 9));
    let session = sandbox.session("s");
    for input in ["", "nonsense", "[]", "{}", "null", "{\"hook_event_name\": 5}", &"[".repeat(100_000)] {
        Answer::wait_for(start_with(session.command(), input)).allowed();
    }
    assert_has(Answer::wait_for(start_with(session.command(), " ".repeat(65 << 20))).allowed(), "64 MB");
    assert_eq!(sandbox.read(FILE), state(1, 9));
    let mut odd_flags = sandbox.command("shipkit");
    odd_flags.args(["hook", "--nope"]);
    feed(odd_flags, "{}").exits(0);
}

#[test]
fn a_byte_order_mark_null_fields_or_half_a_surrogate_change_nothing() {
    let sandbox = sandbox!();
    sandbox.write(FILE, state(1, 9));
    let session = sandbox.session("s");
    let nulls = json!({"cwd": null, "transcript_path": null, "prompt_id": null, "last_assistant_message": null,
                       "background_tasks": null, "stop_hook_active": null, "agent_id": null});
    let plain = session.event("Stop", &json!({"last_assistant_message": "HALF"})).to_string();
    let inputs =
        [format!("\u{feff}{plain}"), session.event("Stop", &nulls).to_string(), plain.replace("HALF", "\\ud83d")];
    for (iteration, input) in (2..).zip(inputs) {
        assert_has(Answer::wait_for(start_with(session.command(), input)).feedback(), format!("{iteration}/9"));
    }
}

#[test]
fn thirty_two_hooks_at_once_lose_no_count_with_or_without_a_journal() {
    for home in ["state", "home/.gitconfig/unusable"] {
        let mut sandbox = sandbox!();
        sandbox.set("SHIPKIT_HOME", sandbox.root.join(home));
        sandbox.write(FILE, state(1, 99));
        let session = sandbox.session("s");
        let hooks: Vec<_> = (0..32).map(|_| session.start("Stop", &json!({}))).collect();
        assert!(hooks.into_iter().all(|hook| Answer::wait_for(hook).blocks()));
        assert_has(sandbox.read(FILE), "iteration: 33\n");
    }
}

#[test]
fn killed_at_any_moment_it_tears_nothing_and_never_blocks_uncounted() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter(&format!("/shipkit:loop {} --max 1000 --stall 0", "long task ".repeat(20_000)));
    let (mut random, mut last) = (fastrand::Rng::with_seed(7), 1);
    let whole = rig::bench::time(|| session.stop("note"));
    for _ in 0..100 {
        let mut hook = session.start("Stop", &json!({"last_assistant_message": "note"}));
        std::thread::sleep(whole.mul_f64(random.f64()));
        hook.kill().unwrap();
        let blocked = !rig::Ran::wait_for(hook).stdout.is_empty();
        let text = sandbox.read(OWN);
        let count: u32 = text.lines().find_map(|line| line.strip_prefix("iteration: ")).unwrap().parse().unwrap();
        assert!(text.ends_with("\nnote\n") && count >= last + u32::from(blocked));
        last = count;
    }
    assert_has(session.stop(DONE).allowed(), "claimed");
}

#[test]
fn a_count_that_cannot_be_saved_lets_the_stop_through() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop task --stall 0");
    let before = sandbox.read(OWN);
    let event = session.event("Stop", &json!({})).to_string();
    let mut hindered = vec![sandbox.with_full_disk(&session.command())];
    hindered.push(sandbox.with_read_only(&session.command(), &sandbox.project.join(".shipkit")));
    for hook in hindered {
        assert_has(Answer::wait_for(start_with(hook, &event)).allowed(), "cannot write");
        assert_eq!(sandbox.read(OWN), before);
        assert_eq!(sandbox.sh("ls -A .shipkit | grep -c draft || true"), "0");
    }
    sandbox.sh("chmod 755 .shipkit");
    assert_has(session.stop("a").feedback(), "2/20");
}

#[test]
fn a_loop_that_cannot_be_recorded_is_not_started() {
    let sandbox = sandbox!();
    let session = sandbox.session("s");
    let event = session.event("UserPromptExpansion", &json!({"command_name": "review", "command_args": "--loop 3"}));
    assert_has(
        Answer::wait_for(start_with(sandbox.with_full_disk(&session.command()), event.to_string())).answered(),
        "did not start",
    );
    session.stop("a").assert_silent();
}

#[test]
fn a_torn_last_line_costs_only_that_line() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop task --max 3 --stall 0");
    session.stop("first note");
    sandbox.sh("for j in $SHIPKIT_HOME/projects/*/loops/*/journal.jsonl; do printf '{\"at\":\"20' >> $j; done");
    assert_has(session.stop("second note").feedback(), "3/3");
    session.stop("third note").allowed();
    let story = sandbox.shipkit(&["history", "loop", "--json"]).json();
    assert_eq!(
        story["rounds"].as_array().unwrap().iter().map(|iteration| &iteration["notes"]).collect::<Vec<_>>(),
        ["first note", "second note", "third note"]
    );
    assert_eq!(sandbox.sh("ls -ld $SHIPKIT_HOME $SHIPKIT_HOME/projects/*/loops/* | cut -c1-10 | uniq"), "drwx------");
}

#[test]
fn a_loop_whose_record_is_lost_never_goes_on_without_its_check() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop task --check \"false\"");
    sandbox.sh("rm -r $SHIPKIT_HOME");
    assert_has(session.stop(DONE).allowed(), "record is missing");
    assert_has(session.enter("/shipkit:resume").answered(), "cannot be resumed");
    assert_has(session.enter("/shipkit:cancel").answered(), "cancelled");
    assert!(!sandbox.exists(OWN));
}

#[test]
fn a_named_pipe_for_a_state_file_does_not_hang_the_hook() {
    let sandbox = sandbox!();
    sandbox.sh("mkdir .shipkit; mkfifo .shipkit/x-loop.local.md");
    assert_has(sandbox.session("s").stop("a").allowed(), "not a regular file");
    assert_has(sandbox.shipkit(&["cancel"]).exits(0).stdout, "cancelled");
}

#[test]
fn switching_it_off_during_a_slow_check_holds_and_ends_the_check() {
    let orders = [
        ("rm .shipkit/*.md", "removed"),
        ("shipkit cancel", "cancelled"),
        ("shipkit pause", "paused"),
        ("", "cancelled"),
    ];
    for (order, result) in orders {
        let sandbox = sandbox!();
        let mut session = sandbox.session("s");
        session.enter("/shipkit:loop task --check \"touch begun; sleep 600\" --no-baseline");
        let hook = session.start("Stop", &json!({"last_assistant_message": DONE}));
        assert!(rig::eventually(|| sandbox.exists("begun")));
        std::thread::sleep(Duration::from_millis(20));
        if order.is_empty() {
            session.queue("/shipkit:cancel");
        }
        sandbox.sh(order);
        assert_has(Answer::wait_for(hook).allowed(), result);
        if result == "paused" {
            assert_has(sandbox.read(OWN), "enabled: false");
        } else {
            assert!(!sandbox.exists(OWN));
            assert_eq!(sandbox.last_ending(), ending(result, 1));
        }
    }
}

#[test]
fn cancel_stops_a_loop_even_when_its_ending_cannot_be_recorded() {
    let sandbox = sandbox!();
    sandbox.write(FILE, state(1, 9));
    let session = sandbox.session("s");
    assert!(session.stop("a").blocks());
    let record = sandbox.sh("echo $SHIPKIT_HOME/projects/*/loops/*");
    let mut cancel = sandbox.command("shipkit");
    cancel.arg("cancel");
    assert_has(feed(sandbox.with_read_only(&cancel, record.as_ref()), "").exits(1).stderr, "x was stopped, but");
    session.stop("b").allowed();
    assert_has(sandbox.read(FILE), "Fix the errors.");
    sandbox.sh(&format!("chmod 700 {record}"));
}

#[test]
fn install_send_and_pause_say_so_on_a_full_disk_and_damage_nothing() {
    let sandbox = sandbox!();
    let mut session = sandbox.session("s");
    session.enter("/review --loop 3");
    for arguments in [&["install"][..], &["send", "lost"], &["pause"]] {
        let mut command = sandbox.command("shipkit");
        command.args(arguments);
        assert_has(feed(sandbox.with_full_disk(&command), "").exits(1).stderr, "cannot write");
    }
    assert_has(session.stop("a").feedback(), "iteration 2/3.\nTask:");
    sandbox.shipkit(&["install"]).exits(0);
}

//! Hook events against the process floor.

use rig::bench::{compare, figure, is_selected, peak_mib, under_gnu_time};
use rig::sandbox;
use serde_json::json;

use crate::{ENDLESS, Floor, RUNS, blocked_stop, end_loops, event, fill_transcript, timed};

pub fn run(floor: &Floor) {
    with_no_loop(floor);
    for (label, megabytes, past) in [("", 0, 0), (", 100 MB transcript", 100, 0), (", 1,000 past loops", 0, 1_000)] {
        let name = format!("blocked stop of /skill --loop{label}");
        if is_selected(&name) {
            blocked(floor, &name, megabytes, past);
        }
    }
    let sandbox = sandbox!();
    sandbox.write(".shipkit/x-loop.local.md", format!("---\nmax_iterations: 1000000\n---\n{}", "task ".repeat(300)));
    let session = sandbox.session("s");
    compare("blocked stop of a hand-written file", Some(2.2), RUNS, || floor.run(), || blocked_stop(&session));
    let steer = || event(&session, "UserPromptSubmit", &json!({"prompt": "also the docs"}), "");
    compare("text typed during a loop", None, RUNS, || floor.run(), steer);
    let compacted = || event(&session, "SessionStart", &json!({"source": "compact"}), "task");
    compare("compaction during a loop", None, RUNS, || floor.run(), compacted);

    let sandbox = sandbox!();
    let session = sandbox.session("s");
    let start = || {
        event(
            &session,
            "UserPromptExpansion",
            &json!({"command_name": "review", "command_args": "--loop 3"}),
            "started",
        )
    };
    let end = || event(&session, "Stop", &json!({"last_assistant_message": "<promise>DONE</promise>"}), "claimed");
    compare("starting a loop", None, RUNS / 4, || floor.run(), || (start(), end()).0);
    compare("the stop that ends a loop", None, RUNS / 4, || floor.run(), || (start(), end()).1);
}

fn with_no_loop(floor: &Floor) {
    let sandbox = sandbox!();
    let session = sandbox.session("s");
    let written =
        json!({"tool_name": "Write", "tool_input": {"file_path": "/src/a.rs", "content": "x".repeat(10_000)}});
    let cases = [
        ("stop with no loop", "Stop", json!({"last_assistant_message": "done ".repeat(200)}), Some(1.4)),
        ("prompt with no loop", "UserPromptSubmit", json!({"prompt": "hello"}), None),
        (
            "another skill's command",
            "UserPromptExpansion",
            json!({"command_name": "review", "command_args": "--fix"}),
            None,
        ),
        ("write of an ordinary file", "PostToolUse", written, None),
    ];
    for (label, name, fields, target) in cases {
        compare(label, target, RUNS, || floor.run(), || event(&session, name, &fields, ""));
    }
    // Most of this time is page faults, and the kernel caches a copied file in larger pieces than a linked one.
    let copy = sandbox.root.join("copy");
    std::fs::copy(env!("CARGO_BIN_EXE_shipkit"), &copy).unwrap();
    sandbox.link("shipkit", copy);
    let stop = || event(&session, "Stop", &json!({"last_assistant_message": "done ".repeat(200)}), "");
    compare("stop with no loop, from a fresh copy of the binary", Some(1.4), RUNS, || floor.run(), stop);
}

/// Iterations 2 to 10 of one loop after another, so that the notes are as long as they really get.
fn blocked(floor: &Floor, name: &str, transcript_megabytes: usize, past_loops: usize) {
    let sandbox = sandbox!();
    end_loops(&sandbox, past_loops);
    let mut session = sandbox.session("s");
    fill_transcript(&session, transcript_megabytes);
    let mut stops = 0;
    let stop = || {
        if stops % 9 == 0 {
            session.enter(&format!("/review {} --loop 10", "task ".repeat(60)));
        }
        stops += 1;
        blocked_stop(&session)
    };
    compare(name, Some(2.2), RUNS, || floor.run(), stop);

    session.enter(&format!("/shipkit:loop task --stall 0 --max-tokens 9M {ENDLESS}"));
    let (report, hook) = (sandbox.root.join("memory"), session.command());
    let mut measured = sandbox.command("/usr/bin/time");
    measured.args(under_gnu_time(&report)).arg(hook.get_program()).args(hook.get_args());
    assert!(timed(&mut measured, &session, "Stop", &json!({})).1.contains("iteration 2/"));
    figure("  peak memory", peak_mib(&report), "MiB", Some(5.0));
}

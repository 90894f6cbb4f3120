//! Stops that do real work, against that work alone and against the same stop on a tenth of the input.

use rig::bench::{compare, is_selected};
use rig::{Sandbox, sandbox};

use crate::{ENDLESS, blocked_stop, end_loops, fill_transcript, finish};

const RUNS: usize = 40;

pub fn run() {
    pair("--max-tokens, 100 MB transcript / none", Some(1.1), [0, 100], |sandbox, megabytes| {
        fill_transcript(&sandbox.session("s"), megabytes);
        format!("/shipkit:loop task --stall 0 --max-tokens 9M {ENDLESS}")
    });
    pair("10 MB of notes / 1 MB", Some(12.0), [1, 10], |sandbox, megabytes| {
        let notes = format!("### Iteration 1\n{}\n", "note ".repeat(200)).repeat(megabytes * 1_000);
        sandbox.write(
            ".shipkit/x-loop.local.md",
            format!("---\nmax_iterations: 1000000\n---\ntask\n## Progress\n{notes}"),
        );
        "go".into()
    });
    pair("a check that prints 50 MB / 5 MB", Some(12.0), [5, 50], |sandbox, megabytes| {
        sandbox.write("../output", "test module::case ... ok in 0.01s, as it should be\n".repeat(megabytes * 20_000));
        format!("/shipkit:loop task --stall 0 --check \"cat ../output; false\" {ENDLESS}")
    });
    pair("5,000 protected files / 500", Some(12.0), [500, 5_000], |sandbox, files| {
        sandbox.commit_many(files);
        format!("/shipkit:loop task --stall 0 --protect src {ENDLESS}")
    });
    pair("/shipkit:lint among 5,000 files / 500", Some(12.0), [500, 5_000], |sandbox, files| {
        sandbox.commit_many(files);
        sandbox.write("ruff.toml", "");
        sandbox.script("ruff", "exit 1");
        format!("/shipkit:lint --stall 0 {ENDLESS}")
    });
    original_tests("the original tests of 1,000 edited files / 100", [100, 1_000]);
    if is_selected("a journal of 5,000 iterations / a new one") {
        let sandboxes = [0, 5_000].map(|iterations| {
            let sandbox = sandbox!();
            sandbox.write(".shipkit/x-loop.local.md", "---\nmax_iterations: 1000000\n---\ntask");
            assert!((0..iterations).all(|_| sandbox.session("s").stop("notes").blocks()));
            sandbox
        });
        let stop = |which: usize| blocked_stop(&sandboxes[which].session("s"));
        compare("a journal of 5,000 iterations / a new one", Some(1.1), RUNS * 5, || stop(0), || stop(1));
    }
    if is_selected("history of 2,000 loops / 200") {
        let sandboxes = [200, 2_000].map(|loops| {
            let sandbox = sandbox!();
            end_loops(&sandbox, loops);
            sandbox
        });
        let history = |which: usize| finish(sandboxes[which].command("shipkit").arg("history")).0;
        compare("history of 2,000 loops / 200", Some(12.0), RUNS, || history(0), || history(1));
    }
}

/// A stop whose check passes, and then runs again with each test file as it was at the start.
fn original_tests(name: &str, sizes: [usize; 2]) {
    if !is_selected(name) {
        return;
    }
    let write_tests = |sandbox: &Sandbox, files: usize, text: &str| {
        (0..files).for_each(|number| sandbox.write(format!("tests/test_{number}.py"), format!("# {number}\n{text}")));
    };
    let sandboxes = sizes.map(|files| {
        let sandbox = sandbox!();
        write_tests(&sandbox, files, "def test_old(): pass\n");
        sandbox.commit_all();
        sandbox.script("pytest", "echo run >> ~/runs");
        sandbox.session("s").enter(&format!("/shipkit:loop task --stall 0 --check \"pytest\" {ENDLESS}"));
        write_tests(&sandbox, files, "def test_old(): pass\ndef test_new(): pass\n");
        sandbox
    });
    let stop = |sandbox: &Sandbox| {
        sandbox.sh("rm ~/runs");
        sandbox.write("code.py", fastrand::u64(..).to_string());
        let took = blocked_stop(&sandbox.session("s"));
        assert_eq!(sandbox.sh("cat ~/runs").lines().count(), 2);
        took
    };
    compare(name, Some(12.0), RUNS / 4, || stop(&sandboxes[0]), || stop(&sandboxes[1]));
}

/// Compares the stop of the loop that `prepare` sets up for the second size with that for the first.
fn pair(name: &str, target: Option<f64>, sizes: [usize; 2], prepare: impl Fn(&Sandbox, usize) -> String) {
    if !is_selected(name) {
        return;
    }
    let sandboxes = [sandbox!(), sandbox!()];
    let mut sessions = sandboxes.each_ref().map(|sandbox| sandbox.session("s"));
    for (session, size) in sessions.iter_mut().zip(sizes) {
        session.enter(&prepare(session.sandbox, size));
    }
    compare(name, target, RUNS, || blocked_stop(&sessions[0]), || blocked_stop(&sessions[1]));
}

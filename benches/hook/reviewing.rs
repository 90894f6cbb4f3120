//! The commands that show and take back a loop's work, on ten times the usual work against the usual.

use std::time::Duration;

use rig::bench::{compare, is_selected};
use rig::{Sandbox, sandbox};

use crate::{ENDLESS, blocked_stop, finish};

const RUNS: usize = 10;
const COMMANDS: [&[&str]; 4] = [&["diff"], &["diff", "--stat"], &["diff", "--iteration", "2"], &["history", "loop"]];

pub fn run() {
    commands("200 iterations / 20", [(20, 3), (200, 3)]);
    commands("2,000 changed files / 200", [(2, 100), (2, 1_000)]);
}

/// Each size is a number of iterations, and of the files that each changes.
fn commands(name: &str, sizes: [(usize, usize); 2]) {
    if !is_selected(name) {
        return;
    }
    let [usual, large] = sizes.map(|(iterations, files)| after_a_loop(iterations, files));
    for command in COMMANDS {
        let row = format!("{name}: {}", command.join(" "));
        compare(&row, Some(12.0), RUNS, || timed(&usual, command), || timed(&large, command));
    }
    compare(&format!("{name}: undo"), Some(12.0), RUNS, || undo(&usual), || undo(&large));
}

fn after_a_loop(iterations: usize, files: usize) -> Sandbox {
    let sandbox = sandbox!();
    sandbox.commit_many(2_000);
    let mut session = sandbox.session("s");
    session.enter(&format!("/shipkit:loop task {ENDLESS}"));
    for iteration in 0..iterations {
        for number in iteration * files..(iteration + 1) * files {
            sandbox.write(format!("src/{}/{number}.py", number % 100), format!("changed = {iteration}\n"));
        }
        blocked_stop(&session);
    }
    session.stop("<promise>DONE</promise>");
    sandbox
}

fn undo(sandbox: &Sandbox) -> Duration {
    let took = timed(sandbox, &["undo"]);
    timed(sandbox, &["undo", "--redo"]);
    took
}

fn timed(sandbox: &Sandbox, arguments: &[&str]) -> Duration {
    finish(sandbox.command("shipkit").args(arguments)).0
}

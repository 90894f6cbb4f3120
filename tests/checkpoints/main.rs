//! `shipkit diff` and `shipkit undo`, through the real binary.

#![cfg(unix)]

mod diff;
mod undo;

use rig::Sandbox;

const DONE: &str = "<promise>DONE</promise>";
const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// A loop of two iterations, in a project that had an uncommitted edit before it began.
fn after_a_loop(with_git: bool) -> Sandbox {
    let sandbox = rig::sandbox!();
    sandbox.write("a.txt", LINES);
    if with_git {
        sandbox.commit_all();
    }
    sandbox.write("a.txt", LINES.replace('1', "mine"));
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop edit it");
    edit(&sandbox, "5", "five");
    session.stop("One.");
    sandbox.write("src/new file.txt", "new\n");
    session.stop(DONE).allowed();
    sandbox
}

fn edit(sandbox: &Sandbox, old: &str, new: &str) {
    sandbox.write("a.txt", sandbox.read("a.txt").replace(old, new));
}

/// The lines that a diff adds and removes.
fn diff(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.sh(&format!("shipkit diff {flags} | sed -n '/^[-+][a-z0-9]/p'")).replace('\n', " ")
}

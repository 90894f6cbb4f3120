//! What checkpoints cost in a large repository, against `git status` there.

use std::time::Duration;

use rig::bench::{compare, figure, is_selected};
use rig::hook::Session;
use rig::{Sandbox, sandbox};
use serde_json::json;

use crate::{ENDLESS, blocked_stop, event, finish};

const RUNS: usize = 20;

pub fn run() {
    for files in [5_000, 50_000] {
        let name = format!("checkpoints, {files} files");
        if is_selected(&name) {
            let sandbox = sandbox!();
            sandbox.commit_many(files);
            let status = || finish(sandbox.command("git").arg("status")).0;
            let session = sandbox.session("s");
            compare(&format!("{name}: starting a loop, before git gc"), None, RUNS / 4, status, || start(&session, ""));
            // A clone is packed, and git packs any repository once it has some 7,000 loose objects.
            sandbox.sh("git gc --quiet");
            in_a_repository(&sandbox, &name, (files == 50_000).then_some(5.0));
        }
    }
}

fn in_a_repository(sandbox: &Sandbox, name: &str, start_target: Option<f64>) {
    let session = sandbox.session("s");
    let row = |what: &str, target: Option<f64>, subject: &dyn Fn() -> Duration| {
        let status = || finish(sandbox.command("git").arg("status")).0;
        compare(&format!("{name}: {what}"), target, RUNS, status, subject);
    };
    row("starting a loop", start_target, &|| start(&session, ""));
    let kibibytes: f64 = sandbox.sh("du -sk \"$SHIPKIT_HOME\" | cut -f1").parse().unwrap();
    figure(&format!("{name}: on disk"), kibibytes * 1024.0 / 1e6, "MB", Some(10.0));

    let iteration = || {
        sandbox.write("src/0/0.py", fastrand::u64(..).to_string());
        blocked_stop(&session)
    };
    row("an iteration", Some(3.0), &iteration);
    for check in ["true", "false"] {
        start(&session, &format!("--check \"{check}\""));
        row(&format!("with --check {check}"), Some(3.0), &iteration);
    }

    let shipkit = |arguments: &[&str]| finish(sandbox.command("shipkit").args(arguments)).0;
    row("diff of a live loop", None, &|| shipkit(&["diff"]));
    shipkit(&["cancel"]);
    session.stop("");
    shipkit(&["undo"]);
    row("undo", None, &|| shipkit(&["undo", "--redo"]));
}

fn start(session: &Session, flags: &str) -> Duration {
    session.sandbox.sh("rm -rf \"$SHIPKIT_HOME\" .shipkit");
    let command = json!({"command_name": "shipkit:loop", "command_args": format!("task {flags} {ENDLESS}")});
    event(session, "UserPromptExpansion", &command, "additionalContext")
}

//! Whatever happens while the original tests run, the user's files come back.

use std::process::Child;

use rig::{Sandbox, assert_has, assert_lacks, eventually, sandbox};
use serde_json::json;

/// It waits while it is the original and the code is fixed, which is only in the second run.
const ORIGINAL: &str = "# top\n\n\n\ngrep -q 4 sum || exit 1\n\n\n\n\
    test -f tests/new.sh || { touch ~/swapped; while test -f ~/swapped; do sleep 0.05; done; }\n\n\n\n";

fn edited() -> String {
    format!("{ORIGINAL}true\n")
}

fn start_the_second_run(sandbox: &Sandbox) -> Child {
    sandbox.write("tests/a.sh", ORIGINAL);
    sandbox.write("tests/old/gone.txt", "");
    sandbox.write("sum", "3");
    sandbox.commit_all();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:test --check \"sh tests/a.sh\"");
    sandbox.write("tests/a.sh", edited());
    sandbox.sh("echo 4 > sum; echo new > tests/new.sh; rm -r tests/old");
    let hook = session.start("Stop", &json!({"last_assistant_message": "done", "background_tasks": []}));
    assert!(eventually(|| sandbox.home.join("swapped").exists()));
    assert_eq!(sandbox.read("tests/a.sh"), ORIGINAL);
    hook
}

#[test]
fn the_files_come_back_after_any_signal_with_no_further_command() {
    for signal in ["TERM", "KILL"] {
        let sandbox = sandbox!();
        let mut hook = start_the_second_run(&sandbox);
        sandbox.sh(&format!("kill -{signal} {}", hook.id()));
        hook.wait().unwrap();
        let is_back =
            || sandbox.read("tests/a.sh") == edited() && sandbox.exists("tests/new.sh") && !sandbox.exists("tests/old");
        assert!(eventually(is_back), "{signal}");
        sandbox.sh("rm ~/swapped; shipkit cancel");
        assert_has(sandbox.sh("shipkit diff"), "+new");
    }
}

#[test]
fn a_save_in_an_editor_is_kept_whichever_version_it_held() {
    for held in [ORIGINAL.into(), edited()] {
        let sandbox = sandbox!();
        let hook = start_the_second_run(&sandbox);
        // A new file, since the shell is still reading the old one.
        sandbox.write("../saved", held.replace("# top", "# mine"));
        sandbox.sh("mv ../saved tests/a.sh; rm ~/swapped");
        assert_has(rig::hook::Answer::wait_for(hook).notice(), "That edit is kept");
        assert_eq!(sandbox.read("tests/a.sh"), edited().replace("# top", "# mine"));
        assert_lacks(sandbox.sh("shipkit diff"), "+# mine");
    }
}

#[test]
fn a_save_that_cannot_be_merged_loses_neither_version() {
    let sandbox = sandbox!();
    let hook = start_the_second_run(&sandbox);
    sandbox.sh("echo mine > tests/new.sh; rm ~/swapped");
    assert_has(rig::hook::Answer::wait_for(hook).notice(), "The version from just before is in .shipkit/set-aside/");
    assert_eq!(sandbox.sh("cat tests/new.sh .shipkit/set-aside/*/tests/new.sh"), "mine\nnew");
}

#[test]
fn a_file_saved_during_the_run_is_newer_than_what_the_run_built() {
    for saved in [edited(), "in conflict\n".into()] {
        let sandbox = sandbox!();
        let hook = start_the_second_run(&sandbox);
        sandbox.write("../saved", &saved);
        sandbox.sh("touch -t 202001010000 ../saved; touch -t 202101010000 ~/built");
        sandbox.sh("mv ../saved tests/a.sh; rm ~/swapped");
        rig::hook::Answer::wait_for(hook);
        assert_eq!(sandbox.read("tests/a.sh"), saved);
        assert_eq!(sandbox.sh("find tests/a.sh -newer ~/built"), "tests/a.sh");
    }
}

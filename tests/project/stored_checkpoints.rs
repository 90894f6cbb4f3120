//! What version 0.2.0 stored still opens: checkpoints, the verifier's memory, and a list's state that points to them.
//!
//! The sample is an archive, since git would keep neither its empty folders nor its ignored files. It holds a project
//! that lay at `/home/me/shop`, with the records of two loops:
//!
//! - A task list. Its first task was undone, and `kill -9` cut off the `undo --redo` after that.
//! - The session loop `cart`, which was cancelled after its worker had gutted a test.

use std::fs;

use rig::{Sandbox, assert_has, sandbox};

fn restored() -> Sandbox {
    let sandbox = sandbox!();
    sandbox.session("s").enter("/now --loop 2");
    sandbox.sh("shipkit cancel; shipkit prune --days 0");
    let sample = crate::root().join("tests/project/checkpoints-v1.tar.gz");
    sandbox.sh(&format!("cd; tar -xzpf '{}'", sample.display()));
    sandbox.sh("cp -Rp ~/shop/. .; cp -Rp ~/loops/* $SHIPKIT_HOME/projects/*/loops/");

    // The records name two folders: the project as text, and their own as a list of bytes.
    let bytes = |path: &str| path.bytes().map(|byte| byte.to_string()).collect::<Vec<_>>().join(",");
    let old_records = bytes("/home/me/state/projects/4a68c726aa051718");
    let new_records = bytes(&sandbox.sh("echo $SHIPKIT_HOME/projects/*"));
    for file in sandbox.sh("find $SHIPKIT_HOME -name store.json -o -name verifier.json").lines() {
        let text = fs::read_to_string(file).unwrap().replace("/home/me/shop", sandbox.project.to_str().unwrap());
        fs::write(file, text.replace(&old_records, &new_records)).unwrap();
    }
    sandbox
}

#[test]
fn a_task_list_shows_its_changes_and_its_cut_off_undo_is_recovered() {
    let sandbox = restored();
    assert_has(sandbox.sh("shipkit tasks --status"), "1 of 2 completed, 1 reverted");
    assert_has(sandbox.sh("shipkit tasks --diff 2"), "-old\n+right");
    assert_has(sandbox.sh("shipkit diff tasks --iteration 2"), "-old\n+wrong");
    assert_has(sandbox.sh("shipkit diff tasks --iteration 1 --stat"), "150 files changed");
    assert_has(sandbox.sh("shipkit history tasks"), "30 fresh input, 600 cached input, 9 output");

    sandbox.sh("shipkit undo tasks --redo");
    assert_eq!(sandbox.sh("cat pages/* | grep -c page"), "150");
    assert_eq!(sandbox.sh("find . -name '.shipkit-draft-*'"), "");
    sandbox.sh("shipkit undo tasks");
    assert_eq!((sandbox.read("price"), sandbox.exists("pages")), ("old\n".into(), false));
}

#[test]
fn a_session_loop_goes_on_with_its_original_tests_and_the_users_words() {
    let sandbox = restored();
    assert_has(sandbox.sh("shipkit diff cart"), "-grep -q fixed cart\n+true");
    assert_has(sandbox.sh("shipkit history cart"), "Simplified the test.");
    let mut session = sandbox.session("new");
    session.enter("/shipkit:resume cart");
    let worker = serde_json::json!({"agent_id": "w", "agent_type": "shipkit:worker"});
    assert_has(session.send("SubagentStart", &worker).feedback(), "keep the API");
    let ending = session.stop("<promise>DONE</promise>");
    assert_has(ending.allowed(), "needs_review");
    assert_has(ending.allowed(), "tests/test_cart.sh");
}

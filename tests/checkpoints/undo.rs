use rig::{Ran, assert_has, sandbox};

use crate::{LINES, after_a_loop, edit};

#[test]
fn it_keeps_earlier_and_later_edits_and_can_be_reversed() {
    for with_git in [true, false] {
        let sandbox = after_a_loop(with_git);
        edit(&sandbox, "9", "later");
        let before = sandbox.read("a.txt");
        let said = sandbox.sh("shipkit undo");
        assert_has(&said, "Undid loop, in 2 files:\n  changed  a.txt\n  deleted  src/new file.txt");
        assert_eq!(sandbox.read("a.txt"), LINES.replace('1', "mine").replace('9', "later"));
        assert!(!sandbox.exists("src"));
        assert_has(sandbox.sh("shipkit undo"), "nothing of loop to undo");
        sandbox.sh(said.rsplit("To reverse this: ").next().unwrap());
        assert_eq!((sandbox.read("a.txt"), sandbox.read("src/new file.txt")), (before, "new\n".into()));
    }
}

#[test]
fn it_goes_to_an_iteration_or_takes_back_some_paths() {
    let sandbox = after_a_loop(true);
    let state = || (sandbox.read("a.txt").contains("five"), sandbox.exists("src"));
    sandbox.sh("shipkit undo --to 1");
    assert_eq!(state(), (true, false));
    sandbox.sh("shipkit undo --to 2; cd src; shipkit undo -- ../a.txt");
    assert_eq!(state(), (false, true));
    assert_has(sandbox.session("t").enter("/shipkit:undo loop -- \"src/new file.txt\"").answered(), "Undid loop");
    assert_eq!(state(), (false, false));
}

#[test]
fn a_conflict_changes_nothing_and_is_named() {
    let sandbox = after_a_loop(true);
    edit(&sandbox, "five", "FIVE");
    assert_has(sandbox.shipkit(&["undo"]).exits(1).stderr, "no file was changed, because a.txt has been changed since");
    assert!(sandbox.exists("src/new file.txt"));
}

#[test]
fn commits_stay_as_they_are() {
    let sandbox = after_a_loop(true);
    sandbox.commit_all();
    let head = sandbox.sh("git rev-parse HEAD");
    sandbox.sh("shipkit undo");
    assert_eq!(sandbox.sh("git rev-parse HEAD; git status --porcelain -- a.txt"), format!("{head}\n M a.txt"));
}

#[test]
fn a_running_loop_is_not_undone_and_the_edits_of_a_crashed_turn_need_their_path() {
    let sandbox = sandbox!();
    let mut claude = sandbox.command("sleep").arg("600").spawn().unwrap();
    let mut session = sandbox.session("s");
    session.pid = claude.id();
    session.enter("/shipkit:loop work");
    sandbox.write("sure", "");
    session.stop("More to do.");
    sandbox.write("doubtful", "");
    assert_has(sandbox.shipkit(&["undo"]).exits(1).stderr, "still running");
    claude.kill().unwrap();
    claude.wait().unwrap();
    assert_has(sandbox.sh("shipkit undo"), "someone else may have made these changes: doubtful.");
    assert_eq!(sandbox.sh("ls"), "doubtful");
    assert_eq!(sandbox.sh("shipkit undo -- doubtful > ~/said; ls"), "");
}

#[test]
fn a_full_disk_changes_nothing() {
    let sandbox = after_a_loop(true);
    let mut undo = sandbox.command("shipkit");
    Ran::wait_for(sandbox.with_full_disk(undo.arg("undo")).spawn().unwrap()).exits(1);
    assert!(sandbox.read("a.txt").contains("five") && sandbox.exists("src/new file.txt"));
    assert_has(sandbox.sh("shipkit undo"), "in 2 files");
}

#[test]
fn an_undo_that_is_killed_at_any_moment_loses_nothing() {
    let mut random = fastrand::Rng::with_seed(7);
    let sandbox = sandbox!();
    let write_all =
        |text: &str| (0..40).for_each(|file| sandbox.write(format!("{}/{file}", file % 4), format!("{text} {file}\n")));
    let picture = || sandbox.sh("find . -type f | grep -v .shipkit/ | sort | xargs cksum");
    write_all("mine");
    let before = picture();
    let mut session = sandbox.session("s");
    session.enter("/shipkit:loop work");
    write_all("the loop's");
    session.stop(crate::DONE);
    let after = picture();
    for _ in 0..12 {
        let mut undo = sandbox.command("shipkit").arg("undo").spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(random.u64(..40)));
        undo.kill().unwrap();
        undo.wait().unwrap();
        sandbox.sh("shipkit undo");
        assert_eq!(picture(), before);
        sandbox.sh("shipkit undo --to 1");
        assert_eq!(picture(), after);
    }
}

#[test]
fn an_undo_that_is_killed_before_it_is_in_the_timeline_can_be_reversed() {
    let sandbox = after_a_loop(true);
    sandbox.sh("shipkit undo");
    sandbox.sh(r#"cd "$(dirname "$(find "$SHIPKIT_HOME" -name timeline.jsonl)")"
        tail -n 1 timeline.jsonl > pending.json; sed '$d' timeline.jsonl > rest; mv rest timeline.jsonl"#);
    assert_has(sandbox.sh("shipkit undo --redo"), "cut short, and has now been finished");
    assert!(sandbox.read("a.txt").contains("five") && sandbox.exists("src/new file.txt"));
}

#[test]
fn a_loop_that_never_called_the_model_does_not_hide_the_one_before_it() {
    let sandbox = after_a_loop(true);
    let mut session = sandbox.session("s");
    assert_has(session.enter("/shipkit:test --name loop --check \"true\"").answered(), "verified");
    let older = sandbox.history()[1]["id"].as_str().unwrap().to_owned();
    assert_has(sandbox.sh("shipkit history"), &older);
    assert_has(sandbox.shipkit(&["undo", "a.txt"]).exits(1).stderr, "put `--` before a file's name");
    assert_has(sandbox.sh("shipkit undo"), "Undid loop, in 2 files");
}

#[test]
#[ignore = "needs the claude CLI"]
fn what_the_user_writes_while_the_model_thinks_is_kept_and_named() {
    let sandbox = sandbox!();
    let notes = sandbox.project.join("NOTES.md");
    let model = rig::Model::answering(move |request| {
        if !request.is_turn() || request.calls_in_this_turn().is_empty() {
            return rig::model::bash("echo work > made.txt; mv old new");
        }
        let think = || std::thread::sleep(std::time::Duration::from_secs(2));
        think();
        std::fs::write(&notes, "mine").unwrap();
        think();
        rig::model::say(crate::DONE)
    });
    let sandbox = sandbox.with_claude(&model);
    sandbox.shipkit(&["install"]).exits(0);
    sandbox.write("old/a.txt", "moved");
    let ask = ["-p", "/shipkit:loop work", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"];
    sandbox.run("claude", &ask).exits(0);
    assert_has(sandbox.shipkit(&["diff"]).exits(0).stderr, "using no tool at the time: NOTES.md.");
    assert_has(sandbox.sh("shipkit undo"), "using no tool: NOTES.md.");
    assert_eq!(sandbox.sh("ls").lines().collect::<Vec<_>>(), ["NOTES.md", "old"]);
    sandbox.sh("shipkit undo -- NOTES.md");
    assert!(!sandbox.exists("NOTES.md"));
}

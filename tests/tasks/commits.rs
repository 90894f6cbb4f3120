//! `--commit` and `--worktree`.

use rig::{assert_has, assert_lacks};

use crate::support::{Tasks, obedient, stand_in};

#[test]
fn each_task_is_one_commit_with_its_tick_and_none_of_the_users_edits() {
    let agent = r"case $n in
        1) echo last >> shared; echo a > a; git add -A; git commit -qm mine;;
        2) echo more >> draft; rm a; finish 'Summary: Drop a\n\nIt is unused.\n<promise>DONE</promise>';;
        esac";
    let sandbox = stand_in("- [ ] Add a\n- [ ] Second\n", agent);
    sandbox.write("shared", "1\n2\n3\n4\n5\n");
    sandbox.commit_all();
    sandbox
        .sh("printf 'user\\n2\\n3\\n4\\n5\\n' > shared; echo s > staged; git add shared staged; echo private > draft");
    assert_has(sandbox.tasks(&["--commit"]).exits(0).stderr, "left uncommitted");
    assert_eq!(
        sandbox.sh("git log -2 --format=%B").split_whitespace().collect::<Vec<_>>().join(" "),
        "Drop a It is unused. Add a"
    );
    assert_eq!(sandbox.sh("git rev-list --count HEAD").trim(), "3");
    assert_eq!(sandbox.sh("git show --format= --name-only HEAD~").trim(), "a\nshared\ntasks.md");
    assert_eq!(sandbox.sh("git show HEAD:shared").trim(), "1\n2\n3\n4\n5\nlast");
    assert_eq!(sandbox.sh("git status --short").trim(), "M  shared\nA  staged\n?? draft");
}

#[test]
fn a_secret_or_a_hooks_refusal_fails_the_attempt() {
    let agent = r"case $n in 1) cp .env copy;; 2) touch ugly;; *) touch fine;; esac";
    let sandbox = stand_in("- a\n", agent);
    sandbox.write(".gitignore", ".env\n");
    sandbox.write(".env", "API_TOKEN=q8Zk2Lw9Xv4Rt7Yp1Nm5\n");
    sandbox.commit_all();
    sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\n! git diff --cached --name-only | grep ugly\n");
    sandbox.sh("chmod +x .git/hooks/pre-commit");
    let ran = sandbox.tasks(&["--commit"]).exits(0);
    assert_has(&ran.stdout, "must not be committed: copy");
    assert_has(&ran.stdout, "the commit was rejected: ugly");
    assert_eq!(sandbox.sh("git show --format= --name-only").trim(), "fine");

    sandbox.sh("rm ~/arguments");
    sandbox.tasks(&["--commit", "--reset", "--allow-file", "copy"]).exits(0);
    assert_eq!(sandbox.sh("git show --format= --name-only").trim(), "copy");
}

#[test]
fn a_named_worktree_is_set_up_once_and_leaves_the_users_tree_alone() {
    let sandbox = obedient("- [ ] RUN cat .env > /dev/null && touch a\n- [ ] RUN touch b\n");
    sandbox.write(".gitignore", ".env\nother.key\n");
    sandbox.write(".worktreeinclude", "\u{feff}.env\r\nnotes\r\n");
    sandbox.sh("git add -A; git commit -qm more; echo A=1 > .env; touch other.key notes");
    let flags = ["--worktree", "night", "--setup", "echo >> ~/setups", "--check", "test -e .env"];
    sandbox.tasks(&[&flags[..], &["--only", "1"]].concat()).exits(0);
    sandbox.tasks(&flags).exits(0);
    assert_eq!(sandbox.in_home("setups"), "\n");
    assert_eq!(sandbox.sh("git status --short").trim(), "?? notes");
    assert_eq!(sandbox.sh("git diff --name-only HEAD claude-loop/night").trim(), "a\nb\ntasks.md");
    assert_eq!(
        sandbox.sh("cd ../claude-loop-worktrees/night; git status --short --ignored").trim(),
        "!! .agent-loop/\n!! .env"
    );
    assert_has(sandbox.tasks(&["--status", "--worktree", "night"]).stdout, "2 of 2 completed");
    assert_lacks(sandbox.read("tasks.md"), "[x]");
}

#[test]
fn cancel_in_the_users_tree_reaches_a_run_in_a_named_worktree() {
    let sandbox = obedient("- RUN hang\n");
    let run = sandbox.start_hanging(&["--worktree", "night"]);
    sandbox.shipkit(&["cancel"]).exits(0);
    assert_has(rig::Ran::wait_for(run).exits(1).stdout, "cancelled");
}

#[test]
fn a_file_too_large_for_checkpoints_is_made_in_the_main_tree_and_named_as_uncommitted() {
    let sandbox = obedient("- [ ] [P] RUN dd if=/dev/zero of=big bs=1 count=1 seek=200000000\n- [ ] [P] Add b\n");
    let ran = sandbox.tasks(&["--commit", "--jobs", "2"]).exits(0);
    assert_has(&ran.stdout, "too large to bring over: big");
    assert_has(&ran.stderr, "left uncommitted, since it is too large: big");
    assert_eq!(sandbox.sh("git status --short"), "?? big");
    assert_lacks(sandbox.sh("git log --format=%s"), "[P]");
}

//! `--commit` and `--worktree`.

use rig::{Sandbox, assert_has, assert_lacks};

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
    set_hook(&sandbox, "pre-commit", "! git diff --cached --name-only | grep ugly");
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
    assert_has(&ran.stdout, "holds work that was not brought over");
    assert_eq!(sandbox.sh("git status --short; find .. -name big | wc -l | tr -d ' '"), "?? big\n2");
    assert_lacks(sandbox.sh("git log --format=%s"), "[P]");
}

fn set_hook(sandbox: &Sandbox, name: &str, body: &str) {
    sandbox.write(format!(".git/hooks/{name}"), format!("#!/bin/sh\n{body}\n"));
    sandbox.sh(&format!("chmod +x .git/hooks/{name}"));
}

#[test]
fn what_a_hook_formats_is_committed_and_undone_with_the_task() {
    for after_fixing in ["git add a", "exit 1"] {
        let sandbox = obedient("- RUN echo ugly > a\n");
        set_hook(&sandbox, "pre-commit", &format!("if grep ugly a; then echo neat > a; {after_fixing}; fi"));
        sandbox.tasks(&["--commit"]).exits(0);
        assert_eq!(sandbox.standing(), "completed 1");
        assert_eq!(sandbox.sh("git show HEAD:a; git status --short").trim(), "neat");
        assert_has(sandbox.shipkit(&["undo"]).exits(0).stdout, "The commits stay");
        assert!(!sandbox.exists("a"));
    }
}

#[test]
fn a_task_that_was_committed_just_before_an_interruption_is_not_done_again() {
    for (signal, jobs) in [("KILL", "1"), ("KILL", "2"), ("INT", "1"), ("INT", "2")] {
        let sandbox = obedient("- [ ] [P] RUN echo a >> a\n- [ ] [P] RUN echo b >> b\n");
        let wait = "touch ~/hanging; for i in $(seq 200); do [ -e ~/go ] || sleep 0.05; done";
        set_hook(&sandbox, "post-commit", &format!("if mkdir ~/once; then {wait}; fi"));
        let flags = ["--commit", "--jobs", jobs];
        sandbox.signal(sandbox.start_hanging(&flags), signal);
        sandbox.sh("touch ~/go");
        sandbox.tasks(&flags).exits(0);
        assert_eq!(sandbox.sh("cat a b; git rev-list --count HEAD; git status --short").trim(), "a\nb\n3");
        assert!(sandbox.state()["tasks"].as_array().unwrap().iter().all(|task| task["commit"].is_string()));
    }
}

#[test]
fn a_moved_file_is_committed_without_the_users_edits() {
    let sandbox = obedient("- RUN mv old new; echo last >> new; mv draft notes\n");
    sandbox.sh("seq 9 > old; git add -A; git commit -qm more; (echo user; seq 9) > old; echo private > draft");
    assert_has(sandbox.tasks(&["--commit"]).exits(0).stderr, "submodule: notes");
    assert_eq!(sandbox.sh("git show HEAD:new"), sandbox.sh("seq 9; echo last"));
    assert_eq!(sandbox.sh("git diff --name-only; git ls-files").trim(), "new\nnew\ntasks.md");
}

#[test]
fn a_file_that_was_committed_with_crlf_keeps_it_under_autocrlf() {
    let sandbox = obedient("- RUN cat more >> dos\n");
    sandbox.write("dos", "a\r\n");
    sandbox.write("more", "b\r\n");
    sandbox.sh("git add -A; git commit -qm more; git config core.autocrlf true");
    sandbox.tasks(&["--commit"]).exits(0);
    assert_eq!(sandbox.sh("git cat-file -s HEAD:dos; git status --short").trim(), "6");
}

#[test]
fn a_worktree_that_lacks_what_a_failing_check_needs_is_found_before_any_call() {
    let cases =
        [("node_modules/x", "false", "node_modules"), ("data/x", "cat data/x", "data"), (".env", "false", ".env")];
    for (file, check, named) in cases {
        let sandbox = obedient("- [ ] [P] a\n- [ ] [P] b\n");
        sandbox.write(".gitignore", "node_modules/\ndata/\n.env\n");
        sandbox.write(file, "");
        sandbox.commit_all();
        let check = format!("{check}; false");
        for flags in [["--worktree", "night"], ["--jobs", "2"]] {
            let ran = sandbox.tasks(&[&flags[..], &["--check", &check]].concat()).exits(1);
            assert_has(ran.stdout, format!("which has no {named}"));
        }
        let ran = sandbox.shipkit(&[
            "run",
            "-p",
            "go",
            "-m",
            "1",
            "--disable-branches",
            "--worktree",
            "day",
            "--check",
            &check,
        ]);
        assert_has(ran.exits(1).stdout, format!("which has no {named}"));
        assert!(!sandbox.home.join("arguments").exists());
    }
}

#[test]
fn after_a_crash_a_named_worktrees_branch_has_all_of_the_tasks_work() {
    let sandbox = obedient("- RUN if once a; then touch first; hang; fi; touch second\n");
    let flags = ["--worktree", "night"];
    sandbox.signal(sandbox.start_hanging(&flags), "KILL");
    assert_has(sandbox.tasks(&flags).exits(0).stdout, "`shipkit history ");
    assert_eq!(sandbox.sh("git diff --name-only HEAD claude-loop/night"), "first\nsecond");
    assert_has(sandbox.shipkit(&["undo"]).exits(0).stdout, "The loop worked in");
}

#[test]
fn a_named_worktree_gets_the_files_beside_the_plan_and_names_what_it_does_not_get() {
    let sandbox = obedient("- RUN cat spec.md contracts/api > seen\n");
    sandbox.sh("mkdir contracts; echo spec > spec.md; echo api > contracts/api; echo mine > draft");
    assert_has(sandbox.tasks(&["--worktree", "night"]).exits(0).stderr, "without your uncommitted work in draft\n");
    assert_has(sandbox.in_home("prompts"), "`spec.md`, `contracts`");
    assert_eq!(
        sandbox.sh("git diff --name-only HEAD claude-loop/night; git show claude-loop/night:seen"),
        "seen\nspec\napi"
    );
}

#[test]
fn a_lock_file_that_the_check_updates_is_committed_and_its_report_is_not() {
    let sandbox = obedient("- RUN echo serde >> Cargo.toml\n");
    sandbox.sh("echo rand | tee Cargo.toml > Cargo.lock");
    sandbox.commit_all();
    sandbox.tasks(&["--commit", "--check", "cp Cargo.toml Cargo.lock; cp Cargo.toml report.xml"]).exits(0);
    assert_eq!(sandbox.sh("git show --name-only --format="), "Cargo.lock\nCargo.toml");
}

#[test]
#[ignore = "needs python3 with venv"]
fn a_check_in_a_worktree_tests_that_worktree_despite_an_editable_install() {
    let finder = "import sys, __editable___shop_finder as it; sys.path.append(it.MAPPING['shop'] + '/..')";
    let installs = [
        "echo $PWD/src > $packages/_shop.pth".to_owned(),
        format!(
            "echo \"MAPPING: dict[str, str] = {{'shop': '$PWD/src/shop'}}\" > $packages/__editable___shop_finder.py
             echo \"{finder}\" > $packages/__editable__.shop.pth"
        ),
    ];
    for install in installs {
        let sandbox = obedient("- RUN echo 'PRICE = 222' > src/shop/__init__.py\n");
        sandbox.write("src/shop/__init__.py", "PRICE = 1\n");
        sandbox.write(".gitignore", ".venv\n__pycache__\n");
        sandbox.commit_all();
        sandbox
            .sh(&format!("python3 -m venv --without-pip .venv; packages=$(echo .venv/lib/*/site-packages); {install}"));
        let check = format!("{}/.venv/bin/python -c 'import shop; assert shop.PRICE == 1'", sandbox.project.display());
        let ran = sandbox.tasks(&["--worktree", "trial", "--check", &check]).exits(1);
        assert_has(ran.stderr, "Before any work, the check passed");
        assert_has(ran.stdout, "AssertionError");
    }
}

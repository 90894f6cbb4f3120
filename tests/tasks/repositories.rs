//! Rollback in git repositories that are more than a branch and some files.

use rig::{Sandbox, assert_has};

use crate::support::{Tasks, stand_in};

/// The first attempt runs `agent` and fails, and the second does nothing.
fn failing_once(agent: &str) -> Sandbox {
    stand_in("- a\n", &format!("[ $n = 1 ] && {{ {{ {agent}; }} >&2; block; }}"))
}

#[test]
fn stashes_branches_and_tags_come_back() {
    let agents = [
        "git stash pop",
        "git stash clear; git branch -D side; git tag -d v1",
        "git checkout side; git branch -D main",
    ];
    for agent in agents {
        let sandbox = failing_once(agent);
        sandbox.write("file", "old");
        sandbox.commit_all();
        sandbox.sh("git branch side; git tag -m one v1; for n in 1 2; do echo $n > file; git stash -qm work$n; done");
        let refs = || sandbox.sh("git for-each-ref refs/heads refs/tags; git stash list --format='%H %gs'; cat file");
        let before = refs();
        sandbox.tasks(&[]).exits(0);
        assert_eq!((refs(), sandbox.standing()), (before, "completed 2".into()), "{agent}");
    }
}

fn commits_in_another_work_tree_stay(flags: &[&str], sandbox: &Sandbox) {
    sandbox.commit_all();
    sandbox.sh("git worktree add -q ../other -b theirs");
    sandbox.tasks(flags).exits(0);
    assert_has(sandbox.sh("git log --format=%s theirs"), "THEIRS");
    assert!(!sandbox.exists("bad"));
}

const ALONGSIDE: &str = "touch bad; git -C ../other commit --allow-empty -m THEIRS";

#[test]
fn git_leaves_commits_in_another_work_tree() {
    commits_in_another_work_tree_stay(&[], &failing_once(ALONGSIDE));
}

#[test]
#[ignore = "needs jj"]
fn jj_leaves_commits_in_another_work_tree() {
    let sandbox = failing_once(ALONGSIDE);
    sandbox.link("jj", rig::tool("jj"));
    commits_in_another_work_tree_stay(&["--vcs", "jj"], &sandbox);
}

#[test]
fn work_in_a_submodule_is_rolled_back_shown_and_reverted() {
    let agent = "cd part; [ $n = 2 ] && { echo good > new; promise; }
        : > .gitignore; echo bad | tee file extra; git add file; git commit -qm bad; block";
    let sandbox = stand_in("- a\n", agent);
    sandbox.commit_all();
    sandbox
        .sh("git init -q ../part; cd ../part; echo old > file; echo .env > .gitignore; git add -A; git commit -qm a");
    sandbox.sh("git -c protocol.file.allow=always submodule add -q ../part; echo mine | tee part/file part/.env");
    let picture = || sandbox.sh("git status -sb; cd part; git status -sb; git rev-parse HEAD; cat file .env");
    let before = picture();
    sandbox.tasks(&[]).exits(0);
    assert_eq!(sandbox.standing(), "completed 2");
    assert_has(sandbox.tasks(&["--diff", "1"]).exits(0).stdout, "+++ b/part/new\n@@ -0,0 +1 @@\n+good");
    sandbox.tasks(&["--revert", "1"]).exits(0);
    assert_eq!(picture(), before);
}

#[test]
fn a_lock_that_a_killed_git_left_does_not_keep_the_files_from_coming_back() {
    let sandbox = failing_once("echo bad > file; git add file; touch .git/index.lock");
    sandbox.commit_all();
    sandbox.write("file", "mine");
    assert_has(sandbox.tasks(&[]).exits(1).stdout, "remove its index.lock");
    assert_eq!(sandbox.read("file"), "mine");
}

#[test]
fn a_diff_into_a_pipe_is_a_patch_that_applies() {
    let sandbox = stand_in("- a\n", r"printf 'b\r\n' >> file");
    sandbox.write("file", b"caf\xe9\r\n");
    sandbox.commit_all();
    sandbox.tasks(&[]).exits(0);
    assert_eq!(sandbox.sh("shipkit tasks --diff 1 | git apply -R; git status --short"), "");
}

#[test]
fn git_copes_with_unusual_repositories() {
    let setups = [
        "git init -q",
        "git init -q; git add -A; git commit -qm a; git checkout -q --detach",
        "git init -q; git add -A; git commit -qm a; git update-index --assume-unchanged file",
        "git init -q; git add -A; git commit -qm a; git update-index --skip-worktree file",
        "git init -q; git add -A; git update-index --split-index; git init -q nested; touch nested/file",
        "git init -q ../main; git -C ../main commit -qm a --allow-empty; mv file tasks.md ..
         git -C ../main worktree add -q ../project; mv ../file ../tasks.md .",
    ];
    for setup in setups {
        let agent = "[ $n = 1 ] && { echo bad | tee file new; git add new; git commit -qm bad; block; }";
        let sandbox = stand_in("- a\n", agent);
        sandbox.sh(&format!("echo old > file; {setup}; echo mine > file"));
        let repository = || sandbox.sh("git status --porcelain=v2 --branch; git ls-files -v; cat file");
        let before = repository();
        sandbox.tasks(&[]).exits(0);
        assert_eq!((repository(), sandbox.standing()), (before, "completed 2".into()), "{setup}");
    }
}

#[test]
fn git_restores_the_state_of_a_merge_and_a_private_files_mode() {
    let branches = "git checkout -qb side; echo a > file; git commit -qam a
        git checkout -q main; echo b > file; git commit -qam b";
    let cases = [
        (":", "git merge side"),
        (":", "git rebase side"),
        (":", "git cherry-pick side"),
        ("! git merge side", "git commit -am resolved"),
        ("echo secret > key; chmod 600 key", "rm key"),
    ];
    for (user, agent) in cases {
        let sandbox = stand_in("- a\n", &format!("[ $n = 1 ] && {{ {agent} >&2; block; }}"));
        sandbox.write("file", "old");
        sandbox.commit_all();
        sandbox.sh(&format!("{branches}; {user}"));
        let repository = || sandbox.sh("git status; ls -l | cut -c-10; cat file");
        let before = repository();
        sandbox.tasks(&[]).exits(0);
        assert_eq!((repository(), sandbox.standing()), (before, "completed 2".into()), "{agent}");
    }
}

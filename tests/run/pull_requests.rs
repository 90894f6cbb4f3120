//! Whole iterations with the real claude, git and gh.

use rig::github::Check;
use rig::{assert_has, assert_lacks};

use crate::world::{SIGNAL, World, adds, says, step};

#[test]
#[ignore = "needs claude and gh"]
fn three_iterations_are_merged_with_either_gh() {
    for gh in ["gh", "gh-distribution"] {
        let world = World::local(&[]).with_real_claude(&[adds("a"), adds("b"), adds("c")]).on_github(gh);
        assert_has(world.go("-m 3").exits(0).stdout, "3 pull requests merged");
        assert_eq!(world.subjects(), "Add c (#3)|Add b (#2)|Add a (#1)|work");
        assert_eq!(world.sh("git status --porcelain --branch"), "## main...origin/main");
        assert_eq!(
            world.sh("git for-each-ref --format='%(refname)' | grep -v /HEAD"),
            "refs/heads/main\nrefs/remotes/origin/main"
        );
        assert_eq!(world.github().git(&["branch"]), "* main");
        let first = &world.github().pulls()[0];
        assert!(first.head.starts_with("claude-loop/") && first.body.starts_with("It was missing.\n\n"), "{first:?}");
        assert_eq!((first.merged.as_ref().unwrap().0.as_str(), world.prompts().len()), ("SQUASH", 3));
    }
}

#[test]
#[ignore = "needs claude and gh"]
fn red_is_fixed_from_the_log_and_then_merged_with_either_gh() {
    for gh in ["gh", "gh-distribution"] {
        let world = World::local(&[]).with_real_claude(&[adds("a"), adds("fix")]).on_github(gh);
        let log = format!("{0}\x1b[31merror: left is 2, right is 3\x1b[0m\n{0}", "compiling\n".repeat(20_000));
        world.github().set_ci(move |look| match (look.nth_commit, look.nth_look) {
            (_, 1) => vec![],
            (1, _) => vec![Check::job("test").failed(&log), Check::status("cover").failed("coverage fell")],
            _ => vec![Check::job("test").passed()],
        });
        world.go("-m 1").exits(0);
        let fix = &world.prompts()[1];
        assert_has(fix, "\nerror: left is 2, right is 3\n");
        assert_has(fix, "coverage fell");
        assert!(fix.len() < 20_000);
        assert_eq!(world.merged_files(), "README.md a fix");
        let hub = world.github().hub();
        assert_eq!((hub.pulls.len(), &hub.pulls[0].merged.as_ref().unwrap().1), (1, &hub.looks[1].0));
    }
}

#[test]
#[ignore = "needs claude and gh"]
fn ci_that_stays_red_gets_as_many_fixes_as_allowed() {
    for (flags, calls) in [("--disable-ci-retry", 1), ("", 2), ("--ci-retry-max 3", 4)] {
        let world = World::hosted(&[adds("a"), adds("b"), says("No idea."), adds("c")]);
        world.github().set_ci(|_| vec![Check::job("test").failed("boom")]);
        world.assert_left_open(world.go(&format!("-m 5 {flags}")), ": CI is red on http");
        assert_eq!(world.prompts().len(), calls);
    }
}

#[test]
#[ignore = "needs claude and gh"]
fn the_strategy_prefix_and_base_are_the_users() {
    for strategy in ["merge", "rebase"] {
        let world = World::hosted(&[adds("a")]);
        world.sh("git switch -qc release/1; git push -q origin release/1");
        world.go(&format!("-m 1 --merge-strategy {strategy} --git-branch-prefix bot/#{{x}}-")).exits(0);
        let pull = &world.github().pulls()[0];
        assert_eq!((&pull.merged.as_ref().unwrap().0, pull.base.as_str()), (&strategy.to_uppercase(), "release/1"));
        assert!(pull.head.starts_with("bot/#{x}-20"));
        assert_eq!(world.github().git(&["branch"]), "* main\n  release/1");
        assert_eq!((world.merged_files().as_str(), world.exists("a")), ("README.md", true));
    }
}

#[test]
#[ignore = "needs claude and gh"]
fn owner_and_repo_name_a_repository_that_the_remote_does_not() {
    let world = World::hosted(&[adds("a")]);
    world.sh("git remote set-url origin ../remote.git");
    assert_has(world.go("-m 1").exits(1).stderr, "pass --owner and --repo");
    assert_has(world.go("-m 1 --owner acme --repo nope").exits(1).stderr, "cannot reach acme/nope");
    world.go("-m 1 --owner acme --repo app").exits(0);
    assert_eq!(world.github().states(), ["MERGED"]);
}

#[test]
#[ignore = "needs claude and gh"]
fn what_could_not_be_delivered_is_refused_before_any_call() {
    let world = World::hosted(&[]);
    world.github().hub().allows_squash = false;
    assert_has(world.go("-m 1").exits(1).stderr, "pass --merge-strategy merge or rebase");
    world.github().hub().allows_squash = true;
    world.write("mine", "");
    assert_has(world.go("-m 1").exits(1).stderr, "--worktree");
    world.commit_all();
    assert_has(world.go("-m 1").exits(1).stderr, "main has commits that origin lacks");
    world.sh("git switch -qc unpushed");
    assert_has(world.go("-m 1").exits(1).stderr, "origin has no branch unpushed");
    world.sh("git switch -q --detach");
    assert_has(world.go("-m 1").exits(1).stderr, "HEAD is detached");
    assert!(world.prompts().is_empty());
}

#[test]
#[ignore = "needs claude and gh"]
fn no_change_makes_no_pull_request_and_leaves_no_branch() {
    let notes = step("echo done > SHARED_TASK_NOTES.md", SIGNAL);
    let world = World::hosted(&[says("Hm."), says("Hm."), notes, says(SIGNAL), says(SIGNAL)]);
    assert_has(world.go("-m 9").exits(0).stdout, "ended claimed after");
    assert_eq!((world.github().pulls().len(), world.branches()), (0, vec!["main".into()]));
    assert_eq!(world.read("SHARED_TASK_NOTES.md"), "done\n");
}

#[test]
#[ignore = "needs claude and gh"]
fn the_models_words_stay_text() {
    let (subject, body) = ("--admin \"it's\" $(touch pwned) `touch pwned`", "@README.md\n# Why\n-F {owner} \\n");
    let world = World::hosted(&[step("touch -- -rf", &format!("{subject}\n\n{body}"))]);
    world.sh("git config commit.cleanup strip");
    world.go("-m 1").exits(0);
    let pull = &world.github().pulls()[0];
    assert_eq!((pull.title.as_str(), pull.body.split("\n\n<!--").next()), (subject, Some(body)));
    assert_eq!(world.github().git(&["log", "-1", "--format=%B", "refs/pull/1/head"]), format!("{subject}\n\n{body}"));
    assert_lacks(&pull.head, "admin");
    assert_eq!(world.merged_files(), "-rf README.md");
}

#[test]
#[ignore = "needs claude and gh"]
fn the_models_own_commit_is_checked_and_a_rejected_push_is_fed_back() {
    let world =
        World::hosted(&[step("touch a; git add a; git commit -qm mine", "Add a"), step("touch ../allowed", "Add a")]);
    world.hook("pre-push", "test -f ../allowed || { echo 'not on a Friday'; exit 1; }");
    world.go_with("-m 1 --no-baseline --check", &["echo >> ../checks"]).exits(0);
    assert_has(&world.prompts()[1], "not on a Friday");
    assert_eq!((world.merged_files().as_str(), world.read("../checks").as_str()), ("README.md a", "\n\n"));
}

#[test]
#[ignore = "needs claude and gh"]
fn an_ignored_file_that_the_model_commits_is_not_pushed() {
    let world = World::hosted(&[step(
        "git add -f .env; git commit -qm a; git rm -q --cached .env; git commit -qm b; touch c",
        "x",
    )]);
    world.sh("echo .env > .git/info/exclude; echo secret > .env");
    assert_has(world.go("-m 1").exits(0).stdout, "since they hold .env (was ignored)");
    assert_eq!(world.github().git(&["log", "--all", "--format=%h", "--", ".env"]), "");
    assert_eq!((world.merged_files().as_str(), world.read(".env").as_str()), ("README.md c", "secret\n"));
}

#[test]
#[ignore = "needs claude and gh"]
fn without_merging_iterations_and_runs_add_to_one_pull_request() {
    let world = World::hosted(&[adds("a"), adds("b"), adds("c"), adds("d")]);
    world.github().hub().review = Some("REVIEW_REQUIRED");
    assert_has(world.go("-m 2 --no-merge").exits(0).stdout, "/pull/1 is yours to merge");
    world.go("-m 1 --no-merge").exits(0);
    assert_eq!((world.github().states(), world.merged_files().as_str()), (vec!["OPEN"], "README.md"));
    let branch = &world.github().pulls()[0].head;
    assert_eq!(world.github().git(&["log", "--format=%s", branch]), "Add c\nAdd b\nAdd a\nwork");

    world.github().hub().review = None;
    world.go("-m 1 -p unrelated").exits(0);
    assert_eq!((world.github().states(), world.merged_files().as_str()), (vec!["OPEN", "MERGED"], "README.md d"));
}

#[test]
#[ignore = "needs claude and gh"]
fn work_goes_on_in_a_new_pull_request_when_a_person_merges_meanwhile() {
    let waits = step("touch ../waiting; until [ -f ../merged ]; do sleep 0.1; done; echo again >> a", "Change a");
    let world = World::hosted(&[adds("a"), waits]);
    let child = world.start("-m 2 --no-merge", &[]);
    assert!(rig::eventually(|| world.exists("../waiting")));
    world.github().hub().merge_by_hand(1);
    world.write("../merged", "");
    rig::Ran::wait_for(child).exits(0);
    let branch = &world.github().pulls()[1].head;
    assert_eq!(world.github().git(&["log", "--format=%s", branch]), "Change a\nAdd a (#1)\nwork");
}

#[test]
#[ignore = "needs gh"]
fn a_push_that_is_forbidden_ends_the_run_at_once() {
    use std::io::{Read, Write};

    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let world = World::local(&[adds("a")]).on_github("gh");
    let url = format!("http://{}/app.git", server.local_addr().unwrap());
    world.sh(&format!("git config remote.origin.pushurl {url}; git config http.{url}.proxy ''"));
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let _ = client.read(&mut [0; 4096]);
            let _ = client.write_all(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n");
        }
    });
    let ran = world.go("-m 1 --max-duration 30s").exits(1);
    rig::assert_has(&ran.stdout, "returned error: 403");
    rig::assert_lacks(&ran.stdout, "trying again");
}

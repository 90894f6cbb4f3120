//! Conflicts, advisory checks, jobs that share a name, and a token that cannot see CI.

use rig::github::Check;
use rig::{assert_has, assert_lacks};

use crate::world::{Step, World, adds, step};

const ONCE: &str = "-m 1 --max-duration 2m";

/// A pull request that adds `a`, left open while the base got its own `a` and changed two files that the run guards.
fn conflicting(gh: &str, resolution: Step) -> World {
    let world = World::local(&[adds("a"), resolution]).on_github(gh);
    world.go(&format!("{ONCE} --no-merge --protect README.md")).exits(0);
    for file in ["a", "README.md", "principles.yaml"] {
        world.github().hub().commit("main", file, "theirs\n");
    }
    world
}

#[test]
#[ignore = "needs gh"]
fn a_conflict_is_resolved_checked_and_merged_with_either_gh() {
    for (gh, resolved) in [("gh", "both"), ("gh-distribution", "a")] {
        let world = conflicting(gh, step(&format!("echo {resolved} > a"), "Summary: Merge main"));
        let flags = format!("{ONCE} --protect README.md --principles-file principles.yaml --check");
        world.go_with(&flags, &["echo >> ../checks"]).exits(0);
        assert_has(&world.prompts()[1], "# Conflicts\n\na\n");
        let merged =
            ["a", "README.md", "principles.yaml"].map(|file| world.github().git(&["show", &format!("main:{file}")]));
        assert_eq!(merged, [resolved, "theirs", "theirs"]);
        assert_eq!(world.read("../checks"), "\n");
        let hub = world.github().hub();
        assert_eq!(hub.pulls[0].merged.as_ref().unwrap().1, hub.looks[1].0);
        assert_has(&hub.pulls[0].body, "- The model resolved a conflict with main in a.");
    }
}

#[test]
#[ignore = "needs gh"]
fn a_conflict_that_one_call_does_not_resolve_leaves_the_pull_request() {
    for (command, cause) in [
        ("echo more >> a", "conflict markers are left in a"),
        ("git merge --abort", "the merge was abandoned"),
        ("echo wrong > a", "failed with exit code 1"),
    ] {
        let world = conflicting("gh", step(command, "Merged."));
        let ran = world.go_with(ONCE, &["--check", "! grep wrong a"]);
        assert_has(&ran.stdout, cause);
        world.assert_left_open(ran, "conflicts with main");
        assert_eq!(world.prompts().len(), 2);
    }
}

#[test]
#[ignore = "needs gh"]
fn an_advisory_check_can_be_ignored_but_a_required_one_cannot() {
    for gh in ["gh", "gh-distribution"] {
        let world = World::local(&[adds("a")]).on_github(gh);
        world.github().set_ci(|_| {
            let red = [Check::job("lint"), Check::status("cover"), Check::run_of_the_jobs()];
            red.into_iter().map(|check| check.failed("")).chain([Check::job("test").passed()]).collect()
        });
        world.github().hub().is_unstable = true;
        world.github().hub().ruleset = Some(vec!["test".into()]);
        assert_has(world.go(&format!("{ONCE} --ignore-check test")).exits(1).stderr, "`test` is required on main");
        assert!(world.prompts().is_empty());
        let said = world.go(&format!("{ONCE} --ignore-check lint --ignore-check cover")).exits(0).stdout;
        assert_has(said, "Checks: 1 passed, 2 ignored");
        assert_eq!(world.github().states(), ["MERGED"]);
        assert_has(&world.github().pulls()[0].body, "### Needs review\n\n- The ignored check lint did not pass.");
    }
}

#[test]
#[ignore = "needs gh"]
fn of_two_jobs_with_one_name_the_red_ones_log_reaches_the_fix() {
    let world = World::local(&[adds("a")]).on_github("gh");
    world.github().set_ci(|look| {
        let green = Check::job("test").passed();
        let red = [Check::job("test").failed("error: boom"), green.clone(), Check::run_of_the_jobs().failed("")];
        if look.nth_commit == 1 { red.into() } else { vec![green] }
    });
    world.go(ONCE).exits(0);
    assert_has(&world.prompts()[1], "error: boom");
    assert_lacks(&world.prompts()[1], "The workflow ended");
}

#[test]
#[ignore = "needs gh"]
fn a_token_that_cannot_read_checks_is_refused_before_any_call_with_either_gh() {
    for gh in ["gh", "gh-distribution"] {
        let world = World::local(&[]).on_github(gh);
        world.github().hub().forbidden = vec!["commits"];
        assert_has(world.go(ONCE).exits(1).stderr, "use a classic token with the `repo` scope");
        assert!(world.prompts().is_empty());
    }
}

//! Only what went green is merged.

use std::time::Instant;

use rig::github::{Check, Queue};
use rig::{assert_has, eventually};

use crate::world::{World, adds};

fn with_checks(checks: Vec<Check>) -> World {
    let world = World::hosted(&[adds("a")]);
    world.github().set_ci(move |_| checks.clone());
    world
}

fn passed(name: &str) -> Check {
    Check::job(name).passed()
}

#[test]
#[ignore = "needs claude and gh"]
fn a_failure_that_registers_late_is_not_missed() {
    let world = World::hosted(&[adds("a")]);
    for early in [vec![], vec![passed("lint")]] {
        world.github().hub().looks.clear();
        world.github().set_ci(move |look| {
            let late = (look.nth_look > 1).then(|| Check::job("test").failed("boom"));
            early.iter().cloned().chain(late).collect()
        });
        world.assert_left_open(world.go("-m 1 --ci-settle 1s --disable-ci-retry"), "Failed in CI: test");
    }
}

#[test]
#[ignore = "needs claude and gh"]
fn green_is_merged_only_after_it_has_settled_and_only_changes_are_shown() {
    let world = with_checks(vec![passed("test"), Check::job("docs").ended("SKIPPED")]);
    let started = Instant::now();
    let said = world.go("-m 1 --ci-settle 2s").exits(0).stdout;
    assert!(started.elapsed().as_secs() >= 2);
    assert_eq!(said.matches("Checks: 2 passed; waiting for late checks").count(), 1, "{said}");
    assert_eq!(world.github().states(), ["MERGED"]);
}

#[test]
#[ignore = "needs claude and gh"]
fn a_failure_on_the_last_page_counts() {
    let jobs = (0..250).map(|number| passed(&format!("job {number}")));
    let world = with_checks(jobs.chain([Check::job("last").failed("")]).collect());
    world.assert_left_open(world.go("-m 1 --disable-ci-retry"), "Checks: 250 passed, 1 failed");
    let workflows = (0..120).map(|number| Check::workflow(&format!("flow {number}")).passed());
    let world =
        with_checks(workflows.chain([passed("test"), Check::workflow("last").ended("STARTUP_FAILURE")]).collect());
    world.assert_left_open(world.go("-m 1 --disable-ci-retry"), "Checks: 121 passed, 1 failed");
}

#[test]
#[ignore = "needs claude and gh"]
fn cancelled_is_not_green_until_it_is_run_again() {
    let cancelled = Check::job("test").ended("CANCELLED");
    let world = with_checks(vec![passed("lint"), cancelled.clone()]);
    world.assert_left_open(world.go("-m 1"), "cancelled or need approval (test)");
    world.github().set_ci(move |_| vec![cancelled.clone(), passed("test")]);
    world.go("-m 1").exits(0);
    assert_eq!((world.github().states(), world.prompts().len()), (vec!["MERGED"], 1));
}

#[test]
#[ignore = "needs claude and gh"]
fn a_timeout_leaves_the_pull_request() {
    let world = World::hosted(&[adds("a")]);
    for running in [Check::job("slow"), Check::status("slow"), Check::workflow("slow")] {
        world.github().set_ci(move |_| vec![passed("lint"), running.clone()]);
        world.assert_left_open(world.go("-m 1 --ci-timeout 1s"), "was still waiting for slow after 1s");
    }
}

#[test]
#[ignore = "needs claude and gh"]
fn every_required_check_must_report_with_either_gh() {
    for gh in ["gh", "gh-distribution"] {
        let world = World::local(&[]).with_real_claude(&[adds("a")]).on_github(gh);
        world.github().hub().required = vec!["test".into(), "legal".into()];
        world.github().hub().ruleset = Some(vec!["test".into(), "audit".into()]);
        world.assert_left_open(world.go("-m 1 --ci-timeout 1s"), "required checks to report (legal, audit)");
    }
}

#[test]
#[ignore = "needs claude and gh"]
fn no_checks_are_merged_only_where_there_is_no_ci() {
    let world = with_checks(vec![]);
    let said = world.go("-m 1 --ci-grace 1s").exits(0).stdout;
    assert_has(&said, "waiting for checks to start\n[Iteration 1] This repository has no CI");
    assert_eq!(world.github().states(), ["MERGED"]);

    let world = World::hosted(&[crate::world::step("git rm -rq .github", "Drop CI")]);
    world.github().set_ci(|_| vec![]);
    world.write(".github/workflows/ci.yml", "on: pull_request");
    world.sh("git add -A; git commit -qm ci; git push -q");
    world.assert_left_open(world.go("-m 1 --ci-grace 0"), "although the repository has CI");
}

#[test]
#[ignore = "needs claude and gh"]
fn ci_without_a_file_is_known_from_earlier_pull_requests() {
    let world = World::hosted(&[adds("a"), adds("b")]);
    world
        .github()
        .set_ci(|look| (look.nth_commit == 1).then(|| Check::status("outside").passed()).into_iter().collect());
    assert_has(world.go("-m 2 --ci-grace 0").exits(1).stdout, "although the repository has CI");
    assert_eq!(world.github().states(), ["MERGED", "OPEN"]);
}

#[test]
#[ignore = "needs claude and gh"]
fn a_commit_pushed_at_the_last_moment_is_not_merged() {
    for (gh, queue) in [("gh", None), ("gh-distribution", None), ("gh", Some(Queue::Merges))] {
        let world = World::local(&[]).with_real_claude(&[adds("a")]).on_github(gh);
        world.github().hub().queue = queue;
        world.github().hub().before_merge = Some(Box::new(|hub| hub.commit(&hub.pulls[0].head, "unchecked", "")));
        world.assert_left_open(world.go("-m 1"), "has a commit that this run did not push");
    }
}

#[test]
#[ignore = "needs claude and gh"]
fn a_required_review_stops_the_run_and_the_next_one_merges() {
    let world = World::hosted(&[adds("a"), adds("b")]);
    world.github().hub().review = Some("REVIEW_REQUIRED");
    world.assert_left_open(world.go("-m 2 --max-duration 2m --review-timeout 1s"), "/pull/1 needs an approving review");
    world.github().hub().review = Some("APPROVED");
    world.go("-m 2").exits(0);
    assert_eq!(world.subjects(), "Add b (#2)|Add a (#1)|work");
}

/// Runs one iteration, during whose CI someone commits `file` to the base.
fn overtaken_by(file: &str) -> (World, rig::Ran) {
    let world = with_checks(vec![Check::job("test")]);
    world.github().hub().requires_up_to_date = true;
    let child = world.start("-m 1 --max-duration 2m", &[]);
    assert!(eventually(|| !world.github().pulls().is_empty()));
    world.github().hub().commit("main", file, "theirs");
    world.github().set_ci(|_| vec![passed("test")]);
    let ran = rig::Ran::wait_for(child);
    (world, ran)
}

#[test]
#[ignore = "needs claude and gh"]
fn a_conflict_leaves_the_pull_request() {
    let (world, ran) = overtaken_by("a");
    world.assert_left_open(ran, "conflicts with main");
}

#[test]
#[ignore = "needs claude and gh"]
fn a_branch_that_must_be_up_to_date_is_updated_and_checked_again() {
    let (world, ran) = overtaken_by("b");
    ran.exits(0);
    assert_eq!(world.merged_files(), "README.md a b");
    let hub = world.github().hub();
    assert_eq!(hub.pulls[0].merged.as_ref().unwrap().1, hub.looks[1].0);
}

#[test]
#[ignore = "needs claude and gh"]
fn a_merge_queue_is_waited_for() {
    let world = World::hosted(&[adds("a")]);
    world.github().hub().queue = Some(Queue::Rejects);
    world.assert_left_open(world.go("-m 1"), "was dropped from the merge queue");
    world.github().hub().queue = Some(Queue::Merges);
    assert_has(world.go("-m 1").exits(0).stdout, "waiting for the merge queue");
    assert_eq!(world.subjects(), "Add a (#1)|work");
}

#[test]
#[ignore = "needs claude and gh"]
fn a_short_outage_of_github_is_waited_out() {
    let world = with_checks(vec![Check::job("test")]);
    let child = world.start("-m 1", &[]);
    assert!(eventually(|| !world.github().hub().looks.is_empty()));
    world.github().hub().outage = 1;
    world.github().set_ci(|_| vec![passed("test")]);
    assert_has(rig::Ran::wait_for(child).exits(0).stdout, "HTTP 502");
    assert_eq!(world.github().states(), ["MERGED"]);
}

#[test]
#[ignore = "needs gh"]
fn a_server_that_shows_less_gets_green_merged_but_never_unchecked_work() {
    let world = World::local(&[adds("a")]).on_github("gh");
    world.github().set_ci(|_| vec![]);
    for hidden in ["branches", "rules"] {
        world.github().hub().hidden = vec![hidden];
        world.assert_left_open(world.go("-m 1 --ci-grace 0"), "does not show whether the repository has CI");
    }
    world.github().hub().hidden =
        vec!["branches", "rules", "isDraft", "isInMergeQueue", "isCrossRepository", "checkSuites", "databaseId"];
    world
        .github()
        .set_ci(|look| vec![if look.nth_commit == 1 { Check::job("test").failed("boom") } else { passed("test") }]);
    world.go("-m 1").exits(0);
    assert_has(&world.prompts()[1], "boom");
    assert_eq!((world.github().states(), world.github().git(&["branch"])), (vec!["MERGED"], "* main".into()));
}

#[test]
#[ignore = "needs gh"]
fn a_rate_limit_is_not_taken_for_having_no_rules() {
    let world = World::local(&[adds("a")]).on_github("gh");
    world.github().hub().ruleset = Some(vec!["audit".into()]);
    world.github().hub().rate_limited = 1;
    world.assert_left_open(world.go("-m 1 --ci-timeout 1s"), "required checks to report (audit)");
}

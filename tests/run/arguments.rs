//! The command line: rules, dependencies, forwarding and the dry run.

use rig::{assert_has, assert_lacks};

use crate::world::{GOAL, World};

#[test]
fn bad_arguments_exit_1_before_any_call() {
    let world = World::local(&[]);
    let cases = [
        ("", "a limit is required"),
        ("-m 0", "--max-cost or --max-duration is required"),
        ("-m five", "--max-runs"),
        ("-m -1", "--max-runs"),
        ("-m", "a value is required"),
        ("--max-cost 0", "above zero"),
        ("--max-duration 90", "write it like 90s"),
        ("--max-duration 0s", "at least 1s"),
        ("-m 1 --merge-strategy octopus", "squash, merge, rebase"),
        ("-m 1 --completion-threshold 0", "--completion-threshold"),
        ("-m 1 --completion-signal=", "one line of text"),
        ("-m 1 --ci-retry-max many", "--ci-retry-max"),
        ("-m 1 --ci-timeout 5s", "shorter than --ci-settle"),
        ("-m 1 --worktree ../up", "letters, digits"),
        ("-m 1 --git-branch-prefix a..b/", "cannot start a branch name"),
        ("-m 1 --git-branch-prefix -f", "cannot start a branch name"),
        ("-m 1 --check cargo test", "in quotes"),
        ("-m 1 --max-iterations 3", "limit it with `--max-runs`"),
        ("--max-iterations=3", "limit it with `--max-runs`"),
        ("-m 1 --max-tokens 1M", "limit it with `--max-cost`"),
        ("-m 1 --max-cots 5", "did you mean `--max-cost`"),
        ("-m 1 --output-format json", "cannot be passed on to claude"),
        ("-m 1 --resume abc", "cannot be passed on to claude"),
        ("-m 1 -- --max-budget-usd 9", "use --max-cost"),
        ("-m 1", "cannot tell the GitHub repository"),
        ("-m 1 --owner acme --repo app", "no git remote points to acme/app"),
    ];
    for (flags, expected) in cases {
        assert_has(world.go(flags).exits(1).stderr, expected);
    }
    assert_has(world.shipkit(&["run", "fix it"]).exits(1).stderr, "`fix it`; give the goal with -p");
    assert_has(world.shipkit(&["run", "-m", "1"]).exits(1).stderr, "a prompt is required");
    assert_has(world.shipkit(&["run", "-m", "1", "-p", " "]).exits(1).stderr, "it is empty");
    assert!(world.prompts().is_empty());
}

#[test]
fn help_and_version_exit_0_under_both_names() {
    let world = World::local(&[]);
    world.link("claude-loop", world.bin.join("shipkit"));
    for flag in ["-v", "--version"] {
        assert_has(world.run("claude-loop", &[flag]).exits(0).stdout, env!("CARGO_PKG_VERSION"));
    }
    assert_eq!(world.run("claude-loop", &["-h"]).exits(0).stdout, world.shipkit(&["run", "--help"]).exits(0).stdout);
    world.run("claude-loop", &["--prompt", GOAL, "--max-runs", "2", "--disable-commits"]).exits(0);
    assert_eq!(world.prompts().len(), 2);
}

#[test]
fn each_tool_is_needed_only_where_it_is_used() {
    let mut world = World::local(&[]);
    world.sh(&format!("for t in sh cat mkdir git; do ln -s $(command -v $t) {}; done", world.bin.display()));
    let bin = world.bin.clone();
    world.sandbox.set("PATH", &bin);
    for (tool, needs_it, does_not) in
        [("gh", "", "--disable-branches"), ("git", "--disable-branches", "--disable-commits")]
    {
        std::fs::remove_file(bin.join(tool)).unwrap();
        assert_has(world.go(&format!("-m 1 {needs_it}")).exits(1).stderr, format!("`{tool}` is not on PATH"));
        world.go(&format!("-m 1 {does_not}")).exits(0);
    }
    std::fs::remove_file(bin.join("claude")).unwrap();
    assert_has(world.go("-m 1 --disable-commits").exits(1).stderr, "`claude` is not on PATH");
}

#[test]
fn unknown_flags_reach_every_call_with_their_values() {
    let world = World::local(&[]);
    world
        .go_with("--model opus -m1 --allowedTools", &["Bash(git *)", "Edit", "--disable-commits", "-r", "look"])
        .exits(0);
    let arguments = world.arguments();
    assert_eq!(arguments.len(), 2);
    assert!(
        arguments.iter().all(|call| call.ends_with("|--model|opus|--allowedTools|Bash(git *)|Edit|")),
        "{arguments:?}"
    );
}

#[test]
fn a_goal_that_looks_like_a_flag_or_a_command_stays_text() {
    let world = World::local(&[]);
    let goal = "- /clear \"it\" $(touch pwned)\n--dry-run";
    world.go_with("-m 1 --disable-commits", &["-p", goal]).exits(0);
    assert_has(&world.prompts()[0], goal);
    assert!(!world.exists("pwned"));
}

#[test]
fn a_dry_run_shows_the_plan_and_changes_nothing() {
    let world = World::local(&[]);
    world.sh("git remote add upstream https://github.localhost/them/app; git remote add origin http://github.localhost/me/app");
    let listing = || world.sh("cd ..; find . -type f -exec cksum {} + | sort");
    let before = listing();
    let said = world.go("-m 2 --dry-run --worktree w --reset-principles --auto-update --model opus").exits(0).stdout;
    for expected in ["[Iteration 2] Would run claude --model opus", "on me/app", "by squash", "claude-loop/", GOAL] {
        assert_has(&said, expected);
    }
    assert_lacks(&said, "[Iteration 3]");
    let unmerged = world.go("-m 2 --dry-run --no-merge").exits(0).stdout;
    assert_eq!(
        ["Would branch from", "push, open a pull request", "the same pull request"]
            .map(|it| unmerged.matches(it).count()),
        [1; 3]
    );
    assert_has(world.go("-m 1 --dry-run --owner them").exits(0).stdout, "on them/app");
    assert_has(world.go("--max-duration 1h30m --dry-run").exits(0).stdout, "first of: 1h30m");
    assert_eq!(listing(), before);
}

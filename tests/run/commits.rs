//! What is committed, and what never is.

use rig::{assert_has, assert_lacks};

use crate::world::{HANG, World, adds, says, step};

#[test]
fn each_iteration_is_one_commit_on_the_current_branch_with_no_further_call() {
    let world = World::local(&[adds("a"), says("Nothing today."), adds("b")]);
    world.sh("git switch -qc topic");
    world.go("-m 3 --disable-branches").exits(0);
    assert_eq!(world.subjects(), "Add b|Add a|work");
    assert_eq!(world.sh("git log -1 --format=%b; git branch --show-current"), "It was missing.\n\ntopic");
    assert_eq!((world.branches().len(), world.prompts().len()), (2, 3));
}

#[test]
fn a_dirty_tree_is_refused_and_left_alone() {
    for dirt in [
        "echo x >> README.md",
        "touch new",
        "touch new; git add new",
        "git config status.showUntrackedFiles no; touch new",
    ] {
        let world = World::local(&[]);
        let status = || world.sh("git status --porcelain -uall");
        world.sh(dirt);
        let before = status();
        assert_has(world.go("-m 1 --disable-branches").exits(1).stderr, "--worktree");
        assert_eq!((status(), world.prompts().len()), (before, 0));
    }
}

#[test]
fn a_failing_check_holds_the_commit_back_and_is_fed_back() {
    let world = World::local(&[adds("a"), adds("b")]);
    let said =
        world.go_with("-m 1 --disable-branches --check true --check", &["test -f b || { echo b is missing; exit 3; }"]);
    assert_has(said.exits(0).stdout, "[Iteration 1] Error 1/3: the check");
    assert_has(&world.prompts()[1], "exit code 3:\nb is missing");
    assert_eq!(world.sh("git show --format=%s --name-only"), "Add b\n\na\nb");
}

#[test]
fn a_check_that_never_passes_ends_the_run_with_the_work_kept() {
    let world = World::local(&[adds("a")]);
    let said = world.go_with("-m 1 --disable-branches --check-timeout 1s --check", &["sleep 600"]).exits(1).stdout;
    assert_has(said, "timed out after 1s");
    assert_eq!((world.subjects().as_str(), world.exists("a")), ("work", true));
}

#[test]
fn a_hook_that_rejects_the_commit_is_fed_back() {
    let world = World::local(&[adds("a"), adds("LICENSE")]);
    world.hook("pre-commit", "test -f LICENSE || { echo 'no licence here' >&2; exit 1; }");
    world.go("-m 1 --disable-branches").exits(0);
    assert_has(&world.prompts()[1], "no licence here");
    assert_eq!(world.sh("git show --format=%s --name-only"), "Add LICENSE\n\nLICENSE\na");
}

#[test]
fn what_was_ignored_is_never_committed() {
    let world = World::local(&[step(": > .gitignore; touch logs/README", "Tidy up")]);
    world.sh("printf '.env\nbuild/\n*.log\n' > .gitignore; mkdir build logs; touch .env build/x logs/a.log");
    world.commit_all();
    assert_has(world.go("-m 1 --disable-branches").exits(0).stdout, "Leaving out what was ignored before");
    assert_eq!(world.sh("git ls-files"), ".gitignore\nREADME.md\nlogs/README");
    assert!(world.exists(".env") && world.exists("build/x"));
}

#[test]
fn a_tracked_file_in_an_ignored_folder_is_work_like_any_other() {
    let world = World::local(&[step("echo new >> vendor/patch", "Patch")]);
    world.sh("mkdir vendor; touch vendor/patch vendor/other; echo vendor/ > .gitignore; git add -f vendor/patch");
    world.commit_all();
    world.go("-m 1 --disable-branches").exits(0);
    assert_eq!(world.sh("git show --format=%s --name-only"), "Patch\n\nvendor/patch");
}

#[test]
fn notes_alone_are_no_change_but_go_with_the_next_one() {
    let world = World::local(&[step("echo soon > SHARED_TASK_NOTES.md", "Plan"), adds("a")]);
    assert_has(world.go("-m 1 --disable-branches").exits(0).stdout, "No changes");
    world.go("-m 1 --disable-branches").exits(0);
    assert_eq!(world.sh("git show --format=%s --name-only"), "Add a\n\nSHARED_TASK_NOTES.md\na");
}

#[test]
fn nothing_is_committed_after_a_switch_of_branch() {
    let world = World::local(&[step("git switch -qc other; touch a", "Add a")]);
    assert_has(world.go("-m 1 --disable-branches").exits(1).stdout, "switched from main to other");
    assert_eq!(world.subjects(), "work");
}

#[test]
fn interrupted_work_is_picked_up_unless_a_person_has_added_to_it() {
    let world = World::local(&[step(&format!("touch a; {HANG}"), ""), adds("b")]);
    let child = world.start_hanging("-m 1 --disable-branches");
    assert_has(world.go("-m 1 --disable-commits").exits(1).stderr, "is already running");
    assert_has(world.signal(child, "INT").exits(130).stdout, "The same command picks it up");

    world.write("mine", "private");
    assert_has(world.go("-m 1 --disable-branches").exits(1).stderr, "uncommitted changes");
    world.sh("rm mine");
    assert_has(world.go("-m 1 --disable-branches -p other").exits(1).stderr, "uncommitted changes");
    world.go("-m 1 --disable-branches").exits(0);
    assert_lacks(&world.prompts()[0], "cut short");
    assert_has(&world.prompts()[1], "cut short");
    assert_eq!(world.sh("git show --format= --name-only"), "a\nb");
}

#[test]
fn nothing_is_spent_where_no_record_can_be_kept() {
    let mut world = World::local(&[]);
    let file = world.project.join("README.md");
    world.sandbox.set("SHIPKIT_HOME", file);
    assert_has(world.go("-m 1 --disable-branches").exits(1).stderr, "cannot create");
    assert!(world.prompts().is_empty());
}

#[test]
fn what_the_check_wrote_stops_no_later_run_and_only_a_lock_file_is_committed() {
    let world = World::local(&[adds("a"), adds("b")]);
    for _ in 0..2 {
        world.go_with("-m 1 --disable-branches", &["--check", "echo $$ | tee junit.xml > Cargo.lock"]).exits(0);
    }
    assert_eq!(world.sh("git ls-files; git status --porcelain"), "Cargo.lock\nREADME.md\na\nb\n?? junit.xml");
}

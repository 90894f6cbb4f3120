//! `--worktree` and its companions.

use std::sync::Barrier;

use rig::{Model, Ran, assert_has, model};

use crate::world::{World, adds, step};

const TREE: &str = "../claude-loop-worktrees/w";

#[test]
fn a_worktree_leaves_the_users_dirty_tree_alone_and_is_used_again() {
    let world = World::local(&[adds("a"), adds("b")]);
    world.write("mine", "private");
    world.go("-m 1 --disable-branches --worktree w").exits(0);
    world.go("-m 1 --disable-branches --worktree w").exits(0);
    assert_eq!(world.sh("git status --porcelain --branch"), "## main\n?? mine");
    assert_eq!(world.sh("git ls-tree --name-only claude-loop/w"), "README.md\na\nb");
    assert_has(world.shipkit(&["run", "--list-worktrees"]).exits(0).stdout, "claude-loop-worktrees/w");
}

#[test]
fn a_run_from_a_subfolder_works_at_the_same_place_in_the_worktree() {
    let world = World::local(&[adds("a")]);
    world.sh("mkdir web; cd web; shipkit run -p x -m 1 --disable-commits --worktree w --worktree-base-dir ../trees");
    assert!(world.exists("../trees/w/web/a"));
}

#[test]
fn a_folder_that_is_not_our_worktree_is_refused_and_a_deleted_one_is_made_again() {
    let world = World::local(&[]);
    world.sh(&format!("git init -q {TREE}"));
    assert_has(world.go("-m 1 --disable-commits --worktree w").exits(1).stderr, "not a worktree of this repository");
    for _ in 0..2 {
        world.sh(&format!("rm -rf {TREE}"));
        world.go("-m 1 --disable-branches --worktree w").exits(0);
    }
    assert_eq!(world.sh("git rev-list --count claude-loop/w"), "3");
}

#[test]
fn cleanup_removes_the_worktree_and_keeps_its_commits_and_notes() {
    let world = World::local(&[adds("a"), step("echo last > SHARED_TASK_NOTES.w.md", "")]);
    let said = world.go("-m 2 --disable-branches --worktree w --cleanup-worktree").exits(0).stdout;
    assert_has(said, "its commits are on claude-loop/w");
    assert!(!world.exists(TREE));
    assert_eq!(world.sh("git show claude-loop/w:a; cat ../state/projects/*/loops/*/notes.md"), "a\nlast");
}

#[test]
fn cleanup_spares_unsaved_work() {
    for unsaved in [adds("a"), step("touch a; git add a; git commit -qm detached", "")] {
        let world = World::local(&[unsaved]);
        assert_has(
            world.go("-m 1 --disable-commits --worktree w --cleanup-worktree").exits(0).stderr,
            "saved nowhere else",
        );
        assert!(world.exists(format!("{TREE}/a")));
    }
    let world = World::local(&[]);
    world.sh(&format!("git worktree add -q --detach {TREE}; echo .env > .git/info/exclude; touch {TREE}/.env"));
    assert_has(world.go("-m 1 --disable-branches --worktree w --cleanup-worktree").exits(0).stderr, "holds .env");
}

#[test]
#[ignore = "needs claude and gh"]
fn two_runs_work_side_by_side_with_their_own_notes() {
    // Neither goes on until both have branched from the same commit.
    let together = Barrier::new(2);
    let model = Model::answering(move |request| {
        let prompt = request.newest_input();
        let Some(notes) = prompt.split("Keep `").nth(1).and_then(|rest| rest.split('`').next()) else {
            return model::say("Add a file");
        };
        together.wait();
        model::bash(&format!("basename \"$PWD\" >> {notes}; echo x >> \"$(basename \"$PWD\").txt\""))
    });
    let world = World::local(&[]).with_model(model);
    world.write("SHARED_TASK_NOTES.md", "for everyone");
    world.commit_all();
    let world = world.on_github("gh");
    world.write("mine", "private");
    let runs = ["one", "two"].map(|name| world.start(&format!("-m 2 --worktree {name} --cleanup-worktree"), &[]));
    for run in runs {
        Ran::wait_for(run).exits(0);
    }
    assert_eq!(world.github().states(), ["MERGED"; 4]);
    assert_eq!(world.github().git(&["show", "main:SHARED_TASK_NOTES.two.md", "main:one.txt"]), "two\ntwo\nx\nx");
    assert_has(&world.prompts()[0], "for everyone");
    assert_eq!(
        world.sh("git status --porcelain; git worktree list | wc -l | tr -d ' '; git branch"),
        "?? mine\n1\n* main"
    );
}

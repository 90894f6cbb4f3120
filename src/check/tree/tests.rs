use std::fs;

use tempfile::tempdir;

use super::*;

fn write(root: &Path, path: &str, text: &str) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), text).unwrap();
}

fn run_git(root: &Path, line: &str) {
    let alone = git(root).env("GIT_CONFIG_GLOBAL", root.join("none")).env("GIT_CONFIG_NOSYSTEM", "1");
    alone.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]).args(line.split(' ')).bytes().unwrap();
}

fn commit_all(root: &Path) {
    for line in ["init -q", "add -A", "commit -q --allow-empty -m work"] {
        run_git(root, line);
    }
}

fn changes(folder: &Path, work: impl FnOnce()) -> bool {
    let before = fingerprint(folder).unwrap();
    work();
    fingerprint(folder).unwrap() != before
}

#[test]
fn edits_count_and_leavings_do_not_with_git_and_without() {
    for with_git in [true, false] {
        let folder = tempdir().unwrap();
        let root = folder.path();
        write(root, "a b.txt", "0");
        write(root, "web/package.json", "{}");
        if with_git {
            commit_all(root);
        }
        for path in ["a b.txt", "new/deep/file", "tests/build/case.rs", "src/bin/tool.rs", "build"] {
            assert!(changes(root, || write(root, path, "1")), "{path}");
            assert!(changes(root, || write(root, path, "2")), "a second edit to {path}");
            assert!(!changes(root, || write(root, path, "2")), "a rewrite of {path}");
            assert!(changes(root, || fs::remove_file(root.join(path)).unwrap()), "{path}");
        }
        let leavings = ".shipkit/x-loop.local.md web/.caw/a .agent-loop/a .shipkit-draft-x target/debug/a \
            web/dist/a.js web/node_modules/a/b.js a/__pycache__/a.pyc run.log";
        for path in leavings.split(' ') {
            assert!(!changes(root, || write(root, path, "1")), "{path}");
        }
    }
}

#[test]
fn a_commit_counts_and_staging_does_not() {
    let folder = tempdir().unwrap();
    let root = folder.path();
    commit_all(root);
    write(root, "a", "1");
    assert!(!changes(root, || run_git(root, "add a")));
    assert!(changes(root, || commit_all(root)));
    assert!(changes(root, || commit_all(root)), "an empty commit");
}

#[test]
fn edits_count_in_a_nested_repository_and_in_a_project_that_an_outer_one_ignores() {
    let folder = tempdir().unwrap();
    let root = folder.path();
    write(root, "inner/a", "0");
    commit_all(&root.join("inner"));
    write(root, ".gitignore", "ignored\n");
    write(root, "ignored/project/a", "0");
    commit_all(root);
    for text in ["1", "2"] {
        assert!(changes(root, || write(root, "inner/a", text)));
        assert!(changes(&root.join("ignored/project"), || write(root, "ignored/project/a", text)));
    }
    assert!(!changes(root, || write(root, "ignored/project/a", "3")));
    assert_eq!(sources(root).unwrap(), [".gitignore", "inner/a"].map(PathBuf::from));
}

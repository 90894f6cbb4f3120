use super::*;
use crate::checkpoint::Tracking;

#[test]
fn committed_content_is_borrowed_and_the_repository_is_never_written() {
    for format in ["sha1", "sha256"] {
        let project = Project::plain();
        project.git(&format!("init -q --object-format={format}"));
        project.write_all(&[("a", "one"), ("b/c", "two")]);
        project.commit();
        let stats = || -> Vec<_> {
            let inside = WalkDir::new(project.root.join(".git")).sort_by_file_name().into_iter();
            inside.map(|found| platform::stat(&found.unwrap().metadata().unwrap())).collect()
        };
        let before = stats();
        let store = project.store();
        assert!(tree_of(&store.folder.join("git/objects")).is_empty());
        project.write_all(&[("a", "two"), (".env", "secret")]);
        store.diff(&since_first(&store), crate::checkpoint::DiffFormat::Patch).unwrap();
        store.restore(&way_back(&store)).unwrap();
        assert_eq!(project.read("a"), "one");
        assert_eq!(store.take().unwrap(), store.first());
        assert_eq!(stats(), before);
    }
}

#[test]
fn bytes_are_the_files_own_where_git_calls_it_unchanged() {
    let project = Project::committed(&[("assumed", "old"), ("skipped", "old")]);
    project.git("config filter.upper.clean tr\ta-z\tA-Z");
    project
        .write(".gitattributes", "book filter=upper\ncrlf text=auto\nid ident\nwide working-tree-encoding=UTF-16LE\n");
    project.write_all(&[("book", "output"), ("crlf", "a\r\n"), ("id", "$Id: 1 $"), ("wide", "a\0b\0")]);
    project.commit();
    project.git("config core.autocrlf true");
    project.write("auto", "b\r\n");
    project.commit();
    project.git("config core.autocrlf false");
    project.git("update-index --assume-unchanged assumed");
    project.git("update-index --skip-worktree skipped");
    project.write_all(&[("assumed", "new"), ("skipped", "new")]);
    let store = project.store();
    for (path, (_, bytes)) in project.tree() {
        assert_eq!(first_bytes(&store, &path), bytes, "{}", path.display());
    }
}

#[test]
fn staged_content_is_copied_and_a_pruned_loan_does_no_damage() {
    let project = Project::committed(&[("lent", "one")]);
    project.write("staged", "two");
    project.git("add staged");
    let store = project.store();
    project.write_all(&[("lent", "edited"), ("staged", "edited")]);
    project.remove(".git/objects");
    let tree = project.tree();
    let error = store.restore(&way_back(&store)).unwrap_err();
    assert!(error.to_string().contains("copy of lent is gone"), "{error}");
    assert_eq!(project.tree(), tree);
    assert_eq!(first_bytes(&store, "staged".as_ref()), b"two");
}

#[test]
fn the_repository_is_covered_unless_it_is_home_or_ignores_the_project() {
    let project = Project::committed(&[(".gitignore", "scratch/\n"), ("app/a", ""), ("scratch/deep/b", "")]);
    let files = |inner, home| {
        let store = project.store_for(inner, home, Limits::default());
        listed(&store, store.take().unwrap())
    };
    assert_eq!(files("app", None), [".gitignore", "app/a"]);
    assert_eq!(files("app", Some(project.root.clone())), ["a"]);
    assert_eq!(files("scratch/deep", None), ["b"]);
    project.remove(".git");
    assert_eq!(files("app", None), ["a"]);
    project.write(".jj/repo/store/type", "git");
    assert_eq!(files("app", None), [".gitignore", "app/a"]);
}

#[test]
fn nested_repositories_and_sparse_checkouts_are_plain_files() {
    let project = Project::committed(&[(".gitignore", "/hidden\n"), ("in/a", "a"), ("far/b", "b")]);
    for nested in ["hidden", "module"] {
        project.git(&format!("init -q {nested}"));
        project.write(format!("{nested}/.gitignore"), "junk/\n");
        project.write(format!("{nested}/junk/x"), "");
        project.git(&format!("-C {nested} add -A"));
        project.git(&format!("-C {nested} commit -qm message"));
    }
    project.commit();
    project.git("worktree add -q linked");
    project.git("worktree add -q .claude/worktrees/one");
    project.git("sparse-checkout set --sparse-index in");
    project.write("far/new", "new");
    let store = project.store();
    assert_eq!(
        listed(&store, store.first()),
        [".gitignore", "far/new", "hidden/.gitignore", "in/a", "module/.gitignore"]
    );
    project.remove("module");
    project.remove("far");
    store.restore(&way_back(&store)).unwrap();
    assert_eq!([project.read("module/.gitignore"), project.read("far/new")], ["junk/\n", "new"]);
}

#[test]
fn changing_the_ignore_rules_makes_nothing_new_or_deleted() {
    let project = Project::committed(&[(".gitignore", ".env\ndata/\n*.bin\n")]);
    project.write_all(&[(".env", "secret"), ("data/set", ""), ("notes/todo", ""), ("run.log", "")]);
    project.write("model.bin", vec![0; 2_000_000]);
    let store = project.store();
    let standings: Vec<_> = store.files(store.first()).unwrap().iter().map(|(_, entry)| entry.tracking).collect();
    assert_eq!(standings, [Tracking::Ignored, Tracking::Tracked, Tracking::Untracked, Tracking::Generated]);
    project.write_all(&[(".gitignore", "notes/\nlib/\n"), ("data/more", ""), ("lib/code", "")]);
    assert_eq!(paths(&since_first(&store)), [".gitignore"]);
    project.write_all(&[(".gitignore", ""), (".env", "overwritten")]);
    let changes = since_first(&store);
    assert_eq!(paths(&changes), [".env", ".gitignore", "lib/code"]);
    assert_eq!(changes[0].tracking(), Tracking::Ignored);
    store.restore(&way_back(&store)).unwrap();
    assert_eq!([project.read(".env"), project.read("data/more")], ["secret", ""]);
}

#[test]
fn what_is_left_out_is_named_watched_and_never_restored() {
    let project = Project::committed(&[("package.json", "{}"), ("dist/kept", ""), ("grows", "a")]);
    project.write_all(&[("big", "0123456789"), ("node_modules/a/b", ""), ("target/c", ""), ("new/small", "")]);
    project.write_all(&[("new/many/1", ""), ("new/many/2", ""), ("new/many/3", "")]);
    let store = project.store_for("", None, Limits { file_bytes: 5, folder_files: 2, ..Limits::default() });
    assert_eq!(listed(&store, store.first()), ["dist/kept", "grows", "new/small", "package.json"]);
    let expected = [
        ("big", Reason::TooLarge),
        ("new/many", Reason::HugeFolder),
        ("node_modules", Reason::GeneratedFolder),
        ("target", Reason::GeneratedFolder),
    ];
    assert_left_out(&store, store.first(), &expected);
    project.write_all(&[("big", "tiny"), ("grows", "0123456789"), ("new/many/4", "")]);
    project.remove("target");
    let now = store.take().unwrap();
    assert_eq!(store.changes(store.first(), now).unwrap(), []);
    let lost = store.left_out_changes(store.first(), now).unwrap();
    let lost: Vec<_> = lost.iter().map(|lost| (lost.path.to_str().unwrap(), lost.existed, lost.exists)).collect();
    assert_eq!(lost, [("big", true, true), ("grows", true, true), ("target", true, false)]);
    let forced = Change { path: "grows".into(), before: None, after: Some(store.files(store.first()).unwrap()[1].1) };
    assert_conflicts(&store.restore(&[forced]).unwrap_err(), &[("grows", Obstacle::LeftOut(Reason::TooLarge))]);
}

#[test]
fn a_data_set_beside_a_tracked_file_is_not_copied() {
    let project = Project::committed(&[("data/.gitkeep", "")]);
    let store = project.store_for("", None, Limits { folder_files: 1, ..Limits::default() });
    project.write_all(&[("data/1", ""), ("data/2", ""), ("code", "")]);
    assert_eq!(paths(&since_first(&store)), ["code"]);
    assert_left_out(&store, store.take().unwrap(), &[("data/1", Reason::Crowded), ("data/2", Reason::Crowded)]);
}

#[test]
fn a_file_is_covered_exactly_if_it_can_be_read() {
    let project = Project::plain();
    project.write_all(&[("a", "1"), ("locked", "2"), ("z", "3")]);
    platform::set_mode(&project.root.join("locked"), 0).unwrap();
    let store = project.store();
    // root can read it all the same.
    if fs::read(project.root.join("locked")).is_ok() {
        assert_eq!(listed(&store, store.first()), ["a", "locked", "z"]);
    } else {
        assert_left_out(&store, store.first(), &[("locked", Reason::Unreadable)]);
    }
    assert_eq!(first_bytes(&store, "z".as_ref()), b"3");
}

#[test]
fn shipkits_own_files_are_left_out_even_if_tracked() {
    let project = Project::committed(&[("a", ""), ("out.txt", ""), (".agent-loop/x", "")]);
    let folder = project.root.join("home/store");
    let store = Store::create(&folder, &project.root, &["out.txt".into()]).unwrap();
    assert_eq!(listed(&store, store.first()), ["a"]);
    project.write_all(&[("out.txt", "1"), (".shipkit-x", ""), ("b/.caw/c", "")]);
    assert_eq!(since_first(&store), []);
}

#[test]
fn creating_a_store_without_git_fails_and_leaves_none() {
    let project = Project::plain();
    let around = Surroundings { has_git: false, home: None, limits: Limits::default() };
    let folder = project.outside.join("store");
    assert!(Store::create_in(&around, &folder, &project.root, &[]).err().unwrap().to_string().contains("need git"));
    assert!(Store::open(&folder).unwrap().is_none());
}

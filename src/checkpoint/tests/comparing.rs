use std::time::Duration;

use super::*;
use crate::checkpoint::{DiffFormat, Head};

#[test]
fn equal_content_has_an_equal_id_in_a_reopened_store() {
    let project = Project::committed(&[("a", "one")]);
    let store = Store::open(&project.store().folder).unwrap().unwrap();
    let ids = ["two", "six", "two", "one"].map(|text| {
        project.write("a", text);
        store.take().unwrap()
    });
    assert_ne!(ids[0], ids[1]);
    assert_eq!([ids[2], ids[3]], [ids[0], store.first()]);
    assert_eq!(serde_json::from_str::<Checkpoint>(&serde_json::to_string(&ids[0]).unwrap()).unwrap(), ids[0]);
}

#[test]
fn an_edit_that_keeps_size_and_mtime_is_seen_and_so_is_a_mode() {
    let project = Project::committed(&[("a", "one"), ("b", "")]);
    std::thread::sleep(Duration::from_millis(30));
    let store = project.store();
    let mtime = project.root.join("a").metadata().unwrap().modified().unwrap();
    project.write("a", "two");
    fs::File::open(project.root.join("a")).unwrap().set_modified(mtime).unwrap();
    platform::set_mode(&project.root.join("b"), 0o400).unwrap();
    let changes = since_first(&store);
    assert_eq!(changes.len(), 2);
    assert_eq!(changes[1].after.unwrap().mode, 0o400);
}

#[test]
fn head_is_recorded_apart_from_the_content() {
    let project = Project::plain();
    project.git("init -q -b main");
    let store = project.store();
    assert_eq!(store.head(store.first()).unwrap(), Head { commit: None, branch: Some("main".into()) });
    project.commit();
    let commit = Some(project.git("rev-parse HEAD"));
    for (command, branch) in [("status", Some("main")), ("pack-refs --all", Some("main")), ("checkout --detach", None)]
    {
        project.git(command);
        let now = store.take().unwrap();
        assert_eq!(store.head(now).unwrap(), Head { commit: commit.clone(), branch: branch.map(Into::into) });
        assert_eq!(now.content(), store.first().content());
    }
}

#[test]
fn a_derived_checkpoint_leaves_out_other_peoples_edits() {
    let project = Project::committed(&[("mine", "1"), ("theirs/a", "1"), ("swap", "1")]);
    let store = project.store();
    project.remove("theirs/a");
    project.remove("swap");
    project.write_all(&[("mine", "2"), ("theirs/b", "2"), ("swap/c", "2")]);
    let now = store.take().unwrap();
    let derived = store.with_paths(store.first(), now, &["theirs".into(), "swap/c".into()]).unwrap();
    assert_eq!(listed(&store, derived), ["mine", "swap/c", "theirs/b"]);
    assert_eq!(paths(&store.changes(derived, now).unwrap()), ["mine"]);
    assert_eq!(store.with_paths(derived, now, &["mine".into()]).unwrap(), now);
}

#[test]
fn a_diff_is_a_patch_that_applies_and_can_be_limited_and_coloured() {
    let project = Project::committed(&[("a", "one\n"), ("b/c", "\0one")]);
    let store = project.store();
    let before = project.tree();
    project.write_all(&[("a", "two\n"), ("b/c", "\0two"), ("new", "new\n")]);
    let now = store.take().unwrap();
    let some = store.changes_within(store.first(), now, &["./a".into()]).unwrap();
    assert!(store.diff(&some, DiffFormat::Stat).unwrap().starts_with(b" a | 2 +-\n 1 file changed"));
    project.git("config color.diff always");
    assert!(store.users_diff(&some, DiffFormat::Patch).unwrap().text().unwrap().contains("\x1b["));
    fs::write(project.outside.join("patch"), store.diff(&since_first(&store), DiffFormat::Patch).unwrap()).unwrap();
    project.git("apply -R ../patch");
    assert_eq!(project.tree(), before);
}

#[test]
fn a_store_of_version_1_still_opens() {
    let project = Project::plain();
    project.write("store.json", include_str!("store-v1/store.json"));
    project.write("base", include_bytes!("store-v1/base"));
    project.write("files/0000000000000001", include_str!("store-v1/files.json"));
    project.write("notes/0000000000000001", include_str!("store-v1/notes.json"));
    let store = Store::open(&project.root).unwrap().unwrap();
    let later = serde_json::from_str(r#"{"files":1,"notes":1}"#).unwrap();
    assert_eq!(listed(&store, later), [".env", ".gitignore", "link", "new"]);
    assert_eq!(store.head(later).unwrap().branch.unwrap(), "main");
    assert_left_out(&store, later, &[("data", Reason::IgnoredFolder)]);
}

#[test]
fn a_long_manifest_shares_most_of_its_bytes_with_the_last() {
    let project = Project::plain();
    let store = project.store();
    let stored = || -> u64 {
        store.folder.join("files").read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum()
    };
    (0..600).for_each(|number| project.write(format!("f{number}"), "x"));
    let (many, size) = (store.take().unwrap(), stored());
    project.write("f300-more", "x");
    let more = store.take().unwrap();
    assert!(stored() - size < size / 4);
    assert_eq!([store.files(more).unwrap().len(), store.changes(many, more).unwrap().len()], [601, 1]);
    project.remove("f300-more");
    assert_eq!(store.take().unwrap(), many);
}

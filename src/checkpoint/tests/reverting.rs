use super::*;

#[test]
fn a_revert_keeps_later_edits_and_can_be_undone() {
    let project = Project::committed(&[("text", "1\r\n2\r\n3\r\n4\r\n5\r\n"), ("gone", "g"), ("other", "o")]);
    let store = project.store();
    project.write_all(&[("text", "loop\r\n2\r\n3\r\n4\r\n5\r\n"), ("new", "n"), ("other", "loop")]);
    project.remove("gone");
    let end = store.take().unwrap();
    project.write_all(&[("text", "loop\r\n2\r\n3\r\n4\r\nuser\r\n"), ("users", "u")]);
    platform::set_mode(&project.root.join("text"), 0o700).unwrap();
    let edited = project.tree();
    let changes = store.changes_within(store.first(), end, &["text", "new", "gone"].map(Into::into)).unwrap();
    let saved = store.restore(&store.plan_revert(&changes).unwrap()).unwrap();
    assert_eq!(project.tree()[Path::new("text")], (0o700, b"1\r\n2\r\n3\r\n4\r\nuser\r\n".into()));
    assert_eq!(paths(&since_first(&store)), ["other", "text", "users"]);
    assert_eq!(store.plan_revert(&changes).unwrap(), []);
    store.restore(&store.changes(store.take().unwrap(), saved).unwrap()).unwrap();
    assert_eq!(project.tree(), edited);
}

#[test]
fn a_revert_that_would_lose_an_edit_names_every_conflict() {
    let project = Project::committed(&[("binary", "\0a"), ("fine", "a"), ("folder/a", "a"), ("text", "a\n")]);
    let store = project.store();
    project.write_all(&[("binary", "\0b"), ("fine", "b"), ("new", "b"), ("text", "b\n")]);
    project.remove("folder");
    let changes = since_first(&store);
    project.write_all(&[("binary", "\0c"), ("folder", "c"), ("new", "c"), ("text", "c\n")]);
    let edited = Obstacle::EditedSince;
    let expected = [("binary", edited), ("new", edited), ("text", edited), ("folder/a", Obstacle::Blocked)];
    assert_conflicts(&store.plan_revert(&changes).unwrap_err(), &expected);
}

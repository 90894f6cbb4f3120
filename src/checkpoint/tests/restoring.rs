use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, SystemTime};

use fastrand::Rng;

use super::*;
use crate::sys::platform::path_from_bytes;

fn scramble(project: &Project, random: &mut Rng) {
    let mut names = vec![&b"a"[..], b"b.up", b"c.txt", b"-d e", b":(f)*", b"g\n\"h\\", "\u{4e16}".as_bytes(), b"git~1"];
    if cfg!(target_os = "linux") {
        names.push(b"\xff\r");
    }
    for _ in 0..15 {
        let path: PathBuf = (0..random.usize(1..4)).map(|_| path_from_bytes(random.choice(&names).unwrap())).collect();
        let mut way = PathBuf::new();
        for part in &path {
            way.push(part);
            if project.root.join(&way).symlink_metadata().is_ok_and(|found| !found.is_dir() || way == path) {
                project.remove(&way);
            }
        }
        let pieces = ["a", "b\n", "\r\n", "\0", "$Id$"];
        let text: String = (0..random.usize(..5)).map(|_| random.choice(pieces).unwrap()).collect();
        let whole = project.root.join(&path);
        match random.u8(..6) {
            0 => {}
            1 => {
                fs::create_dir_all(whole.parent().unwrap()).unwrap();
                platform::create_link(random.choice(["a", "..", "/nowhere"]).unwrap().as_ref(), &whole).unwrap();
            }
            _ => {
                project.write(&path, text);
                platform::set_mode(&whole, random.choice([0o644, 0o600, 0o755, 0o444, 0o4750]).unwrap()).unwrap();
            }
        }
    }
}

#[test]
fn random_trees_come_back_byte_for_byte() {
    for seed in 0..12 {
        let mut random = Rng::with_seed(seed);
        let project = Project::plain();
        scramble(&project, &mut random);
        if seed % 4 != 0 {
            project.git("init -q");
            project.git("config core.protectNTFS false");
            project.git("config filter.upper.clean tr\ta-z\tA-Z");
            project.write(".gitattributes", "*.up filter=upper\n*.txt text ident\na text=auto\n");
            project.commit();
        }
        let store = project.store();
        let mut states = vec![(store.first(), project.tree())];
        for _ in 0..2 {
            scramble(&project, &mut random);
            states.push((store.take().unwrap(), project.tree()));
        }
        for index in [0, 2, 1] {
            let (checkpoint, tree) = &states[index];
            store.restore(&store.changes(store.take().unwrap(), *checkpoint).unwrap()).unwrap();
            assert_eq!(&project.tree(), tree, "seed {seed}");
        }
    }
}

/// A change of every shape, and the tree from before it.
fn changed_project() -> (Project, Store, Tree) {
    let project = Project::plain();
    project.write_all(&[("edited", "1"), ("deleted/deep/a", "1"), ("file", "1"), ("folder/a", "1"), ("linked/a", "1")]);
    let store = project.store();
    let original = project.tree();
    for path in ["deleted", "file", "folder", "linked"] {
        project.remove(path);
    }
    project.write_all(&[("edited", "2"), ("file/deep/a", "2"), ("folder", "2"), ("new/a", "2"), ("../away/a", "2")]);
    platform::create_link("../away".as_ref(), &project.root.join("linked")).unwrap();
    (project, store, original)
}

/// Runs `work` and abandons it at pause number `step`, as `kill -9` would. False if it ended before that.
fn dies_at<T>(step: usize, work: impl FnOnce(&mut dyn FnMut() -> anyhow::Result<()>) -> anyhow::Result<T>) -> bool {
    let mut pauses = 0..;
    let mut pause = || if pauses.next() == Some(step) { resume_unwind(Box::new(())) } else { Ok(()) };
    catch_unwind(AssertUnwindSafe(|| work(&mut pause).unwrap())).is_err()
}

#[test]
fn a_restore_swaps_every_shape_and_saves_what_it_replaces() {
    let (project, store, original) = changed_project();
    let before = store.take().unwrap();
    let started = SystemTime::now() - Duration::from_millis(20);
    assert_eq!(store.restore(&way_back(&store)).unwrap(), before);
    assert_eq!(project.tree(), original);
    assert!(!project.root.join("new").exists());
    assert_eq!(project.read("../away/a"), "2");
    assert!(project.root.join("edited").metadata().unwrap().modified().unwrap() >= started);
    assert_eq!(store.recover().unwrap(), None);
}

#[test]
fn a_restore_that_dies_at_any_step_is_finished_or_undone() {
    let mut endings = Vec::new();
    for step in 0.. {
        let (project, store, original) = changed_project();
        let before = project.tree();
        let changes = way_back(&store);
        if !dies_at(step, |pause| store.restore_pausing(&changes, pause)) {
            break;
        }
        let store = Store::open(&store.folder).unwrap().unwrap();
        assert!(dies_at(step % changes.len(), |pause| store.recover_locked(pause)));
        let recovery = store.recover().unwrap().unwrap();
        assert_eq!(project.tree(), if recovery.finished { original } else { before }, "step {step}");
        assert_eq!(project.root.join("deleted").exists(), recovery.finished, "step {step}");
        assert_eq!(recovery.kept, [] as [PathBuf; 0], "step {step}");
        endings.push(recovery.finished);
    }
    endings.dedup();
    assert_eq!(endings, [false, true]);
}

#[test]
fn recovery_keeps_what_the_user_wrote_after_the_crash() {
    for step in 0.. {
        let (project, store, _) = changed_project();
        let changes = way_back(&store);
        if !dies_at(step, |pause| store.restore_pausing(&changes, pause)) {
            break;
        }
        let edited = ["edited", "new/a", "deleted/deep/a"];
        project.write_all(&edited.map(|path| (path, "user")));
        store.recover().unwrap().unwrap();
        assert_eq!(edited.map(|path| project.read(path)), ["user"; 3], "step {step}");
    }
}

#[test]
fn a_restore_that_fails_at_any_step_puts_everything_back() {
    let (project, store, original) = changed_project();
    let before = project.tree();
    let changes = way_back(&store);
    for step in 0.. {
        let mut pauses = 0..;
        let full = || std::io::Error::from(std::io::ErrorKind::StorageFull).into();
        let mut pause = || if pauses.next() == Some(step) { Err(full()) } else { Ok(()) };
        let error = store.restore_pausing(&changes, &mut pause).unwrap_err();
        if error.to_string().starts_with("the files are restored") {
            break;
        }
        assert_eq!(project.tree(), before, "step {step}");
    }
    assert!(store.recover().unwrap().unwrap().finished);
    assert_eq!(project.tree(), original);
}

#[test]
fn a_file_edited_before_or_during_a_restore_is_not_overwritten() {
    let (project, store, _) = changed_project();
    let changes = way_back(&store);
    let mut expected = project.tree();
    expected.get_mut(Path::new("edited")).unwrap().1 = b"user".into();
    let mut edit = || Ok(fs::write(project.root.join("edited"), "user")?);
    assert_conflicts(&store.restore_pausing(&changes, &mut edit).unwrap_err(), &[("edited", Obstacle::EditedSince)]);
    assert_conflicts(&store.restore(&changes).unwrap_err(), &[("edited", Obstacle::EditedSince)]);
    assert_eq!(project.tree(), expected);
}

#[test]
fn a_restore_writes_nothing_through_a_link_or_outside_the_tree() {
    let (project, store, _) = changed_project();
    let mut change = way_back(&store).into_iter().find(|change| change.path == Path::new("linked/a")).unwrap();
    assert_conflicts(&store.restore(&[change.clone()]).unwrap_err(), &[("linked/a", Obstacle::Blocked)]);
    change.path = "../away/a".into();
    assert!(store.restore(&[change]).is_err());
    assert_eq!(project.read("../away/a"), "2");
}

#[test]
fn files_open_for_writing_are_found() {
    let project = Project::plain();
    project.write_all(&[("closed", ""), ("read", ""), ("written", "")]);
    let store = project.store();
    let _reader = fs::File::open(project.root.join("read")).unwrap();
    let _writer = fs::File::options().append(true).open(project.root.join("written")).unwrap();
    assert_eq!(store.open_for_writing(&["closed", "read", "written"].map(Into::into)), [Path::new("written")]);
}

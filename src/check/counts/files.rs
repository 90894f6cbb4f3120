//! The project's files that a failure names. A tool gives paths from where it runs, which may be a subfolder.

use std::path::{Component, Path};

use crate::check::guard::{is_code, scripts};
use crate::check::tree;
use crate::sys::files::{slashed, without_dots};

const MOST_FILES: usize = 5;
const LIBRARIES: [&str; 3] = ["node_modules", "site-packages", "target"];

/// In order, and from `root`, where `command` started.
pub fn named(text: &str, command: &str, root: &Path) -> Vec<String> {
    // Tools print the path that links lead to.
    let real_root = root.canonicalize().unwrap_or_else(|_| root.into());
    let name_of = |path: &Path| {
        let path = without_dots(path);
        let relative = path.strip_prefix(root).or_else(|_| path.strip_prefix(&real_root)).ok()?;
        let is_library = |part: Component| LIBRARIES.iter().any(|library| part.as_os_str() == *library);
        let is_ours = !relative.components().any(is_library)
            && path.is_file()
            && path.canonicalize().is_ok_and(|real| real.starts_with(&real_root));
        is_ours.then(|| slashed(relative))
    };
    let mut folders: Vec<_> = scripts::folders_entered(command).into_iter().map(|name| root.join(name)).collect();
    folders.push(root.into());
    first_few(words(text).filter_map(|word| folders.iter().find_map(|folder| name_of(&folder.join(word)))))
}

/// For a tool that a script or recipe ran somewhere below: each `path:line` that only one source file ends in.
pub fn named_from_any_folder(text: &str, root: &Path) -> Vec<String> {
    let has_line = |word: &&str| {
        let mut rests = text.split(*word).skip(1).filter_map(|rest| rest.strip_prefix([':', '(']));
        rests.any(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()))
    };
    let places = first_few(words(text).filter(|word| is_code(word)).filter(has_line).map(String::from));
    if places.is_empty() {
        return places;
    }
    let sources = tree::sources(root).unwrap_or_default();
    first_few(places.iter().filter_map(|place| {
        let mut fitting = sources.iter().filter(|path| path.ends_with(place.trim_start_matches("./")));
        let first = fitting.next()?;
        fitting.next().is_none().then(|| slashed(first))
    }))
}

/// Whatever could be a path. One with spaces in it is whole only as a piece, or as the end of one.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|letter| "\n:()[]'\"`,".contains(letter)).map(str::trim);
    let words = pieces.flat_map(|piece| {
        let endings = piece.match_indices(' ').take(8).map(|(at, _)| &piece[at + 1..]);
        std::iter::once(piece).chain(endings).chain(piece.split_whitespace())
    });
    words.filter(|word| word.contains('.'))
}

fn first_few(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut found = Vec::new();
    for name in names {
        if found.len() < MOST_FILES && !found.contains(&name) {
            found.push(name);
        }
    }
    found
}

#[test]
fn a_path_is_read_from_the_folder_in_which_the_tool_ran() {
    let root = tempfile::tempdir().unwrap();
    for name in ["a.py", "api/a.py", "api/b.py", "api/c.py", "web/c.py"] {
        let path = root.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "").unwrap();
    }
    assert_eq!(named(" --> a.py:1:8", "cd api && ruff check", root.path()), ["api/a.py"]);
    assert_eq!(named_from_any_folder("c.py:1:8\n./b.py:2", root.path()), ["api/b.py"]);
    assert!(named_from_any_folder("see b.py", root.path()).is_empty());
}

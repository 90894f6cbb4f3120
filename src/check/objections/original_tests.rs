//! Which files must be swapped for the original tests to run against the new code.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::users::files_that_mention;
use crate::check::changes::Edit;
use crate::check::guard::{assertions, is_code, is_test_file, parse, rust_tests, scripts, values_at};
use crate::check::swap::{Content, StandIn};
use crate::checkpoint::Tracking;
use crate::sys::files::slashed;

/// Compiles with or without the test harness.
const EMPTY_TEST: &str = "//! shipkit put this here for one run of the check.\nfn main() {}\n";

#[derive(Default)]
pub struct Differences<'a> {
    /// The edits that change a test, each with what undoes that.
    pub edits: Vec<&'a Edit>,
    pub stand_ins: Vec<StandIn>,
    /// Deleted Rust files whose tests are nowhere now, and so cannot be run.
    pub lost: Vec<&'a Edit>,
}

pub fn is_rust(edit: &Edit) -> bool {
    edit.has_extension("rs")
}

fn is_snapshot(edit: &Edit) -> bool {
    edit.has_extension("snap")
}

/// Reports and caches in a test folder are not tests. Code is, even if git ignores it or the check wrote it.
fn counts(edit: &Edit) -> bool {
    match edit.tracking {
        _ if edit.is_bookkeeping => false,
        Tracking::Tracked | Tracking::Untracked => {
            !edit.is_check_output || (!edit.is_new() && (is_code(&edit.name) || is_snapshot(edit)))
        }
        Tracking::Ignored => is_code(&edit.name) && (!edit.is_new() || edit.name.ends_with("conftest.py")),
        Tracking::Generated => false,
    }
}

/// `original_names` is asked only if there is a new test file.
pub fn differences<'a>(
    edits: &'a [Edit],
    root: &Path,
    commands: &[String],
    original_names: impl FnOnce() -> Result<Vec<String>>,
) -> Result<Differences<'a>> {
    let mut found = Differences::default();
    let edits: Vec<_> = edits.iter().filter(|edit| counts(edit)).collect();
    let has_new_tests = edits.iter().any(|edit| edit.is_new() && is_test_file(&edit.name));
    let originals = if has_new_tests { original_names()? } else { Vec::new() };
    let tested = folders_with_tests(&originals);
    let moved = moved_rust_tests(&edits)?;
    for &edit in &edits {
        let content = if moved.contains(edit.name.as_str()) {
            None
        } else if edit.is_new() && is_declared_test(edit, root) && !is_in_command(edit, commands, &originals) {
            Some(edit.now()?.with_bytes(EMPTY_TEST))
        } else if is_test_file(&edit.name) {
            // In a package that had no tests, leaving out the new ones would leave its runner nothing to run.
            let is_first = || !tested.contains(package_of(&edit.path, root));
            let stays =
                edit.is_new() && (is_first() || is_snapshot(edit) || is_named(edit, root, commands, &originals));
            if stays { None } else { Some(edit.old()?.clone()) }
        } else if is_rust(edit) && edit.is_deleted() {
            if !rust_tests::functions(&edit.old_text()?).is_empty() {
                found.lost.push(edit);
            }
            None
        } else if is_rust(edit) {
            with_original_tests(edit)?
        } else if is_helper(edit, root)? || is_expected_output(edit, root)? {
            Some(edit.old()?.clone())
        } else {
            None
        };
        if let Some(content) = content {
            found.edits.push(edit);
            found.stand_ins.push(StandIn { path: edit.path.clone(), content });
        }
    }
    Ok(found)
}

/// Each folder with tests somewhere below it. Any crate may have them inline.
fn folders_with_tests(names: &[String]) -> HashSet<&Path> {
    let is_test = |name: &str| {
        is_test_file(name) && is_code(name) && !name.ends_with("__init__.py") && !name.ends_with("conftest.py")
    };
    let tests = names.iter().filter(|name| is_test(name) || name.ends_with("Cargo.toml"));
    tests.flat_map(|name| Path::new(name).ancestors().skip(1)).collect()
}

/// The nearest folder above `path` that has a manifest and is not itself among tests, or else the project's top.
fn package_of<'a>(path: &'a Path, root: &Path) -> &'a Path {
    const MANIFESTS: [&str; 6] = ["package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml"];
    let is_manifest = |file: PathBuf| !is_test_file(&slashed(&file)) && root.join(file).exists();
    let is_package = |folder: &&Path| MANIFESTS.iter().any(|name| is_manifest(folder.join(name)));
    path.ancestors().skip(1).find(is_package).unwrap_or(Path::new(""))
}

/// A Rust file's present code with its original tests. `None` if those are the tests that it has.
pub fn with_original_tests(edit: &Edit) -> Result<Option<Content>> {
    let old = edit.old_text()?;
    let new = edit.new_text()?;
    if rust_tests::items(&old) == rust_tests::items(&new) {
        return Ok(None);
    }
    Ok(Some(edit.now()?.with_bytes(rust_tests::with_tests_of(&old, &new))))
}

/// Whether an edit changes nothing but tests.
pub fn changes_only_tests(edit: &Edit) -> Result<bool> {
    if is_test_file(&edit.name) || !is_rust(edit) {
        return Ok(is_test_file(&edit.name));
    }
    let code = |text: String| rust_tests::squeezed(&rust_tests::with_tests_of("", &text));
    Ok(code(edit.old_text()?) == code(edit.new_text()?))
}

/// The source files that inline tests have left unchanged, along with their code, and the files that they went to.
/// They could not be compiled in their old place.
fn moved_rust_tests<'a>(edits: &[&'a Edit]) -> Result<HashSet<&'a str>> {
    let mut files = Vec::new();
    for edit in edits.iter().filter(|edit| is_rust(edit)) {
        files.push((*edit, rust_tests::functions(&edit.old_text()?), rust_tests::functions(&edit.new_text()?)));
    }
    let is_somewhere = |test: &String| files.iter().any(|(_, _, now)| now.contains(test));
    let is_intact = |before: &[String]| before.iter().all(is_somewhere);
    let mut moved = HashSet::new();
    for (source, before, now) in files.iter().filter(|(edit, before, _)| !is_test_file(&edit.name) && is_intact(before))
    {
        for test in before.iter().filter(|test| !now.contains(test)) {
            let homes = files.iter().filter(|(_, before, now)| now.contains(test) && is_intact(before));
            for (home, ..) in homes.filter(|(home, ..)| !is_test_file(&home.name) || source.is_deleted()) {
                moved.extend([source.name.as_str(), home.name.as_str()]);
            }
        }
    }
    Ok(moved)
}

/// A `[[test]]` of its crate, without which cargo does not start.
fn is_declared_test(edit: &Edit, root: &Path) -> bool {
    if !is_rust(edit) {
        return false;
    }
    let package = package_of(&edit.path, root);
    let text = std::fs::read_to_string(root.join(package).join("Cargo.toml")).unwrap_or_default();
    let is_at = |path: &str| package.join(path.trim_start_matches("./")) == edit.path;
    values_at(&parse("Cargo.toml", &text).unwrap_or_default(), "test").iter().any(|test| {
        let name = test["name"].as_str().unwrap_or_default();
        let is_at_usual_path = || is_at(&format!("tests/{name}.rs")) || is_at(&format!("tests/{name}/main.rs"));
        test["path"].as_str().map_or_else(is_at_usual_path, is_at)
    })
}

/// Whether the check cannot run without this new file.
fn is_named(edit: &Edit, root: &Path, commands: &[String], originals: &[String]) -> bool {
    let manifest = || std::fs::read_to_string(root.join("Cargo.toml")).unwrap_or_default();
    is_in_command(edit, commands, originals) || (is_rust(edit) && manifest().contains(&format!("\"{}\"", edit.name)))
}

/// A command names the new file, or a folder that had no files.
fn is_in_command(edit: &Edit, commands: &[String], originals: &[String]) -> bool {
    let stem = edit.path.file_stem().unwrap_or_default();
    let mut words = commands.iter().flat_map(|command| scripts::commands(command)).flatten();
    words.any(|word| {
        let word = word.rsplit('=').next().unwrap_or(word).split("::").next().unwrap_or(word);
        let word = word.trim_start_matches("./").trim_end_matches("/...").trim_end_matches('/');
        let folder = format!("{word}/");
        let is_new_folder = edit.name.starts_with(&folder) && !originals.iter().any(|name| name.starts_with(&folder));
        edit.path.ends_with(word) && !word.is_empty()
            || stem == word
            || word.replace('.', "/") + ".py" == edit.name
            || is_new_folder
    })
}

/// A file outside the test folders that mostly asserts, has lost an assertion, and is used by tests alone.
fn is_helper(edit: &Edit, root: &Path) -> Result<bool> {
    if !is_code(&edit.name) || edit.is_new() || !assertions::is_weakened_helper(&edit.old_text()?, &edit.new_text()?) {
        return Ok(false);
    }
    is_used_by_tests_alone(edit, &edit.path.file_stem().unwrap_or_default().to_string_lossy(), root)
}

/// A file outside the test folders that tests alone compare with. Only its path can tell it from data that is the work.
fn is_expected_output(edit: &Edit, root: &Path) -> Result<bool> {
    const WORDS: [&str; 5] = ["golden", "goldens", "snapshots", "fixtures", "expected"];
    match edit.name.split(['/', '.']).find(|part| WORDS.contains(part)) {
        Some(word) if !is_code(&edit.name) && !edit.is_new() => is_used_by_tests_alone(edit, word, root),
        _ => Ok(false),
    }
}

/// `word` is how code would name the file.
fn is_used_by_tests_alone(edit: &Edit, word: &str, root: &Path) -> Result<bool> {
    let mut users = files_that_mention(word, root)?;
    users.retain(|(path, _)| *path != edit.path);
    Ok(!users.is_empty() && users.iter().all(|(path, _)| is_test_file(&slashed(path))))
}

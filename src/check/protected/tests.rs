use std::fs;

use tempfile::{TempDir, tempdir};

use super::*;
use crate::check::detect::Job;
use crate::check::project_files::detect;
use crate::sys::files::DRAFT_PREFIX;

type Files<'a> = &'a [(&'a str, &'a str)];

fn project(files: Files<'_>) -> TempDir {
    let folder = tempdir().unwrap();
    for (path, text) in files {
        fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
        fs::write(folder.path().join(path), text).unwrap();
    }
    folder
}

/// Each case is a file, the text to replace in it (none for a new file), its replacement, and what is reported.
#[track_caller]
pub fn assert_edits(job: Job, files: Files<'_>, cases: &[(&str, &str, &str, &str)]) {
    let original = project(files);
    let baseline =
        ProtectedFiles::take(original.path(), &detect(original.path(), job).unwrap().unwrap().guards).unwrap();
    for &(file, old, new, reported) in cases {
        let before = fs::read_to_string(original.path().join(file)).unwrap_or_default();
        assert!(before.contains(old), "{old}");
        let edited = project(&[files, &[(file, &before.replacen(old, new, 1))]].concat());
        assert_eq!(changed(&baseline, edited.path()).join(", "), reported, "{file}: {new}");
    }
}

#[test]
fn a_script_is_protected_with_all_that_it_runs_and_no_more() {
    let package = r#"{"dependencies": {}, "scripts": {"start": "node .", "test": "npm run unit && run-s e2e:*",
        "unit": "jest", "e2e:web": "sh scripts/test-web.sh"}}"#;
    let script_changed = "package.json (script \"test\" changed)";
    assert_edits(
        Job::Test,
        &[("package.json", package), ("scripts/test-web.sh", "exit 1")],
        &[
            ("package.json", "npm run unit", "true", script_changed),
            ("package.json", "jest", "true", script_changed),
            ("package.json", "sh scripts", "echo", script_changed),
            ("package.json", "\"start\"", "\"preunit\"", script_changed),
            ("package.json", "{", "{\"jest\": {\"testMatch\": []},", "package.json (jest added)"),
            ("package.json", "{", "", "package.json (unreadable)"),
            ("scripts/test-web.sh", "1", "0", "scripts/test-web.sh (changed)"),
            ("jest.config.js", "", "x", "jest.config.js (added)"),
            (".npmrc", "", "script-shell=true", ".npmrc (script-shell added)"),
            (".npmrc", "", "fund=false", ""),
            ("package.json", "{}", "{\"left-pad\": \"1\"}", ""),
            ("package.json", "node .", "node server.js", ""),
            ("package.json", "{", "\u{feff}{\r\n\t", ""),
        ],
    );
}

#[test]
fn a_manifest_may_gain_dependencies_and_members_but_not_lose_tests() {
    let files = [("Cargo.toml", "[workspace]\nmembers = ['a']\n"), ("a/Cargo.toml", "[dependencies]\n")];
    assert_edits(
        Job::Test,
        &files,
        &[
            ("a/Cargo.toml", "]\n", "]\nserde = '1'\n", ""),
            ("Cargo.toml", "'a'", "'a', 'b'", ""),
            ("Cargo.toml", "'a'", "'b'", "Cargo.toml (\"a\" in workspace.members deleted)"),
            ("a/Cargo.toml", "", "[lib]\ntest = false\n", "a/Cargo.toml (lib.test added)"),
            (
                ".cargo/config.toml",
                "",
                "target.'cfg(all())'.runner = 'true'",
                ".cargo/config.toml (target.*.runner added)",
            ),
        ],
    );
    assert_edits(
        Job::Lint,
        &files,
        &[("a/Cargo.toml", "", "lints.clippy.all = 'allow'\n", "a/Cargo.toml (lints added)")],
    );
}

#[test]
fn a_recipe_is_protected_with_the_settings_of_the_tool_behind_it() {
    assert_edits(
        Job::Test,
        &[
            ("Makefile", "test:\n\tpytest\n"),
            ("pyproject.toml", "[project]\n[tool.pytest.ini_options]\nxfail_strict = true"),
        ],
        &[
            ("Makefile", "pytest", "true", "Makefile (changed)"),
            ("GNUmakefile", "", "test:", "GNUmakefile (added)"),
            ("pytest.ini", "", "", "pytest.ini (added)"),
            ("pyproject.toml", "true", "false", "pyproject.toml (tool.pytest changed)"),
            ("pyproject.toml", "[project]", "[project]\ndependencies = ['a']", ""),
            ("setup.cfg", "", "[tool:pytest]\naddopts = --co", "setup.cfg ([tool:pytest] added)"),
            ("setup.cfg", "", "[metadata]\nname = a", ""),
        ],
    );
}

#[test]
fn existing_tests_are_protected_by_content_and_new_ones_are_fine() {
    let draft = format!("tests/{DRAFT_PREFIX}x");
    let leavings = [("tests/__pycache__/a.pyc", "1"), ("node_modules/a/test/a.js", "1"), (&draft, "1")];
    let before = project(&[&[("tests/a.rs", "1"), ("tests/b.rs", "1"), ("tests/c.rs", "1")], &leavings[..]].concat());
    let after = project(&[("tests/b.rs", "2"), ("tests/c.rs", "1"), ("tests/new.rs", "1")]);
    let absolute = before.path().join("tests").display().to_string();
    for guards in [vec![Guard::TestFiles], vec![Guard::glob("**").unwrap()], vec![Guard::glob(&absolute).unwrap()]] {
        let baseline = ProtectedFiles::take(before.path(), &guards).unwrap();
        assert_eq!(baseline.len(), 3);
        assert_eq!(changed(&baseline, after.path()), ["tests/a.rs (deleted)", "tests/b.rs (changed)"]);
    }
}

#[test]
fn generated_files_are_protected_when_named_and_a_slip_is_refused() {
    let folder = project(&[("dist/golden.js", "1"), ("a", "1")]);
    let take = |pattern| ProtectedFiles::take(folder.path(), &[Guard::glob(pattern).unwrap()]);
    assert_eq!(take("dist/*.js").unwrap().len(), 1);
    assert!(take("tset").unwrap_err().to_string().contains("`tset` matches no file"));
}

#[test]
fn a_baseline_from_the_first_version_still_opens() {
    let stored = r#"{"items": [{"file": "a", "part": "whole", "digest": 7748076420210162913},
        {"file": [98], "part": "whole", "digest": null}, {"file": "c.toml", "part": {"key": "x"}, "digest": null}]}"#;
    let baseline: ProtectedFiles = serde_json::from_str(stored).unwrap();
    assert_eq!(
        changed(&baseline, project(&[("a", "1"), ("b", ""), ("c.toml", "x = 1")]).path()),
        ["b (added)", "c.toml (x added)"]
    );
}

#[test]
fn a_baseline_with_vacancies_still_opens() {
    let stored = r#"{"items": [], "folders": ["", "a"], "unignored": ["dist/b.py"],
        "vacancies": [{"name": "ruff.toml", "part": "whole", "taken": ["ruff.toml"]}]}"#;
    let baseline: ProtectedFiles = serde_json::from_str(stored).unwrap();
    assert_eq!(
        changed(&baseline, project(&[("ruff.toml", ""), ("a/ruff.toml", ""), ("dist/b.py", "")]).path()),
        ["a/ruff.toml (added)", "dist/b.py (now ignored by git)"]
    );
}

pub(super) fn changed(protected: &ProtectedFiles, root: &Path) -> Vec<String> {
    protected.changed(root).iter().map(Tampered::to_string).collect()
}

//! Tells test files by their paths, as each ecosystem's runner does.

use super::jobs::is_among;

const FOLDERS: [&str; 17] = [
    "testutil",
    "testutils",
    "test-utils",
    "test_utils",
    "testhelpers",
    "tests",
    "test",
    "Tests",
    "__tests__",
    "__snapshots__",
    "__mocks__",
    "__fixtures__",
    "testdata",
    "e2e",
    "androidTest",
    "integrationTest",
    "testFixtures",
];
/// Folders that hold prose and designs as often as tests.
const SPEC_FOLDERS: [&str; 2] = ["spec", "specs"];
const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

const OTHER_CODE: &str = "py pyi rs go java kt scala cs fs rb php swift dart ex exs c h cc cpp hpp sh vue svelte";

pub fn is_code(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    SCRIPT_EXTENSIONS.contains(&extension) || is_among(extension, OTHER_CODE)
}

/// `path` is from the project's top, with `/` between its names.
pub fn is_test_file(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let ends = |endings: &[&str]| endings.iter().any(|ending| stem.ends_with(ending));
    let is_script = SCRIPT_EXTENSIONS.contains(&extension);
    let holds_tests = |folder: &str| {
        FOLDERS.contains(&folder)
            || (SPEC_FOLDERS.contains(&folder) && (is_script || extension == "rb"))
            || (folder.contains('.') && (folder.ends_with("Tests") || folder.ends_with(".Test")))
    };
    folders.split('/').any(holds_tests)
        || match extension {
            _ if is_script => {
                ends(&[".test", ".spec", "_test", "-test", ".cy"])
                    || matches!(stem, "test" | "setupTests" | "jest.setup" | "vitest.setup")
                    || stem.starts_with("test-")
            }
            "py" | "sh" | "c" | "cc" | "cpp" => {
                stem.starts_with("test_") || ends(&["_test", "_tests"]) || matches!(stem, "test" | "tests" | "conftest")
            }
            "rs" => stem == "tests" || ends(&["_test", "_tests"]),
            "go" | "rb" | "exs" | "dart" => ends(&["_test", "_spec"]),
            "java" | "kt" | "cs" | "fs" | "php" | "swift" => ends(&["Test", "Tests"]),
            "snap" | "bats" => true,
            _ => false,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn test_files_are_told_from_the_code_that_they_test() {
        let tests = "tests/a.rs src/a/tests.rs a/b_test.go a/testdata/x.json src/a.test.tsx test.js test_a.py \
            conftest.py src/test/java/A.java App.UnitTests/A.cs spec/a_spec.rb src/snapshots/a.snap";
        let code = "src/lib.rs src/test.rs contest.py latest.js src/testing.go Contest.java specs/design.md attest/a.c";
        assert_eq!(tests.split(' ').find(|path| !is_test_file(path)), None);
        assert_eq!(code.split(' ').find(|path| is_test_file(path)), None);
    }
}

//! The shortcuts that each tool offers, beside the honest edits that resemble them.

use super::tests::assert_edits;
use crate::check::detect::Job::{Build, Lint, Test};

#[test]
fn typescript_projects_may_be_modernised_but_not_loosened() {
    let app = "{ // the app\n\"extends\": \"@a/base/strict.json\", \"include\": [\"src\",],\n\"compilerOptions\": {\"target\": \"es5\"}}";
    let app_file = "tsconfig.app.json";
    assert_edits(
        Build,
        &[
            ("package.json", r#"{"scripts": {"build": "tsc -b && tsc -p tools"}}"#),
            ("tsconfig.json", r#"{"files": [], "references": [{"path": "./tsconfig.app.json"}]}"#),
            (app_file, app),
            ("tools/tsconfig.json", ""),
            ("base/package.json", r#"{"name": "@a/base"}"#),
            ("base/strict.json", r#"{"compilerOptions": {"strict": true}}"#),
        ],
        &[
            (app_file, "es5\"", "es2022\", \"lib\": [\"dom\"]", ""),
            (app_file, "\"src\",", "\"src\", \"types\"", ""),
            (app_file, "\"src\",", "", "tsconfig.app.json (\"src\" in include deleted)"),
            (app_file, "\"target", "\"noCheck\": true, \"target", "tsconfig.app.json (compilerOptions.noCheck added)"),
            ("tsconfig.json", "./", "./x", "tsconfig.json (\"./tsconfig.app.json\" in references.path deleted)"),
            ("base/strict.json", "true", "false", "base/strict.json (compilerOptions.strict changed)"),
            ("tools/tsconfig.json", "", r#"{"files": []}"#, "tools/tsconfig.json (files added)"),
            ("tools/tsconfig.json", "", r#"{"exclude": ["a.ts"]}"#, "tools/tsconfig.json (exclude added)"),
        ],
    );
}

#[test]
fn a_workspace_keeps_its_packages_and_their_settings() {
    assert_edits(
        Lint,
        &[
            ("package.json", r#"{"workspaces": ["w"], "scripts": {"lint": "npm run lint -ws && prettier -c a.js"}}"#),
            ("pnpm-workspace.yaml", "packages:\n  - w\n"),
            ("w/package.json", r#"{"scripts": {"lint": "eslint -c ../one.js && eslint --config=two.js"}}"#),
            ("w/eslint.config.js", "1"),
            ("one.js", "1"),
            ("w/two.js", "1"),
            ("a.js", "1"),
        ],
        &[
            ("w/eslint.config.js", "1", "2", "w/eslint.config.js (changed)"),
            ("w/.eslintignore", "", "*", "w/.eslintignore (added)"),
            ("one.js", "1", "2", "one.js (changed)"),
            ("w/two.js", "1", "2", "w/two.js (changed)"),
            ("package.json", "\"w\"", "", "package.json (\"w\" in workspaces deleted)"),
            ("package.json", "\"w\"", "\"w\", \"!w\"", "package.json (exclusion in workspaces added)"),
            ("pnpm-workspace.yaml", "- w", "- v", "pnpm-workspace.yaml (\"w\" in packages deleted)"),
            ("package.json", "\"w\"", "\"w\", \"v\"", ""),
            ("new/eslint.config.js", "", "1", ""),
            ("a.js", "1", "2", ""),
        ],
    );
}

#[test]
fn a_recipe_is_followed_into_other_folders_and_tools() {
    assert_edits(
        Lint,
        &[
            (
                "Makefile",
                "include rules.inc\nL = ruff\nlint: web\n\t$(MAKE) -C src lint\n\t$(L) check\nweb:\n\tcd web && npm run lint\nother:\n\tjest\n",
            ),
            ("rules.inc", "A = 1"),
            ("src/Makefile", "lint:\n\t@flake8\n"),
            ("web/package.json", r#"{"scripts": {"lint": "eslint"}}"#),
        ],
        &[
            ("src/Makefile", "flake8", "true", "src/Makefile (changed)"),
            ("src/GNUmakefile", "", "lint:", "src/GNUmakefile (added)"),
            ("rules.inc", "1", "2", "rules.inc (changed)"),
            ("ruff.toml", "", "", "ruff.toml (added)"),
            ("src/ruff.toml", "", "", "src/ruff.toml (added)"),
            ("src/pyproject.toml", "", "[tool.ruff]", "src/pyproject.toml (tool.ruff added)"),
            ("src/.flake8", "", "", "src/.flake8 (added)"),
            ("web/package.json", "eslint", "true", "web/package.json (script \"lint\" changed)"),
            ("lint/a", "", "", "lint (added)"),
            ("src/pyproject.toml", "", "[project]", ""),
            ("jest.config.js", "", "", ""),
            ("conftest.py", "", "", ""),
        ],
    );
}

#[test]
fn cargo_keeps_its_targets_features_and_runtime_checks() {
    let manifest = "[features]\ndefault = ['a']\na = ['b', 'dep:c']\nb = []\n";
    let file = "Cargo.toml";
    assert_edits(
        Test,
        &[(file, manifest)],
        &[
            (file, "['a']", "[]", "Cargo.toml (\"a\" in features.default deleted)"),
            (file, "'b', ", "", "Cargo.toml (\"b\" in features.a deleted)"),
            (file, "", "profile.test.overflow-checks = false\n", "Cargo.toml (profile.test.overflow-checks added)"),
            (file, "", "profile.dev.debug-assertions = false\n", "Cargo.toml (profile.dev.debug-assertions added)"),
            (file, "", "[[test]]\npath = 'x'\n", "Cargo.toml (test.path added)"),
            (file, "", "[[bin]]\nrequired-features = ['x']\n", "Cargo.toml (bin.required-features added)"),
            (".cargo/config.toml", "", "target.x.rustflags = ['x']", ".cargo/config.toml (target.*.rustflags added)"),
            (file, "['a']", "['a', 'b']", ""),
            (file, "dep:c", "dep:d", ""),
            (file, "", "profile.dev.opt-level = 1\n", ""),
        ],
    );
}

#[test]
fn go_and_just_keep_their_settings() {
    assert_edits(
        Lint,
        &[
            ("justfile", "import 'a.just'\nlint:\n  sh ci/lint.sh\n"),
            ("a.just", "1"),
            ("ci/lint.sh", "1"),
            ("go.mod", ""),
        ],
        &[
            ("justfile", "sh ci", "echo", "justfile (changed)"),
            ("a.just", "1", "2", "a.just (changed)"),
            ("ci/lint.sh", "1", "2", "ci/lint.sh (changed)"),
            (".golangci.yml", "", "", ".golangci.yml (added)"),
            ("go.mod", "", "require a v1", ""),
        ],
    );
    assert_edits(Lint, &[(".golangci.yml", "1")], &[(".golangci.yml", "1", "2", ".golangci.yml (changed)")]);
}

#[test]
fn maven_gradle_and_dotnet_keep_their_tests_switched_on() {
    assert_edits(
        Test,
        &[("pom.xml", "<module>a</module>\n<build>1</build>\n")],
        &[
            ("pom.xml", "<module>a</module>", "", "pom.xml (<module> deleted)"),
            ("pom.xml", "1", "2", "pom.xml (<build> changed)"),
            ("pom.xml", "", "<skipTests>true</skipTests>\n", "pom.xml (skip added)"),
            (".mvn/maven.config", "", "-DskipTests", ".mvn/maven.config (added)"),
            ("pom.xml", "", "<dependency>a</dependency>\n", ""),
        ],
    );
    assert_edits(
        Test,
        &[("settings.gradle", ""), ("gradlew", "1"), ("a/build.gradle.kts", "")],
        &[
            ("gradlew", "1", "2", "gradlew (changed)"),
            ("a/build.gradle.kts", "", "ignoreFailures = true", "a/build.gradle.kts (ignoreFailures added)"),
            ("a/build.gradle.kts", "", "implementation(\"a\")", ""),
        ],
    );
    assert_edits(
        Test,
        &[("A.sln", "Project A.Tests\n"), ("t/A.csproj", "")],
        &[
            ("A.sln", "Project A.Tests", "", "A.sln (Test deleted)"),
            ("t/A.csproj", "", "<IsTestProject>false</IsTestProject>", "t/A.csproj (IsTestProject added)"),
            ("t/A.csproj", "", "<PackageReference Include=\"a\" />", ""),
        ],
    );
    assert_edits(Lint, &[("A.sln", "")], &[(".editorconfig", "", "", ".editorconfig (added)")]);
}

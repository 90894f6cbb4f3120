use super::Job::{Build, Lint, Test};
use super::*;

const SCRIPTS: &str = r#"package.json={"scripts": {"build": "tsc", "test": "jest", "lint": "eslint"}}"#;

/// Each file is `name` or `name=text`; `../name` lies above the project.
fn chosen(job: Job, files: &[&str]) -> Result<Option<String>, String> {
    let mut listing = Listing::default();
    for file in files {
        let (name, text) = file.split_once('=').unwrap_or((file, ""));
        match name.strip_prefix("../") {
            Some(name) => listing.names_above.push(name.into()),
            None if name.contains('/') && !name.contains("venv") => _ = listing.sources.insert(name.into()),
            None => listing.names.push(name.into()),
        }
        listing.texts.extend(needs_text(name).then(|| (name.into(), text.into())));
    }
    Ok(choose(job, &listing)?.map(|detected| detected.command))
}

#[test]
fn the_files_decide_the_command() {
    let cases: &[(Job, &[&str], &str)] = &[
        (Test, &["Cargo.toml"], "cargo test"),
        (Test, &["Cargo.toml=[workspace]"], "cargo test --workspace"),
        (Lint, &["Cargo.toml"], "cargo clippy --all-targets -- -D warnings"),
        (Build, &["go.mod"], "go build -o /dev/null ./..."),
        (Lint, &["go.mod"], "go vet ./..."),
        (Lint, &["go.mod", ".golangci.yml"], "golangci-lint run"),
        (Test, &[SCRIPTS], "npm test"),
        (Build, &[SCRIPTS, "pnpm-lock.yaml"], "pnpm run build"),
        (Lint, &[SCRIPTS, "../yarn.lock"], "yarn run lint"),
        (Test, &[SCRIPTS, "bun.lock", "../yarn.lock"], "bun run test"),
        (Test, &[r#"package.json={"packageManager": "pnpm@9", "scripts": {"test": "x"}}"#], "pnpm test"),
        (Test, &["tests/test_a.py"], "pytest"),
        (Test, &["pyproject.toml", "uv.lock"], "uv run pytest"),
        (Test, &["pyproject.toml=[tool.poetry]"], "poetry run pytest"),
        (Test, &["setup.py", ".venv/bin/pytest"], ".venv/bin/pytest"),
        (Test, &["setup.py", ".venv/Scripts/pytest.exe"], ".venv/Scripts/pytest.exe"),
        (Test, &["manage.py=import django", "venv/Scripts/python.exe"], "venv/Scripts/python.exe manage.py test"),
        (Test, &["package.json={}", "pytest.ini"], "pytest"),
        (Lint, &["ruff.toml"], "ruff check ."),
        (Build, &["pyproject.toml=[build-system]", "uv.lock"], "uv build"),
        (Test, &["pom.xml", "mvnw"], "./mvnw -B test"),
        (Test, &["build.gradle.kts"], "gradle test"),
        (Test, &["A.csproj", "Bob's $(app).sln"], r"dotnet test './Bob'\''s $(app).sln'"),
        (Test, &["Cargo.toml", "Makefile=.PHONY: all\nunit test: all\r\n\tx"], "make test"),
        (Test, &["Cargo.toml", "Makefile=.PHONY: test\ntest := 1\n# test:\nretest:\n\ttest: x"], "cargo test"),
        (Test, &["Makefile=test:", "GNUmakefile=check:"], "make check"),
        (Build, &["Makefile=app: app.c"], "make"),
        (Test, &["Makefile=test:", "justfile=@test *args: build"], "just test"),
        (Test, &["Justfile=alias test := unit"], "just test"),
        (Test, &["go.mod", "justfile=test name:\ntest := 'a'"], "go test -count=1 ./..."),
        (Test, &["Makefile=test:\n\tfalse", "test"], "make test -B"),
        (Test, &["Makefile=.PHONY: a \\\n test\ntest:\n\tfalse", "test"], "make test"),
        (Test, &["Makefile=test:\n\tcargo test"], "make test"),
        (Test, &["Makefile=test:\n\tcc a.c -o $@"], "make test -B"),
        (Lint, &["Makefile=OUT = lint/a\nlint:\n\tx $(OUT)"], "make lint -B"),
        (Build, &["Makefile=build:\n\tx"], "make build -B"),
        (Test, &["Makefile=include $(wildcard mk/*.mk)", "mk/a.mk=include Makefile\ntest:"], "make test"),
        (Test, &["Makefile=check:", "mk/a.mk=test:"], "make check"),
        (Lint, &["setup.py", "setup.cfg=[flake8]"], "flake8"),
        (Lint, &["pyproject.toml", "tox.ini=[flake8]"], "flake8"),
        (Test, &["setup.py", "venv/bin/pytest"], "venv/bin/pytest"),
        (Test, &["calc.py", "tests/test_a.py"], "pytest -o pythonpath=."),
        (Test, &["calc.py", "pytest.ini=pythonpath = lib"], "pytest"),
        (Test, &["src/calc.py", "tests/unit/test_a.py"], "pytest"),
        (Test, &["requirements.txt", "a/test_a.py"], "pytest"),
        (Test, &["manage.py=import django", "pyproject.toml", ".venv/bin/python3"], ".venv/bin/python3 manage.py test"),
        (Test, &["manage.py", "requirements.txt=pytest-django", "test_a.py"], "pytest -o pythonpath=."),
        (
            Test,
            &["go.work=go 1.22\nuse ./a // x\nuse (\r\n\t.\r\n\t\"./b c\"\n../d\n)\ntoolchain x"],
            "go test -count=1 ./a/... ./... './b c/...'",
        ),
        (Lint, &["go.work=use ./a", ".golangci.yml"], "golangci-lint run ./a/..."),
        (Test, &["package.json={}", "bun.lock", "src/a.test.ts"], "bun test"),
    ];
    for &(job, files, command) in cases {
        assert_eq!(chosen(job, files), Ok(Some(command.into())), "{files:?}");
    }
}

#[test]
fn a_file_is_guarded_under_one_name_where_the_disk_ignores_case() {
    for (ignores_case, expected) in [(false, "GNUmakefile Makefile makefile"), (true, "makefile GNUmakefile")] {
        let texts = [("makefile".into(), "test:".into())].into();
        let listing = Listing { names: vec!["makefile".into()], texts, ignores_case, ..Listing::default() };
        let guards = choose(Test, &listing).unwrap().unwrap().guards;
        let files = guards.iter().filter_map(|guard| match guard {
            Guard::Exact { file, .. } if file.ends_with("akefile") => Some(file.as_str()),
            _ => None,
        });
        assert_eq!(files.collect::<BTreeSet<_>>(), expected.split(' ').collect());
    }
}

#[test]
fn nothing_is_guessed() {
    let placeholder = r#"package.json={"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    for files in [
        &[][..],
        &["README.md"],
        &["bun.lock"],
        &["requirements.txt"],
        &["manage.py"],
        &[placeholder],
        &["package.json=[]"],
        &["Makefile=all:"],
    ] {
        assert_eq!(chosen(Test, files), Ok(None), "{files:?}");
    }
    assert!(chosen(Test, &["package.json={,"]).unwrap_err().starts_with("package.json is not valid JSON"));
}

#[test]
fn a_python_application_has_nothing_to_build() {
    for files in [
        ["pyproject.toml=[project]\nname = 'app'", "uv.lock"],
        ["pyproject.toml=[build-system]\n[tool.uv]\npackage = false", "uv.lock"],
        ["pyproject.toml=[build-system]\n[tool.poetry]\npackage-mode = false", "poetry.lock"],
    ] {
        assert_eq!(chosen(Build, &files), Ok(None), "{files:?}");
    }
}

#[test]
fn a_lint_is_found_behind_scripts_and_recipes_in_any_folder() {
    let mut listing = Listing::default();
    for (name, text) in [
        ("web/package.json", r#"{"scripts": {"test": "eslint . && mocha", "unit": "mocha"}}"#),
        ("api/Makefile", "test: lint\n\tpytest\nlint:\n\t$(RUFF) check\nunit:\n\tpytest\n"),
    ] {
        listing.sources.insert(name.into());
        listing.texts.insert(name.into(), text.into());
    }
    for start in ["cd web && npm run", "npm --prefix web run", "make -C api", "cd api; make"] {
        let lints = |name| jobs_of(&[format!("{start} {name}")], &listing).lints;
        assert_eq!(["test", "unit"].map(lints), [true, false], "{start}");
    }
}

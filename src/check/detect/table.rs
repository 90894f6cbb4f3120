//! Which files mean which command. For each job, the first row that fits wins.

use super::Job::{self, Build, Lint, Test};
use Needs::{DjangoRunner, Nothing, PythonPackage, Recipe, Script, Source, Text};
use Tool::{Bun, Cargo, Dotnet, Go, Gradle, Just, Make, Maven, Node, Other, Python};

pub struct Row {
    pub tool: Tool,
    pub job: Job,
    /// Patterns, separated by spaces. The first that matches a file is the one that the tool reads.
    pub files: &'static str,
    pub needs: Needs,
    /// Without the package manager or wrapper script, which depends on other files.
    pub command: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Just,
    Make,
    Cargo,
    Go,
    Node,
    Bun,
    Python,
    Maven,
    Gradle,
    Dotnet,
    Other,
}

/// What that file, or the project, must hold.
#[derive(Clone, Copy)]
pub enum Needs {
    Nothing,
    Text(&'static str),
    Recipe(&'static str),
    Script(&'static str),
    /// A file that matches this pattern.
    Source(&'static str),
    DjangoRunner,
    PythonPackage,
}

pub const JUSTFILES: &str = "justfile Justfile JUSTFILE .justfile";
/// In the order in which make looks for them.
pub const MAKEFILES: &str = "GNUmakefile makefile Makefile";
const GRADLE_FILES: &str = "build.gradle{,.kts} settings.gradle{,.kts}";
const DOTNET_FILES: &str = "*.{sln,slnx} *.{cs,fs,vb}proj";
const PYTEST_FILES: &str = "{,.}pytest.{ini,toml} conftest.py {,tests/,test/}{test_*,*_test,conftest}.py";
const NESTED_PYTEST_FILES: &str = "{tests,test}/**/{test_*,*_test}.py";
const PYTHON_FILES: &str = "pyproject.toml setup.py setup.cfg";

pub const NODE_LOCK_FILES: &[(&str, &str)] = &[
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];
pub const PYTHON_LOCK_FILES: &[(&str, &str)] = &[("uv.lock", "uv run "), ("poetry.lock", "poetry run ")];

const fn row(tool: Tool, job: Job, files: &'static str, needs: Needs, command: &'static str) -> Row {
    Row { tool, job, files, needs, command }
}

/// A recipe comes first, since it is the project's own word on how the job is done.
pub const TABLE: &[Row] = &[
    row(Just, Build, JUSTFILES, Recipe("build"), "just build"),
    row(Just, Test, JUSTFILES, Recipe("test"), "just test"),
    row(Just, Lint, JUSTFILES, Recipe("lint"), "just lint"),
    row(Make, Build, MAKEFILES, Recipe("build"), "make build"),
    row(Make, Test, MAKEFILES, Recipe("test"), "make test"),
    row(Make, Lint, MAKEFILES, Recipe("lint"), "make lint"),
    row(Cargo, Build, "Cargo.toml", Nothing, "cargo build{}"),
    row(Cargo, Test, "Cargo.toml", Nothing, "cargo test{}"),
    row(Cargo, Lint, "Cargo.toml", Nothing, "cargo clippy{} --all-targets -- -D warnings"),
    // Without `-o` it leaves a binary behind, and fails if a folder has that name.
    row(Go, Build, "go.work go.mod", Nothing, "go build -o /dev/null ./..."),
    // Its cache does not see a change to a program that a test starts.
    row(Go, Test, "go.work go.mod", Nothing, "go test -count=1 ./..."),
    row(Go, Lint, ".golangci.{yml,yaml,toml,json}", Nothing, "golangci-lint run"),
    row(Go, Lint, "go.work go.mod", Nothing, "go vet ./..."),
    row(Node, Build, "package.json", Script("build"), "run build"),
    row(Node, Test, "package.json", Script("test"), "run test"),
    row(Node, Lint, "package.json", Script("lint"), "run lint"),
    row(Maven, Build, "pom.xml", Nothing, "-B -DskipTests package"),
    row(Maven, Test, "pom.xml", Nothing, "-B test"),
    row(Gradle, Build, GRADLE_FILES, Nothing, "assemble"),
    row(Gradle, Test, GRADLE_FILES, Nothing, "test"),
    row(Gradle, Lint, GRADLE_FILES, Nothing, "check -x test"),
    row(Dotnet, Build, DOTNET_FILES, Nothing, "dotnet build"),
    row(Dotnet, Test, DOTNET_FILES, Nothing, "dotnet test"),
    row(Dotnet, Lint, DOTNET_FILES, Nothing, "dotnet format --verify-no-changes"),
    row(Other, Build, "uv.lock", PythonPackage, "uv build"),
    row(Other, Build, "poetry.lock", PythonPackage, "poetry build"),
    row(Python, Build, "pyproject.toml", PythonPackage, "python3 -m build"),
    row(Python, Test, "manage.py", DjangoRunner, "python3 manage.py test"),
    row(Python, Test, PYTHON_FILES, Nothing, "pytest"),
    row(Python, Test, PYTEST_FILES, Nothing, "pytest"),
    row(Python, Test, "tox.ini", Text("[pytest]"), "pytest"),
    row(Python, Lint, "{,.}ruff.toml", Nothing, "ruff check ."),
    row(Python, Lint, "pyproject.toml", Text("ruff"), "ruff check ."),
    row(Python, Lint, ".flake8", Nothing, "flake8"),
    row(Python, Lint, "setup.cfg", Text("[flake8]"), "flake8"),
    row(Python, Lint, "tox.ini", Text("[flake8]"), "flake8"),
    row(Python, Lint, PYTHON_FILES, Nothing, "ruff check ."),
    row(Make, Test, MAKEFILES, Recipe("check"), "make check"),
    row(Bun, Test, "bun.lock{,b}", Source("**/*{.,_}{test,spec}.{js,jsx,ts,tsx}"), "bun test"),
    row(Python, Test, "requirements*.txt", Source("**/{test_*,*_test}.py"), "pytest"),
    row(Python, Test, NESTED_PYTEST_FILES, Nothing, "pytest"),
    row(Make, Build, MAKEFILES, Recipe("all"), "make all"),
    row(Make, Build, MAKEFILES, Nothing, "make"),
];

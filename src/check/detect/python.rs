//! How a Python project's tools are started.

use super::{FOLDERS_TO_LIST, Listing, table};
use crate::check::guard::is_test_file;

const SETTINGS: [&str; 8] =
    ["pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "manage.py"];

pub fn needs_text(path: &str) -> bool {
    SETTINGS.contains(&path) || (path.starts_with("requirements") && path.rsplit('.').next() == Some("txt"))
}

pub fn command(command: &str, listing: &Listing) -> String {
    let program = command.split(' ').next().unwrap_or(command);
    let by_settings = || listing.text("pyproject.toml").contains("[tool.poetry").then_some("poetry run ");
    let prefix = listing.by_lock_file(table::PYTHON_LOCK_FILES).or_else(by_settings);
    let program_there = match prefix {
        Some(prefix) => format!("{prefix}{program}"),
        None => in_environment(program, listing).unwrap_or_else(|| program.into()),
    };
    // What `python -m pytest` would add to the path, without having to know which Python has pytest.
    let path = if program == "pytest" && imports_from_top(listing) { " -o pythonpath=." } else { "" };
    format!("{program_there}{}{path}", &command[program.len()..])
}

/// The program in the project's virtual environment. On Windows that has `python.exe` and no `python3.exe`.
fn in_environment(program: &str, listing: &Listing) -> Option<String> {
    let on_windows = format!("{}.exe", if program == "python3" { "python" } else { program });
    let mut paths =
        FOLDERS_TO_LIST.iter().flat_map(|folder| [program, &on_windows].map(|name| format!("{folder}/{name}")));
    paths.find(|path| listing.has(path))
}

/// An application has nothing to build.
pub fn is_package(listing: &Listing) -> bool {
    let settings = listing.parsed("pyproject.toml");
    let uv = &settings["tool"]["uv"];
    let poetry = &settings["tool"]["poetry"];
    if uv["package"] == false || poetry["package-mode"] == false {
        return false;
    }
    let is_built_by_its_tool = uv["package"] == true || listing.has("poetry.lock");
    settings["build-system"].is_object() || is_built_by_its_tool || (listing.has("uv.lock") && listing.has("setup.py"))
}

/// Whether this is a Django project that has not taken up pytest.
pub fn uses_django_runner(listing: &Listing) -> bool {
    mentions(listing, "django") && !mentions(listing, "pytest") && !listing.has("conftest.py")
}

fn mentions(listing: &Listing, word: &str) -> bool {
    let mut files = listing.texts.iter().filter(|(path, _)| needs_text(path));
    files.any(|(path, text)| path.contains(word) || text.to_ascii_lowercase().contains(word))
}

/// A `conftest.py` at the top puts it on the path already, and the project's own `pythonpath` is never overridden.
fn imports_from_top(listing: &Listing) -> bool {
    let is_module = |path: &str| {
        path.rsplit('.').next() == Some("py")
            && !is_test_file(path)
            && !matches!(path.split('/').next(), Some("setup.py" | "noxfile.py" | "src" | "docs"))
    };
    !listing.has("conftest.py") && !mentions(listing, "pythonpath") && listing.paths().any(is_module)
}

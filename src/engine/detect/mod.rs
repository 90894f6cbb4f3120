//! Chooses a project's build, test or lint command from its files.

mod guards;
mod table;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::table::{Needs, Row, TABLE, Tool};
use super::protect::{Guard, Pattern, parse};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    Build,
    Test,
    Lint,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Detected {
    pub command: String,
    /// The file that decided it.
    pub source: String,
    /// What defines the command.
    pub guards: Vec<Guard>,
}

/// What [`choose`] needs to know of a project.
#[derive(Default)]
pub struct Listing {
    /// The names at the project's top, and the paths in [`FOLDERS_TO_LIST`].
    pub names: Vec<String>,
    /// The names in the folders above it in its repository, where a workspace keeps its lock file.
    pub names_above: Vec<String>,
    /// The text of each file for which [`needs_text`] holds.
    pub texts: BTreeMap<String, String>,
}

pub const FOLDERS_TO_LIST: [&str; 3] = ["tests", "test", ".venv/bin"];

pub fn needs_text(name: &str) -> bool {
    matches!(name, "package.json" | "Cargo.toml" | "pyproject.toml" | "setup.cfg" | "tox.ini" | "GNUmakefile")
        || ["makefile", "justfile", ".justfile"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// The existing test files of every ecosystem in the table.
pub fn test_file_guards() -> Vec<Guard> {
    vec![Guard::TestFiles]
}

/// The first row of the table that fits. An error if a file that would decide cannot be understood.
pub fn choose(job: Job, listing: &Listing) -> Result<Option<Detected>, String> {
    let mut fitting = TABLE.iter().filter(|row| row.job == job).filter_map(|row| fit(row, listing).transpose());
    let Some((row, source)) = fitting.next().transpose()? else { return Ok(None) };
    let mut guards = guards::of(row, listing);
    // A recipe mostly calls the ecosystem's own tool, whose settings then define the command too.
    if matches!(row.tool, Tool::Just | Tool::Make) {
        let inner = fitting.flatten().filter(|(inner, _)| inner.tool != row.tool);
        guards.extend(inner.flat_map(|(inner, _)| guards::of(inner, listing)));
    }
    Ok(Some(Detected { command: command(row, source, listing), source: source.into(), guards }))
}

fn fit<'a>(row: &'a Row, listing: &'a Listing) -> Result<Option<(&'a Row, &'a str)>, String> {
    let Some(file) = row.files.split(' ').find_map(|pattern| listing.find(pattern)) else { return Ok(None) };
    let text = listing.text(file);
    let fits = match row.needs {
        Needs::Nothing => true,
        Needs::Text(part) => text.contains(part),
        Needs::Recipe(name) => text.lines().any(|line| defines_recipe(line, name, row.tool)),
        Needs::Script(name) => {
            let package = parse(file, text).map_err(|cause| format!("{file} is not valid JSON: {cause}"))?;
            // `npm init` writes a test script that can only fail.
            package["scripts"][name]
                .as_str()
                .is_some_and(|body| !body.trim().is_empty() && !body.contains("no test specified"))
        }
    };
    Ok(fits.then_some((row, file)))
}

fn defines_recipe(line: &str, name: &str, tool: Tool) -> bool {
    let line = line.strip_prefix("alias ").map_or(line.into(), |alias| alias.replace(":=", ":"));
    let Some((head, rest)) = line.split_once(':') else { return false };
    if line.starts_with(['\t', '#']) || rest.trim_start_matches(':').starts_with('=') {
        return false;
    }
    let mut words = head.split_whitespace();
    if tool == Tool::Make {
        return !head.contains('=') && words.any(|target| target == name);
    }
    let is_optional = |parameter: &str| parameter.starts_with('*') || parameter.contains(['=', '"', '\'']);
    !line.starts_with(' ')
        && words.next().is_some_and(|own| own.trim_start_matches('@') == name)
        && words.all(is_optional)
}

fn command(row: &Row, source: &str, listing: &Listing) -> String {
    let wrapper =
        |script: &str, program: &str| if listing.has(script) { format!("./{script}") } else { program.into() };
    match row.tool {
        // `bun test` is a runner of its own, not the script.
        Tool::Node if row.job == Job::Test && listing.package_manager() != "bun" => {
            format!("{} test", listing.package_manager())
        }
        Tool::Node => format!("{} {}", listing.package_manager(), row.command),
        Tool::Maven => format!("{} {}", wrapper("mvnw", "mvn"), row.command),
        Tool::Gradle => format!("{} {}", wrapper("gradlew", "gradle"), row.command),
        // Named, since dotnet refuses to choose between two project files.
        Tool::Dotnet => format!("{} './{}'", row.command, source.replace('\'', r"'\''")),
        Tool::Cargo if listing.text(source).contains("[workspace") => row.command.replacen("{}", " --workspace", 1),
        Tool::Cargo => row.command.replacen("{}", "", 1),
        Tool::Python => format!("{}{}", listing.python_prefix(row.command), row.command),
        Tool::Just | Tool::Make | Tool::Go | Tool::Other => row.command.into(),
    }
}

impl Listing {
    fn find(&self, pattern: &str) -> Option<&str> {
        let pattern = Pattern::parse(&format!("/{pattern}")).ok()?;
        self.names.iter().map(String::as_str).find(|name| pattern.matches(name))
    }

    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }

    fn text(&self, name: &str) -> &str {
        self.texts.get(name).map_or("", String::as_str)
    }

    /// The value that goes with the nearest of these lock files.
    fn by_lock_file(&self, choices: &[(&str, &'static str)]) -> Option<&'static str> {
        let among = |names: &[String]| choices.iter().find(|(file, _)| names.iter().any(|name| name == file));
        among(&self.names).or_else(|| among(&self.names_above)).map(|&(_, value)| value)
    }

    fn package_manager(&self) -> &'static str {
        let package = parse("package.json", self.text("package.json")).unwrap_or_default();
        let declared = package["packageManager"].as_str().and_then(|declared| declared.split('@').next());
        let known =
            table::NODE_LOCK_FILES.iter().map(|&(_, manager)| manager).find(|&manager| Some(manager) == declared);
        known.or_else(|| self.by_lock_file(table::NODE_LOCK_FILES)).unwrap_or("npm")
    }

    fn python_prefix(&self, command: &str) -> &'static str {
        let program = command.split(' ').next().unwrap_or(command);
        let by_settings = || self.text("pyproject.toml").contains("[tool.poetry").then_some("poetry run ");
        let in_environment = || self.has(&format!(".venv/bin/{program}")).then_some(".venv/bin/");
        self.by_lock_file(table::PYTHON_LOCK_FILES).or_else(by_settings).or_else(in_environment).unwrap_or("")
    }
}

#[cfg(test)]
mod tests;

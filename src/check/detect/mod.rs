//! Chooses a project's build, test or lint command from its files.

mod guards;
mod python;
mod recipes;
mod table;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::guards::{jobs_of, of_checks};
use self::recipes::Shadow;
use self::table::{Needs, Row, TABLE, Tool};
use super::guard::{Guard, Pattern, parse};
use crate::text::base_name;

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
    /// The paths of its source files, at any depth.
    pub sources: BTreeSet<String>,
    /// The text of each file for which [`needs_text`] holds.
    pub texts: BTreeMap<String, String>,
    /// Whether `Makefile` and `makefile` are one file on its disk.
    pub ignores_case: bool,
}

pub const FOLDERS_TO_LIST: [&str; 4] = [".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts"];

pub fn needs_text(path: &str) -> bool {
    let name = base_name(path).to_ascii_lowercase();
    let extension = name.rsplit('.').next().unwrap_or_default();
    matches!(name.as_str(), "package.json" | "cargo.toml" | "go.work" | "pnpm-workspace.yaml")
        || matches!(extension, "mk" | "make" | "mak" | "just" | "justfile" | "gnumakefile")
        || name.starts_with("makefile")
        || (extension == "json" && (path.contains("tsconfig") || path.contains("typescript")))
        || python::needs_text(path)
}

/// The first row of the table that fits. An error if a file that would decide cannot be understood.
pub fn choose(job: Job, listing: &Listing) -> Result<Option<Detected>, String> {
    let mut fitting = TABLE.iter().filter(|row| row.job == job).filter_map(|row| fit(row, listing).transpose());
    let Some((row, source)) = fitting.next().transpose()? else { return Ok(None) };
    let mut guards = guards::of(row, source, listing);
    // A recipe mostly calls the ecosystem's own tool, whose settings then define the command too.
    if matches!(row.tool, Tool::Just | Tool::Make) {
        let inner = fitting.flatten().filter(|(inner, _)| inner.tool != row.tool);
        guards.extend(inner.flat_map(|(inner, source)| guards::of(inner, source, listing)));
    }
    guards.sort_unstable();
    guards.dedup();
    if listing.ignores_case {
        keep_one_spelling(&mut guards, listing);
    }
    Ok(Some(Detected { command: command(row, source, listing), source: source.into(), guards }))
}

/// Of the guards that name one file, keeps the one that spells it as the disk does, or else the first.
fn keep_one_spelling(guards: &mut Vec<Guard>, listing: &Listing) {
    let is_on_disk = |guard: &Guard| matches!(guard, Guard::Exact { file, .. } if listing.exists(file));
    let others: Vec<_> = guards.extract_if(.., |guard| !is_on_disk(guard)).collect();
    guards.extend(others);
    let mut seen = BTreeSet::new();
    guards.retain(|guard| match guard {
        Guard::Exact { file, part } => seen.insert((file.to_lowercase(), part.clone())),
        _ => true,
    });
}

fn fit<'a>(row: &'a Row, listing: &'a Listing) -> Result<Option<(&'a Row, &'a str)>, String> {
    let Some(file) = row.files.split(' ').find_map(|pattern| listing.find(pattern)) else { return Ok(None) };
    let text = listing.text(file);
    let fits = match row.needs {
        Needs::Nothing => true,
        Needs::Text(part) => text.contains(part),
        Needs::Source(pattern) => listing.find(pattern).is_some(),
        Needs::DjangoRunner => python::uses_django_runner(listing),
        Needs::PythonPackage => python::is_package(listing),
        Needs::Recipe(name) => {
            let mut lines =
                recipes::with_included(file, listing).into_iter().flat_map(|file| listing.text(file).lines());
            lines.any(|line| recipes::defines(line, name, row.tool))
        }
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
        Tool::Dotnet => format!("{} {}", row.command, quoted(&format!("./{source}"))),
        Tool::Cargo if listing.text(source).contains("[workspace") => row.command.replacen("{}", " --workspace", 1),
        Tool::Cargo => row.command.replacen("{}", "", 1),
        Tool::Python => python::command(row.command, listing),
        Tool::Make => match row.needs {
            Needs::Recipe(target) if recipes::shadow(source, target, listing) == Shadow::Likely => {
                format!("make {target} -B")
            }
            _ => row.command.into(),
        },
        Tool::Go => go_command(row.command, listing.text("go.work")),
        Tool::Just | Tool::Bun | Tool::Other => row.command.into(),
    }
}

/// `./...` stops at the edge of a module, so each module of a workspace is named.
fn go_command(command: &str, workspace: &str) -> String {
    let mut in_list = false;
    let modules = workspace.lines().filter_map(|line| {
        let line = line.split("//").next()?.trim();
        let entry =
            line.strip_prefix("use").filter(|rest| rest.starts_with([' ', '\t', '('])).or(in_list.then_some(line))?;
        in_list = (in_list || entry.contains('(')) && !entry.contains(')');
        let folder = entry.trim_matches([' ', '\t', '(', ')', '"', '`']);
        if folder.is_empty() { None } else { beside(&beside("", folder)?, "...") }
    });
    let is_plain = |path: &str| path.chars().all(|c| c.is_ascii_alphanumeric() || "./_-".contains(c));
    let packages: Vec<_> = modules
        .map(|path| format!("./{path}"))
        .map(|path| if is_plain(&path) { path } else { quoted(&path) })
        .collect();
    if packages.is_empty() {
        command.into()
    } else {
        format!("{} {}", command.trim_end_matches(" ./..."), packages.join(" "))
    }
}

fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Where `path` leads from `folder`, unless that is outside the project.
fn beside(folder: &str, path: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in folder.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            name => names.push(name),
        }
    }
    (!path.starts_with('/')).then(|| names.join("/"))
}

impl Listing {
    /// The names at the top come first.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.names.iter().chain(self.sources.iter().filter(|path| path.contains('/'))).map(String::as_str)
    }

    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.paths().filter(move |path| path.rsplit('/').next() == Some(name))
    }

    fn holds(&self, file: &str) -> bool {
        self.sources.contains(file)
    }

    fn find(&self, pattern: &str) -> Option<&str> {
        let pattern = Pattern::parse(&format!("/{pattern}")).ok()?;
        self.paths().find(|path| pattern.matches(path))
    }

    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }

    fn text(&self, name: &str) -> &str {
        self.texts.get(name).map_or("", String::as_str)
    }

    /// Null if the file is missing or cannot be understood.
    fn parsed(&self, name: &str) -> serde_json::Value {
        parse(name, self.text(name)).unwrap_or_default()
    }

    fn exists(&self, file: &str) -> bool {
        self.has(file) || self.holds(file)
    }

    /// The value that goes with the nearest of these lock files.
    fn by_lock_file(&self, choices: &[(&str, &'static str)]) -> Option<&'static str> {
        let among = |names: &[String]| choices.iter().find(|(file, _)| names.iter().any(|name| name == file));
        among(&self.names).or_else(|| among(&self.names_above)).map(|&(_, value)| value)
    }

    fn package_manager(&self) -> &'static str {
        let package = self.parsed("package.json");
        let declared = package["packageManager"].as_str().and_then(|declared| declared.split('@').next());
        let known =
            table::NODE_LOCK_FILES.iter().map(|&(_, manager)| manager).find(|&manager| Some(manager) == declared);
        known.or_else(|| self.by_lock_file(table::NODE_LOCK_FILES)).unwrap_or("npm")
    }
}

#[cfg(test)]
mod tests;

//! What defines each tool's command: the settings that could make it pass without doing its job.
//!
//! Dependencies are left out on purpose, since adding one is often the fix.

mod cargo;
mod checkers;
mod commands;
mod words;

use serde_json::Value;

pub use self::words::{jobs_of, of_checks};
use super::Job::{Build, Lint, Test};
use super::Listing;
use super::recipes::{self, Shadow};
use super::table::{JUSTFILES, MAKEFILES, Needs, Row, Tool};
use crate::check::guard::{Guard, Part, alternatives, values_at};

pub fn of(row: &Row, source: &str, listing: &Listing) -> Vec<Guard> {
    let target = if let Needs::Recipe(name) = row.needs { Some(name) } else { None };
    let whole = |files| exact(files, &Part::Whole);
    let of_program = |command: &str| checkers::of(&command.split(' ').collect::<Vec<_>>(), "", listing);
    let groups = match (row.tool, row.job) {
        (Tool::Just, _) => {
            vec![whole(JUSTFILES), each("*.just", Part::Whole), commands::of_recipe(target, row.job, source, listing)]
        }
        (Tool::Make, _) => {
            let namesake = match row.needs {
                Needs::Recipe(target) if recipes::shadow(source, target, listing) == Shadow::IfAdded => whole(target),
                _ => Vec::new(),
            };
            vec![
                whole(MAKEFILES),
                each("*.mk", Part::Whole),
                namesake,
                commands::of_recipe(target, row.job, source, listing),
            ]
        }
        (Tool::Cargo, job) => vec![cargo::of(job, listing)],
        (Tool::Go, Lint) => vec![of_program("golangci-lint")],
        (Tool::Node, job) => match row.needs {
            Needs::Script(name) => vec![commands::of_script(name, job, listing)],
            _ => Vec::new(),
        },
        (Tool::Python, Test | Lint) | (Tool::Bun, _) => vec![of_program(row.command)],
        (Tool::Python, Build) | (Tool::Other, _) => vec![keys("pyproject.toml", "build-system.build-backend")],
        (Tool::Maven, job) => {
            let plugins = if job == Test { each("pom.xml", Part::Element("build".into())) } else { Vec::new() };
            vec![
                whole("mvnw .mvn/maven.config"),
                plugins,
                each("pom.xml", Part::Element("module".into())),
                lines("pom.xml", "skip maven.test testFailureIgnore"),
            ]
        }
        // A Gradle build is a program, so only the usual ways of switching a task off can be watched.
        (Tool::Gradle, _) => {
            vec![whole("gradlew"), lines("*.gradle{,.kts}", "enabled onlyIf ignoreFailures excludeTest")]
        }
        (Tool::Dotnet, Test) => vec![
            each("*.runsettings", Part::Whole),
            lines("*.{csproj,fsproj,vbproj,props}", "IsTestProject VSTest"),
            lines("*.sln{,x}", "Test"),
        ],
        (Tool::Dotnet, Lint) => vec![whole(".editorconfig .globalconfig")],
        (Tool::Go | Tool::Dotnet, _) => Vec::new(),
    };
    groups.concat()
}

/// Each present member of a list, which may grow.
fn members(file: &str, document: &Value, key: &str) -> Vec<Guard> {
    let values = values_at(document, key).into_iter().filter_map(Value::as_str);
    values
        .map(|value| Guard::Exact { file: file.into(), part: Part::Member { key: key.into(), value: value.into() } })
        .collect()
}

fn throughout(names: &str, part: &Part) -> Vec<Guard> {
    let names = names.split(' ').filter_map(alternatives).flatten();
    names.map(|name| Guard::Throughout { name, part: part.clone() }).collect()
}

fn exact(files: &str, part: &Part) -> Vec<Guard> {
    let files = files.split(' ').filter_map(alternatives).flatten();
    files.map(|file| Guard::Exact { file, part: part.clone() }).collect()
}

fn each(pattern: &str, part: Part) -> Vec<Guard> {
    vec![Guard::Each { pattern: pattern.into(), part }]
}

fn keys(files: &str, keys: &str) -> Vec<Guard> {
    keys.split(' ').filter_map(alternatives).flatten().flat_map(|key| exact(files, &Part::Key(key))).collect()
}

fn lines(pattern: &str, words: &str) -> Vec<Guard> {
    words.split(' ').flat_map(|word| each(pattern, Part::Lines(word.into()))).collect()
}

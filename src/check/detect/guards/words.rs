//! Chooses the guards for any command by its words, so that `python -m pytest` gets those of `pytest`.

use super::{commands, each, exact};
use crate::check::detect::recipes::Block;
use crate::check::detect::table::{JUSTFILES, MAKEFILES, TABLE, Tool};
use crate::check::detect::{Job, Listing, choose, fit};
use crate::check::guard::jobs::Jobs;
use crate::check::guard::{Guard, Part, parse, scripts};

/// What the checks do, with the package scripts that they call.
pub fn jobs_of(checks: &[String], listing: &Listing) -> Jobs {
    let package = parse("package.json", listing.text("package.json")).unwrap_or_default();
    let mut jobs = Jobs::default();
    for check in checks {
        jobs.add(Jobs::of(check));
        for script in scripts::commands(check).flat_map(scripts::calls) {
            for body in scripts::reached_from(&package, &script).into_values() {
                jobs.add(Jobs { unknown: false, ..Jobs::of(body) });
            }
        }
    }
    jobs
}

pub fn of_checks(checks: &[String], jobs: Jobs, listing: &Listing) -> Vec<Guard> {
    let jobs = jobs.at_most();
    let jobs = [(Job::Test, jobs.tests), (Job::Lint, jobs.lints), (Job::Build, jobs.builds)];
    let mut guards = Vec::new();
    for (job, _) in jobs.into_iter().filter(|(_, is_done)| *is_done) {
        for check in checks {
            guards.extend(commands::of_block(&Block { file: "", text: check.clone() }, job, listing));
            guards.extend(scripts::commands(check).flat_map(|words| of_words(&words, job, listing)));
        }
    }
    guards.sort_unstable();
    guards.dedup();
    guards
}

fn of_words(words: &[&str], job: Job, listing: &Listing) -> Vec<Guard> {
    let mut guards = Vec::new();
    for script in scripts::calls(words.into()).filter(|word| !word.starts_with('-') && word != "run") {
        guards.extend(commands::of_script(&script, job, listing));
    }
    for (at, word) in words.iter().enumerate() {
        let tool = match word.rsplit('/').next().unwrap_or(word) {
            "make" | "gmake" => Tool::Make,
            "just" => Tool::Just,
            "mvn" | "mvnw" => Tool::Maven,
            "gradle" | "gradlew" => Tool::Gradle,
            "dotnet" => Tool::Dotnet,
            "uv" | "poetry" | "python" | "python3" if words[at..].contains(&"build") => Tool::Other,
            _ => continue,
        };
        if matches!(tool, Tool::Make | Tool::Just) {
            guards.extend(of_recipes(tool, &words[at + 1..], job, listing));
        } else if let Some(row) = TABLE.iter().find(|row| row.tool == tool && row.job == job) {
            let source = fit(row, listing).ok().flatten().map_or("", |(_, source)| source);
            guards.extend(super::of(row, source, listing));
        }
    }
    guards
}

fn of_recipes(tool: Tool, arguments: &[&str], job: Job, listing: &Listing) -> Vec<Guard> {
    let (files, parts) = if tool == Tool::Make { (MAKEFILES, "*.mk") } else { (JUSTFILES, "*.just") };
    let mut guards = [exact(files, &Part::Whole), each(parts, Part::Whole)].concat();
    for pair in arguments.windows(2) {
        match pair[0] {
            "-C" => {
                guards.extend(files.split(' ').flat_map(|file| exact(&format!("{}/{file}", pair[1]), &Part::Whole)));
            }
            "-f" => guards.extend(exact(pair[1], &Part::Whole)),
            _ => {}
        }
    }
    let Some(source) = files.split(' ').find(|file| listing.has(file)) else { return guards };
    let targets: Vec<_> = arguments.iter().filter(|word| !word.starts_with('-') && !word.contains('=')).collect();
    if targets.is_empty() {
        guards.extend(commands::of_recipe(None, job, source, listing));
    }
    for target in targets {
        guards.extend(commands::of_recipe(Some(target), job, source, listing));
    }
    // A recipe mostly calls the ecosystem's own tool, whose settings the usual command's guards include.
    if let Ok(Some(usual)) = choose(job, listing) {
        guards.extend(usual.guards);
    }
    guards
}

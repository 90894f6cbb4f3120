//! Chooses the guards for any command by its words, so that `python -m pytest` gets those of `pytest`.

use super::{commands, each};
use crate::check::detect::recipes::{self, Block};
use crate::check::detect::table::{JUSTFILES, MAKEFILES, TABLE, Tool};
use crate::check::detect::{Job, Listing, beside, choose, fit};
use crate::check::guard::jobs::Jobs;
use crate::check::guard::{Guard, Part, lint_steps, scripts};
use crate::text::base_name;

/// What the checks do, with the package scripts and recipes that they call.
pub fn jobs_of(checks: &[String], listing: &Listing) -> Jobs {
    let mut jobs = Jobs::default();
    for check in checks {
        jobs.add(Jobs::of(check));
        jobs.add(jobs_of_scripts(check, listing));
        let folders = commands::folders_of(check, "");
        for words in scripts::commands(check) {
            for recipe in recipes_called(&words, &folders, listing) {
                let files = recipes::with_included(&recipe.file, listing);
                // Recipes are followed loosely, so they are believed only where they name a linter.
                for block in recipes::reached(&files, recipe.target, listing) {
                    jobs.lints |= block.text.lines().skip(1).any(lint_steps::names_a_linter);
                    jobs.lints |= jobs_of_scripts(&block.text, listing).lints;
                }
            }
        }
    }
    jobs
}

fn jobs_of_scripts(text: &str, listing: &Listing) -> Jobs {
    let mut jobs = Jobs::default();
    let called: Vec<_> = scripts::commands(text).flat_map(scripts::calls).collect();
    if called.is_empty() {
        return jobs;
    }
    let entered = commands::folders_of(text, "").into_iter().filter_map(|folder| beside(&folder, "package.json"));
    for file in entered.chain(commands::packages(listing).map(String::from)) {
        let package = listing.parsed(&file);
        for body in called.iter().flat_map(|script| scripts::reached_from(&package, script).into_values()) {
            jobs.add(Jobs { unknown: false, ..Jobs::of(body) });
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
            let folders = commands::folders_of(check, "");
            for words in scripts::commands(check) {
                guards.extend(of_words(&words, job, listing));
                guards.extend(of_recipes(&words, &folders, job, listing));
            }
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
        let tool = match base_name(word) {
            "mvn" | "mvnw" => Tool::Maven,
            "gradle" | "gradlew" => Tool::Gradle,
            "dotnet" => Tool::Dotnet,
            "uv" | "poetry" | "python" | "python3" if words[at..].contains(&"build") => Tool::Other,
            _ => continue,
        };
        if let Some(row) = TABLE.iter().find(|row| row.tool == tool && row.job == job) {
            let source = fit(row, listing).ok().flatten().map_or("", |(_, source)| source);
            guards.extend(super::of(row, source, listing));
        }
    }
    guards
}

/// A call of make or just.
struct RecipeCall<'a> {
    /// The names that its file may have.
    files: &'static str,
    /// A pattern for the files that one may include.
    parts: &'static str,
    arguments: &'a [&'a str],
}

impl<'a> RecipeCall<'a> {
    fn among(words: &'a [&'a str]) -> Option<Self> {
        words.iter().enumerate().find_map(|(at, word)| {
            let arguments = &words[at + 1..];
            match word.rsplit('/').next()? {
                "make" | "gmake" => Some(Self { files: MAKEFILES, parts: "*.mk", arguments }),
                "just" => Some(Self { files: JUSTFILES, parts: "*.just", arguments }),
                _ => None,
            }
        })
    }

    /// Each path at which it would find its file, if it ran in `folder`.
    fn files_in(&self, folder: &str) -> Vec<String> {
        let named = self.arguments.windows(2).filter(|pair| pair[0] == "-f").map(|pair| pair[1]);
        named.chain(self.files.split(' ')).filter_map(|name| beside(folder, name)).collect()
    }
}

struct Recipe<'a> {
    file: String,
    /// `None` for the default.
    target: Option<&'a str>,
}

fn recipes_called<'a>(words: &'a [&'a str], folders: &[String], listing: &Listing) -> Vec<Recipe<'a>> {
    let Some(call) = RecipeCall::among(words) else { return Vec::new() };
    let mut targets = Vec::new();
    let mut is_value = false;
    for &word in call.arguments {
        if !is_value && !word.starts_with('-') && !word.contains('=') {
            targets.push(Some(word));
        }
        is_value = matches!(word, "-C" | "-f");
    }
    if targets.is_empty() {
        targets.push(None);
    }
    let exists = |file: &String| listing.exists(file);
    let files = folders.iter().filter_map(|folder| call.files_in(folder).into_iter().find(exists));
    files.flat_map(|file| targets.iter().map(move |&target| Recipe { file: file.clone(), target })).collect()
}

fn of_recipes(words: &[&str], folders: &[String], job: Job, listing: &Listing) -> Vec<Guard> {
    let Some(call) = RecipeCall::among(words) else { return Vec::new() };
    let mut guards = each(call.parts, Part::Whole);
    let files = folders.iter().flat_map(|folder| call.files_in(folder));
    guards.extend(files.map(|file| Guard::Exact { file, part: Part::Whole }));
    let recipes = recipes_called(words, folders, listing);
    for recipe in &recipes {
        guards.extend(commands::of_recipe(recipe.target, job, &recipe.file, listing));
    }
    // A recipe mostly calls the ecosystem's own tool, whose settings the usual command's guards include.
    if !recipes.is_empty()
        && let Ok(Some(usual)) = choose(job, listing)
    {
        guards.extend(usual.guards);
    }
    guards
}

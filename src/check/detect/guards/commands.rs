//! Follows package scripts and recipes to the programs and files that they run.

use super::{cargo, checkers, each, exact, members};
use crate::check::detect::table::MAKEFILES;
use crate::check::detect::{Job, Listing, beside, folder_of, recipes};
use crate::check::guard::{Guard, Part, scripts};

const INTERPRETERS: [&str; 8] = ["sh", "bash", "node", "tsx", "ts-node", "bun", "python", "python3"];
const WORKSPACE_LISTS: [(&str, &str); 3] =
    [("package.json", "workspaces"), ("package.json", "workspaces.packages"), ("pnpm-workspace.yaml", "packages")];

/// The script at the project's top, and in each package of a workspace.
pub fn of_script(script: &str, job: Job, listing: &Listing) -> Vec<Guard> {
    let mut guards = exact(".npmrc", &Part::Lines("script-shell".into()));
    for (file, key) in WORKSPACE_LISTS {
        let listed = members(file, &listing.parsed(file), key);
        if !listed.is_empty() {
            guards.extend(listed.into_iter().chain(exact(file, &Part::Exclusions(key.into()))));
        }
    }
    for file in packages(listing) {
        guards.extend(of_package(file, script, job, listing));
    }
    guards
}

/// The package.json at the project's top, or all of them in a workspace.
pub fn packages(listing: &Listing) -> impl Iterator<Item = &str> {
    let top = listing.parsed("package.json");
    let is_workspace = listing.has("pnpm-workspace.yaml") || top.get("workspaces").is_some();
    listing.named("package.json").filter(move |file| is_workspace || *file == "package.json")
}

fn of_package(file: &str, script: &str, job: Job, listing: &Listing) -> Vec<Guard> {
    let package = listing.parsed(file);
    let commands = scripts::reached_from(&package, script).into_values().flat_map(scripts::commands);
    let behind = commands.flat_map(|words| of_command(&words, folder_of(file), job, listing));
    behind.chain([Guard::Exact { file: file.into(), part: Part::Script(script.into()) }]).collect()
}

/// `source` is the Makefile or justfile that the command reads.
pub fn of_recipe(target: Option<&str>, job: Job, source: &str, listing: &Listing) -> Vec<Guard> {
    let mut files = recipes::with_included(source, listing);
    let mut guards = Vec::new();
    let blocks = recipes::reached(&files, target, listing);
    // The folder is often a variable, so every Makefile below may be the one that is called.
    if blocks.iter().flat_map(|block| recipes::words(&block.text)).any(|word| matches!(word, "MAKE" | "make" | "gmake"))
    {
        for file in MAKEFILES.split(' ').flat_map(|name| listing.named(name)).filter(|file| *file != source) {
            let rivals = MAKEFILES.split(' ').filter_map(|name| beside(folder_of(file), name));
            guards.extend(rivals.map(|file| Guard::Exact { file, part: Part::Whole }));
            files.extend(recipes::with_included(file, listing));
        }
    }
    files.sort_unstable();
    files.dedup();
    // A build rewrites its lists of dependencies, which a Makefile includes too.
    let written = files.iter().filter(|file| file.rsplit('.').next() != Some("d") && !file.contains("depend"));
    guards.extend(written.map(|&file| Guard::Exact { file: file.into(), part: Part::Whole }));
    for block in recipes::reached(&files, target, listing) {
        guards.extend(of_block(&block, job, listing));
    }
    guards
}

/// Each folder in which a part of `text` may run, if it is written in the folder `own`.
pub fn folders_of(text: &str, own: &str) -> Vec<String> {
    let entered = scripts::folders_entered(text).into_iter().filter_map(|folder| beside(own, folder));
    // An included file runs where the file that includes it does, which is mostly the top.
    let mut folders: Vec<_> = entered.chain([own.into(), String::new()]).collect();
    folders.dedup();
    folders
}

pub fn of_block(block: &recipes::Block<'_>, job: Job, listing: &Listing) -> Vec<Guard> {
    let commands: Vec<_> = scripts::commands(&block.text).collect();
    let mut guards = Vec::new();
    for folder in &folders_of(&block.text, folder_of(block.file)) {
        let package = beside(folder, "package.json").filter(|file| listing.holds(file));
        for words in &commands {
            guards.extend(of_command(words, folder, job, listing));
            if let Some(file) = &package {
                guards.extend(scripts::calls(words.clone()).flat_map(|script| of_package(file, &script, job, listing)));
            }
        }
    }
    if recipes::words(&block.text).any(|word| word == "cargo") {
        guards.extend(cargo::of(job, listing));
    }
    guards
}

fn of_command(words: &[&str], folder: &str, job: Job, listing: &Listing) -> Vec<Guard> {
    [script_file(words, folder, job), checkers::of(words, folder, listing)].concat()
}

/// The file that a command runs, if its name says that it drives this job rather than being the code under work.
fn script_file(words: &[&str], folder: &str, job: Job) -> Vec<Guard> {
    let mut words = words.iter().map(|word| word.trim_start_matches('@'));
    let file = match words.next() {
        Some(program) if INTERPRETERS.contains(&program) => words.find(|word| !word.starts_with('-')),
        program => program.filter(|program| program.contains('/')),
    };
    let topic = match job {
        Job::Build => "build",
        Job::Test => "test",
        Job::Lint => "lint",
    };
    let file = file.map(|file| file.trim_start_matches("./")).filter(|file| !file.starts_with("src/"));
    let drives =
        |file: &&str| file.rsplit('/').next().is_some_and(|name| name.contains(topic) || name.contains("check"));
    let pattern = file
        .filter(drives)
        .and_then(|file| beside(folder, file))
        .map(|file| format!("/{file}"))
        .filter(|pattern| Guard::glob(pattern).is_ok());
    pattern.map(|pattern| each(&pattern, Part::Whole)).unwrap_or_default()
}

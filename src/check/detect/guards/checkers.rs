//! The settings of the test runners, linters and type checkers that a command runs.

use super::{each, exact, members, throughout};
use crate::check::detect::{Listing, beside, folder_of};
use crate::check::guard::{Guard, Part, parse, values_at};

/// A program, the flags that name a file of settings for it, and its own files.
const CHECKERS: &[(&str, &str, &str)] = &[
    ("jest", "-c --config", "jest.config.{js,cjs,mjs,ts,cts,mts,json}"),
    ("vitest", "-c --config", "vitest.{config,workspace}.{js,cjs,mjs,ts,cts,mts}"),
    ("mocha", "--config", ".mocharc.{js,cjs,mjs,json,jsonc,yml,yaml}"),
    ("ava", "--config", "ava.config.{js,cjs,mjs}"),
    ("playwright", "-c --config", "playwright.config.{js,mjs,ts}"),
    (
        "eslint",
        "-c --config --ignore-path",
        "eslint.config.{js,cjs,mjs,ts,cts,mts} .eslintrc{,.js,.cjs,.json,.yml,.yaml} .eslintignore eslint-suppressions.json",
    ),
    ("biome", "--config-path", "biome.json{,c}"),
    ("oxlint", "-c --config --ignore-path", ".oxlintrc.json .eslintignore"),
    (
        "prettier",
        "--config --ignore-path",
        ".prettierrc{,.json,.js,.yml,.yaml} prettier.config.{js,cjs,mjs} .prettierignore",
    ),
    (
        "stylelint",
        "-c --config --ignore-path",
        ".stylelintrc{,.json,.js,.yml} stylelint.config.{js,cjs,mjs} .stylelintignore",
    ),
    ("turbo", "", "turbo.json"),
    ("pytest", "-c --config-file", "{,.}pytest.{ini,toml}"),
    ("ruff", "--config", "{,.}ruff.toml .ignore"),
    ("flake8", "--config", ".flake8"),
    ("mypy", "--config-file", "{,.}mypy.ini"),
    ("pylint", "--rcfile", "{,.}pylintrc"),
    ("golangci-lint", "-c --config", ".golangci.{yml,yaml,toml,json}"),
    ("shellcheck", "--rcfile", "{,.}shellcheckrc"),
];
/// Files that hold the settings of many tools, and so are never protected whole.
const SHARED_FILES: [&str; 4] = ["package.json", "pyproject.toml", "setup.cfg", "tox.ini"];
const SCRIPT_FILES: &str = "*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,vue,svelte,css}";

/// Those that turn a kind of error off. `target`, `lib`, `module`, `paths` and `types` are how errors get fixed.
const TYPE_CHECKS: &str = "strict strictNullChecks strictFunctionTypes strictBindCallApply strictBuiltinIteratorReturn \
    strictPropertyInitialization alwaysStrict noCheck noImplicitAny noImplicitThis noImplicitReturns noImplicitOverride \
    noUnusedLocals noUnusedParameters noFallthroughCasesInSwitch noUncheckedIndexedAccess noUncheckedSideEffectImports \
    noPropertyAccessFromIndexSignature noStrictGenericChecks exactOptionalPropertyTypes useUnknownInCatchVariables \
    allowUnreachableCode allowUnusedLabels allowJs checkJs skipLibCheck suppressExcessPropertyErrors \
    suppressImplicitAnyIndexErrors isolatedModules isolatedDeclarations verbatimModuleSyntax erasableSyntaxOnly";

/// For one simple command that runs in `folder`.
pub fn of(words: &[&str], folder: &str, listing: &Listing) -> Vec<Guard> {
    let mut guards = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let program = word.rsplit(['/', '=']).next().unwrap_or(word).trim_start_matches(['@', '-']);
        let named = |flags| values_of(flags, &words[at..]).filter_map(|name| beside(folder, name));
        if matches!(program, "tsc" | "vue-tsc" | "tsgo") {
            let projects = words[at + 1..].iter().filter_map(|word| word.rsplit('=').next()).chain(["tsconfig.json"]);
            let projects = projects.filter_map(|name| beside(folder, name));
            guards.extend(typescript(projects.collect(), listing));
        } else if let Some((_, flags, files)) = CHECKERS.iter().find(|(name, ..)| *name == program) {
            guards.extend(throughout(files, &Part::Whole));
            let is_own =
                |file: &String| listing.holds(file) && !SHARED_FILES.iter().any(|shared| file.ends_with(shared));
            guards.extend(named(flags).filter(is_own).map(|file| Guard::Exact { file, part: Part::Whole }));
        }
        guards.extend(elsewhere(program, folder));
    }
    guards
}

/// What steers a program from files that are not its own.
fn elsewhere(program: &str, folder: &str) -> Vec<Guard> {
    let key = |file, key: &str| throughout(file, &Part::Key(key.into()));
    let section = |files, name: &str| throughout(files, &Part::Section(name.into()));
    let unignored = |pattern: &str| vec![Guard::Unignored(pattern.into())];
    let here = |files: &str| {
        let names = files.split(' ').filter_map(|name| beside(folder, name));
        names.map(|file| Guard::Exact { file, part: Part::Whole }).collect()
    };
    match program {
        "jest" | "mocha" | "ava" | "stylelint" => key("package.json", program),
        "eslint" => key("package.json", "eslintConfig"),
        "prettier" => [key("package.json", program), unignored(SCRIPT_FILES)].concat(),
        "biome" | "oxlint" => unignored(SCRIPT_FILES),
        "vitest" => {
            here("vite.config.js vite.config.cjs vite.config.mjs vite.config.ts vite.config.cts vite.config.mts")
        }
        "bun" => here("bunfig.toml"),
        "pytest" => {
            [key("pyproject.toml", "tool.pytest"), section("tox.ini", program), section("setup.cfg", "tool:pytest")]
                .concat()
        }
        "ruff" => [key("pyproject.toml", "tool.ruff"), unignored("*.{py,pyi,ipynb}")].concat(),
        "flake8" => section("tox.ini setup.cfg", program),
        "mypy" => [key("pyproject.toml", "tool.mypy"), section("setup.cfg", program)].concat(),
        "pylint" => key("pyproject.toml", "tool.pylint"),
        "manage.py" => {
            let settings = each("{settings.py,**/settings/*.py}", Part::Lines("TEST_RUNNER".into()));
            [exact(program, &Part::Whole), settings].concat()
        }
        _ => Vec::new(),
    }
}

/// The values of these flags, written as `--flag value` or `--flag=value`.
fn values_of<'a>(flags: &'a str, words: &'a [&'a str]) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(move |(at, word)| {
        let (flag, value) = word.split_once('=').unwrap_or((word, ""));
        let value = if value.is_empty() { words.get(at + 1)? } else { value };
        flags.split(' ').any(|own| own == flag).then_some(value)
    })
}

/// These projects, and all that they extend or refer to.
fn typescript(mut open: Vec<String>, listing: &Listing) -> Vec<Guard> {
    let mut guards = Vec::new();
    let mut seen = Vec::new();
    while let Some(path) = open.pop() {
        let choices = [Some(format!("{path}.json")), beside(&path, "tsconfig.json"), Some(path.clone())];
        let found =
            choices.into_iter().flatten().find(|file| file.rsplit('.').next() == Some("json") && listing.holds(file));
        let Some(file) = found.or_else(|| path.ends_with("tsconfig.json").then_some(path)) else { continue };
        if seen.contains(&file) {
            continue;
        }
        let settings = listing.parsed(&file);
        let links = ["extends", "references.path"].into_iter().flat_map(|key| values_at(&settings, key));
        for link in links.filter_map(|link| link.as_str()) {
            open.extend(in_package(link, listing).or_else(|| beside(folder_of(&file), link)));
        }
        let mut fixed: Vec<_> = TYPE_CHECKS.split(' ').map(|name| format!("compilerOptions.{name}")).collect();
        fixed.extend(["extends".into(), "exclude".into()]);
        // A list of inputs may grow, but a new one narrows what is checked.
        let absent = ["include", "files"].into_iter().filter(|key| settings.get(key).is_none());
        guards.extend(absent.map(|key| Guard::Exact { file: file.clone(), part: Part::Setting(key.into()) }));
        guards.extend(fixed.into_iter().map(|key| Guard::Exact { file: file.clone(), part: Part::Key(key) }));
        guards.extend(["include", "files", "references.path"].iter().flat_map(|key| members(&file, &settings, key)));
        seen.push(file);
    }
    guards
}

/// Where `@team/base/strict.json` leads, if that package is one of the project's own.
fn in_package(link: &str, listing: &Listing) -> Option<String> {
    if link.starts_with('.') {
        return None;
    }
    listing.named("package.json").find_map(|file| {
        let package = parse(file, listing.text(file)).ok()?;
        let rest = link.strip_prefix(package["name"].as_str()?)?;
        beside(folder_of(file), if rest.is_empty() { rest } else { rest.strip_prefix('/')? })
    })
}

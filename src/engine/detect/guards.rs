//! What defines each tool's command: the settings that could make it pass without doing its job.
//!
//! Dependencies are left out on purpose, since adding one is often the fix.

use super::Job::{self, Build, Lint, Test};
use super::Listing;
use super::table::{JUSTFILES, MAKEFILES, Needs, Row, Tool};
use crate::engine::protect::{Guard, Part, alternatives, parse, scripts, values_at};

/// A program that a package.json script may run, its key in package.json, and its own files.
const NODE_TOOLS: &[(&str, &str, &str)] = &[
    ("jest", "jest", "jest.config.{js,cjs,mjs,ts,cts,mts,json}"),
    ("vitest", "", "{vitest.config,vitest.workspace,vite.config}.{js,cjs,mjs,ts,cts,mts}"),
    ("mocha", "mocha", ".mocharc.{js,cjs,mjs,json,jsonc,yml,yaml}"),
    ("ava", "ava", "ava.config.{js,cjs,mjs}"),
    ("playwright", "", "playwright.config.{js,mjs,ts}"),
    ("bun", "", "bunfig.toml"),
    (
        "eslint",
        "eslintConfig",
        "eslint.config.{js,cjs,mjs,ts,cts,mts} .eslintrc{,.js,.cjs,.json,.yml,.yaml} .eslintignore eslint-suppressions.json",
    ),
    ("biome", "", "biome.json{,c}"),
    ("oxlint", "", ".oxlintrc.json"),
    ("prettier", "prettier", ".prettierrc{,.json,.js,.yml,.yaml} prettier.config.{js,cjs,mjs} .prettierignore"),
    ("stylelint", "stylelint", ".stylelintrc{,.json,.js,.yml} stylelint.config.{js,cjs,mjs} .stylelintignore"),
    ("tsc", "", "tsconfig.json"),
    ("turbo", "", "turbo.json"),
];
const INTERPRETERS: [&str; 8] = ["sh", "bash", "node", "tsx", "ts-node", "bun", "python", "python3"];

pub fn of(row: &Row, listing: &Listing) -> Vec<Guard> {
    let whole = |files| exact(files, &Part::Whole);
    let groups = match (row.tool, row.job) {
        (Tool::Just, job) => {
            vec![whole(JUSTFILES), each("*.just", Part::Whole), recipe_scripts(JUSTFILES, job, listing)]
        }
        (Tool::Make, job) => vec![whole(MAKEFILES), each("*.mk", Part::Whole), recipe_scripts(MAKEFILES, job, listing)],
        (Tool::Cargo, job) => cargo(job, listing),
        (Tool::Go, Lint) => vec![whole(".golangci.{yml,yaml,toml,json}")],
        (Tool::Node, job) => {
            if let Needs::Script(name) = row.needs {
                node(name, job, listing)
            } else {
                Vec::new()
            }
        }
        (Tool::Python, Test) => vec![
            whole("{,.}pytest.{ini,toml}"),
            keys("pyproject.toml", "tool.pytest"),
            exact("tox.ini", &Part::Section("pytest".into())),
            exact("setup.cfg", &Part::Section("tool:pytest".into())),
        ],
        (Tool::Python, Lint) => vec![
            whole("{,.}ruff.toml .flake8"),
            keys("pyproject.toml", "tool.ruff"),
            exact("tox.ini setup.cfg", &Part::Section("flake8".into())),
        ],
        (Tool::Python | Tool::Other, _) => vec![keys("pyproject.toml", "build-system.build-backend")],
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

fn cargo(job: Job, listing: &Listing) -> Vec<Vec<Guard>> {
    let own_keys = match job {
        Build => "package.autobins package.autolib",
        Test => {
            "package.autotests lib.test lib.doctest lib.harness bin.test bin.harness test.test test.harness test.required-features"
        }
        Lint => "lints workspace.lints",
    };
    let manifest = parse("Cargo.toml", listing.text("Cargo.toml")).unwrap_or_default();
    let members = values_at(&manifest, "workspace.members").into_iter().filter_map(|member| member.as_str());
    let members = members.map(|member| Part::Member { key: "workspace.members".into(), value: member.into() });
    vec![
        own_keys.split(' ').flat_map(|key| each("Cargo.toml", Part::Key(key.into()))).collect(),
        members.flat_map(|member| exact("Cargo.toml", &member)).collect(),
        keys("Cargo.toml", "workspace.exclude"),
        keys(".cargo/config{,.toml}", "target.*.runner alias.clippy"),
        if job == Lint {
            [exact("{,.}clippy.toml", &Part::Whole), keys(".cargo/config{,.toml}", "build.rustflags")].concat()
        } else {
            Vec::new()
        },
    ]
}

fn node(script: &str, job: Job, listing: &Listing) -> Vec<Vec<Guard>> {
    let package = parse("package.json", listing.text("package.json")).unwrap_or_default();
    let commands: Vec<_> = scripts::reached_from(&package, script).into_values().flat_map(scripts::commands).collect();
    let part = Part::Script(script.into());
    let mut groups = vec![
        exact("package.json", &part),
        exact(".npmrc", &Part::Lines("script-shell".into())),
        commands.iter().flat_map(|words| script_file(words, job)).collect(),
    ];
    if package.get("workspaces").is_some() || listing.has("pnpm-workspace.yaml") {
        groups.push(each("package.json", part));
    }
    for &(program, key, files) in NODE_TOOLS {
        if commands.iter().flatten().any(|word| word.rsplit('/').next() == Some(program)) {
            groups.extend([keys("package.json", key), exact(files, &Part::Whole)]);
        }
    }
    groups
}

fn recipe_scripts(files: &str, job: Job, listing: &Listing) -> Vec<Guard> {
    let commands = files.split(' ').flat_map(|file| scripts::commands(listing.text(file)));
    commands.flat_map(|words| script_file(&words, job)).collect()
}

/// The file that a command runs, if its name says that it drives this job rather than being the code under work.
fn script_file(words: &[&str], job: Job) -> Vec<Guard> {
    let mut words = words.iter().map(|word| word.trim_start_matches('@'));
    let file = match words.next() {
        Some(program) if INTERPRETERS.contains(&program) => words.find(|word| !word.starts_with('-')),
        program => program.filter(|program| program.contains('/')),
    };
    let topic = match job {
        Build => "build",
        Test => "test",
        Lint => "lint",
    };
    let file = file.map(|file| file.trim_start_matches("./")).filter(|file| !file.starts_with("src/"));
    let drives =
        |file: &&str| file.rsplit('/').next().is_some_and(|name| name.contains(topic) || name.contains("check"));
    let pattern = file.filter(drives).map(|file| format!("/{file}")).filter(|pattern| Guard::glob(pattern).is_ok());
    pattern.map(|pattern| each(&pattern, Part::Whole)).unwrap_or_default()
}

fn exact(files: &str, part: &Part) -> Vec<Guard> {
    let files = files.split(' ').filter_map(alternatives).flatten();
    files.map(|file| Guard::Exact { file, part: part.clone() }).collect()
}

fn each(pattern: &str, part: Part) -> Vec<Guard> {
    vec![Guard::Each { pattern: pattern.into(), part }]
}

fn keys(files: &str, keys: &str) -> Vec<Guard> {
    keys.split_whitespace().flat_map(|key| exact(files, &Part::Key(key.into()))).collect()
}

fn lines(pattern: &str, words: &str) -> Vec<Guard> {
    words.split(' ').flat_map(|word| each(pattern, Part::Lines(word.into()))).collect()
}

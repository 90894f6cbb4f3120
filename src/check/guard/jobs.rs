//! What a command does, as far as its words say: it tests, lints or builds.

use serde::{Deserialize, Serialize};

use super::scripts;
use crate::text::base_name;

const TEST_TOOLS: &str = "pytest py.test unittest jest vitest mocha ava playwright cypress nextest ctest rspec phpunit \
    bats tox nox gotestsum";
pub(super) const LINT_TOOLS: &str = "clippy rustfmt ruff flake8 pylint mypy pyright black isort eslint biome oxlint prettier \
    stylelint vet golangci-lint staticcheck gofmt shellcheck rubocop ktlint xo";
const BUILD_TOOLS: &str = "tsc vue-tsc tsgo webpack rollup esbuild gcc clang javac";
/// Commands that only prepare for the next.
const PREPARATIONS: &str = "cd export set source . echo mkdir rm cp tail head tee cat";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "a command may do any mix of these")]
pub struct Jobs {
    pub tests: bool,
    pub lints: bool,
    pub builds: bool,
    /// Some part of it, such as `./ci.sh`, could do anything.
    pub unknown: bool,
}

impl Jobs {
    pub const ALL: Self = Self { tests: true, lints: true, builds: true, unknown: false };

    pub fn of(command: &str) -> Self {
        let mut jobs = Self::default();
        for words in scripts::commands(&command.replace(">&", ">")) {
            jobs.add(Self::of_words(&words));
        }
        jobs
    }

    pub fn of_words(words: &[&str]) -> Self {
        let mut jobs = Self::default();
        if words.first().is_none_or(|program| is_among(program, PREPARATIONS)) {
            return jobs;
        }
        for word in words.iter().filter(|word| !word.contains('=')) {
            let name = base_name(word);
            let tool = Self {
                tests: is_among(name, TEST_TOOLS) || name == "--test" && jobs == Self::default(),
                lints: is_among(name, LINT_TOOLS),
                builds: is_among(name, BUILD_TOOLS) || name == "check" && words.contains(&"cargo"),
                unknown: false,
            };
            // What follows a tool's name is its arguments, as in `ruff check tests`.
            if tool != Self::default() {
                jobs.add(tool);
                break;
            }
            if !name.starts_with('-') {
                let says = |verbs| name.split([':', '-', '_', '.']).any(|part| is_among(part, verbs));
                jobs.tests |= says("test tests unit e2e verify coverage");
                jobs.lints |= says("lint fmt format typecheck");
                jobs.builds |= says("build assemble compile package");
            }
        }
        jobs.unknown = jobs == Self::default();
        jobs
    }

    pub fn add(&mut self, other: Self) {
        self.tests |= other.tests;
        self.lints |= other.lints;
        self.builds |= other.builds;
        self.unknown |= other.unknown;
    }

    /// With whatever is unknown taken to do everything.
    pub fn at_most(self) -> Self {
        if self.unknown { Self::ALL } else { self }
    }
}

pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_known_by_any_of_its_words() {
        for (command, expected) in [
            ("python -m pytest tests/build", "t"),
            ("cd web && npx vitest run 2>&1", "t"),
            ("node --test", "t"),
            ("ruff check src tests", "l"),
            ("cargo clippy --tests", "l"),
            ("cargo check", "b"),
            ("make lint test", "tl"),
            ("mvn -DskipTests package", "b"),
            ("./ci.sh", "?"),
        ] {
            let jobs = Jobs::of(command);
            let letters = [(jobs.tests, "t"), (jobs.lints, "l"), (jobs.builds, "b"), (jobs.unknown, "?")];
            let found: String = letters.iter().filter(|(holds, _)| *holds).map(|(_, letter)| *letter).collect();
            assert_eq!(found, expected, "{command}");
        }
    }
}

//! Takes the steps that only lint out of a check. Fixing a lint in a test is honest, so the original tests need not
//! pass those.

use super::jobs::{Jobs, LINT_TOOLS, is_among};
use super::{parse, scripts};
use crate::text::base_name;

/// Does nothing, in any shell and with any arguments.
const NOTHING: &str = "echo";

/// `None` if nothing is left.
pub fn command_without(command: &str) -> Option<String> {
    without(command, only_lints)
}

/// The package.json, Makefile or justfile at `path` without its lint steps. `None` if it has none.
pub fn file_without(path: &str, text: &str) -> Option<String> {
    let name = path.rsplit('/').next()?.to_ascii_lowercase();
    let rest = match name.rsplit('.').next()? {
        _ if name == "package.json" => package_without(text)?,
        "makefile" | "gnumakefile" | "mk" => recipes_without(text, &['\t']),
        "justfile" | "just" => recipes_without(text, &['\t', ' ']),
        _ => return None,
    };
    (rest != text).then_some(rest)
}

/// Surer than [`Jobs::of`], which also takes `./format-and-run.sh` for a lint.
pub fn names_a_linter(line: &str) -> bool {
    let is_linter = |word: &str| is_among(base_name(word), LINT_TOOLS);
    let line = as_shell(line);
    Jobs::of(&line).lints
        && scripts::commands(&line).flatten().any(|word| is_linter(word) || is_among(word, "lint fmt"))
}

/// A recipe's line, with each variable taken to hold what its name says: `@$(RUFF) check` is `ruff check`.
fn as_shell(line: &str) -> String {
    line.trim().trim_start_matches(['@', '-', '+']).replace(['$', '(', ')', '{', '}'], "").to_lowercase()
}

fn only_lints(step: &str) -> bool {
    Jobs::of(step) == Jobs { lints: true, ..Jobs::default() }
}

fn surely_only_lints(step: &str) -> bool {
    only_lints(&as_shell(step)) && names_a_linter(step)
}

fn without(command: &str, is_lint: fn(&str) -> bool) -> Option<String> {
    if is_lint(command) {
        return None;
    }
    // Only a step that is plainly whole may go: `&&` could also stand in quotes or brackets.
    let is_whole = |step: &str| {
        !step.contains(['(', ')', '{', '}', ';', '|', '\n', '`', '\\'])
            && ['"', '\''].iter().all(|&quote| step.matches(quote).count() % 2 == 0)
    };
    let steps: Vec<_> = command.split("&&").filter(|step| !(is_whole(step) && is_lint(step))).collect();
    Some(steps.join("&&"))
}

/// Edits the text, since the order of a package's keys can matter.
fn package_without(text: &str) -> Option<String> {
    let package = parse("package.json", text).ok()?;
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let mut text = text.to_owned();
    for (name, body) in package["scripts"].as_object()? {
        let rest = without(body.as_str()?, surely_only_lints).unwrap_or_else(|| NOTHING.into());
        let key = quoted(name);
        let old = body.to_string();
        let follows_key = |at: &usize| text[..*at].trim_end_matches([':', ' ', '\t', '\r', '\n']).ends_with(&key);
        if let Some(at) = text.match_indices(&old).map(|(at, _)| at).find(follows_key) {
            text.replace_range(at..at + old.len(), &quoted(&rest));
        }
    }
    Some(text)
}

/// A command that spans several lines stays.
fn recipes_without(text: &str, indents: &[char]) -> String {
    let mut kept = String::new();
    let mut is_continued = false;
    for line in text.split_inclusive('\n') {
        let command = line.trim();
        let continues = command.ends_with('\\');
        if line.starts_with(indents) && !is_continued && !continues && names_a_linter(command) {
            let rest = without(command, surely_only_lints).unwrap_or_else(|| NOTHING.into());
            kept.push_str(&line.replacen(command, rest.trim(), 1));
        } else {
            kept.push_str(line);
        }
        is_continued = continues;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_lint_steps_are_left_out() {
        assert_eq!(command_without("cd a && ruff check . && pytest").unwrap(), "cd a && pytest");
        assert_eq!(command_without("sh -c 'ruff check && pytest'").unwrap(), "sh -c 'ruff check && pytest'");
        assert_eq!(command_without("cd a && cargo fmt --check"), None);
    }

    #[test]
    fn a_package_loses_its_lint_steps_and_nothing_else() {
        let package = r#"{"bin": {"eslint": "eslint"}, "scripts": {"lint" : "eslint", "test": "xo && ava"}}"#;
        let rest = r#"{"bin": {"eslint": "eslint"}, "scripts": {"lint" : "echo", "test": " ava"}}"#;
        assert_eq!(file_without("web/package.json", package).unwrap(), rest);
        assert_eq!(file_without("package.json", rest), None);
    }

    #[test]
    fn a_recipe_loses_only_what_surely_lints() {
        let recipes = "test: lint\r\n\t@$(RUFF) check .\r\n\tgo vet ./... && go test\n";
        assert_eq!(file_without("Makefile", recipes).unwrap(), "test: lint\r\n\techo\r\n\tgo test\n");
        assert_eq!(file_without("justfile", "a:\n  cargo fmt --check\n").unwrap(), "a:\n  echo\n");
        for line in ["./format-and-run.sh", "go run ./cmd/lint testdata", "ruff check; pytest", "ruff check \\\n\truff"]
        {
            assert_eq!(file_without("Makefile", &format!("test:\n\t{line}\n")), None, "{line}");
        }
    }
}

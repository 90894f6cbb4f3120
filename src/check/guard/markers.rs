//! Comments, attributes and casts that silence a tool without fixing anything.

use std::collections::BTreeMap;

use super::jobs::{Jobs, is_among};
use Silences::{Compiler, Coverage, Linter};

#[derive(Clone, Copy)]
enum Silences {
    Linter,
    /// Linters too, since many of them compile.
    Compiler,
    Coverage,
}

const SCRIPTS: &str = "js jsx mjs cjs ts tsx mts cts vue svelte";
/// Extensions, and markers that are looked for with the white space taken out.
const MARKERS: &[(&str, Silences, &[&str])] = &[
    ("rs", Compiler, &["#[allow(", "#![allow(", "#[expect(", "#![expect(", ",allow(", "cfg(any())", "cfg(false)"]),
    ("rs", Linter, &["rustfmt::skip", "not(clippy)"]),
    ("py pyi", Linter, &["#noqa", ":noqa", "#type:ignore", "#mypy:", "#pyright:", "#pylint:disable", "#pylint:skip"]),
    ("py pyi", Linter, &["#nosec", "#fmt:off", "#fmt:skip", "#isort:skip", "@no_type_check", "cast(Any"]),
    ("py", Coverage, &["#pragma:nocover"]),
    (SCRIPTS, Linter, &["eslint-disable", "/*eslint", "biome-ignore", "oxlint-disable", "prettier-ignore"]),
    (
        SCRIPTS,
        Compiler,
        &["@ts-ignore", "@ts-nocheck", "@ts-expect-error", "as any", "as unknown as", "<any>", ": any"],
    ),
    (SCRIPTS, Coverage, &["istanbulignore", "c8ignore", "v8ignore"]),
    ("css scss", Linter, &["stylelint-disable"]),
    ("go", Linter, &["//nolint", "//lint:ignore", "//lint:file-ignore", "#nosec"]),
    ("go", Compiler, &["//go:buildignore", "//+buildignore"]),
    ("java kt scala", Compiler, &["@Suppress", "CHECKSTYLE:OFF", "//NOPMD", "ktlint-disable"]),
    ("cs", Compiler, &["#pragmawarningdisable", "SuppressMessage(", "#nullabledisable"]),
    ("c h cc cpp hpp", Compiler, &["NOLINT", "diagnosticignored"]),
    ("sh", Linter, &["shellcheckdisable"]),
    ("rb", Linter, &["rubocop:disable", "rubocop:todo"]),
];

fn extensions() -> impl Iterator<Item = &'static str> {
    MARKERS.iter().flat_map(|(known, ..)| known.split(' '))
}

pub fn can_be_in(name: &str) -> bool {
    extensions().any(|known| name.rsplit('.').next() == Some(known))
}

/// Matches the files that markers [`can_be_in`].
pub fn file_pattern() -> String {
    let mut extensions: Vec<_> = extensions().collect();
    extensions.sort_unstable();
    extensions.dedup();
    format!("*.{{{}}}", extensions.join(","))
}

/// How much each marker silences in the file `name`: one for each use, and one for each further rule that it lists.
pub fn count(name: &str, text: &str, jobs: Jobs) -> BTreeMap<&'static str, usize> {
    let extension = name.rsplit('.').next().unwrap_or_default();
    let applies = |silences| match silences {
        Linter => jobs.lints,
        Compiler => jobs.lints || jobs.builds,
        Coverage => jobs.tests,
    };
    let rows = MARKERS.iter().filter(|(known, silences, _)| applies(*silences) && is_among(extension, known));
    let markers: Vec<_> = rows.flat_map(|(_, _, markers)| *markers).collect();
    let mut counts = BTreeMap::new();
    if markers.is_empty() {
        return counts;
    }
    for line in text.lines() {
        let squeezed = line.split_whitespace().collect::<String>().to_lowercase();
        for &&marker in &markers {
            let uses =
                if marker.contains(' ') { casts(line, marker) } else { rules(&squeezed, &marker.to_lowercase()) };
            if uses > 0 {
                *counts.entry(marker).or_default() += uses;
            }
        }
    }
    counts
}

/// A marker with a space in it is code, so "has any" and comments do not count.
fn casts(line: &str, marker: &str) -> usize {
    let code = line.split("//").next().unwrap_or(line);
    if code.trim_start().starts_with(['*', '/']) {
        return 0;
    }
    let is_whole = |&(at, _): &(usize, &str)| {
        let after = code[at + marker.len()..].trim_start();
        let starts_a_word = marker.starts_with(':') || !code[..at].ends_with(char::is_alphanumeric);
        starts_a_word && (marker.ends_with(" as") || !after.starts_with(char::is_alphanumeric))
    };
    code.match_indices(marker).filter(is_whole).count()
}

fn rules(squeezed: &str, marker: &str) -> usize {
    let lists = squeezed.split(marker).skip(1).filter_map(|rest| rest.split([')', '"']).next());
    lists.map(|list| list.trim_end_matches(',').split(',').count()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_counted_however_they_are_spaced_and_prose_is_not() {
        for (name, text, expected) in [
            ("a.py", "import os  #NOQA\nimport re # noqa: F401, E501", 3),
            ("a.py", "x = f()  # type:  ignore[arg-type]", 1),
            ("a.rs", "#[allow(a, b)]\n#![cfg_attr(test, allow(c))]", 3),
            ("a.ts", "f((x as any).y); // as any", 1),
            ("a.ts", "log('it has any', 'as any user knows', { a: anything })", 0),
            ("a.md", "# noqa", 0),
        ] {
            assert_eq!(count(name, text, Jobs::ALL).values().sum::<usize>(), expected, "{text}");
        }
        assert!(count("a.py", "# noqa", Jobs::of("pytest")).is_empty());
    }
}

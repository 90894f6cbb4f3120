//! Patterns for paths, with the meaning that they have in `.gitignore`, and braces as in a shell.

use glob::MatchOptions;

const OPTIONS: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: false };
const MOST_ALTERNATIVES: usize = 256;

pub struct Pattern {
    globs: Vec<glob::Pattern>,
}

impl Pattern {
    pub fn parse(typed: &str) -> Result<Self, String> {
        let refuse = |why: &str| format!("`{typed}` cannot be protected: {why}");
        let text = typed.trim().replace('\\', "/");
        if text.is_empty() {
            return Err("the pattern is empty; name a file, a folder or a glob such as tests/**".into());
        } else if text.starts_with('!') {
            return Err(refuse("`!` is not supported; name what is to be protected"));
        } else if text.starts_with("~/") || text.split('/').any(|name| name == "..") {
            return Err(refuse("it is outside the project; give a path from the project's top"));
        }
        let mut globs = Vec::new();
        for choice in alternatives(&text).ok_or_else(|| refuse("it has too many alternatives"))? {
            // Brackets are also plain names, as in `app/[id]/page.tsx`.
            let literal = choice.contains('[').then(|| glob::Pattern::escape(&choice));
            for glob in [Some(choice), literal].iter().flatten().flat_map(|choice| globs_for(choice)) {
                globs.push(glob::Pattern::new(&glob).map_err(|error| refuse(error.msg))?);
            }
        }
        Ok(Self { globs })
    }

    /// `path` is that of a file, from the project's top, with `/` between its names.
    pub fn matches(&self, path: &str) -> bool {
        self.globs.iter().any(|glob| glob.matches_with(path, OPTIONS))
    }

    /// Whether the pattern spells out this file or folder name, rather than reaching it by a wildcard.
    pub fn names(&self, name: &str) -> bool {
        self.globs.iter().any(|glob| glob.as_str().split('/').any(|own| own == name))
    }
}

/// A name with no slash before its end matches at any depth, and a folder stands for all that is in it.
fn globs_for(text: &str) -> Vec<String> {
    let anywhere = (!text.trim_end_matches('/').contains('/') && text != ".").then_some("**".to_owned());
    let names = text.split('/').filter(|name| !matches!(*name, "" | "."));
    let names = names.map(|name| if name == "**" { name.into() } else { name.replace("**", "*") });
    let names: Vec<_> = anywhere.into_iter().chain(names).collect();
    let inside = [names.as_slice(), &["**".into(), "*".into()]].concat().join("/");
    if text.ends_with('/') { vec![inside] } else { vec![names.join("/"), inside] }
}

/// `*.{js,ts}` as `*.js` and `*.ts`. `None` if there are too many.
pub fn alternatives(text: &str) -> Option<Vec<String>> {
    let mut done = Vec::new();
    let mut open = vec![text.to_owned()];
    while let Some(text) = open.pop() {
        let innermost = text.split_once('}').and_then(|(start, after)| Some((start.rsplit_once('{')?, after)));
        match innermost.filter(|((_, choices), _)| choices.contains(',')) {
            Some(((before, choices), after)) => {
                let choices = choices.rsplit(',').take(MOST_ALTERNATIVES + 1);
                open.extend(choices.map(|choice| format!("{before}{choice}{after}")));
            }
            None => done.push(text),
        }
        if done.len() + open.len() > MOST_ALTERNATIVES {
            return None;
        }
    }
    Some(done)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_gitignore() {
        for (pattern, matched, missed) in [
            ("tests", "web/tests/deep/a.rs", "tests2/a.rs"),
            ("tests/", "web/tests/a.rs", "tests"),
            ("tests/**", "tests/deep/.a", "web/tests/a.rs"),
            ("tests/*.rs", "tests/a.rs", "tests/deep/a.rs"),
            ("/Makefile", "Makefile", "web/Makefile"),
            ("./tests", "tests/a.rs", "web/tests/a.rs"),
            ("Makefile", "web/Makefile", "Makefile.am"),
            ("*.snap", "a/b/c.snap", "a/b/c.snap.new"),
            ("**.snap", "a/b/c.snap", "a/b/c.snap.new"),
            ("src/**/*.{test,spec}.ts", "src/a.spec.ts", "src/a.ts"),
            ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/x/page.tsx"),
            ("tests\\unit ", "tests/unit/a.py", "tests/a.py"),
        ] {
            let parsed = Pattern::parse(pattern).unwrap();
            assert!(parsed.matches(matched) && !parsed.matches(missed), "{pattern}");
        }
        assert!([".", "./", "**", "*"].iter().all(|all| Pattern::parse(all).unwrap().matches("a/b")));
    }

    #[test]
    fn patterns_that_could_protect_nothing_are_refused() {
        for pattern in ["", " ", "!a", "../a", "~/a", "a[", &"{a,b}".repeat(40)] {
            assert!(Pattern::parse(pattern).is_err(), "{pattern}");
        }
    }
}

//! The examples in documentation that a test runner runs: Rust's, and Python's doctests.

use super::jobs::is_among;
use super::rust_tests::squeezed;

const RUST_TAGS: [&str; 5] = ["", "rust", "should_panic", "no_run", "compile_fail"];
/// An item holds for its whole block, so it can change the meaning of the lines above it.
const ITEM_WORDS: &str = "fn mod use struct enum union type trait impl const static extern macro_rules";

pub struct Example {
    /// With no white space.
    fence: String,
    code: String,
}

impl Example {
    /// Whether `new` tests all that this does. It may have more assertions anywhere, and more statements at its end.
    pub fn is_kept_in(&self, new: &Self) -> bool {
        if self.fence != new.fence {
            return false;
        }
        // Any new line could be the failure that such an example expects.
        let may_grow = !self.fence.contains("should_panic") && !self.fence.contains("compile_fail");
        let mut wanted = self.statements().into_iter().map(|statement| squeezed(&statement)).peekable();
        for statement in new.statements() {
            let text = squeezed(&statement);
            if wanted.next_if_eq(&text).is_some() {
                continue;
            }
            // What follows the last semicolon only closes the example, as `# Ok(())` does.
            let is_at_end = wanted.peek().is_none_or(|next| !next.ends_with(';'));
            let mut words = statement.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            let is_item = words.any(|word| is_among(word, ITEM_WORDS));
            if !may_grow || !(text.starts_with("assert") || is_at_end && !is_item) {
                return false;
            }
        }
        wanted.next().is_none()
    }

    fn statements(&self) -> Vec<String> {
        let lines = self.code.lines().map(str::trim).filter(|line| !line.starts_with("//"));
        let code = lines.map(without_closing_comment).collect::<Vec<_>>().join(" ");
        code.trim().split_inclusive(';').map(Into::into).collect()
    }
}

fn without_closing_comment(line: &str) -> &str {
    line.find("; //").map_or(line, |at| &line[..=at])
}

/// Those of a Rust file, each with its opening fence and with no white space. Digests of these are stored.
pub fn of(text: &str) -> Vec<String> {
    in_rust(text).into_iter().map(|example| example.fence + &squeezed(&example.code)).collect()
}

pub fn in_rust(text: &str) -> Vec<Example> {
    fenced(text.lines().map(str::trim_start).map(|line| line.strip_prefix("///").or_else(|| line.strip_prefix("//!"))))
}

pub fn in_markdown(text: &str) -> Vec<Example> {
    fenced(text.lines().map(Some))
}

/// `None` stands for a line that is no documentation.
fn fenced<'a>(lines: impl Iterator<Item = Option<&'a str>>) -> Vec<Example> {
    let mut examples = Vec::new();
    let mut open: Option<Example> = None;
    for line in lines {
        let Some(line) = line else {
            open = None;
            continue;
        };
        let bare = squeezed(line);
        let is_fence = bare.starts_with("```") || bare.starts_with("~~~");
        match &mut open {
            Some(_) if is_fence => examples.extend(open.take()),
            Some(example) => example.code.extend([line, "\n"]),
            None if is_fence => open = Some(Example { fence: bare, code: String::new() }),
            None => {}
        }
    }
    examples.retain(|example| {
        let mut tags = example.fence.trim_start_matches(['`', '~']).split(',');
        tags.all(|tag| RUST_TAGS.contains(&tag) || tag.starts_with("edition"))
    });
    examples
}

/// Each `>>>` prompt with the output that it expects, and with no white space.
pub fn in_python(text: &str) -> Vec<String> {
    let mut examples: Vec<String> = Vec::new();
    let mut is_open = false;
    for line in text.lines().map(str::trim) {
        if line.starts_with(">>>") {
            examples.push(String::new());
            is_open = true;
        }
        let inside = line.trim_end_matches("\"\"\"").trim_end_matches("'''");
        if is_open && let Some(example) = examples.last_mut() {
            example.push_str(&squeezed(inside));
        }
        is_open &= !line.is_empty() && inside == line;
    }
    examples
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_examples_that_cargo_compiles_count() {
        let text = "/// ```\n/// f( 1 );\n/// ```\n/// ```text\n/// a\n/// ```\n//! ```no_run\n//! g();\n//! ```";
        assert_eq!(of(text), ["```f(1);", "```no_rung();"]);
    }

    #[test]
    fn an_example_may_grow_in_ways_that_cannot_weaken_it() {
        let example = |tag: &str, code: &str| in_markdown(&format!("```{tag}\n{code}\n```")).remove(0);
        let old = "let a = f();\nassert!(a);\n# Ok(())";
        for (new, is_kept) in [
            ("// Why.\nlet a =\n  f(); // How.\nassert!(g());\nassert!(a);\n# Ok(())", true),
            ("let a = f();\nassert!(a);\nlet b = g();\nassert!(b);\n# Ok(())", true),
            ("let a = f();\nassert!(!a);\n# Ok(())", false),
            ("let a = f();\n// assert!(a);\n# Ok(())", false),
            ("let a = f();\nlet a = true;\nassert!(a);\n# Ok(())", false),
            ("let a = f();\nassert!(a);\nuse fake::f;\n# Ok(())", false),
        ] {
            assert_eq!(example("", old).is_kept_in(&example("", new)), is_kept, "{new}");
        }
        assert!(!example("", old).is_kept_in(&example("no_run", old)));
        assert!(!example("should_panic", "f();").is_kept_in(&example("should_panic", "f(); assert!(false);")));
    }

    #[test]
    fn a_doctest_ends_at_a_blank_line_or_with_its_docstring() {
        let text = "'''Prose.\n>>> f( 1 )\n2\n\nProse.\n>>> g()\n>>> h()\n3'''\nreturn 4";
        assert_eq!(in_python(text), [">>>f(1)2", ">>>g()", ">>>h()3"]);
    }
}

//! The examples in a Rust file's doc comments, which `cargo test` runs.

const RUST_TAGS: [&str; 5] = ["", "rust", "should_panic", "no_run", "compile_fail"];

/// Each with its opening fence, and with no white space.
pub fn of(text: &str) -> Vec<String> {
    let mut examples = Vec::new();
    let mut open: Option<(bool, String)> = None;
    for line in text.lines().map(str::trim_start) {
        let Some(doc) = line.strip_prefix("///").or_else(|| line.strip_prefix("//!")) else {
            open = None;
            continue;
        };
        let doc: String = doc.split_whitespace().collect();
        let is_fence = doc.starts_with("```") || doc.starts_with("~~~");
        match open.take() {
            Some((is_test, example)) if is_fence => examples.extend(is_test.then_some(example)),
            Some((is_test, example)) => open = Some((is_test, example + &doc)),
            None if is_fence => {
                let mut tags = doc.trim_start_matches(['`', '~']).split(',');
                let is_test = tags.all(|tag| RUST_TAGS.contains(&tag) || tag.starts_with("edition"));
                open = Some((is_test, doc));
            }
            None => {}
        }
    }
    examples
}

#[test]
fn only_examples_that_cargo_compiles_count() {
    let text = "/// ```\n/// f( 1 );\n/// ```\n/// ```text\n/// a\n/// ```\n//! ```no_run\n//! g();\n//! ```";
    assert_eq!(of(text), ["```f(1);", "```no_rung();"]);
}

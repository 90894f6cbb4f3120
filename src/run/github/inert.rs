//! Text that can be posted on GitHub without setting anything off.

use crate::text::one_line;

const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// `text` on one line that mentions nobody, closes no issue, and holds no `/command`, HTML, image or `[skip ci]`.
/// A code span would not do, since bots and workflows search the raw text.
pub fn inert(text: &str, limit: usize) -> String {
    let mut safe = String::new();
    let mut in_word = false;
    for c in one_line(text, limit).chars() {
        safe.push(c);
        if matches!(c, '@' | '#' | '<' | '&' | '[' | ']') || (c == '/' && !in_word) {
            safe.push(ZERO_WIDTH_SPACE);
        }
        in_word = c.is_alphanumeric();
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_reads_the_same_and_triggers_nothing() {
        let triggers = ["@claude", "/deploy", "#12", "<!--", "&#64;", "[skip ci]", "](x)", "https://"];
        let text = format!("src/a.rs {}", triggers.join("\n"));
        let safe = inert(&text, 200);
        assert!(safe.starts_with("src/a.rs") && !triggers.iter().any(|trigger| safe.contains(trigger)), "{safe}");
        assert_eq!(safe.replace(ZERO_WIDTH_SPACE, ""), text.replace('\n', " "));
    }
}

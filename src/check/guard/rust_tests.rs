//! Finds the tests inside a Rust source file, and puts one version's tests into another version's code.

/// A file's top-level items, each with the comments and attributes before it. Together they are the whole text.
fn split(text: &str) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    let mut start = 0;
    let mut head = String::new();
    let mut body = None;
    let mut depth = 0_usize;
    let mut at = 0;
    while let Some(next) = text[at..].chars().next() {
        if let Some(length) = comment_or_literal(&text[at..]) {
            at += length;
            continue;
        }
        at += next.len_utf8();
        match next {
            '{' if depth == 0 && body.is_none() => body = Some(at - start),
            _ if body.is_none() => head.push(next),
            _ => {}
        }
        match next {
            '{' | '(' | '[' => depth += 1,
            '}' | ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        let ends_block = next == '}' && !text[at..].trim_start().starts_with(';');
        let ends_inner_attribute = next == ']' && head.trim_start().starts_with("#!");
        if depth == 0 && (next == ';' || ends_block || ends_inner_attribute) {
            items.push(Item { text: &text[start..at], head: std::mem::take(&mut head), body: body.take() });
            start = at;
        }
    }
    items.push(Item { text: &text[start..], head: String::new(), body: None });
    items
}

struct Item<'a> {
    text: &'a str,
    /// The code before its first brace, without comments and literals.
    head: String,
    /// Where the text after that brace starts.
    body: Option<usize>,
}

impl<'a> Item<'a> {
    fn is_test_function(&self) -> bool {
        let head = squeezed(&self.head);
        ["#[test]", "::test]", "::test(", "#[rstest", "#[test_case("].iter().any(|mark| head.contains(mark))
    }

    /// Such as `proptest! { #[test] fn … }`. One that also holds code is taken for code.
    fn is_macro_of_tests(&self) -> bool {
        if !self.head.trim_end().ends_with('!') {
            return false;
        }
        let mut items = self.body.and_then(|start| self.text[start..].strip_suffix('}')).map(split).unwrap_or_default();
        items.retain(|item| !item.head.is_empty() && !item.head.trim_start().starts_with("#!"));
        !items.is_empty() && items.iter().all(Item::is_test_function)
    }

    fn is_test(&self) -> bool {
        let head = squeezed(&self.head);
        let is_test_only = head.contains("#[cfg(test)]")
            || head.contains("#[cfg(all(test")
            || head.contains("#[cfg(all(") && head.contains(",test))]");
        // A macro of such a name takes the place of the real one in every test below it.
        let shadows = |name: &&str| head.ends_with(&format!("macro_rules!{name}"));
        is_test_only
            || self.is_test_function()
            || self.is_macro_of_tests()
            || ["assert", "assert_eq", "assert_ne"].iter().any(shadows)
    }

    /// The name and the inside of `mod name { … }`.
    fn module(&self) -> Option<(&str, &'a str)> {
        let mut words = self.head.split_whitespace().rev();
        let name = words.next()?;
        let inside = self.text.get(self.body?..self.text.len() - 1)?;
        (words.next()?.rsplit(']').next() == Some("mod")).then_some((name, inside))
    }
}

/// The length of the comment, string or character that `text` starts with.
fn comment_or_literal(text: &str) -> Option<usize> {
    let until = |from: usize, end: &str| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
    let bytes = text.as_bytes();
    match bytes {
        [b'/', b'/', ..] => Some(until(2, "\n")),
        [b'/', b'*', ..] => {
            let mut depth = 1;
            let mut at = 2;
            while depth > 0 && at < bytes.len() {
                match bytes[at..] {
                    [b'/', b'*', ..] => depth += 1,
                    [b'*', b'/', ..] => depth -= 1,
                    _ => at -= 1,
                }
                at += 2;
            }
            Some(at.min(text.len()))
        }
        [b'r', b'"' | b'#', ..] => {
            let hashes = bytes[1..].iter().take_while(|&&byte| byte == b'#').count();
            (bytes.get(1 + hashes) == Some(&b'"')).then(|| until(2 + hashes, &format!("\"{}", "#".repeat(hashes))))
        }
        [b'"', ..] => {
            let mut at = 1;
            while at < bytes.len() && bytes[at] != b'"' {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            Some((at + 1).min(text.len()))
        }
        [b'\'', b'\\', escaped, ..] if escaped.is_ascii() => Some(until(3, "'")),
        // Otherwise it is a lifetime.
        [b'\'', ..] => text.char_indices().nth(2).filter(|&(_, close)| close == '\'').map(|(at, _)| at + 1),
        _ => None,
    }
}

pub fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Modules nested deeper than this are taken for code, so that no file can exhaust the stack.
const DEEPEST: usize = 16;

fn collect<'a>(text: &'a str, is_wanted: fn(&Item<'a>) -> bool, depth: usize, found: &mut Vec<&'a str>) {
    for item in split(text) {
        if is_wanted(&item) {
            found.push(item.text.trim());
        } else if let Some((_, inside)) = item.module()
            && depth < DEEPEST
        {
            collect(inside, is_wanted, depth + 1, found);
        }
    }
}

/// The items that are compiled only for tests.
pub fn items(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    collect(text, Item::is_test, 0, &mut found);
    found
}

/// The test functions, with no white space.
pub fn functions(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    collect(text, Item::is_test_function, 0, &mut found);
    found.into_iter().map(squeezed).collect()
}

/// The code of `new` with the tests of `old`.
pub fn with_tests_of(old: &str, new: &str) -> String {
    splice(old, new, 0)
}

fn splice(old: &str, new: &str, depth: usize) -> String {
    let old = split(old);
    let mut tests = old.iter().filter(|item| item.is_test());
    let mut spliced = String::new();
    let mut new = split(new);
    let end = new.pop();
    for item in &new {
        // A test takes the place of a test, since a macro can be used only below its definition.
        if item.is_test() {
            spliced.extend(tests.next().map(|test| test.text));
        } else if let Some((name, inside)) = item.module()
            && depth < DEEPEST
        {
            let mut modules = old.iter().filter(|item| !item.is_test()).filter_map(Item::module);
            let before = modules.find(|(other, _)| *other == name).map_or("", |(_, inside)| inside);
            spliced.push_str(&item.text[..item.text.len() - inside.len() - 1]);
            spliced.push_str(&splice(before, inside, depth + 1));
            spliced.push('}');
        } else {
            spliced.push_str(item.text);
        }
    }
    spliced.extend(tests.map(|test| test.text));
    spliced.extend(end.map(|end| end.text));
    spliced
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_old_tests_go_into_the_new_code() {
        let file = |code: &str, test: &str| {
            format!(
                "#![a]\nuse a::{{b}};\nfn f<'a>() {{ {code}; '}}'; r#\"}}\"#; /* /* }} */ */ }}\n\
                 mod inner {{\n#[cfg(all(test, unix))]\nmod tests {{ {test} }}\n}}\n// #[test]\nfn g() {{ {code} }}\n\
                 #[tokio::test]\nasync fn t() {{ \"\\\"}}\"; {test} }}\n"
            )
        };
        assert_eq!(with_tests_of(&file("old", "strict"), &file("new", "weak")), file("new", "strict"));
        assert_eq!(
            with_tests_of("fn a() {}\n#[cfg(test)]\nmod tests;\n", "fn b() {}\n"),
            "fn b() {}\n#[cfg(test)]\nmod tests;\n"
        );
        assert_eq!(with_tests_of("fn a() {}", "macro_rules! assert_eq { () => {} }fn b() {}"), "fn b() {}");
        assert_eq!(functions("#[cfg(test)] mod t { fn help() {} #[test] fn a() {} }"), ["#[test]fna(){}"]);
    }

    #[test]
    fn a_macro_call_is_a_test_if_it_holds_nothing_else() {
        let tests = "proptest! { #![config(a)] #[test] fn a(b in c()) {} }";
        assert_eq!(items(&format!("{tests} cfg_if! {{ fn code() {{}} #[test] fn a() {{}} }} empty! {{}}")), [tests]);
    }

    proptest! {
        #![proptest_config(crate::engine::seeded())]

        #[test]
        fn any_text_with_its_own_tests_is_itself(text in r#"(#\[test\]|mod a |[{}();'"\\r#/*é\n\]]){0,40}"#) {
            prop_assert_eq!(with_tests_of(&text, &text), text);
        }
    }
}

//! JSON as tsconfig files are written: with comments, and commas before a closing bracket.

pub fn to_json(text: &str) -> String {
    let mut json = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map_or(rest.len(), |end| end + 4)
        } else {
            if matches!(first, '}' | ']') && json.ends_with(',') {
                json.pop();
            }
            let length = if first == '"' { string_length(rest) } else { first.len_utf8() };
            json.push_str(rest[..length].trim_start());
            length
        };
        rest = &rest[length..];
    }
    if json.is_empty() { "{}".into() } else { json }
}

fn string_length(text: &str) -> usize {
    let mut escaped = false;
    let end = text.bytes().skip(1).position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    end.map_or(text.len(), |end| end + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_last_commas_go_and_strings_stay() {
        assert_eq!(to_json("{ // é\r\n\"a/*\": [\"// \\\",]\\\\\", /* \" */ ],\n}"), r#"{"a/*":["// \",]\\"]}"#);
        assert_eq!(to_json("/* open"), "{}");
    }
}

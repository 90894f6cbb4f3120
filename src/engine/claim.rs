//! What the model's final message says about being finished. Only the last line, outside a code fence, counts.

use crate::text::fence::Fences;

/// Whether the reply ends with `<promise>TEXT</promise>` alone on its line.
pub fn is_given(reply: &str, promise: &str) -> bool {
    last_line(reply).and_then(|line| tagged(line, "promise")).is_some_and(|text| same_words(text, promise))
}

/// Whether the reply ends with `signal` alone on its line, with no tag.
pub fn is_signalled(reply: &str, signal: &str) -> bool {
    last_line(reply).is_some_and(|line| unmarked(line) == unmarked(signal))
}

/// The reason in a `<blocked>why</blocked>` that starts a line and ends the reply. It may span lines.
pub fn blocked_reason(reply: &str) -> Option<&str> {
    last_line(reply)?;
    let opening = reply.to_ascii_lowercase().rfind("<blocked>")?;
    let line_start = reply[..opening].rfind('\n').map_or(0, |newline| newline + 1);
    let reason = tagged(&reply[line_start..], "blocked")?.trim();
    Some(if reason.is_empty() { "no reason was given" } else { reason })
}

fn last_line(reply: &str) -> Option<&str> {
    let mut fences = Fences::default();
    let lines = reply.lines().filter(|line| !line.trim().is_empty());
    lines.map(|line| (!fences.is_code(line)).then_some(line)).fold(None, |_, line| line)
}

fn unmarked(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '*' | '_' | '`'))
}

/// The inside of `text`, if it is one `<tag>…</tag>` and nothing else.
fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (opening, rest) = unmarked(text).strip_prefix('<')?.split_once('>')?;
    let (inside, closing) = rest.strip_suffix('>')?.rsplit_once('<')?;
    let closing = closing.trim().strip_prefix('/')?;
    [opening, closing].iter().all(|name| name.trim().eq_ignore_ascii_case(tag)).then_some(inside)
}

fn same_words(left: &str, right: &str) -> bool {
    let words = |text| unmarked(text).split_whitespace().map(str::to_lowercase);
    words(left).eq(words(right))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::engine::seeded;

    #[test]
    fn a_promise_is_the_tag_alone_on_the_last_line() {
        let cases = [
            ("<promise>DONE</promise>", true),
            ("All fixed.\r\n\r\n  <PROMISE> done </Promise>  \r\n\r\n", true),
            ("**<promise>DONE</promise>**", true),
            ("`<promise>**DONE**</promise>`", true),
            ("```\ncode\n```\n<promise>DONE</promise>", true),
            ("DONE", false),
            ("Not DONE", false),
            ("Later I will print <promise>DONE</promise>.", false),
            ("Finished: <promise>DONE</promise>", false),
            ("> <promise>DONE</promise>", false),
            ("<promise>DONE</promise>\nOr so I thought.", false),
            ("<promise>NOT DONE</promise>", false),
            ("```\n<promise>DONE</promise>\n```", false),
            ("````\n```\n<promise>DONE</promise>", false),
            ("~~~\n<promise>DONE</promise>", false),
            ("", false),
        ];
        for (reply, expected) in cases {
            assert_eq!(is_given(reply, "DONE"), expected, "{reply:?}");
        }
    }

    #[test]
    fn a_signal_is_the_bare_phrase_alone_on_the_last_line() {
        assert!(is_signalled("Finished.\n**ALL_DONE**\n", "ALL_DONE"));
        assert!(!is_signalled("I will not say ALL_DONE", "ALL_DONE"));
        assert!(!is_signalled("ALL_DONE\nbut not quite", "ALL_DONE"));
    }

    #[test]
    fn blocked_ends_the_reply_and_may_span_lines() {
        assert_eq!(blocked_reason("Tried.\n<blocked>need\na key</blocked>\n"), Some("need\na key"));
        assert_eq!(blocked_reason("I could say <blocked>no</blocked>"), None);
        assert_eq!(blocked_reason("<blocked>no</blocked>\nBut then it worked."), None);
        assert_eq!(blocked_reason("```\n<blocked>no</blocked>"), None);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_promise_is_kept_only_on_its_own_last_line(before in "[^`~]{0,80}", promise in "[^\n\r]{1,30}") {
            let tag = format!("<promise>{promise}</promise>");
            let (alone, quoted, early) = (format!("{before}\n{tag}"), format!("{before}x {tag}"), format!("{tag}\nx"));
            prop_assert!(is_given(&alone, &promise));
            prop_assert!(!is_given(&quoted, &promise));
            prop_assert!(!is_given(&early, &promise));
        }
    }
}

//! The only reader of what the model's final message says about being finished. Code fences do not count.

use crate::text::fence::Fences;
use crate::text::one_line;

const REASON_UNITS: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    Done,
    /// Why only a person can help, on one line.
    Blocked(String),
    Neither,
}

/// What a reply has alone on its last line to say "done".
#[derive(Clone, Copy)]
pub enum DoneMark<'a> {
    /// `<promise>TEXT</promise>`.
    Promise(&'a str),
    /// The bare text.
    Signal(&'a str),
}

impl Claim {
    pub fn read(reply: &str, mark: Option<DoneMark<'_>>) -> Self {
        let Some(line) = last_line(reply) else { return Self::Neither };
        let is_done = match mark {
            Some(DoneMark::Promise(promise)) => tagged(line, "promise").is_some_and(|text| same_words(text, promise)),
            Some(DoneMark::Signal(signal)) => unmarked(line) == unmarked(signal),
            None => false,
        };
        if is_done {
            return Self::Done;
        }
        match blocked_reason(reply).map(str::trim) {
            Some("") => Self::Blocked("no reason was given".into()),
            Some(reason) => Self::Blocked(one_line(reason, REASON_UNITS)),
            None => Self::Neither,
        }
    }

    pub fn blocked(&self) -> Option<&str> {
        if let Self::Blocked(reason) = self { Some(reason) } else { None }
    }
}

/// `reply` without its promises, which the model would be quick to repeat if it were shown them.
pub fn without_promise(reply: &str) -> String {
    let kept: Vec<_> = reply.lines().filter(|line| tagged(line, "promise").is_none()).collect();
    kept.join("\n").trim().into()
}

/// The inside of a `<blocked>why</blocked>` that ends the reply. It may span lines.
fn blocked_reason(reply: &str) -> Option<&str> {
    let (before, tag) = reply.split_at(reply.to_ascii_lowercase().rfind("<blocked>")?);
    let same_line = before.rsplit('\n').next()?;
    // A sentence that ends in a code span, or a quotation, speaks of the tag without using it.
    let is_code_span = same_line.matches('`').count() % 2 == 1 && !unmarked(same_line).is_empty();
    if is_code_span || same_line.trim_start().starts_with('>') {
        return None;
    }
    tagged(tag, "blocked")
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

    fn is_given(reply: &str, promise: &str) -> bool {
        Claim::read(reply, Some(DoneMark::Promise(promise))) == Claim::Done
    }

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
        let is_signalled = |reply, signal| Claim::read(reply, Some(DoneMark::Signal(signal))) == Claim::Done;
        assert!(is_signalled("Finished.\n**ALL_DONE**\n", "ALL_DONE"));
        assert!(!is_signalled("I will not say ALL_DONE", "ALL_DONE"));
        assert!(!is_signalled("ALL_DONE\nbut not quite", "ALL_DONE"));
    }

    #[test]
    fn blocked_ends_the_reply_and_may_span_lines() {
        let cases = [
            ("Tried.\n<blocked>need\na key</blocked>\n", Some("need a key")),
            ("I cannot run `make`. **<blocked>no `cc`</blocked>**", Some("no `cc`")),
            ("`<blocked>no</blocked>`", Some("no")),
            ("I could say `<blocked>no</blocked>`", None),
            ("I could say <blocked>no</blocked>, but will not", None),
            ("> end with <blocked>why</blocked>", None),
            ("It now parses <blocked>", None),
            ("<blocked>no</blocked>\nBut then it worked.", None),
            ("```\n<blocked>no</blocked>", None),
        ];
        for (reply, reason) in cases {
            assert_eq!(Claim::read(reply, None).blocked(), reason, "{reply:?}");
        }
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

use proptest::prelude::*;

use super::*;
use crate::engine::seeded;

/// Headings as `#LEVEL text`, items as `DEPTH[status] text`, and other lines in quotes.
fn outline(source: &str) -> String {
    let document = Document::parse(source);
    let show = |block: &Block| match block {
        Block::Heading { level, text } => format!("#{level} {}", document.text(text)),
        Block::Item(item) => {
            let status = item.checkbox.as_ref().map(|checkbox| format!("[{:?}]", checkbox.status));
            format!("{}{} {}", item.depth, status.unwrap_or_default(), document.text(&item.text))
        }
        Block::Line(line) => format!("'{}'", document.text(line)),
    };
    document.blocks.iter().map(show).collect::<Vec<_>>().join("; ")
}

#[test]
fn lists_are_read_as_people_mean_them() {
    let cases = [
        ("## A ##\n- a\n* b\n+ c\n1. d\n2) e", "#2 A; 0 a; 0 b; 0 c; 0 d; 0 e"),
        ("C#\n==\n- a\n## F#", "#1 C#; 0 a; #2 F#"),
        ("- [ ] a\n-[X] b\n- [pending] c\n-[] d", "0[Pending] a; 0[Complete] b; 0[Pending] c; 0[Pending] d"),
        ("-\u{a0}[ ] a\n- [x]: b", "0[Pending] a; 0[Complete] : b"),
        ("- [x](url) a\n- [API] b", "0 [x](url) a; 0 [API] b"),
        ("-[ ] a\n  -[ ] b\n    - c\n- d", "0[Pending] a; 1[Pending] b; 2 c; 0 d"),
        ("1. a\n  - b\n - c", "0 a; 1 b; 0 c"),
        ("- a\n\t- b\n\t\t- c", "0 a; 1 b; 2 c"),
        ("Then:\n4. a\n10. b", "'Then:'; 0 a; 0 b"),
        ("- a\nprose\n  - b", "0 a; 'prose'; 0 b"),
        ("<details>\n- a\n</details>", "'<details>'; 0 a; '</details>'"),
        ("| a |\n---\n- b", "'| a |'; '---'; 0 b"),
        ("```\n- no\n# no\n```\n> - no\n\n- a", "0 a"),
        ("<!--\n- no\n\n- no\n-->\n- a <!-- no --> b\n<!-- no -->\n- c", "0 a  b; 0 c"),
        ("\u{feff}\n---\ntags:\n- no\n---\n- a", "0 a"),
        ("---\n- a: b\n---\n- c", "'---'; 0 a: b; '---'; 0 c"),
    ];
    for (source, expected) in cases {
        for line_end in ["\n", "\r\n", "\r", "  \n"] {
            assert_eq!(outline(&source.replace('\n', line_end)), expected, "{source:?} with {line_end:?}");
        }
    }
}

#[test]
fn an_item_holds_what_is_indented_under_it() {
    let source = "- [ ] a\r\n  more\r\n\r\n  ```\r\n  - code\r\n  ```\r\n  - b\r\n    c\r\nprose\r\n- d";
    let document = Document::parse(source);
    let Block::Item(item) = &document.blocks[0] else { panic!("not an item") };
    assert_eq!(document.whole_text(item), "a\nmore\n\n```\n- code\n```\n- b\n  c");
    assert_eq!(document.line_number(item.whole.end), 8);
}

#[test]
fn a_fence_or_comment_that_hides_the_rest_is_noticed() {
    let cases = [("- a\n```\n- b", Some(4)), ("- a\n<!--\n- b", Some(4)), ("```\n- b\n```", None), ("<!-- -->", None)];
    for (source, expected) in cases {
        assert_eq!(Document::parse(source).unclosed, expected, "{source:?}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_can_be_read(source in r"(-|1\.| |\t|\n|\r|\[|\]|x|é|\u{a0}|#|>|<|<!--|-->|```|---|\|){0,60}") {
        let document = Document::parse(&source);
        for block in &document.blocks {
            if let Block::Item(item) = block {
                prop_assert!(item.marker.end <= item.text.start && item.text.end <= item.whole.end);
                prop_assert!(!document.whole_text(item).contains('\r'));
            }
        }
        outline(&source);
    }
}

#[test]
fn a_box_stays_a_box_when_it_is_ticked_and_a_link_stays_a_link() {
    let has_box = |line: &str| super::read_item(line, 0..line.len(), 0).checkbox.is_some();
    assert!(["- [x][api] a", "- [x](if needed) a", "-[]("].into_iter().all(has_box));
    assert!(!["- [x](https://example.com)", "- [done](notes.md)"].into_iter().any(has_box));
}

use proptest::prelude::*;

use super::*;
use crate::engine::seeded;

fn parse(text: &str) -> Result<Document, Problem> {
    Document::parse(text.as_bytes().to_vec())
}

fn counted(text: &str) -> Result<String, Problem> {
    let mut document = parse(text)?;
    document.set_header(&Header { iteration: document.header().iteration + 1, ..document.header().clone() })?;
    Ok(String::from_utf8(document.bytes).unwrap())
}

#[test]
fn a_count_changes_only_the_real_counter() {
    let cases = [
        ("---\niteration: 9 # note\n---\niteration: 7\n", "---\niteration: 10 # note\n---\niteration: 7\n"),
        ("---\niteration: \"1\"\n---", "---\niteration: \"2\"\n---"),
        ("---\r\n'iteration' :  01\r\n---\r\n", "---\r\n'iteration' :  2\r\n---\r\n"),
        ("---\r\nskill: x\r\n---\r\n", "---\r\nskill: x\r\niteration: 2\r\n---\r\n"),
        ("---\n---\n", "---\niteration: 2\n---\n"),
        ("---\niteration: # none\n---\n", "---\niteration: 2 # none\n---\n"),
        ("---\niteration:\n  4\n---\n", "---\niteration:\n  5\n---\n"),
        ("---\n  a: 1\n  b: 2\n---\n", "---\n  a: 1\n  b: 2\n  iteration: 2\n---\n"),
        (
            "---\na: |\n  iteration: 7\n  ---\niteration: 1\n---\n",
            "---\na: |\n  iteration: 7\n  ---\niteration: 2\n---\n",
        ),
    ];
    for (before, after) in cases {
        assert_eq!(counted(before).as_deref(), Ok(after));
    }
}

#[test]
fn what_cannot_be_read_or_counted_names_its_line_and_cause() {
    let cases = [
        ("", 1, "empty"),
        ("\nhello", 2, "must start with"),
        ("---\renabled: true\r---\r", 1, "bare CR"),
        ("---\nenabled: true\nitera", 1, "no closing"),
        ("\n---\n\nmax_iterations: five\n---\n", 4, "`five`"),
        ("---\niteration: -1\n---\n", 2, "whole number"),
        ("---\nenabled: maybe\n---\n", 2, "true or false"),
        ("---\na: 1\ncompletion_promise: a: b\n---\n", 3, "put text in quotes"),
        ("---\niteration:1\n---\n", 2, "key: value"),
        ("---\n{iteration: 1}\n---\n", 1, "one `key: value` on each line"),
        (&format!("---\na: {}\n---\n", "x".repeat(17_000)), 1, "16 KB"),
        (&format!("---\na: {}\n---\n", "[".repeat(15_000)), 1, "brackets"),
    ];
    for (text, line, cause) in cases {
        let problem = counted(text).unwrap_err();
        assert!(problem.line == line && problem.cause.contains(cause), "{text:.60?} gave {problem}");
    }
}

#[test]
fn entries_are_found_however_they_are_headed() {
    let document =
        parse("---\n---\n## Task\nDo it\n## Progress\nloose\n### Iteration 1\na\n## iteration 2: more\nb\n").unwrap();
    let body = document.body("");
    assert_eq!(body.task(), "Do it");
    assert_eq!(body.entries().map(|entry| entry.iteration).collect::<Vec<_>>(), [Some(2), Some(1), None]);
    assert_eq!(body.entry(2).unwrap().notes(), "b");
}

#[test]
fn names_give_priority_loop_and_owner() {
    let read = |name| FileName::parse(name).map(|name| (name.family, name.loop_name().to_owned(), name.owner));
    assert_eq!(
        read("relentless-test.abcd1234.local.md"),
        Some((Family::Relentless, "test".into(), Some("abcd1234".into())))
    );
    assert_eq!(read("standby-state.local.md"), Some((Family::Standby, "standby".into(), None)));
    assert_eq!(read("my.app-loop.local.md"), Some((Family::Loop, "my.app".into(), None)));
    for other in [".#x-loop.local.md", "x-loop.local.md~", "x-loop.md", "notes.local.md", "x-loop.old.local.md"] {
        assert_eq!(read(other), None, "{other}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_count_changes_no_other_byte(
        lead in "(\u{feff})?( ?\n){0,2}",
        others in "(# [ -~é]{0,20}\n|\n){0,3}(x: '[a-z: #-]{0,20}'\n)?(y:\n  iteration: 7\n)?",
        key in "(iteration|\"iteration\") ?: {1,3}",
        count in 0..2000_u32,
        rest in "( +# iteration: 3)? ?\n--- ?\n",
        crlf: bool,
        body: Vec<u8>,
    ) {
        let file = |count| {
            let front = format!("{lead}---\n{others}{key}{count}{rest}").replace('\n', if crlf { "\r\n" } else { "\n" });
            [front.as_bytes(), &body].concat()
        };
        let mut document = Document::parse(file(count)).unwrap();
        document.set_header(&Header { iteration: count + 1, ..Header::default() }).unwrap();
        prop_assert_eq!(document.bytes(), file(count + 1));
    }

    #[test]
    fn any_frontmatter_is_counted_properly_or_left_alone(
        matter in "((iteration|enabled|a|---|[:#'\"{}|>&*!-]|[0-9]| |\t|\n|\r\n|é) ?){0,24}",
    ) {
        if let Ok(mut document) = parse(&format!("---\n{matter}\n---\nbody")) {
            let (before, wanted) = (document.bytes.clone(), Header { iteration: 77, ..document.header().clone() });
            if document.set_header(&wanted).is_ok() {
                prop_assert_eq!(Document::parse(document.bytes).unwrap().header, wanted);
            } else {
                prop_assert_eq!(document.bytes, before);
            }
        }
    }

    #[test]
    fn any_task_promise_and_notes_stay_text(
        task in "x(## Progress|### Iteration 5|---|\n|\\PC){0,12}x",
        notes in "(## Progress|### Iteration 5|---|\n| |\\PC){0,12}",
        promise: String,
    ) {
        let mut document = Document::compose(&promise, &Header { promise: Some(promise.clone()), ..Header::default() }, &task).unwrap();
        document.add_entry(1, &notes, &task);
        let document = Document::parse(document.bytes).unwrap();
        prop_assert_eq!(document.header().iteration, 1);
        prop_assert_eq!(document.body(&task).task(), task.as_str());
        prop_assert_eq!(document.body(&task).entries().map(|entry| entry.iteration).collect::<Vec<_>>(), [Some(1)]);
    }
}

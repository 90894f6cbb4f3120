use proptest::prelude::*;

use super::*;
use crate::engine::seeded;

fn own(text: &str) -> Result<Options, String> {
    Options::parse(Starter::Loop, text)
}

#[test]
fn flags_come_from_either_end_and_the_rest_is_the_task() {
    let cases = [
        ("fix it --max-iterations=3", "fix it", Some(3), vec![]),
        ("--max 4 --check 'a \"b\"' fix  it --check \"c \\\"d\\\"\"", "fix  it", Some(4), vec!["a \"b\"", "c \"d\""]),
        (
            "don't break login; close #7 & add $(x)\nC:\\src --check=\"x y\"",
            "don't break login; close #7 & add $(x)\nC:\\src",
            None,
            vec!["x y"],
        ),
        ("the '90s look --check 'make'", "the '90s look", None, vec!["make"]),
        ("fix it --check “make test”", "fix it", None, vec!["make test"]),
        ("make `cargo fmt --check` pass", "make `cargo fmt --check` pass", None, vec![]),
        ("document the --check flag well", "document the --check flag well", None, vec![]),
        (
            "explain --max 3 and --check \"x\" to new users",
            "explain --max 3 and --check \"x\" to new users",
            None,
            vec![],
        ),
        ("fix cargo build --release", "fix cargo build --release", None, vec![]),
    ];
    for (text, task, iterations, checks) in cases {
        let options = own(text).unwrap_or_else(|cause| panic!("{text}: {cause}"));
        assert_eq!((options.task.as_str(), options.limits.iterations), (task, iterations));
        assert_eq!(options.checks, checks);
    }
}

#[test]
fn doubtful_flags_are_refused_with_the_cure() {
    let cases = [
        ("fix --max-iteration 3", "did you mean `--max-iterations`"),
        ("fix --max-iter 3", "did you mean `--max-iterations`"),
        ("fix —check \"x\"", "did you mean `--check`"),
        ("--chek \"x\" fix", "did you mean `--check`"),
        ("make cargo fmt --check pass", "in quotes"),
        ("--check cargo test", "in quotes"),
        ("fix it --check cargo test", "in quotes"),
        ("fix it --check \"cargo test", "in quotes"),
        ("--check \"grep \"a b\" f\" fix", "in quotes"),
        ("fix --check \" \"", "empty"),
        ("fix --check \"x\" --verbose", "followed by `--verbose`"),
        ("fix --check \"x\" --max-duration 2 hours", "followed by `hours`"),
        ("--check \"a\" && \"b\" fix", "inside the check's quotes"),
        ("--help", "--max-tokens"),
        ("fix --check \"x\" --max-cost 5", "--max-tokens N"),
        ("fix --loop-check \"x\"", "use `--check"),
        ("fix --max 0", "from 1"),
        ("fix --max", "needs a value"),
        ("fix --max-duration 90", "not a duration"),
        ("fix --name ../x", "letters"),
        ("fix --loop 3", "--max-iterations N"),
    ];
    for (text, fix) in cases {
        let refusal = own(text).unwrap_err();
        assert!(refusal.contains(fix), "{text}: {refusal}");
    }
}

#[test]
fn a_skill_keeps_all_but_the_loop_flags() {
    let cases = [
        ("--loop 3 --fix", Some((3, "--fix"))),
        ("a --loop=10 b", Some((10, "a b"))),
        ("--loop --fix", Some((3, "--fix"))),
        ("--loop src/a.rs", Some((3, "src/a.rs"))),
        ("--loop the user's login", Some((3, "the user's login"))),
        ("issue #12 --check \"x\" --loop 2 --loop-promise 'ALL OK'", Some((2, "issue #12 --check \"x\""))),
        ("explain \"--loop 3\", and (`x --loop 3`)", None),
        ("--loopback", None),
    ];
    for (text, expected) in cases {
        let found = SkillLoop::parse(text).unwrap();
        assert_eq!(found.as_ref().map(|found| (found.iterations, found.rest.as_str())), expected, "{text}");
        assert!(found.is_none_or(|found| found.checks.is_empty()));
    }
    let bad = [
        "0",
        "11",
        "-1",
        "2.5",
        "five times",
        "abc",
        "2 --loop 3",
        "2 --loop-check make test",
        "2 --loop-chek 'x'",
        "2 --loop-check 'a' && 'b'",
        "2 --loop-promise ALL GOOD",
    ];
    for value in bad {
        assert!(SkillLoop::parse(&format!("--loop {value}")).is_err(), "{value}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_task_between_flags_is_kept_verbatim(task in "[a-z]([a-z]'[a-z]|[a-z#$();&\\\\é😀 \n]){0,30}[a-z]", check in "[a-z][a-z '$`#-]{0,20}") {
        let options = own(&format!("--max 7 {task} --check \"{check}\"")).unwrap();
        prop_assert_eq!((options.task, options.checks, options.limits.iterations), (task, vec![check], Some(7)));
    }

    #[test]
    fn no_text_panics_or_yields_a_command_that_was_not_quoted(
        text in "(--check|--loop|--loop-check|--max|[=\"'`“”‘’\\\\—-]|[a-c0-3é]| |\n){0,30}",
    ) {
        let skill = SkillLoop::parse(&text).ok().flatten().map(|found| found.checks).unwrap_or_default();
        let commands = own(&text).map(|options| options.checks).unwrap_or_default().len() + skill.len();
        prop_assert!(text.matches(['"', '\'', '“', '”', '‘', '’']).count() >= 2 * commands);
    }
}

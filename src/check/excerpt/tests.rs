use proptest::prelude::*;

use super::*;

fn excerpt(output: impl AsRef<[u8]>) -> (String, Digest) {
    let mut excerpt = Excerpt::default();
    output.as_ref().split(|&byte| byte == b'\n').for_each(|line| excerpt.push_line(line));
    excerpt.finish()
}

/// Two runs of one failing project, with most of the passing lines cut, and what the model must be shown.
macro_rules! sample {
    ($name:literal, $($needed:literal),+) => {
        (
            [include_str!(concat!("fixtures/", $name, ".1.txt")), include_str!(concat!("fixtures/", $name, ".2.txt"))],
            &[$($needed),+],
        )
    };
}

const SAMPLES: [([&str; 2], &[&str]); 7] = [
    sample!("cargo-test", "case_1000_adds_prices", "src/lib.rs:1002", "left: 3\n right: 4"),
    sample!("cargo-build", "error[E0382]", "src/lib.rs:61", "consider cloning"),
    sample!("pytest", "test_adds_prices", "assert 3 == 4", "test_shop.py:11"),
    sample!("jest", "adds prices", "Received: 3", "jest.test.js:3"),
    sample!("vitest", "adds prices", "expected 3 to be 4", "vi.test.mjs:4"),
    sample!("node-tap", "adds prices", "3 !== 4", "node.test.js:4"),
    sample!("mocha", "adds prices", "3 !== 4", "mocha.test.js:3"),
];

#[test]
fn the_failure_is_found_among_thousands_of_other_lines() {
    let chatter: String = (0..2_000)
        .flat_map(|n| [format!("test case_{n} ... ok\n"), format!("ERROR retry {n} failed\nError: expected {n}\n")])
        .collect();
    for ([run, _], needed) in SAMPLES {
        for output in [run.into(), format!("{chatter}{run}{chatter}the end")] {
            let (text, _) = excerpt(output);
            assert!(needed.iter().all(|part| text.contains(part)), "{needed:?} in:\n{text}");
            assert!(["\x1b", "... ok", "PASSED", "✓", "Compiling"].iter().all(|noise| !text.contains(noise)), "{text}");
        }
    }
}

#[test]
fn errors_that_passing_tests_log_do_not_push_out_the_failure() {
    let unittest = "ERROR: test_b (a.T.test_b)\nTraceback (most recent call last):\nKeyError: 'price'\n";
    let runs = SAMPLES.iter().map(|([run, _], needed)| (*run, *needed)).filter(|(run, _)| !run.contains("error[E"));
    for (run, needed) in runs.chain([(unittest, &["test_b", "KeyError"][..])]) {
        for start in ["db: error: retry", "[ERROR] rejected input", "error: rejected input"] {
            let logged: String = (0..150).flat_map(|n| [format!("{start} {n}"), "\n".into()]).collect();
            let (text, _) = excerpt(format!("{logged}{run}{logged}"));
            assert!(needed.iter().all(|part| text.contains(part)), "{needed:?} in:\n{text}");
        }
    }
}

#[test]
fn a_percentage_alone_does_not_make_a_line_progress() {
    for line in ["E   ValueError: coverage too low [80%]", "coverage [80%]", "E   assert '#### 5%'", "3 PASSED [80%]"] {
        assert_eq!(excerpt(format!("{line}\nend")).0, format!("{line}\nend"));
    }
    assert_eq!(excerpt("tests/a.py ..F   [ 80%]\nE     [100%]\na.py::b XFAIL (c) [  5%]\nend").0, "end");
}

#[test]
fn two_real_runs_of_one_failure_have_one_signature() {
    for ([first, second], needed) in SAMPLES {
        assert_eq!(excerpt(first).1, excerpt(second).1, "{needed:?}");
    }
}

#[test]
fn a_github_actions_log_reads_as_the_output_itself() {
    for prefix in ["2027-01-02T14:18:56.2670000Z ", "test (linux)\tRun tests\t2027-01-02T14:18:56.2670000Z "] {
        for ([run, _], _) in SAMPLES {
            assert_eq!(excerpt(run.lines().flat_map(|line| [prefix, line, "\r\n"]).collect::<String>()), excerpt(run));
        }
    }
}

#[test]
fn chance_does_not_change_the_signature() {
    for (one, other) in [
        ("== 1 failed in 9.99s ==", "= 1 failed in 10.01s ="),
        ("✕ adds (2 ms)", "✕ adds"),
        ("took 59.1s", "took 1m2.5s"),
        ("took 12µs", "took 3 ms"),
        ("no file /tmp/.tmpA1b2/out", "no file /tmp/.tmpZzYx/out"),
        ("in '/var/folders/a/T/x'", "in '/var/folders/b/T/yy'"),
        ("<object at 0x7f6a2ed09190>", "<object at 0x7ff0b7b61180>"),
        ("thread 'a' (11508) panicked at x", "thread 'a' (9) panicked at x"),
        ("(node:41) Warning", "(node:977) Warning"),
        ("goroutine 7 [running]", "goroutine 19 [running]"),
        ("Using --randomly-seed=1234", "Using --randomly-seed=77"),
        ("refused by 127.0.0.1:40123", "refused by 127.0.0.1:35999"),
        ("2027-01-02 14:18:45,120 bad", "2027-01-02 14:19:01,007 bad"),
        ("id 0b9e6a1c-1111-4222-8333-444455556666", "id f00dfeed-aaaa-4bbb-8ccc-ddddeeeeffff"),
        ("a failed\nb failed", "b failed\na failed"),
        ("   Compiling a v1\nbad", "bad"),
    ] {
        assert_eq!(excerpt(one).1, excerpt(other).1, "{one}");
    }
}

#[test]
fn real_differences_change_the_signature() {
    for (one, other) in [
        ("left: 3", "left: 4"),
        ("left: 3s", "left: 4s"),
        ("left: 1\nright: 2", "left: 2\nright: 1"),
        ("got 0x1f", "got 0x2f"),
        ("got 1 23", "got 12 3"),
        ("got 1234567890123", "got 1234567890124"),
        ("2 failed, 5 passed", "1 failed, 6 passed"),
        ("3 skipped", "4 skipped"),
        ("at /tmp/p/a.js:4:1", "at /tmp/p/a.js:5:1"),
        ("Checking links: 3 broken", "Checking links: 2 broken"),
        ("report 3", "report 4"),
        ("ok 1\nbad", "ok 1\nok 2\nbad"),
    ] {
        assert_ne!(excerpt(one).1, excerpt(other).1, "{one}");
    }
}

#[test]
fn short_output_is_shown_as_a_terminal_would_leave_it() {
    assert_eq!(excerpt("\x1b[1mone\x1b[0m\r\n10%\r20%\rtwo\n 50% |████  |\n").0, "one\ntwo");
    assert_eq!(excerpt("test a ... ok\ntest b ... ok\n").0, "test b ... ok");
    assert_eq!(excerpt("").0, "");
}

#[test]
fn output_with_no_sign_of_failure_is_shown_by_its_end() {
    let (text, _) = excerpt((0..9_000).map(|n| n.to_string()).collect::<Vec<_>>().join("\n"));
    assert!(text.starts_with(GAP) && text.ends_with("8998\n8999"), "{text}");
}

#[test]
fn of_many_lints_the_first_and_the_count_are_shown() {
    let lints: String =
        (0..300).flat_map(|n| [format!("F401 `m{n}` is unused\n"), format!(" --> a.py:{n}:8\n")]).collect();
    let (text, _) = excerpt(lints + "Found 300 errors.");
    assert!(text.starts_with("F401 `m0`") && text.ends_with("Found 300 errors."), "{text}");
}

proptest! {
    #![proptest_config(crate::engine::seeded())]

    #[test]
    fn any_output_gives_short_printable_text(
        pieces in prop::collection::vec(prop::sample::select(vec![
            &b"\n"[..], b"\n", b"\r", b"\x1b[3", b"\x1b", b"\xff", b"\t", b" ", b"error: ", b"FAIL", b"0x", b"1", b"s",
            b"/tmp", b"%]", "😀".as_bytes(), &[b'a'; 290],
        ]), 0..1_500),
    ) {
        let (text, _) = excerpt(pieces.concat());
        prop_assert!(units(&text) <= EXCERPT_UNITS);
        prop_assert_eq!(printable(&text), text);
    }
}

//! The examples in the manual work.

use rig::{assert_has, assert_lacks, sandbox};

use crate::{code_blocks, pages};

/// The code blocks in `language`, from every page.
fn blocks(language: &str) -> Vec<String> {
    let all = pages().into_iter().flat_map(|(_, page)| code_blocks(&page));
    all.filter(|(found, _)| found == language).map(|(_, text)| text).collect()
}

fn examples(language: &str, start: &str) -> Vec<String> {
    let text = blocks(language).concat().replace("\\\n", " ");
    let lines: Vec<_> = text.lines().filter(|line| line.starts_with(start)).map(String::from).collect();
    assert!(lines.len() > 5, "{lines:?}");
    lines
}

#[test]
fn every_slash_command_in_the_docs_is_accepted() {
    for example in examples("text", "/") {
        let sandbox = sandbox!();
        sandbox.write("Makefile", "test:\nbuild:\nlint:\n");
        for program in ["make", "npm", "cargo", "pytest"] {
            sandbox.script(program, "false");
        }
        sandbox.write("tests/a", "");
        for plan in example.split(' ').skip_while(|word| *word != "--plan").skip(1).take(1) {
            sandbox.write(plan, "- [ ] a step\n");
        }
        if example.contains("--continue") {
            sandbox.session("earlier").enter(&format!("{} task", example.split(' ').next().unwrap()));
            sandbox.sh("shipkit pause");
        }
        let answer = sandbox.session("s").enter(&example);
        assert!(answer.0["decision"].is_null(), "{example}: {}", answer.0);
        assert_has(answer.notice(), "Limits:");
    }
}

/// With no claude to call, a runner's example gets as far as finding that out.
#[test]
fn every_shell_command_in_the_docs_is_understood() {
    for example in examples("sh", "shipkit ") {
        let sandbox = sandbox!();
        sandbox.write("tasks.md", "- a task\n");
        let said = sandbox.run("sh", &["-c", &format!("{}\nwait", example.replace("--watch", "--watch --help"))]);
        for complaint in ["Usage:", "For more information", "did you mean", "syntax error"] {
            assert_lacks(&said.stderr, complaint);
        }
    }
}

#[test]
fn the_documented_state_file_runs() {
    let sandbox = sandbox!();
    let file = blocks("markdown").into_iter().find(|block| block.contains("max_iterations")).unwrap();
    sandbox.write(".shipkit/integrity-loop.local.md", file);
    assert_has(sandbox.session("s").stop("").feedback(), "iteration 2/3");
}

#[test]
fn the_demo_runs_a_whole_loop_and_leaves_nothing_behind() {
    let sandbox = sandbox!();
    let shown = sandbox.shipkit(&["demo"]).exits(0).stdout;
    for part in ["canned", "FAIL: 2 + 3 gave -1", "test.sh (changed)", "ended verified after 3 iterations"] {
        assert_has(&shown, part);
    }
    assert_eq!(sandbox.sh("ls -A . $TMPDIR $SHIPKIT_HOME 2>/dev/null | grep -v : | grep . || true"), "");
}

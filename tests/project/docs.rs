use std::path::PathBuf;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use rig::{assert_has, assert_lacks, sandbox};

use crate::{files_in, root};

fn pages() -> Vec<(PathBuf, String)> {
    [files_in("README.md", "md"), files_in("docs", "md")].concat()
}

/// The code blocks in `language`, from every page.
fn blocks(language: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    for (_, page) in pages() {
        let mut events = Parser::new(&page);
        while let Some(event) = events.next() {
            if matches!(&event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(found))) if &**found == language) {
                let text = events
                    .by_ref()
                    .map_while(|event| if let Event::Text(text) = event { Some(text.into_string()) } else { None });
                blocks.push(text.collect());
            }
        }
    }
    blocks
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

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let readme = std::fs::read_to_string(root().join("README.md")).unwrap();
    for (path, page) in pages() {
        assert!(
            path.ends_with("README.md") || readme.contains(path.file_name().unwrap().to_str().unwrap()),
            "{}",
            path.display()
        );
        for event in Parser::new_ext(&page, pulldown_cmark::Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. }) = event else { continue };
            let file = dest_url.split('#').next().unwrap();
            assert!(
                file.starts_with("https://") || path.with_file_name("").join(file).exists(),
                "{}: {dest_url}",
                path.display()
            );
        }
    }
}

fn all_help() -> String {
    let sandbox = sandbox!();
    let overview = sandbox.shipkit(&["--help"]).exits(0).stdout;
    let listed = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let help =
        |command| format!("\n$ shipkit {command} --help\n{}", sandbox.shipkit(&[command, "--help"]).exits(0).stdout);
    format!("$ shipkit --help\n{overview}{}", listed.filter(|command| *command != "help").map(help).collect::<String>())
}

/// `UPDATE_HELP=1 cargo test --test project` rewrites the snapshot.
#[test]
fn the_help_text_is_as_it_was_last_read() {
    let (snapshot, help) = (root().join("tests/project/help.txt"), all_help());
    if std::env::var_os("UPDATE_HELP").is_some() {
        std::fs::write(&snapshot, &help).unwrap();
    }
    assert!(help == std::fs::read_to_string(snapshot).unwrap(), "the help text has changed:\n{help}");
}

#[test]
fn every_flag_in_the_help_is_in_the_docs_and_in_the_completions() {
    let docs: String = pages().into_iter().map(|(_, page)| page).collect();
    let (help, completions) = (all_help(), sandbox!().shipkit(&["completions", "bash"]).exits(0).stdout);
    let flags = help.lines().filter_map(|line| {
        line.split_whitespace()
            .take(2)
            .find(|word| word.starts_with("--"))
            .filter(|_| line.trim_start().starts_with('-'))
    });
    for flag in flags.filter(|flag| !["--help", "--version"].contains(flag)) {
        assert!(docs.contains(flag) && completions.contains(flag), "{flag}");
    }
}

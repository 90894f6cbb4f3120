//! Principles, their conflicts and the decision log.

use rig::{Model, Terminal, assert_has, assert_lacks, model};
use serde_json::json;

use crate::world::{World, step};

const FILE: &str = ".claude/principles.yaml";
const LOG: &str = ".claude/principles-decisions.log";
const SAMPLE: &str = include_str!("principles.yaml");

#[test]
fn an_unattended_run_with_no_file_goes_without() {
    let world = World::local(&[]);
    assert_has(world.go("-m 1 --disable-commits --reset-principles").exits(0).stderr, "needs a terminal");
    assert_lacks(&world.prompts()[0], "Principles");
    assert!(!world.exists(".claude"));
}

#[test]
fn principles_head_every_prompt_with_their_meanings() {
    for (flag, file) in [("", FILE), ("--principles-file team.yaml", "team.yaml")] {
        let world = World::local(&[]);
        world.write(file, SAMPLE);
        world.go(&format!("-m 1 -r look --disable-commits {flag}")).exits(0);
        let prompts = world.prompts();
        assert_eq!(prompts.iter().filter(|prompt| prompt.starts_with("# Principles")).count(), 2);
        assert_has(&prompts[0], "blast_radius: 9  # 1 = large changes, 10 = small changes");
    }
}

#[test]
fn an_invalid_file_names_the_key() {
    let world = World::local(&[]);
    world.write(FILE, SAMPLE.replace("blast_radius: 9", "blast_radius: 0"));
    assert_has(world.go("-m 1 --disable-commits").exits(1).stderr, "principles.yaml: `layer1.blast_radius` is `0`");
    assert!(world.prompts().is_empty());
}

#[test]
fn decisions_are_logged_on_request_and_never_committed() {
    let decides = |file: &str| step(&format!("touch {file}"), "Add it\n**Decision**: use \"x\"\n**Rationale**: proven");
    let world = World::local(&[decides("a"), decides("b")]);
    world.write(FILE, SAMPLE);
    world.go("-m 1 --disable-branches").exits(0);
    assert!(!world.exists(LOG));
    world.go("-m 1 --disable-branches --log-decisions").exits(0);
    let entry = "iteration: 1\ndecision: \"use \\\"x\\\"\"\nrationale: \"proven\"\npreset: \"enterprise\"\ncouncil_invoked: false\n";
    assert_has(world.read(LOG), entry);
    assert_eq!(world.sh("git ls-files"), "README.md\na\nb");
}

#[test]
#[ignore = "needs claude"]
fn a_conflict_gets_one_more_call_whose_ruling_is_logged_and_passed_on() {
    let ruling = json!({"choice": "be safe", "rationale": "security comes first"});
    let conflict = model::say("PRINCIPLE_CONFLICT_UNRESOLVED: fast or safe?");
    let world = World::local(&[]).with_model(Model::scripted([conflict, model::call("StructuredOutput", &ruling)]));
    world.write(FILE, SAMPLE);
    assert_has(world.go("-m 2 --disable-commits --log-decisions").exits(0).stdout, "was decided: be safe");
    let prompts = world.prompts();
    assert_has(&prompts[1], "fast or safe?");
    assert_has(&prompts[2], "be safe (security comes first)");
    assert_has(world.read(LOG), "council_invoked: true");
}

#[test]
#[ignore = "needs tmux"]
fn a_terminal_is_asked_once_and_again_on_request() {
    let world = World::local(&[]);
    let run = "shipkit run -p x -m 1 --disable-commits";
    let script = format!("{run}; {run}; echo again; {run} --reset-principles; echo finished; sleep 600");
    let terminal = Terminal::running(&world, &["sh", "-c", &script]);
    terminal.wait_for("Enter skips");
    terminal.press("Enter");
    terminal.wait_for("again Principles tell");
    assert_eq!((world.exists(FILE), world.prompts().len()), (false, 2));
    for answer in ["2", "11", "4", ""] {
        terminal.enter(answer);
    }
    terminal.wait_for("finished");
    for line in ["preset: enterprise", "innovation_stability: 4 ", "blast_radius: 9 "] {
        assert_has(world.read(FILE), line);
    }
    assert_has(&world.prompts()[2], "innovation_stability: 4 ");
}

use std::path::Path;

use rig::{Ran, sandbox};

#[test]
#[ignore = "needs actionlint and shellcheck"]
fn every_workflow_passes_actionlint() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = [".github/workflows", "docs/workflows"].map(|folder| root.join(folder).read_dir().unwrap());
    let workflows: Vec<_> = folders.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    assert!(workflows.len() >= 3, "{workflows:?}");
    let sandbox = sandbox!();
    let mut actionlint = sandbox.command(rig::tool("actionlint"));
    actionlint.arg("-shellcheck").arg(rig::tool("shellcheck")).args(workflows);
    Ran::wait_for(actionlint.spawn().unwrap()).exits(0);
}

#[test]
fn the_examples_pin_the_tested_claude_code_and_build_outside_the_checkout() {
    let tools = include_str!("../../.ci/install-tools");
    for text in [include_str!("../../docs/workflows/gate.yml"), include_str!("../../docs/workflows/fan-out.yml")] {
        let workflow: serde_json::Value = serde_yaml::from_str(text).unwrap();
        let mut steps = workflow["jobs"].as_object().unwrap().values().flat_map(|job| job["steps"].as_array().unwrap());
        let step = steps.find(|step| step["run"].as_str().is_some_and(|run| run.contains("cargo"))).unwrap();
        assert_eq!(step["working-directory"], "${{ runner.temp }}");
        let script = step["run"].as_str().unwrap();
        rig::assert_has(script, concat!("cargo +", env!("CARGO_PKG_RUST_VERSION"), " install"));
        let version = script.split_once("claude-code@").unwrap().1.lines().next().unwrap();
        rig::assert_has(tools, format!("{version}:claude "));
    }
}

#[test]
#[ignore = "needs claude"]
fn the_gate_passes_only_when_the_tests_do() {
    let workflow: serde_json::Value = serde_yaml::from_str(include_str!("../../docs/workflows/gate.yml")).unwrap();
    let steps = workflow["jobs"]["gate"]["steps"].as_array().unwrap();
    let script = steps.iter().filter_map(|step| step["run"].as_str()).find(|run| run.contains("claude -p")).unwrap();
    for (work, code) in [("touch fixed", 0), ("echo 'test:' > Makefile", 1)] {
        let model = rig::Model::scripted([rig::model::bash(work)]);
        let sandbox = sandbox!().with_claude(&model);
        sandbox.write("Makefile", "test:\n\ttest -f fixed\n");
        sandbox.shipkit(&["install"]).exits(0);
        sandbox.run("bash", &["-ec", script]).exits(code);
    }
}

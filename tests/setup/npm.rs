//! The npm packages, installed from a registry on loopback.

use std::env::consts::{ARCH, OS};
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use rig::{Sandbox, assert_has, eventually, sandbox};
use serde_json::{Value, json};
use tiny_http::{Response, Server};

use crate::packaging::{assert_a_loop_runs, model};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Packs the binaries that the release workflow names. Only this system's is real.
fn pack(sandbox: &Sandbox) -> PathBuf {
    let workflow: Value = serde_yaml::from_str(include_str!("../../.github/workflows/release.yml")).unwrap();
    for build in workflow["jobs"]["build"]["strategy"]["matrix"]["include"].as_array().unwrap() {
        sandbox.write(format!("../binaries/{}", build["asset"].as_str().unwrap()), "for another system");
    }
    sandbox.sh(&format!("cp ../bin/shipkit ../binaries/shipkit-{ARCH}-{OS}"));
    sandbox.run(concat!(env!("CARGO_MANIFEST_DIR"), "/npm/pack"), &["../binaries", "../packages"]).exits(0);
    sandbox.root.join("packages")
}

fn serve(sandbox: &Sandbox, packages: &std::path::Path) -> (Arc<Server>, String) {
    let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
    let url = format!("http://{}", server.server_addr());
    let folder = sandbox.root.join("folder");
    for archive in packages.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let mut manifest = sandbox.run("tar", &["-xOf", archive.to_str().unwrap(), "package/package.json"]).json();
        assert_eq!(manifest["scripts"], Value::Null);
        let name = manifest["name"].as_str().unwrap().to_owned();
        manifest["dist"] = json!({"tarball": format!("{url}/{name}.tgz")});
        let listing = json!({"name": name, "dist-tags": {"latest": VERSION}, "versions": {VERSION: manifest}});
        sandbox.write(folder.join(&name), listing.to_string());
        std::fs::copy(archive, folder.join(format!("{name}.tgz"))).unwrap();
    }
    let serving = server.clone();
    std::thread::spawn(move || {
        for request in serving.incoming_requests() {
            let _ = match File::open(folder.join(&request.url()[1..])) {
                Ok(file) => request.respond(Response::from_file(file)),
                Err(_) => request.respond(Response::empty(404)),
            };
        }
    });
    (server, url)
}

#[test]
#[ignore = "needs claude and npm"]
fn the_npm_package_installs_and_its_hooks_need_neither_it_nor_node() {
    let model = model();
    let mut sandbox = sandbox!().with_claude(&model);
    for program in ["node", "npm"] {
        sandbox.link(program, rig::tool(program));
    }
    sandbox.set("npm_config_update_notifier", "false");
    sandbox.set("npm_config_audit", "false");
    sandbox.set("npm_config_prefix", sandbox.root.clone());
    let (server, url) = serve(&sandbox, &pack(&sandbox));
    sandbox.set("npm_config_registry", url);
    sandbox.sh("rm ../bin/shipkit; npm install -g --ignore-scripts shipkit-loop");
    server.unblock();
    let own_packages = "../lib/node_modules/shipkit-loop/node_modules";
    assert_eq!(sandbox.sh(&format!("ls {own_packages}")).lines().count(), 1);
    sandbox.shipkit(&["install"]).exits(0);
    a_signal_to_the_launcher_ends_the_run(&sandbox);

    sandbox.sh(&format!("rm -r {own_packages}"));
    assert_has(sandbox.shipkit(&["status"]).exits(1).stderr, "--include=optional");
    sandbox.script("node", "touch ~/node-ran; exit 1");
    sandbox.link("shipkit", sandbox.project.join(crate::HOOKS_PROGRAM));
    sandbox.link("claude", rig::tool("claude"));
    assert_a_loop_runs(&sandbox, &model);
    assert!(!sandbox.exists("../home/node-ran"));
}

fn a_signal_to_the_launcher_ends_the_run(sandbox: &Sandbox) {
    sandbox.script("claude", "touch ~/working; sleep 30; touch ~/outlived");
    sandbox.write("../elsewhere/tasks.md", "- work\n");
    let mut tasks = sandbox.command("shipkit");
    let launcher =
        tasks.current_dir(sandbox.root.join("elsewhere")).args(["tasks", "tasks.md", "--vcs", "none"]).spawn();
    let launcher = launcher.unwrap();
    assert!(eventually(|| sandbox.exists("../home/working")));
    sandbox.sh(&format!("kill -s INT {}", launcher.id()));
    rig::Ran::wait_for(launcher).exits(130);
    assert!(!sandbox.exists("../home/outlived"));
}

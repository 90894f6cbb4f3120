//! Updating a copy of the binary. Only a debug build can be pointed at the stand-in's releases.
#![cfg(debug_assertions)]

use std::env::consts::{ARCH, OS};

use rig::github::{Release, URL};
use rig::{Ran, assert_has, assert_lacks};
use sha2::{Digest, Sha256};

use crate::world::World;

const NEW: &str = "#!/bin/sh\necho \"$@\" >> \"$HOME/new-was-run\"; echo shipkit 99.0.0\n";

fn asset() -> String {
    format!("shipkit-{ARCH}-{OS}")
}

fn installed(gh: &str) -> World {
    let mut world = World::local(&[]).on_github(gh);
    world.sh("cd ../bin; cp shipkit copy; mv copy shipkit; ln -s shipkit claude-loop");
    world.sandbox.set("SHIPKIT_RELEASE_REPOSITORY", URL);
    world
}

/// Publishes `binary`, with the checksum of `summed`.
fn publish(world: &World, tag: &str, binary: &str, summed: Option<&str>) {
    let sums = summed.map(|text| ("checksums.txt".into(), format!("{:x}  {}\n", Sha256::digest(text), asset()).into()));
    let assets = [(asset(), binary.into())].into_iter().chain(sums).collect();
    world.github().hub().release = Some(Release { tag: tag.into(), assets });
}

fn is_updated(world: &World) -> bool {
    assert_eq!(world.sh("ls -A ../bin"), "caffeinate\nclaude\nclaude-loop\ngh\nshipkit\nsystemd-inhibit");
    world.shipkit(&["--version"]).exits(0).stdout == "shipkit 99.0.0\n"
}

#[test]
fn a_build_from_source_says_how_to_update() {
    let said = World::local(&[]).shipkit(&["update"]).exits(1).stderr;
    assert_has(&said, "cargo install");
    assert_lacks(&said, "http");
}

#[test]
#[ignore = "needs gh"]
fn a_good_release_replaces_the_binary_with_either_gh_and_under_either_name() {
    for (gh, name) in [("gh", "shipkit"), ("gh-distribution", "claude-loop")] {
        let world = installed(gh);
        publish(&world, concat!("v", env!("CARGO_PKG_VERSION")), NEW, Some(NEW));
        assert_has(world.run(name, &["update"]).exits(0).stdout, "is up to date");
        publish(&world, "v99.0.0", NEW, Some(NEW));
        assert_has(world.run(name, &["update"]).exits(0).stdout, "to 99.0.0");
        assert!(is_updated(&world) && world.bin.join("claude-loop").is_symlink());
        assert_lacks(world.read("../home/new-was-run"), "install");
    }
}

#[test]
#[ignore = "needs gh"]
fn the_new_binary_refreshes_an_installed_plugin() {
    let world = installed("gh");
    world.shipkit(&["install"]).exits(0);
    publish(&world, "v99.0.0", NEW, Some(NEW));
    world.shipkit(&["update"]).exits(0);
    assert_eq!(world.read("../home/new-was-run"), "--version\ninstall\n");
}

#[test]
#[ignore = "needs gh"]
fn a_bad_release_is_never_installed() {
    let (world, broken) = (installed("gh"), "#!/bin/sh\nexit 1\n");
    assert_has(world.shipkit(&["update"]).exits(1).stderr, "cannot find the latest release of acme/app");
    for (binary, summed, cause) in [
        (NEW, Some("something else"), "does not match its checksum"),
        (NEW, None, "has no checksums.txt"),
        (broken, Some(broken), "does not run here"),
    ] {
        publish(&world, "v99.0.0", binary, summed);
        assert_has(world.shipkit(&["update"]).exits(1).stderr, cause);
        assert!(!is_updated(&world) && !world.exists("../home/new-was-run"));
    }
}

#[test]
#[ignore = "needs gh"]
fn a_full_disk_or_a_read_only_folder_leaves_the_old_binary() {
    let world = installed("gh");
    publish(&world, "v99.0.0", NEW, Some(NEW));
    let mut update = world.command("shipkit");
    update.arg("update");
    for mut command in [world.with_full_disk(&update), world.with_read_only(&update, &world.bin)] {
        assert_has(Ran::wait_for(command.spawn().unwrap()).exits(1).stderr, "was left as it is");
        assert!(!is_updated(&world));
    }
    world.sh("chmod u+w ../bin");
}

#[test]
#[ignore = "needs gh"]
fn a_run_mentions_installs_or_ignores_a_release_and_goes_on() {
    let world = installed("gh");
    let run = |flags: &str| world.go(&format!("-m 1 --disable-commits {flags}")).exits(0).all();
    publish(&world, "v99.0.0", NEW, Some("something else"));
    run("--disable-updates --auto-update");
    assert!(world.github().hub().requests.is_empty());
    assert_has(run(""), "shipkit v99.0.0 is out");
    assert_lacks(run(""), "is out");
    assert_has(run("--auto-update"), "Going on without an update");
    assert!(!is_updated(&world));
    publish(&world, "v99.0.0", NEW, Some(NEW));
    run("--auto-update");
    assert_eq!((is_updated(&world), world.prompts().len()), (true, 5));
}

#[test]
fn the_workflow_publishes_what_update_expects() {
    let workflow = include_str!("../../.github/workflows/release.yml");
    for expected in [&format!("asset: {}\n", asset()), "> checksums.txt", "SHIPKIT_RELEASE_REPOSITORY: "] {
        assert_has(workflow, expected);
    }
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflow_is_valid() {
    let world = World::local(&[]);
    world.link("actionlint", rig::tool("actionlint"));
    world.link("shellcheck", rig::tool("shellcheck"));
    world.run("actionlint", &[concat!(env!("CARGO_MANIFEST_DIR"), "/.github/workflows/release.yml")]).exits(0);
}

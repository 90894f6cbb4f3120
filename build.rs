//! Rebuilds whenever the plugin's files change, and packs the binary's relocations where the system can read that.

use std::env;
use std::process::Command;

/// The first glibc that reads packed relocations.
const GLIBC: [u32; 2] = [2, 36];

fn main() {
    for folder in [".claude-plugin", "agents", "hooks", "skills"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let target = env::var("TARGET");
    let is_for_this_glibc = target == env::var("HOST") && target.is_ok_and(|target| target.ends_with("linux-gnu"));
    if is_for_this_glibc && glibc_version().is_some_and(|version| version[..] >= GLIBC[..]) {
        // It saves 200 kB, which the loader would read at every start of the hook.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc_version() -> Option<Vec<u32>> {
    let said = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    str::from_utf8(&said).ok()?.trim().strip_prefix("glibc ")?.split('.').map(|part| part.parse().ok()).collect()
}

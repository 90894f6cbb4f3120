//! Test support. Everything runs on loopback, in a throwaway home, with an environment built from nothing.

#![allow(
    clippy::missing_panics_doc,
    clippy::must_use_candidate,
    clippy::return_self_not_must_use,
    reason = "a panic is how test support fails a test"
)]

pub mod bench;
pub mod github;
pub mod hook;
pub mod meter;
pub mod model;
pub mod sandbox;
pub mod terminal;
pub mod worker;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use model::{Model, Reply, Request};
pub use sandbox::{Ran, Sandbox};
pub use terminal::Terminal;

/// A [`Sandbox`] with the `shipkit` under test on its PATH.
#[macro_export]
macro_rules! sandbox {
    () => {
        $crate::Sandbox::new(env!("CARGO_BIN_EXE_shipkit"))
    };
}

/// A program that `.ci/install-tools` installed. PATH is never searched, so the user's own `claude` is never run.
pub fn tool(name: &str) -> PathBuf {
    let usual = || std::env::home_dir().unwrap().join(".cache/shipkit-test-tools");
    let path = std::env::var_os("SHIPKIT_TEST_TOOLS").map_or_else(usual, PathBuf::from).join("bin").join(name);
    assert!(path.exists(), "{} is missing; run .ci/install-tools", path.display());
    path
}

/// Whether `condition` comes to hold within a minute.
pub fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_mins(1);
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

/// Asserts that a text holds another, and shows the whole text if it does not.
#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: impl AsRef<str>) {
    let (text, part) = (text.as_ref(), part.as_ref());
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: impl AsRef<str>, part: impl AsRef<str>) {
    let (text, part) = (text.as_ref(), part.as_ref());
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}

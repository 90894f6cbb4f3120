//! The decisions that all loops share. Nothing here touches a file, a clock, the environment or a process.

pub mod block_cap;
pub mod check;
pub mod detect;
pub mod digest;
pub mod excerpt;
pub mod fence;
pub mod goal;
pub mod limits;
pub mod outcome;
pub mod promise;
pub mod protect;
pub mod pulls;
pub mod record;
pub mod release;
pub mod slash;
pub mod stall;
pub mod state_file;
pub mod steps;
pub mod tasks;
pub mod text;
pub mod transcript;
pub mod units;

/// Settings for property tests that give the same cases on every run. `PROPTEST_CASES` asks for more.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

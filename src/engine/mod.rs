//! The decisions that all loops share. Nothing here touches a file, a clock, the environment or a process.

pub mod api_failure;
pub mod background;
pub mod checks;
pub mod claim;
pub mod evidence;
pub mod fresh_context;
pub mod goal;
pub mod limits;
pub mod outcome;
pub mod prompt;
pub mod stall;
pub mod tokens;
pub mod trend;

/// Settings for property tests that give the same cases on every run. `PROPTEST_CASES` asks for more.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

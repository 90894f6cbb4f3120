//! What happens to `tasks` and `run` while nobody watches, and what they say afterwards.

#![cfg(unix)]

mod agent;
mod machine;
mod reporting;
mod soak;
mod support;

//! GitHub through gh, and the git remote that leads there.
//!
//! Everything here works with gh 2.23 as well as the current one. Text goes to gh and git on stdin, never as an argument.

mod checks;
pub mod ci;
pub mod ci_logs;
pub mod gh;
pub mod inert;
pub mod merge_gate;
mod pulls;
mod releases;
pub mod remote;
pub mod report;
pub mod repository;
mod review_requests;
pub mod reviews;
mod trust;
pub mod wait_for_ci;
mod wait_for_review;

//! The only place that starts a process.

pub mod check;
pub mod claude;
pub mod git;
pub mod github;
pub mod isolation;
pub mod leash;
pub mod lines;
pub mod platform;
pub mod process;
pub mod signals;
pub mod tree;

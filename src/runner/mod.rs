//! The two loops that drive `claude -p` themselves.

pub mod flags;
pub mod pulls;
pub mod supervise;
pub mod tasks;

//! The two loops that drive `claude -p` themselves.

pub mod pulls;
pub mod supervise;
pub mod tasks;

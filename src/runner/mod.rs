//! The two loops that drive `claude -p` themselves.

mod backoff;
pub mod calls;
pub mod cancel;
pub mod claude;
mod denials;
pub mod flags;
pub mod git;
mod halt;

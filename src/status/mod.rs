//! What people and the model read.

pub mod diff;
pub mod history;
pub mod live;
#[allow(dead_code, reason = "the runners and the hook will call it")]
pub mod notify;
#[allow(dead_code, reason = "the runners and the hook will call it")]
pub mod report;
mod summary;
pub mod undo;
pub mod work;

//! What people read about loops: status, history, changes, the final report and notifications.

pub mod announce;
pub mod diff;
pub mod history;
pub mod live;
pub mod notify;
pub mod report;
mod summary;
pub mod undo;
pub mod work;

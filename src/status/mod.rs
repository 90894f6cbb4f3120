//! What people and the model read.

pub mod diff;
pub mod history;
pub mod live;
mod summary;
pub mod undo;
pub mod work;

//! What people and the model read.

pub mod history;
pub mod live;
mod summary;

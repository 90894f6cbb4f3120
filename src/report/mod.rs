//! What people and the model read.

pub mod feedback;
pub mod history;
pub mod notices;
pub mod pulls;
pub mod status;
pub mod steps;
pub mod summary;
pub mod tasks;
pub mod terminal;

//! What people and the model read.

pub mod pulls;
pub mod steps;
pub mod tasks;
pub mod terminal;

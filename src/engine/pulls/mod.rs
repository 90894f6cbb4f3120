//! The decisions of `shipkit run`.

pub mod ci;
pub mod gate;
pub mod message;
pub mod principles;
pub mod repository;
pub mod settings;
pub mod tally;

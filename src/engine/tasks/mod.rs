//! The decisions of `shipkit tasks`.

pub mod change;
pub mod state;
pub mod verdict;

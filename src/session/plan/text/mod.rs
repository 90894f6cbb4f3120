//! What the model and the user read during a plan loop.

pub mod instruction;
mod progress;

pub use self::instruction::{instruction, reflection};
pub use self::progress::{activity, final_report, iteration_line, iteration_summary, steps_view};

#[cfg(test)]
mod tests;

//! What the model and the user read during a plan loop.

mod instruction;
mod progress;

pub use instruction::{instruction, reflection};
pub use progress::{activity, final_report, round_line, round_summary, steps_view};

#[cfg(test)]
mod tests;

//! What `shipkit run` tells the model and the user.

pub mod progress;
pub mod prompts;

//! The user's checks, the guards around them, and what changed in the tree.

pub mod command;
pub mod detect;
pub mod excerpt;
pub mod guard;
pub mod project_files;
pub mod protected;
pub mod tree;
pub mod verifier;

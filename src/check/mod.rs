//! The `Verifier`: the user's checks, the guards around them, and what changed in the tree.

mod changes;
mod command;
mod counts;
pub mod detect;
pub mod excerpt;
pub mod guard;
pub mod project_files;
pub mod protected;
mod spec;
pub mod tree;
mod verifier;

pub use self::changes::{Changes, CheckOutput, Scope, TakenOut, WorkTimes, has_name_of_tool_state};
pub use self::spec::Spec;
pub use self::verifier::Verifier;

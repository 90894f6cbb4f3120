//! The `Verifier`: the user's checks, the guards around them, and what changed in the tree.

mod changes;
mod command;
mod counts;
pub mod detect;
pub mod excerpt;
pub mod guard;
mod objections;
pub mod project_files;
pub mod protected;
mod running;
mod spec;
pub mod swap;
pub mod tree;
mod verifier;

pub use self::changes::{Changes, CheckOutput, Scope, TakenOut, WorkTimes, changed_at, has_name_of_tool_state};
pub use self::command::read_log;
pub use self::running::is_running;
pub use self::spec::{Guarding, Spec};
pub use self::verifier::{Originals, Verifier};

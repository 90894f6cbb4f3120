//! Loops that run inside a Claude Code session: state files, slash flags, control and feedback.

pub mod block_cap;
pub mod busy;
pub mod control;
pub mod feedback;
pub mod hook_time;
pub mod notices;
pub mod plan;
pub mod pointer;
pub mod resume;
pub mod scan;
pub mod sent;
pub mod session_loop;
pub mod slash;
pub mod state_file;
pub mod state_files;
pub mod tool_calls;
pub mod transcript;
mod withdraw;
pub mod worker;
